"""Finds faults from the text alone.

`stream/` and `kernel/` hold the rules, each with its examples, what finds it and its words.
`checker.py` says how they, and a plug-in's, reach `engine.py`, which gives the verdicts.
"""
