"""Room on Python's stack for any IR that is within the reader's limits."""

import sys

_FRAMES = 4000
"""Enough to print the deepest attribute in the deepest region that the reader takes."""


def make_room() -> None:
    """It is never taken back: another thread may be using it, and a document outlives a call."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES))
