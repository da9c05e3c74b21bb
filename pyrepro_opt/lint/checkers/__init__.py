"""One module for each kind of program, named for its dialect. See `lint/checker.py`."""
