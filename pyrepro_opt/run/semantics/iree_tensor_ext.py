"""A dispatch's loads and stores. Each is checked against the device as it happens."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrepro_opt.device import Mode
from pyrepro_opt.dialects import iree_tensor_ext as ext
from pyrepro_opt.dialects.tensor.slicing import dropped_axes
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import TensorType
from pyrepro_opt.numerics.arrays import Array, byte_size, dtype_of, from_bytes, to_bytes
from pyrepro_opt.run.dispatch_races import BoundTensor, DispatchRaces, Tile
from pyrepro_opt.run.extents import Extent
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.layouts import layout_of
from pyrepro_opt.run.semantics.tensor import box_index
from pyrepro_opt.run.tensors import shape_of, sizes_of


def _tile(
    op: ext.DispatchTensorAccess, binding: Value, dims: Sequence[Value], frame: Frame
) -> tuple[Tile, Type, Array]:
    """What one load or store takes, the type of its elements, and all of the subspan's bytes."""
    assert isinstance(binding.type, ext.DispatchTensorType)
    tensor = binding.type.tensor
    element, shape = tensor.element, sizes_of(tensor, dims, frame)
    places, stored = layout_of(tensor, shape)
    slices, bits = box_index(op, frame, shape), byte_size(element, (8,))
    extent: Extent = frame[binding].part(0, byte_size(element, stored))
    raw, region = extent.unchecked, extent.region
    if bits >= 8 and places is None:  # Of packed or tiled elements, all count as touched.
        region = extent.buffer.region_of(raw.view(dtype_of(element)).reshape(shape)[slices])
    while binding.op and binding.op.operands and binding.op.operands[0].type == binding.type:
        binding = binding.op.operands[0]  # Tying a shape to a subspan makes no new one.
    subspan = BoundTensor(binding, extent.buffer, extent.offset)
    return Tile(op, subspan, shape, slices, bits, region, places), element, raw


def _flat(tile: Tile, element: Type, raw: Array) -> Array:
    return from_bytes(raw, element, (8 * raw.size // tile.bits,))


@semantics(ext.DispatchTensorLoad)
def load(op: ext.DispatchTensorLoad, frame: Frame) -> Sequence[Any]:
    source, result = op.source.type, op.result.type
    assert isinstance(result, TensorType) and isinstance(source, ext.DispatchTensorType)
    tile, element, raw = _tile(op, op.source, op.source_dims, frame)
    frame.machine.device.touch(tile.region, Mode.READ)
    if tile.places is None:
        part = from_bytes(raw, element, tile.shape)[tile.slices]
    else:
        part = _flat(tile, element, raw)[tile.places[tile.slices]]
    part = part.squeeze(tuple(dropped_axes(op.static_sizes, result.shape) or ()))
    # A tensor is a value, so a later store must not show through it.
    part = part if source.access == "readonly" else part.copy()
    return [frame.machine.state(DispatchRaces).listener.load(tile, part)]


@semantics(ext.DispatchTensorStore)
def store(op: ext.DispatchTensorStore, frame: Frame) -> None:
    tile, element, raw = _tile(op, op.target, op.target_dims, frame)
    frame.machine.device.touch(tile.region, Mode.WRITE)
    frame.machine.state(DispatchRaces).listener.store(tile, frame[op.value])
    if tile.places is not None:
        flat, places = np.array(_flat(tile, element, raw)), tile.places[tile.slices]
        flat[places] = np.reshape(frame[op.value], places.shape)
        raw[:] = to_bytes(flat, element)
        return
    if is_packed := tile.bits < 8:
        whole = np.array(from_bytes(raw, element, tile.shape))
    else:
        whole = raw.view(dtype_of(element)).reshape(tile.shape)
    part = whole[tile.slices]
    part[...] = np.reshape(frame[op.value], part.shape)
    if is_packed:
        raw[:] = to_bytes(whole, element)


@semantics(ext.WorkloadOrdinal, ext.ComputeBarrier)
def identity(op: Op, frame: Frame) -> Sequence[Any]:
    return [frame[op.operands[0]]]


@semantics(ext.WorkgroupCountFromSlice)
def workgroup_count(op: Op, frame: Frame) -> Sequence[Any]:
    return [1, 1, 1]  # Nothing has tiled the body, so one run of it does all the work.


@semantics(ext.SplitReductionModifier)
def split_count(op: Op, frame: Frame) -> Sequence[Any]:
    return frame.all(op.operands[:3])


@semantics(ext.Bitcast)
def bitcast(op: ext.Bitcast, frame: Frame) -> Sequence[Any]:
    source, result = op.source.type, op.result.type
    assert isinstance(source, TensorType) and isinstance(result, TensorType)
    raw = to_bytes(frame[op.source], source.element)
    return [from_bytes(raw, result.element, shape_of(result, op.result_dims, frame))]
