"""Matrix products, and the fractal tiles in which the cube keeps a matrix.

A tiled matrix has four axes: tile column, tile row, then row and column within the tile.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pyrepro_opt.dialects.hivm import cube, dma
from pyrepro_opt.dialects.hivm.scalar import ConvertLayout
from pyrepro_opt.dialects.tensor.slicing import merged
from pyrepro_opt.ir.types import bit_width, element_of
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.semantics.hivm.driver import Data, cannot_run, computes
from pyrepro_opt.run.semantics.hivm.elementwise import saturated
from pyrepro_opt.run.semantics.hivm.transfers import deliver, prefill


def rows_of(array: Array) -> Array:
    """A copy of a matrix, or of a batch of them, in plain rows whether it was tiled or not."""
    if array.ndim < 2:
        raise ValueError(f"needs a matrix, but has the shape {list(array.shape)}")
    if array.ndim < 4:
        return array.copy()
    *batch, across, down, height, width = array.shape
    return np.moveaxis(array, -4, -2).copy().reshape(*batch, down * height, across * width)


def tiles_of(rows: Array, shape: tuple[int, ...]) -> Array:
    """The inverse of `rows_of`."""
    if len(shape) < 4:
        return rows
    *batch, across, down, height, width = shape
    return np.moveaxis(rows.reshape(*batch, down, height, across, width), -2, -4)


def corner_of(matrix: Array, height: int, width: int) -> Array:
    if not (0 <= height <= matrix.shape[-2] and 0 <= width <= matrix.shape[-1]):
        sizes = "x".join(map(str, matrix.shape[-2:]))
        raise ValueError(f"needs {height}x{width} elements of a matrix of {sizes}")
    return matrix[..., :height, :width]


@computes(dma.ND2NZ)
def nd2nz(op: dma.ND2NZ, data: Data) -> None:
    source, (out,) = data[op.src], data.outs
    prefill(op, data)
    if source.shape == out.shape:
        data.put(source)
        return
    source, rows = np.atleast_2d(source), rows_of(out)
    height, width = source.shape[-2:]
    # The hardware moves whole rows of a tile, and makes up the rest of the last with zeros.
    corner_of(rows, height, width + (-width % out.shape[-1] if out.ndim > 3 else 0))[...] = 0
    corner_of(rows, height, width)[...] = source
    data.put(tiles_of(rows, out.shape))


def _untiled(source: Array, out: Array, transposes: bool = False) -> Array:
    """As much of a matrix as `out` has room for."""
    if out.ndim < 2:
        return source
    rows = rows_of(source)
    return corner_of(rows.swapaxes(-1, -2) if transposes else rows, *out.shape[-2:])


_SCALE_LAYOUTS = {"SCALEA_ND", "SCALEA_zZ"}, {"SCALEB_DN", "SCALEB_nN"}


def scale_rows(scales: Array) -> Array:
    """The scales of each row of `a`, or of each column of `b`. Their tiles lie row by row."""
    return rows_of(scales.swapaxes(0, 1) if scales.ndim == 4 else scales)


def with_scales(old: Array, rows: Array) -> Array:
    """`old` with these scales in its corner."""
    new = scale_rows(old)
    corner_of(new, *rows.shape[-2:])[...] = rows
    return tiles_of(new, old.swapaxes(0, 1).shape).swapaxes(0, 1) if old.ndim == 4 else new


@semantics(ConvertLayout)
def convert_layout(op: ConvertLayout, frame: Frame) -> Sequence[Array]:
    source, shape = frame[op.source], frame.all(merged(op.static_output_shape, op.output_shape))
    layouts = op.src_layout, op.dst_layout
    names = {each.layout for each in layouts}
    if op.source.type.is_mutable or not (names <= {"ND", "Fractal"} or names in _SCALE_LAYOUTS):
        raise ValueError("cannot be run: it only tells a later pass how to lay its source out")
    if names in _SCALE_LAYOUTS:
        return [with_scales(np.zeros(shape, source.dtype), scale_rows(source))]
    rows, wanted = rows_of(source), rows_of(np.zeros(shape, source.dtype))
    if rows.shape[:-2] != wanted.shape[:-2]:
        raise ValueError(f"cannot put {list(source.shape)} in {shape}")
    common = np.minimum(rows.shape[-2:], wanted.shape[-2:])
    corner_of(wanted, *common)[...] = corner_of(rows, *common)
    return [tiles_of(wanted, tuple(shape))]


@computes(dma.NZ2ND, dma.L1ToUB)
def nz2nd(op: dma.Transfer, data: Data) -> None:
    deliver(op, data, _untiled(data[op.src], data.outs[0]))


@computes(dma.Fixpipe)
def fixpipe(op: dma.Fixpipe, data: Data) -> None:
    if op.pre_relu not in ("NO_RELU", "NORMAL_RELU"):
        raise ValueError(f"cannot be run: the slope of {op.pre_relu} is not in the IR")
    x, (out,) = data[op.src], data.outs
    if op.pre_relu == "NORMAL_RELU":
        x = np.maximum(x, 0)
    if op.quant_scale:
        x = x * data[op.quant_scale]
    if op.pre_quant == "S322I8":
        x = saturated(np.rint(x), out.dtype, 8)
    if op.dual_dst_mode not in (None, "NO_DUAL"):
        _share_out(op, data, x)
    elif op.dma_mode != "normal":
        deliver(op, data, _untiled(x, out, transposes=op.dma_mode == "nz2dn"))
    elif op.channel_split:
        deliver(op, data, _cut_like(rows_of(x), out))
    else:
        deliver(op, data, x.reshape(out.shape) if x.size == out.size else x)


def _extent(matrix: Array) -> tuple[int, int]:
    height, width = rows_of(matrix).shape[-2:]
    return height, width


def _cut_like(rows: Array, out: Array) -> Array:
    """As much of a matrix as `out` has room for, in the tiles that `out` has."""
    return tiles_of(corner_of(rows, *_extent(out)), out.shape)


def _share_out(op: dma.Fixpipe, data: Data, matrix: Array) -> None:
    """Gives each vector core of the block its half, at the same address."""
    if op.dma_mode == "nz2dn":
        raise ValueError("cannot both transpose its output and split it")
    rows, (first,), second = rows_of(matrix), data.outs, data.on_second_vector_core(op.dst)
    height, width = _extent(first)
    rest = rows[..., height:, :] if op.dual_dst_mode == "ROW_SPLIT" else rows[..., width:]
    first[...], second[...] = _cut_like(rows, first), _cut_like(rest, second)


def _factors(op: cube.LocalMmad | cube.Matmul, data: Data) -> list[Array]:
    """The two matrices, turned the right way and as wide as the accumulators."""
    wide = np.int32 if data[op.a].dtype.kind in "iu" else np.float32
    sides = (op.a, op.a_transpose), (op.b, op.b_transpose)
    return [rows_of(data[v]).swapaxes(-1, -2 if turned else -1).astype(wide) for v, turned in sides]


def _nibbles(matrix: Array) -> Array:
    """Each byte of a row as two `i4`s, the first from its low bits."""
    pairs = np.stack([((matrix & 15) ^ 8) - 8, matrix.astype(np.int8) >> 4], -1)
    return pairs.reshape(*matrix.shape[:-1], -1)


@computes(cube.LocalMmad)
def mmad(op: cube.LocalMmad, data: Data) -> None:
    (a, b), (out,) = _factors(op, data), data.outs
    m, k, n = map(data.number, op.multiply_adds)
    if op.results and all(size.constant_int == 0 for size in op.multiply_adds):
        # The vendor leaves the sizes zero until `-hivm-normalize-matmul` has worked them out.
        (m, k), n = a.shape[-2:], b.shape[-1]
    if op.packs_i4s:
        if (
            op.a_transpose
            or op.b_transpose
            or {bit_width(element_of(v.type)) for v in (op.a, op.b)} != {8}
        ):
            raise ValueError("cannot be run: the library has i4s only in bytes, and untransposed")
        a, b, k, n = _nibbles(a), _nibbles(b), 2 * k, 2 * n
    rows = rows_of(out)
    sums = corner_of(rows, m, n)
    if data.number(op.init_condition):
        sums[...] = corner_of(rows_of(np.atleast_2d(data[op.bias])), 1, n) if op.bias else 0
    sums += (corner_of(a, m, k) @ corner_of(b, k, n)).astype(sums.dtype)
    data.put(tiles_of(rows, out.shape))


@computes(cube.Matmul)
def matmul(op: cube.Matmul, data: Data) -> None:
    a, b = _factors(op, data)
    product = a @ b + (data[op.bias] if op.bias else 0)
    is_scaled = op.descale_mode not in (None, "DescaleNull")
    data.put(product * data[op.descale] if op.descale and is_scaled else product)


cannot_run(
    "`post_vector_func` names code that the vendor's library calls, and that is not in the IR",
    cube.MixMatmul,
    cube.MixGroupMatmul,
)
