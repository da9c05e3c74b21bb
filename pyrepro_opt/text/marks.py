"""Characters that stand in for something inside a text.

They are lone high surrogates, which no decoded file has: its bad bytes become low ones.
"""

REGION_HOLE = "\ud801"
"""Before the number of a region, while a patch works on the op around it."""
DATA_HOLE = "\ud802"
"""Around the number of large data, which turns into hex only as it is written."""
