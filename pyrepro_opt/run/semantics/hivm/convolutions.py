"""Convolutions, on plain arrays and on the tiles that `-hivm-normalize-convops` cuts them into.

Plain, an image's axes are batch, channel, then space, and the weights' filter, channel, then space.
Tiled, they are as follows, where only `Conv3dL1` has a depth:

    image     batch, depth, tile of channels, height, width, channel
    weights   depth, tile of channels, height, width, filter, channel

The tiled output is a matrix with a row for each pixel, and a column for each batch, depth, group
and filter, in that order. Each group's channels and filters are padded to whole tiles.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pyrepro_opt.dialects.hivm.cube import Convolution
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.semantics.hivm.driver import Data, computes
from pyrepro_opt.run.semantics.hivm.matrices import corner_of, rows_of, tiles_of

_FILTERS_IN_A_TILE = 16


def _sums(op: Convolution, data: Data, image: Array, weights: Array, pads: Sequence[int]) -> Array:
    """Of plain operands, by batch, space and filter. If they start here, the bias is in them."""
    rank, wide = len(pads), data.outs[0].dtype
    padded = np.pad(image.astype(wide), [(size, size) for size in (0, 0, *pads)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (1, 1, *weights.shape[2:]))
    windows = windows.squeeze((rank + 2, rank + 3))
    axes = [1, *range(-rank, 0)]
    groups = zip(np.split(windows, op.groups, 1), np.split(weights, op.groups), strict=True)
    sums = np.concatenate([np.tensordot(x, w.astype(wide), (axes, axes)) for x, w in groups], -1)
    return sums + data[op.bias] if op.bias and data.number(op.init_condition) else sums


def _on_tiles(op: Convolution, data: Data, image: Array, weights: Array) -> None:
    pads = [0, 0, *op.paddings][-3:]
    if op.spatial_rank < 3:
        image, weights = image[:, None], weights[None]
    elif "conv3dDepthPadded" in op.attributes:
        pads[0] = 0
    image, weights = image.transpose(0, 2, 5, 1, 3, 4), weights.transpose(4, 1, 5, 0, 2, 3)
    image, weights = (each.reshape(len(each), -1, *each.shape[3:]) for each in (image, weights))
    sums, (out,) = _sums(op, data, image, weights, pads), data.outs
    batch, depth, height, width, filters = sums.shape
    share = filters // op.groups
    sums = sums.reshape(batch * depth, height * width, op.groups, share).swapaxes(0, 1)
    sums = np.pad(sums, [(0, 0)] * 3 + [(0, -share % _FILTERS_IN_A_TILE)]).reshape(len(sums), -1)
    rows = rows_of(out)
    corner = corner_of(rows, *sums.shape)
    corner[...] = sums if data.number(op.init_condition) else sums + corner
    data.put(tiles_of(rows, out.shape))


@computes(Convolution)
def convolution(op: Convolution, data: Data) -> None:
    image, weights, (out,), rank = data[op.a], data[op.b], data.outs, op.spatial_rank
    if op.groups < 1:
        raise ValueError(f"cannot have {op.groups} groups")
    if image.ndim == weights.ndim == max(rank, 2) + 3:
        _on_tiles(op, data, image, weights)
        return
    if weights.ndim != rank + 2:
        raise ValueError(f"has weights of rank {weights.ndim}, which are neither plain nor tiled")
    # Without a batch axis, this adds one.
    image = image.reshape(-1, *image.shape[-rank - 1 :])
    sums = np.moveaxis(_sums(op, data, image, weights, op.paddings), -1, 1)
    sums = sums if out.ndim == sums.ndim else sums[0]
    data.put(sums if data.number(op.init_condition) else sums + out)
