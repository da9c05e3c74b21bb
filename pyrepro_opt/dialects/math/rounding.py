"""Rounding to whole numbers."""

from __future__ import annotations

from pyrepro_opt.dialects.math.floats import Function


class Ceil(Function, name="math.ceil"):
    """Rounds up to a whole number."""


class Floor(Function, name="math.floor"):
    """Rounds down to a whole number."""


class Trunc(Function, name="math.trunc"):
    """Rounds towards zero to a whole number."""


class Round(Function, name="math.round"):
    """Rounds to the nearest whole number, and halves away from zero."""


class RoundEven(Function, name="math.roundeven"):
    """Rounds to the nearest whole number, and halves to the even one."""
