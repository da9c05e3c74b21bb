"""Reductions and sums of products along some axes. Each keeps those axes, with the size 1."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from pyrepro_opt.dialects.arith.scalar import Scalar
from pyrepro_opt.numerics.arrays import Array

FLOAT_UFUNCS: dict[str, np.ufunc] = {
    "arith.addf": np.add,
    "arith.mulf": np.multiply,
    "arith.maximumf": np.maximum,
    "arith.minimumf": np.minimum,
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
    "complex.add": np.add,
}


def widened(floats: Array) -> Array:
    """Floats narrower than f32 are accumulated in f32, and rounded once at the end."""
    return floats.astype(np.float32) if floats.itemsize < 4 else floats


def reduce_in_halves(combiner: Scalar, values: Array, axes: Sequence[int]) -> Array:
    """For the integers, whose width and signedness only the op's own arithmetic knows."""
    for axis in axes:
        values = np.moveaxis(values, axis, 0)
        while len(values) > 1:
            half, odd = divmod(len(values), 2)
            (merged,) = combiner.evaluate(values[:half], values[half : 2 * half])
            values = np.concatenate([merged, values[-1:]]) if odd else merged
        values = np.moveaxis(values, 0, axis)
    return values


def contract(left: Array, right: Array, axes: Sequence[int]) -> Array:
    """The sum of `left * right` along `axes`, as one batch of matrix products.

    Integers wrap at 64 bits, and narrow floats give f32.
    """
    shape = np.broadcast_shapes(left.shape, right.shape)
    kept = [axis for axis in range(len(shape)) if axis not in axes]
    rows = [axis for axis in kept if right.shape[axis] == 1]
    columns = [axis for axis in kept if left.shape[axis] == 1 and axis not in rows]
    batch = [axis for axis in kept if axis not in rows + columns]

    def matrices(array: Array, first: Sequence[int], second: Sequence[int]) -> Array:
        absent = [axis for axis in kept if axis not in (*batch, *first, *second)]
        array = np.broadcast_to(array, [1 if a in absent else n for a, n in enumerate(shape)])
        sizes = [prod([shape[axis] for axis in group]) for group in (batch, first, second)]
        return array.transpose([*absent, *batch, *first, *second]).reshape(sizes)

    products = _matmul(matrices(left, rows, axes), matrices(right, axes, columns))
    order = [*batch, *rows, *columns, *axes]
    sizes = [1 if axis in axes else shape[axis] for axis in order]
    return np.transpose(products.reshape(sizes), np.argsort(order))


def _matmul(left: Array, right: Array) -> Any:
    if left.dtype.kind not in "iu":
        return widened(left) @ widened(right)
    # BLAS is far faster than numpy's integer loop, and exact while no sum reaches 2**53.
    a, b = left.astype(np.float64), right.astype(np.float64)
    if np.abs(a).max(initial=0) * np.abs(b).max(initial=0) * left.shape[-1] < 2**53:
        return (a @ b).astype(np.int64)
    return left.astype(np.int64) @ right.astype(np.int64)
