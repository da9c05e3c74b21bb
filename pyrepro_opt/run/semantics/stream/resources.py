"""Making, naming and freeing resources, and the host's own accesses to them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from pyrepro_opt.dialects.hal.types import BUFFER_VIEW
from pyrepro_opt.dialects.stream import async_ops, file, resource, tensor
from pyrepro_opt.dialects.stream.types import ResourceType
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import TensorType, aligned
from pyrepro_opt.numerics.arrays import byte_size, dtype_of, to_bytes
from pyrepro_opt.run.calling import Consumed
from pyrepro_opt.run.extents import BufferView, Extent, buffer_name
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.semantics.hal.buffers import Allocator
from pyrepro_opt.run.semantics.hal.views import BufferConvention, expect_view
from pyrepro_opt.run.semantics.stream.timeline import awaited
from pyrepro_opt.run.tensors import shape_of, uploaded

_PACK_ALIGNMENT = 64


class _Resource(BufferConvention, of=ResourceType):
    def argument(self, given: Any, name: str) -> Any:
        return super().argument(np.asarray(given), name)


def fresh(op: Op, size: int, frame: Frame) -> Extent:
    return Extent.of(frame.machine.device.alloc(size, buffer_name(op)))


@semantics(async_ops.AsyncAlloca, resource.ResourceAlloc)
def alloc(op: async_ops.AsyncAlloca | resource.ResourceAlloc, frame: Frame) -> Sequence[Any]:
    extent = fresh(op, frame[op.storage_size], frame)
    if isinstance(op, resource.ResourceAlloc) and not op.uninitialized:
        extent.unchecked[:] = 0
    return [extent]


@semantics(resource.ResourceAlloca)
def alloca(op: resource.ResourceAlloca, frame: Frame) -> Sequence[Any]:
    device, size = frame.machine.device, frame[op.storage_size]
    buffer, ready = device.alloc_async(size, awaited(op, frame), buffer_name(op), op)
    return [Extent.of(buffer), ready]


@semantics(resource.ResourceDealloca)
def dealloca(op: resource.ResourceDealloca, frame: Frame) -> Sequence[Any]:
    return [frame.machine.device.free_async(frame[op.operand].buffer, awaited(op, frame), op)]


@semantics(resource.Ownership)
def ownership(op: resource.Ownership, frame: Frame) -> Sequence[Any]:
    change = isinstance(op, resource.ResourceRetain) - isinstance(op, resource.ResourceRelease)
    is_terminal = frame.machine.state(Allocator).count_owner(frame[op.operand].buffer, change)
    return [is_terminal] * len(op.results)


@semantics(resource.ResourceSize)
def size(op: resource.ResourceSize, frame: Frame) -> Sequence[Any]:
    return [frame[op.operand].size]


@semantics(async_ops.AsyncCast, async_ops.AsyncBarrier)
def same(op: Op, frame: Frame) -> Sequence[Any]:
    return [frame[op.operands[0]]]


@semantics(resource.ResourceTransients)
def transients(op: resource.ResourceTransients, frame: Frame) -> Sequence[Any]:
    return [frame[op.resource], frame.machine.device.join(awaited(op, frame), origin=op)]


@semantics(resource.ResourceSubview)
def subview(op: resource.ResourceSubview, frame: Frame) -> Sequence[Any]:
    return [frame[op.source].part(frame[op.source_offset], frame[op.result_size])]


@semantics(resource.ResourceTryMap)
def try_map(op: resource.ResourceTryMap, frame: Frame) -> Sequence[Any]:
    return [1, frame[op.source].part(frame[op.source_offset], frame[op.result_size])]


@semantics(file.FileConstant)
def file_constant(op: file.FileConstant, frame: Frame) -> Sequence[Any]:
    return [frame[op.source].part(frame[op.source_offset], frame[op.source_length])]


@semantics(resource.ResourcePack)
def pack(op: resource.ResourcePack, frame: Frame) -> Sequence[Any]:
    """No slice shares space until a pass has laid them out."""
    sizes = [aligned(size, _PACK_ALIGNMENT) for size in frame.all(op.dynamic_slice_sizes)]
    *offsets, _ = accumulate(sizes, initial=frame[op.offset] if op.offset else 0)
    return [sum(sizes), *offsets]


@semantics(tensor.TensorImport)
def import_tensor(op: tensor.TensorImport, frame: Frame) -> Sequence[Any]:
    source, type = frame[op.source], op.result_encoding
    if isinstance(source, np.ndarray):
        source = uploaded(source, type, op, frame)
    if isinstance(source, BufferView) and isinstance(type, TensorType):
        shape = shape_of(type, op.result_encoding_dims, frame)
        if byte_size(type.element, shape) != source.extent.size:
            expect_view(source, type.element, shape)
            # An input has a byte for each of its 2- or 4-bit numbers, and the device packs them.
            packed = to_bytes(
                source.array(frame.machine.device, op).view(dtype_of(type)), type.element
            )
            return [Extent.of(frame.machine.device.wrap(np.array(packed), source.name))]
        source = source.extent
    if not isinstance(source, Extent):
        raise ValueError("can only be run on a buffer or a buffer view that is not null")
    if op.consume:
        frame.machine.state(Consumed).add(source.buffer)
    return [source.part(0, frame[op.result_size])]


@semantics(tensor.TensorExport)
def export_tensor(op: tensor.TensorExport, frame: Frame) -> Sequence[Any]:
    extent, type = frame[op.source].part(0, frame[op.source_size]), op.source_encoding
    is_tensor = isinstance(op.result.type, TensorType)
    if not isinstance(type, TensorType) or not (is_tensor or op.result.type is BUFFER_VIEW):
        return [extent]
    view = BufferView(extent, type.element, shape_of(type, op.source_encoding_dims, frame))
    return [view.array(frame.machine.device, op) if is_tensor else view]


@semantics(async_ops.HostLoad)
def load(op: async_ops.HostLoad, frame: Frame) -> Sequence[Any]:
    extent = frame[op.source].part(frame[op.source_offset])
    return [extent.load(op.result.type, frame.machine.device, op)]


@semantics(async_ops.AsyncStore, resource.ResourceStore)
def store(op: async_ops.AsyncStore | resource.ResourceStore, frame: Frame) -> Sequence[Any]:
    extent = frame[op.target].part(frame[op.target_offset])
    extent.store(frame[op.value], op.value.type, frame.machine.device, op)
    return [frame[op.target]] * len(op.results)
