"""Matrix products, and the fractal tiles in which the cube keeps a matrix.

A tiled matrix has four axes: tile column, tile row, then row and column within the tile.
"""

from __future__ import annotations

import numpy as np

from pyrepro_opt.dialects.hivm import cube, dma
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.semantics.hivm.driver import Data, cannot_run, computes
from pyrepro_opt.run.semantics.hivm.elementwise import saturated
from pyrepro_opt.run.semantics.hivm.transfers import deliver, prefill


def _rows(array: Array) -> Array:
    """A copy of a matrix, or of a batch of them, in plain rows whether it was tiled or not."""
    if array.ndim < 2:
        raise ValueError(f"needs a matrix, but has the shape {list(array.shape)}")
    if array.ndim < 4:
        return array.copy()
    *batch, across, down, height, width = array.shape
    return np.moveaxis(array, -4, -2).copy().reshape(*batch, down * height, across * width)


def _tiles(rows: Array, shape: tuple[int, ...]) -> Array:
    """The inverse of `_rows`."""
    if len(shape) < 4:
        return rows
    *batch, across, down, height, width = shape
    return np.moveaxis(rows.reshape(*batch, down, height, across, width), -2, -4)


def _corner(matrix: Array, height: int, width: int) -> Array:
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
    source, rows = np.atleast_2d(source), _rows(out)
    height, width = source.shape[-2:]
    # The hardware moves whole rows of a tile, and makes up the rest of the last with zeros.
    _corner(rows, height, width + (-width % out.shape[-1] if out.ndim > 3 else 0))[...] = 0
    _corner(rows, height, width)[...] = source
    data.put(_tiles(rows, out.shape))


def _untiled(source: Array, out: Array, transposes: bool = False) -> Array:
    """As much of a matrix as `out` has room for."""
    if out.ndim < 2:
        return source
    rows = _rows(source)
    return _corner(rows.swapaxes(-1, -2) if transposes else rows, *out.shape[-2:])


@computes(dma.NZ2ND)
def nz2nd(op: dma.NZ2ND, data: Data) -> None:
    deliver(op, data, _untiled(data[op.src], data.outs[0]))


@computes(dma.Fixpipe)
def fixpipe(op: dma.Fixpipe, data: Data) -> None:
    if op.channel_split or op.dual_dst_mode not in (None, "NO_DUAL"):
        raise ValueError("cannot be run: only one core takes its output, and in whole tiles")
    if op.pre_relu not in ("NO_RELU", "NORMAL_RELU"):
        raise ValueError(f"cannot be run: the slope of {op.pre_relu} is not in the IR")
    x, (out,) = data[op.src], data.outs
    if op.dma_mode != "normal":
        x = _untiled(x, out, transposes=op.dma_mode == "nz2dn")
    elif x.size == out.size:
        x = x.reshape(out.shape)
    if op.pre_relu == "NORMAL_RELU":
        x = np.maximum(x, 0)
    if op.quant_scale:
        x = x * data[op.quant_scale]
    deliver(op, data, saturated(np.rint(x), out.dtype) if op.pre_quant == "S322I8" else x)


def _factors(op: cube.LocalMmad | cube.Matmul, data: Data) -> list[Array]:
    """The two matrices, turned the right way and as wide as the accumulators."""
    wide = np.int32 if data[op.a].dtype.kind in "iu" else np.float32
    sides = (op.a, op.a_transpose), (op.b, op.b_transpose)
    return [_rows(data[v]).swapaxes(-1, -2 if turned else -1).astype(wide) for v, turned in sides]


@computes(cube.LocalMmad)
def mmad(op: cube.LocalMmad, data: Data) -> None:
    if op.enable_i4:
        raise ValueError("cannot be run: there are no memrefs of i4")
    (a, b), (out,) = _factors(op, data), data.outs
    m, k, n = map(data.number, op.multiply_adds)
    rows = _rows(out)
    sums = _corner(rows, m, n)
    if data.number(op.init_condition):
        sums[...] = _corner(_rows(np.atleast_2d(data[op.bias])), 1, n) if op.bias else 0
    sums += (_corner(a, m, k) @ _corner(b, k, n)).astype(sums.dtype)
    data.put(_tiles(rows, out.shape))


@computes(cube.Matmul)
def matmul(op: cube.Matmul, data: Data) -> None:
    a, b = _factors(op, data)
    product = a @ b + (data[op.bias] if op.bias else 0)
    is_scaled = op.descale_mode not in (None, "DescaleNull")
    data.put(product * data[op.descale] if op.descale and is_scaled else product)


@computes(cube.Convolution)
def convolution(op: cube.Convolution, data: Data) -> None:
    image, weights, (out,), rank = data[op.a], data[op.b], data.outs, op.spatial_rank
    if weights.ndim != rank + 2 or op.groups < 1:
        raise ValueError("cannot be run: it needs groups, and channels that are not cut into tiles")
    # Without a batch axis, this adds one.
    image = image.reshape(-1, *image.shape[-rank - 1 :]).astype(out.dtype)
    padded = np.pad(image, [(size, size) for size in (0, 0, *op.paddings)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (1, 1, *weights.shape[2:]))
    windows = windows.squeeze((rank + 2, rank + 3))
    axes = [1, *range(-rank, 0)]
    groups = zip(np.split(windows, op.groups, 1), np.split(weights, op.groups), strict=True)
    sums = np.concatenate(
        [np.tensordot(x, w.astype(out.dtype), (axes, axes)) for x, w in groups], -1
    )
    starts = data.number(op.init_condition)
    sums = np.moveaxis(sums + data[op.bias] if op.bias and starts else sums, -1, 1)
    sums = sums if out.ndim == sums.ndim else sums[0]
    data.put(sums if starts else sums + out)


cannot_run("its vector function is not in the IR", cube.MixMatmul, cube.MixGroupMatmul)
