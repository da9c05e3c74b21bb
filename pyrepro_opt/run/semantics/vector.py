"""What the ops of `vector` compute. A vector is a numpy array that nobody writes to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrepro_opt.device import Mode
from pyrepro_opt.dialects.vector import masking, registers, transfers
from pyrepro_opt.dialects.vector.registers import lanes_of
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.types import VectorType, bit_width, element_of
from pyrepro_opt.numerics.arrays import Array, as_array, dtype_of, from_bytes, like, to_bytes
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.memrefs import MemRef, dense_strides, out_of_bounds
from pyrepro_opt.run.semantics import memref


def _shape(vector: Value) -> tuple[int, ...]:
    if isinstance(vector.type, VectorType) and vector.type.scalable:
        raise ValueError(f"cannot be run: only the hardware knows how long a {vector.type} is")
    return lanes_of(vector)


def _array(frame: Frame, value: Value) -> Array:
    return as_array(frame[value], element_of(value.type))


def _corner(sizes: Sequence[int]) -> tuple[Any, ...]:
    return (*[slice(max(size, 0)) for size in sizes], ...)


@semantics(registers.ConstantMask, registers.CreateMask)
def mask(op: registers.ConstantMask | registers.CreateMask, frame: Frame) -> Sequence[Any]:
    sizes = op.mask_dim_sizes if isinstance(op, registers.ConstantMask) else frame.all(op.sizes)
    lanes = np.zeros(_shape(op.result) or 1, bool)
    lanes[_corner(sizes)] = True
    return [lanes.reshape(lanes_of(op.result))]


@semantics(registers.Step)
def step(op: registers.Step, frame: Frame) -> Sequence[Any]:
    return [np.arange(*_shape(op.result)).astype(dtype_of(op.result.type))]


@semantics(registers.Broadcast)
def broadcast(op: registers.Broadcast, frame: Frame) -> Sequence[Any]:
    return [np.broadcast_to(_array(frame, op.source), _shape(op.result))]


@semantics(registers.ShapeCast)
def shape_cast(op: registers.ShapeCast, frame: Frame) -> Sequence[Any]:
    return [np.reshape(frame[op.source], _shape(op.result))]


@semantics(registers.Bitcast)
def bitcast(op: registers.Bitcast, frame: Frame) -> Sequence[Any]:
    source, target = element_of(op.source.type), element_of(op.result.type)
    if any((bit_width(each) or 0) % 8 for each in (source, target)):
        raise ValueError("cannot be run on elements that are not whole bytes")
    return [from_bytes(to_bytes(frame[op.source], source), target, _shape(op.result))]


@semantics(registers.Transpose)
def transpose(op: registers.Transpose, frame: Frame) -> Sequence[Any]:
    return [np.transpose(frame[op.source], op.permutation)]


@semantics(registers.Interleave)
def interleave(op: registers.Interleave, frame: Frame) -> Sequence[Any]:
    return [np.stack(frame.all(op.operands), -1).reshape(_shape(op.result))]


@semantics(registers.Deinterleave)
def deinterleave(op: registers.Deinterleave, frame: Frame) -> Sequence[Any]:
    return [frame[op.source][..., first::2] for first in (0, 1)]


@semantics(registers.ExtractElement)
def extract_element(op: registers.ExtractElement, frame: Frame) -> Sequence[Any]:
    lanes, position = np.ravel(frame[op.vector]), frame[op.position] if op.position else 0
    if not 0 <= position < lanes.size:
        raise out_of_bounds(op, f"lane {position} of {lanes.size}")
    return [like(lanes[position], ())]


@semantics(registers.Extract)
def extract(op: registers.Extract, frame: Frame) -> Sequence[Any]:
    lanes, position = frame[op.vector], frame.all(op.position)
    if not all(0 <= at < size for at, size in zip(position, lanes.shape, strict=False)):
        raise out_of_bounds(op, f"lane {position} of {list(lanes.shape)}")
    part = np.reshape(lanes[tuple(position)], lanes_of(op.result))
    return [part if isinstance(op.result.type, VectorType) else like(part, ())]


@semantics(masking.Mask)
def masked(op: masking.Mask, frame: Frame) -> Sequence[Any]:
    """The op inside looks for the mask itself."""
    *inner, _ = op.body.entry.ops
    for each in inner:
        if not isinstance(each, transfers.Transfer | transfers.Gather | registers.Reduces):
            raise ValueError(f"cannot be run around '{each.name}'")
    results = frame.run(op.body)
    if op.passthru and not all(isinstance(each, transfers.Gather) for each in inner):
        raise ValueError("takes a 'passthru' only for a gather")
    return [np.where(frame[op.mask], results[0], frame[op.passthru])] if op.passthru else results


_COMBINERS: dict[str, np.ufunc] = {
    "add": np.add,
    "mul": np.multiply,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "minnumf": np.fmin,
    "maxnumf": np.fmax,
    **dict.fromkeys(("minui", "minsi", "minimumf"), np.minimum),
    **dict.fromkeys(("maxui", "maxsi", "maximumf"), np.maximum),
}
_ON_BITS = {"add": "xor", "minsi": "or", "maxsi": "and"}
"""What these do to `i1`s, of which the true one is -1."""


def _neutral(combine: np.ufunc, dtype: np.dtype[Any]) -> Array:
    if combine.identity is not None:
        return np.asarray(combine.identity).astype(dtype)
    if combine in (np.fmin, np.fmax):
        return np.asarray(np.nan, dtype)
    ends: tuple[Any, Any] = (False, True) if dtype.kind == "b" else (-np.inf, np.inf)
    if dtype.kind in "iu":
        ends = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.asarray(ends[combine is np.minimum], dtype)


@semantics(registers.Reduces)
def reduce(op: registers.Reduces, frame: Frame) -> Sequence[Any]:
    axes = op.reduction_dims if isinstance(op, registers.MultiReduction) else None
    dtype, kind = dtype_of(op.source.type), op.kind
    is_float = dtype.kind not in "iub"
    if kind not in ("add", "mul") and kind.endswith("f") != is_float:
        raise ValueError(f"cannot reduce {op.source.type} by '{kind}'")
    combine, wide = _COMBINERS[_ON_BITS.get(kind, kind) if dtype.kind == "b" else kind], dtype
    if is_float and dtype.itemsize < 4:
        wide = np.dtype(np.float32)
    elif kind.endswith("ui") and dtype.kind == "i":
        wide = np.dtype(f"u{dtype.itemsize}")
    lanes = _array(frame, op.source).astype(wide)
    if given := masking.mask_around(op):
        lanes = np.where(frame[given], lanes, _neutral(combine, wide))
    total = combine.reduce(lanes, axes, wide)
    if op.start:
        total = combine(total, _array(frame, op.start).astype(wide))
    result = np.asarray(total).astype(dtype)
    return [result if isinstance(op.results[0].type, VectorType) else like(result, ())]


def _sizes(base: MemRef | Array) -> tuple[int, ...]:
    return base.sizes if isinstance(base, MemRef) else base.shape


def _active(op: transfers.Transfer, frame: Frame) -> tuple[list[int], Array]:
    """Where the box of its lanes starts, and which of them it moves, in the axes of its base.

    The box ends with the last lane that it moves.
    """
    _shape(op.vector)
    starts, sizes, lanes = frame.all(op.indices), _sizes(frame[op.base]), op.lanes
    shape = [lanes.get(axis, 1) for axis in range(len(sizes))]
    active = np.reshape(frame[given], shape) if (given := op.lane_mask) else np.ones(shape, bool)
    for axis in op.clipped_axes:
        shape[axis] = sizes[axis] - starts[axis]
    active = active[_corner(shape)]
    if not active.any():
        return [0] * len(sizes), active[_corner([0] * len(sizes))]
    if not active.all():
        active = active[_corner([places.max() + 1 for places in active.nonzero()])]
    for start, count, size in zip(starts, active.shape, sizes, strict=True):
        if start < 0 or start + count > size:
            box = f"{list(active.shape)} elements from {starts}"
            raise out_of_bounds(op, f"{box} of the sizes {list(sizes)}")
    return starts, active


def _box(starts: Sequence[int], sizes: Sequence[int]) -> tuple[Any, ...]:
    return (*[slice(at, at + size) for at, size in zip(starts, sizes, strict=True)], ...)


def _order(op: transfers.Transfer) -> list[int]:
    """For each axis along which the vector moves, its place among those in the base's order."""
    moving = list(op.lanes)
    return [moving.index(axis) for axis in op.axes if axis is not None]


