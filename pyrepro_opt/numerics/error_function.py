"""erf and erfc on arrays, from Taylor series around a grid of points that `math` computes."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from pyrepro_opt.numerics.arrays import Array

_POINTS_PER_UNIT = 256
_END = 28
"""Beyond it, erfc is too small for a float64."""


@cache
def _series(complement: bool) -> list[Array]:
    """The coefficients at each point, by rising power."""
    x = np.arange(_END * _POINTS_PER_UNIT + 1) / _POINTS_PER_UNIT
    slope = 2 / math.sqrt(math.pi) * np.exp(-x * x)
    values = np.array([*map(math.erfc if complement else math.erf, x)])
    rows = [values, -slope if complement else slope]
    for n in range(10):  # Both solve y'' = -2xy'.
        rows.append(-2 * (x * (n + 1) * rows[n + 1] + n * rows[n]) / ((n + 1) * (n + 2)))
    return rows


def _of_size(x: Array, complement: bool, terms: int) -> Array:
    size = np.minimum(abs(x), _END)
    point = np.rint(np.fmin(size, _END) * _POINTS_PER_UNIT)
    offset, index = size - point / _POINTS_PER_UNIT, point.astype(np.intp)
    *rows, last = _series(complement)[:terms]
    total: Array = last[index]
    for row in reversed(rows):
        total = total * offset + row[index]
    return total


def erf(x: Array, is_double: bool) -> Array:
    return np.asarray(np.copysign(_of_size(x, False, 7 if is_double else 5), x))


def erfc(x: Array) -> Array:
    tail = _of_size(x, True, 12)
    return np.where(x < 0, 2 - tail, tail)
