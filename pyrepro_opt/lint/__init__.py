"""Finds faults from the text alone. `checker.py` says how a kind of program joins in."""
