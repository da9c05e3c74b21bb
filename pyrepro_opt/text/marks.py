"""Characters that stand in for something inside a text.

They are lone high surrogates, which no decoded file has: its bad bytes become low ones.
"""

VALUE_HOLE = "\ud800"
"""Around what a template prints in place of a value's name or type."""
REGION_HOLE = "\ud801"
"""Stands for the inside of a region."""
DATA_HOLE = "\ud802"
"""Around the number of large data, which turns into hex only as it is written."""
BLANK_NAME = "\ud803"
"""Stands for a statement's literal."""
