"""Tensors at the edge of a Flow program."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.device import Mode
from pyrepro_opt.dialects.hal import tensors, types
from pyrepro_opt.ir.types import element_of
from pyrepro_opt.numerics.arrays import byte_size, dtype_of, to_bytes
from pyrepro_opt.run.calling import Consumed
from pyrepro_opt.run.extents import BufferView, Extent
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.semantics.hal.fences import reached, signal
from pyrepro_opt.run.semantics.hal.views import expect_view
from pyrepro_opt.run.tensors import downloaded, shape_of, uploaded


def _await_fence(op: tensors.TensorImport | tensors.TensorAlias, frame: Frame) -> None:
    for task in reached([frame[op.wait_fence]] if op.wait_fence else [], frame.machine):
        frame.machine.device.wait(task, origin=op)


def _extent(buffer: BufferView | Extent | None) -> Extent:
    if buffer is None:
        raise ValueError("takes a buffer that is null")
    return buffer.extent if isinstance(buffer, BufferView) else buffer


@semantics(tensors.TensorImport)
def import_tensor(op: tensors.TensorImport, frame: Frame) -> Sequence[Any]:
    _await_fence(op, frame)
    source, seen = frame[op.source], op.target_encoding
    extent = _extent(source)
    if op.consume:
        frame.machine.state(Consumed).add(extent.buffer)
    if isinstance(source, BufferView):
        element, shape = element_of(seen), shape_of(seen, op.target_dims, frame)
        expect_view(source, element, shape)
        if byte_size(element, shape) < byte_size(source.element, shape):
            # An input has a byte for each of its 2- or 4-bit numbers, and the device packs them.
            array = source.array(frame.machine.device, op).view(dtype_of(element))
            extent = uploaded(array, seen, op, frame)
    extent = extent.part(frame[op.byte_offset] if op.byte_offset else 0)
    return [downloaded(extent, op.target.type, op.target_dims, op, frame)]


@semantics(tensors.TensorExport)
def export_tensor(op: tensors.TensorExport, frame: Frame) -> Sequence[Any]:
    extent, seen = uploaded(frame[op.source], op.source.type, op, frame), op.source_encoding
    if op.target.type is not types.BUFFER_VIEW:
        return [extent]
    return [BufferView(extent, element_of(seen), shape_of(seen, op.source_dims, frame))]


@semantics(tensors.TensorAlias)
def alias_tensor(op: tensors.TensorAlias, frame: Frame) -> Sequence[Any]:
    _await_fence(op, frame)
    raw = to_bytes(frame[op.source], element_of(op.source.type))
    storage = _extent(frame[op.storage]).part(0, raw.size)
    storage.access(frame.machine.device, Mode.WRITE, op)[:] = raw
    return [frame[op.source]]


@semantics(tensors.TensorTransients)
def keep_transients(op: tensors.TensorTransients, frame: Frame) -> Sequence[Any]:
    return [frame[op.source]]


@semantics(tensors.TensorBarrier)
def signal_for_tensors(op: tensors.TensorBarrier, frame: Frame) -> Sequence[Any]:
    signal(frame[op.signal_fence], (), op, frame.machine)
    return frame.all(op.sources)
