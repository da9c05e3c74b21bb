"""Products of matrices of 8-bit floats with shared scales."""

from __future__ import annotations

import numpy as np

from pyrepro_opt.dialects.hivm import microscaling as ops
from pyrepro_opt.ir.types import FloatType
from pyrepro_opt.numerics.arrays import Array, dtype_of
from pyrepro_opt.run.semantics.hivm.driver import Data, computes
from pyrepro_opt.run.semantics.hivm.matrices import (
    corner_of,
    rows_of,
    scale_rows,
    tiles_of,
    with_scales,
)

_FORMATS = {1: FloatType("f8E5M2"), 2: FloatType("f8E4M3FN")}


def _scaled(rows: Array, format: int | None, scales: Array) -> Array:
    """`rows` runs along `k`."""
    if rows.dtype.kind in "iu":
        if format not in _FORMATS:
            raise ValueError("cannot be run: of the formats that bytes hold, only 1 and 2 run")
        rows = rows.view(dtype_of(_FORMATS[format]))
    height, k = rows.shape
    exponents = corner_of(scale_rows(scales), height, -(-k // ops.SCALED_TOGETHER)).view(np.uint8)
    factors = np.where(exponents == 255, np.nan, np.exp2(exponents - 127.0))
    return rows.astype(np.float64) * factors.repeat(ops.SCALED_TOGETHER, 1)[:, :k]


def scaled_product(op: ops.ScaledProduct, a: Array, b: Array, *scales: Array) -> Array:
    if {"a_transpose", "b_transpose"} & op.attributes.keys():
        raise ValueError("cannot be run: only some of the vendor's releases transpose its factors")
    return _scaled(a, op.a_format, scales[0]) @ _scaled(b.T, op.b_format, scales[1]).T


@computes(ops.MmadMxL1)
def mmad(op: ops.MmadMxL1, data: Data) -> None:
    if op.has_event_ids:
        raise ValueError("cannot be run: the vendor's releases differ on its 'sync_related_args'")
    a, b, (out,) = rows_of(data[op.a]), rows_of(data[op.b]), data.outs
    m, k, n = map(data.number, op.multiply_adds)
    if op.results and all(size.constant_int == 0 for size in op.multiply_adds):
        (m, k), n = a.shape, b.shape[-1]
    factors = corner_of(a, m, k), corner_of(b, k, n)
    product, rows = scaled_product(op, *factors, data[op.a_scales], data[op.b_scales]), rows_of(out)
    sums = corner_of(rows, m, n)
    sums[...] = product if data.number(op.init_condition) else product + sums
    data.put(tiles_of(rows, out.shape))


@computes(ops.LoadScale)
def load_scale(op: ops.LoadScale, data: Data) -> None:
    data.put(with_scales(data.outs[0], data[op.src]))
