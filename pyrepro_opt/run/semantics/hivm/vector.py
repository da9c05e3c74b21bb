"""The arithmetic of the vector ops that reduce, rearrange or make up elements."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pyrepro_opt.dialects.hivm import vector as ops
from pyrepro_opt.dialects.tensor.slicing import merged
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.semantics.hivm.driver import Data, computes


@computes(ops.VBrc)
def broadcast(op: ops.VBrc, data: Data) -> None:
    data.put(np.broadcast_to(data[op.src], data.outs[0].shape))


_REDUCERS: dict[str, np.ufunc] = {
    "sum": np.add,
    "prod": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
    "any": np.logical_or,
    "all": np.logical_and,
    "xori": np.bitwise_xor,
    "ori": np.bitwise_or,
    "andi": np.bitwise_and,
}


def _winner(op: ops.VReduce, x: Array, axis: int) -> Array:
    """The index of the greatest or least element.

    A NaN wins in the vendor's vector code. In its scalar loop no comparison with a NaN holds, and
    none after it either, since the best value stays NaN: the winner before the first NaN remains.
    """
    is_max, is_left = op.arith.startswith("max"), op.prefers_left
    choose, seen = np.argmax if is_max else np.argmin, np.ones(x.shape, bool)
    if op.is_scalar_loop and x.dtype.kind == "f":
        seen = ~np.logical_or.accumulate(np.isnan(x), axis)
        x = np.where(seen, x, -np.inf if is_max else np.inf)
    if is_left:
        return np.asarray(choose(x, axis, keepdims=True))
    last = x.shape[axis] - 1 - choose(np.flip(x, axis), axis, keepdims=True)
    return np.asarray(np.clip(seen.sum(axis, keepdims=True) - 1, 0, last))


@computes(ops.VReduce)
def reduce(op: ops.VReduce, data: Data) -> None:
    x = data[op.src]
    x = x.view(f"u{x.itemsize}") if op.unsigned_src and x.dtype.kind == "i" else x
    if "with_index" in op.arith:
        (axis,) = op.reduce_dims
        at = _winner(op, x, axis)
        index = np.take_along_axis(data[op.indices], at, axis) if op.indices else at
        data.put(_REDUCERS[op.arith[:3]].reduce(x, axis, keepdims=True), index)
    elif op.arith in ("any", "all") and x.dtype == np.int16:
        # The vendor takes them for zeros and ones: it finds the greatest or least, through i8.
        best = (np.max if op.arith == "any" else np.min)(x, op.reduce_dims, keepdims=True)
        data.put(np.clip(best, -128, 127))
    elif op.arith not in _REDUCERS:
        raise ValueError(f"cannot reduce by '{op.arith}'")
    elif x.size or _REDUCERS[op.arith].identity is not None:
        wide = x.astype(np.float32) if x.dtype == np.float16 else x
        data.put(_REDUCERS[op.arith].reduce(wide, op.reduce_dims, keepdims=True))


@computes(ops.VTranspose)
def transpose(op: ops.VTranspose, data: Data) -> None:
    data.put(data[op.src].transpose(op.permutation))


@computes(ops.VFlip)
def flip(op: ops.VFlip, data: Data) -> None:
    data.put(np.flip(data[op.src], op.flip_axis))


@computes(ops.Cumulative)
def cumulative(op: ops.Cumulative, data: Data) -> None:
    running: Callable[[Array, int], Array] = (
        np.cumprod if isinstance(op, ops.VCumProd) else np.cumsum
    )
    if isinstance(op, ops.RunningExtreme):
        choices = (np.maximum, np.minimum) if op.propagate_nan else (np.fmax, np.fmin)
        running = choices[isinstance(op, ops.VCumMin)].accumulate
    backwards = op.cum_dims if op.reverse else ()
    data.put(np.flip(running(np.flip(data[op.src], backwards), op.cum_dims[0]), backwards))


@computes(ops.VPad)
def pad(op: ops.VPad, data: Data) -> None:
    sides = merged(op.static_low, op.low), merged(op.static_high, op.high)
    widths = [(data.number(low), data.number(high)) for low, high in zip(*sides, strict=True)]
    padded = np.pad(data[op.src], np.maximum(widths, 0), constant_values=data[op.pad_value])
    cuts = zip(np.maximum(np.negative(widths), 0), padded.shape, strict=True)
    data.put(padded[tuple([slice(low, size - high) for (low, high), size in cuts])])


@computes(ops.VArange)
def arange(op: ops.VArange, data: Data) -> None:
    indices = np.indices(data.outs[0].shape)
    data.put(data.number(op.offset) + np.tensordot(data.all(op.strides), indices, 1))


@computes(ops.VConcat)
def concat(op: ops.VConcat, data: Data) -> None:
    data.put(np.concatenate(data.all(op.src), op.dim))


@computes(ops.VInterleave)
def interleave(op: ops.VInterleave, data: Data) -> None:
    pairs = np.stack(data.all(op.src), -1)
    data.put(pairs.reshape(*pairs.shape[:-2], -1))


@computes(ops.VDeinterleave)
def deinterleave(op: ops.VDeinterleave, data: Data) -> None:
    x = data[op.src].copy()
    if op.index_mode == "CHANNEL_0" and op.channel_count > 2 and x.shape == data.outs[0].shape:
        # After a strided load, the other channels are the padding between the input's elements.
        data.put(x)
        return
    data.put(*[x[..., channel :: op.channel_count] for channel in op.channels])


@computes(ops.VMulExtended)
def mul_extended(op: ops.VMulExtended, data: Data) -> None:
    a, b = data.all(op.src)
    product = a.astype(np.int32) * b
    data.put(product >> 16, product)


@computes(ops.VSort)
def sort(op: ops.VSort, data: Data) -> None:
    x = data[op.src]
    order = np.argsort(-x if op.descending else x, kind="stable")
    data.put(np.take_along_axis(x, order, -1), order)


@computes(ops.VGather)
def gather(op: ops.VGather, data: Data) -> None:
    x, axis = data[op.src], data.number(op.gather_axis, default=-1)
    data.put(np.take_along_axis(x, data.checked(data[op.indices], x.shape[axis]), axis))


@computes(ops.VGatherMask)
def gather_mask(op: ops.VGatherMask, data: Data) -> None:
    picked, (packed, *counts) = np.extract(data[op.mask], data[op.src]), data.outs
    packed.flat[data.checked(np.arange(picked.size), packed.size)] = picked
    for count in counts:
        count[...] = picked.size


def active(data: Data, mask: Value | None, indices: Array) -> Any:
    """Which lanes a mask leaves on. Without one, all are."""
    return data[mask] != 0 if mask else np.ones(indices.shape, bool)
