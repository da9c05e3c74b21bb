"""Loads and stores at offsets. Each touches just the elements that it names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyrepro_opt.device import Mode
from pyrepro_opt.dialects.hivm import indirect as ops
from pyrepro_opt.dialects.hivm.machine import PIPE_V
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.semantics.hivm.driver import Data, computes
from pyrepro_opt.run.semantics.hivm.vector import active
from pyrepro_opt.run.semantics.memref import read, write


class Places(NamedTuple):
    """For each element of a tile, its offset in memory, and whether it is moved."""

    offsets: Array
    lanes: Array


def fetch(data: Data, memory: Value, places: Places) -> None:
    (out,), (offsets, lanes) = data.outs, places
    elements, at = data.pointed_at(memory, offsets[lanes], Mode.READ)
    out[lanes] = elements[at]


def _put(data: Data, memory: Value, places: Places, tile: Array) -> None:
    offsets, lanes = places
    elements, at = data.pointed_at(memory, offsets[lanes], Mode.WRITE)
    elements[at] = tile[lanes]


def indexed(
    shape: Sequence[int], starts: Sequence[int], ends: Sequence[int], picks: Array, bound: int
) -> tuple[list[Array], Array, Array]:
    """The positions of a tile's elements, its indices counted from 0, and the lanes within both."""
    positions = [at + start for at, start in zip(np.indices(shape), starts, strict=True)]
    picks = np.broadcast_to(picks, shape).astype(np.int64)
    picks = np.where(picks < 0, picks + bound, picks)
    inside = [at < end for at, end in zip(positions, ends, strict=True)]
    return positions, picks, np.all([*inside, picks >= 0, picks < bound], axis=0)


def expect_axis(axis: int, rank: int) -> None:
    if not 0 <= axis < rank:
        raise ValueError(f"has the axis {axis} for an array of rank {rank}")


def _move(op: ops.Strided | ops.Tiled, data: Data, places: Places) -> None:
    if op.stores:
        _put(data, op.memory, places, data[op.src])
    else:
        fetch(data, op.memory, places)


@computes(ops.LoadsAtOffsets)
def load(op: ops.LoadsAtOffsets, data: Data) -> None:
    offsets = data[op.indices].copy()
    lanes = active(data, op.mask, offsets)
    if op.other:
        data.outs[0][...] = data[op.other]
    fetch(data, op.memory, Places(offsets, lanes))


@computes(ops.StoresAtOffsets)
def store(op: ops.StoresAtOffsets, data: Data) -> None:
    offsets, (out,) = data[op.indices], data.outs
    lanes = active(data, op.mask, offsets)
    if op.results:
        out.flat[data.checked(offsets[lanes], out.size)] = data[op.src][lanes]
    else:
        _put(data, op.memory, Places(offsets, lanes), data[op.src])


@computes(ops.Strided)
def strided(op: ops.Strided, data: Data) -> None:
    """The library moves nothing by a stride below 1, except that it loads a lone element by 0."""
    shape, strides = data[op.tile].shape, [*map(data.number, op.strides)]
    positions, inside = np.indices(shape), []
    for at, size, stride, count in zip(positions, shape, strides, op.counts, strict=True):
        is_moving = stride > 0 or (stride == 0 and size == 1 and not op.stores)
        inside.append(at < data.number(count) * is_moving)
    if isinstance(op, ops.LoadsStrided):
        data.outs[0][...] = data[op.other]
    offsets = data.number(op.offset) + np.tensordot(strides, positions, 1)
    _move(op, data, Places(offsets, np.all(inside, axis=0)))


@computes(ops.Tiled)
def tiled(op: ops.Tiled, data: Data) -> None:
    shape, picks = data[op.tile].shape, data[op.indices]
    starts, ends = ([*map(data.number, each)] for each in (op.starts, op.ends))
    if isinstance(op, ops.AlongAxis):
        axis, strides = data.number(op.axis), [*map(data.number, op.strides)]
        expect_axis(axis, len(shape))
    else:
        axis, strides, picks = 0, [ends[-1], *[0] * (len(shape) - 2), 1], picks[..., None]
    if isinstance(op, ops.PutsSlices):
        picks = picks.reshape(-1, *[1] * (len(shape) - axis - 1))
    if data.offset_of(op.memory) or strides[-1] != 1:
        raise ValueError("cannot be run: its library ignores a memref's offset and the last stride")
    positions, picks, lanes = indexed(shape, starts, ends, picks, data.number(op.bound))
    positions[axis] = picks
    _move(op, data, Places(np.tensordot(strides, positions, 1), lanes))


@semantics(ops.LocalLoad)
def local_load(op: ops.LocalLoad, frame: Frame) -> Sequence[Any]:
    return [read(op, frame, frame[op.memref], PIPE_V)]


@semantics(ops.LocalStore)
def local_store(op: ops.LocalStore, frame: Frame) -> None:
    write(op, frame, frame[op.memref], frame[op.tensor], PIPE_V)
