"""Rounding to a float format: once, and in any of MLIR's modes."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from pyrepro_opt.ir.floats import FORMATS
from pyrepro_opt.ir.types import FloatType
from pyrepro_opt.numerics import Number
from pyrepro_opt.numerics.arrays import Array, dtype_of


def is_default(mode: str | None) -> bool:
    return mode in (None, "to_nearest_even")


def rounded(value: Array, type: FloatType, mode: str | None = None, rest: Number = None) -> Array:
    """`value + rest` in a format. The rest is what a float64 `value` was too coarse to hold."""
    dtype = dtype_of(type)
    near = value
    if rest is not None and dtype != np.float64:
        near = _to_odd(value, rest)
    if dtype.itemsize < 4 and dtype != np.float16 and near.dtype == np.float64:
        # ml_dtypes goes by way of float32, which would round twice.
        single = near.astype(np.float32)
        near = _to_odd(single, near - single)
    near = near.astype(dtype, copy=False)
    if is_default(mode):
        return near
    wide = near.astype(np.float64)
    error = np.where(value == wide, 0, value - wide) + (0 if rest is None else rest)
    other = np.nextafter(near, np.copysign(_bound(type), error).astype(dtype))
    is_outward = np.sign(error) == np.copysign(1, value)
    moves = {
        "downward": error < 0,
        "upward": error > 0,
        "toward_zero": (abs(error) > 0) & ~is_outward,
        "to_nearest_away": is_outward & (2 * abs(error) == abs(other.astype(np.float64) - wide)),
    }
    return np.where(moves[mode or ""], other, near)


def _bound(type: FloatType) -> float:
    """Infinity, or the largest number of a format that has none."""
    format = FORMATS[type.name]
    if format.special == "ieee":
        return math.inf
    all_ones = (1 << format.width - format.signed) - 1
    return format.to_float(all_ones - (format.special == "nan is all ones"))


def _to_odd(value: Array, rest: Number) -> Array:
    """Makes the last bit of an inexact value 1, so that rounding it again is like rounding once."""
    is_even = value.view(f"u{value.itemsize}") & 1 == 0
    other = np.nextafter(value, np.copysign(np.inf, rest).astype(value.dtype))
    return np.where(is_even & (abs(rest) > 0), other, value)


def exactly(formula: Callable[..., Any], type: FloatType, mode: str | None, *args: Array) -> Array:
    """A rational formula, computed without error and rounded once. It is slow."""

    def one(rough: float, *numbers: float) -> tuple[float, float]:
        try:
            exact = formula(*map(Fraction, numbers))
        except (ValueError, OverflowError, ZeroDivisionError):  # A NaN or an infinity.
            return rough, 0
        try:
            value = float(exact)
        except OverflowError:
            return (math.inf, -1) if exact > 0 else (-math.inf, 1)
        rest = exact - Fraction(value)
        # A rest that is too small for a float still has a sign.
        tiny = ((rest > 0) - (rest < 0)) * math.ulp(0)
        return (value if exact or rough else rough), float(rest) or tiny

    wide = [each.astype(np.float64) for each in args]
    value, rest = np.vectorize(one, otypes=[float, float])(formula(*wide), *wide)
    return rounded(value, type, mode, rest)