@semantics(transfers.TransferRead)
def transfer_read(op: transfers.TransferRead, frame: Frame) -> Sequence[Any]:
    base, lanes, (starts, active) = frame[op.base], op.lanes, _active(op, frame)
    shape = [lanes.get(axis, 1) for axis in range(active.ndim)]
    values = np.full(shape, _array(frame, op.padding))
    if isinstance(base, MemRef):
        found = memref.read(op, frame, base.box(starts, active.shape, [1] * active.ndim))
    else:
        found = base[_box(starts, active.shape)]
    np.copyto(values[_corner(active.shape)], found, where=active)
    values = values.reshape(list(lanes.values())).transpose(_order(op))
    repeated = [place for place, axis in enumerate(op.axes) if axis is None]
    return [np.broadcast_to(np.expand_dims(values, repeated), lanes_of(op.vector))]


@semantics(transfers.TransferWrite)
def transfer_write(op: transfers.TransferWrite, frame: Frame) -> Sequence[Any] | None:
    base, lanes, (starts, active) = frame[op.base], op.lanes, _active(op, frame)
    values = _array(frame, op.vector).transpose(np.argsort(_order(op)))
    values = values.reshape([lanes.get(axis, 1) for axis in range(active.ndim)])
    values = values[_corner(active.shape)]
    if not isinstance(base, MemRef):
        changed = np.array(base)
        np.copyto(changed[_box(starts, active.shape)], values, where=active)
        return [changed]
    box = base.box(starts, active.shape, [1] * active.ndim)
    region = box.region(op)

    def action() -> None:
        frame.machine.device.touch(region, Mode.WRITE, op)
        np.copyto(array := box.array(), values, where=active)
        box.keep(array)

    memref.in_order(op, frame, action)
    return None


@semantics(transfers.Gather)
def gather(op: transfers.Gather, frame: Frame) -> Sequence[Any]:
    base, active = frame[op.base], frame[op.mask]
    if given := masking.mask_around(op):
        active = active & frame[given]
    elements = memref.read(op, frame, base) if isinstance(base, MemRef) else base
    # Across several axes of a memref, offsets count elements of memory, gaps included.
    is_spread = isinstance(base, MemRef) and elements.ndim > 1
    strides = base.strides if is_spread else dense_strides(elements.shape)
    held = np.tensordot(strides, np.indices(elements.shape), 1).ravel()
    places = frame[op.offsets][active].astype(np.int64) + int(
        np.dot(frame.all(op.indices), strides)
    )
    if (wrong := places[~np.isin(places, held)]).size:
        raise out_of_bounds(op, f"element {wrong[0]} of {elements.size}")
    values, order = np.array(frame[op.pass_thru]), np.argsort(held)
    values[active] = elements.flat[order[np.searchsorted(held, places, sorter=order)]]
    return [values]
