"""The part of HAL that a Stream program meets at its edges: buffer views, devices and fences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrepro_opt.device import Fence, Mode, Task
from pyrepro_opt.dialects.hal import buffers, devices, fences, tensors, types, views
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I8, TensorType, element_of
from pyrepro_opt.numerics.arrays import Array, byte_size, dtype_of, to_bytes, type_of_dtype
from pyrepro_opt.run.calling import Convention
from pyrepro_opt.run.extents import BufferView, Extent
from pyrepro_opt.run.interpreter import Frame, Machine, semantics
from pyrepro_opt.run.tensors import downloaded, shape_of, uploaded


class _View(Convention, of=types.BufferViewType):
    def argument(self, given: Any, name: str) -> BufferView:
        if not isinstance(given, np.ndarray | np.generic):
            raise ValueError(f"is a tensor, so it needs a shape and a type, as in 2xf32={given}")
        element = type_of_dtype(given.dtype)
        buffer = self.machine.device.wrap(np.array(given, order="C", ndmin=1), name)
        return BufferView(Extent.of(buffer), element, given.shape, name)

    def result(self, value: BufferView | None) -> Array:
        if value is None:
            raise ValueError("is null")
        return value.array(self.machine.device, None)


class _Buffer(_View, of=types.BufferType):
    def argument(self, given: Any, name: str) -> Any:
        return super().argument(given, name).extent

    def result(self, value: Any) -> Array:
        return super().result(value and BufferView(value, I8, (value.size,)))


class CallersFences(set[Fence]):
    """The fences that the run supplied. One that is waited for first is the caller's to signal."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine


class _Fence(Convention, of=types.FenceType):
    takes_input = False

    def argument(self, given: None, name: str) -> Fence:
        fence = self.machine.device.fence(name)
        self.machine.state(CallersFences).add(fence)
        return fence

    def after_call(self, argument: Fence) -> None:
        self.machine.state(CallersFences).discard(argument)
        if argument.signalled:
            self.machine.device.wait(argument)


def reached(waited: Sequence[Task | None], machine: Machine) -> list[Task]:
    """What to wait for, given fences that may be null."""
    for fence in waited:
        if fence in machine.state(CallersFences) and not fence.signalled:
            machine.device.signal(fence, ())
    return [fence for fence in waited if fence is not None]


@semantics(fences.FenceCreate)
def create_fence(op: fences.FenceCreate, frame: Frame) -> Sequence[Any]:
    return [frame.machine.device.fence(origin=op)]


@semantics(fences.FenceJoin)
def join_fences(op: fences.FenceJoin, frame: Frame) -> Sequence[Any]:
    return [frame.machine.device.join(reached(frame.all(op.fences), frame.machine), origin=op)]


@semantics(fences.FenceSignal)
def signal_fence(op: fences.FenceSignal, frame: Frame) -> None:
    signal(frame[op.fence], (), op, frame.machine)


def signal(fence: Task | None, after: Sequence[Task], op: Op, machine: Machine) -> None:
    if isinstance(fence, Fence):
        machine.device.signal(fence, after, op)
    elif fence is not None:
        raise ValueError("cannot signal a fence that stands for other work")


@semantics(fences.FenceFail)
def fail_fence(op: fences.FenceFail, frame: Frame) -> None:
    raise ValueError(f"fails its fence with the status {frame[op.status]}")


@semantics(fences.FenceAwait)
def await_fences(op: fences.FenceAwait, frame: Frame) -> Sequence[Any]:
    for task in reached(frame.all(op.fences), frame.machine):
        frame.machine.device.wait(task, origin=op)
    return [0]


@semantics(devices.DevicesCount)
def count_devices(op: devices.DevicesCount, frame: Frame) -> Sequence[Any]:
    return [1]


@semantics(devices.DevicesGet)
def get_device(op: devices.DevicesGet, frame: Frame) -> Sequence[Any]:
    return [frame.machine.device]


@semantics(views.ElementType)
def element_type(op: views.ElementType, frame: Frame) -> Sequence[Any]:
    return [views.element_type_code(op.element)]


@semantics(views.EncodingType)
def encoding_type(op: views.EncodingType, frame: Frame) -> Sequence[Any]:
    return [views.DENSE_ROW_MAJOR]


def _view(op: Any, frame: Frame) -> BufferView:
    if (view := frame[op.buffer_view]) is None:
        raise ValueError("takes a buffer view that is null")
    return view  # type: ignore[no-any-return]


def expect_view(view: BufferView, element: Type, shape: Sequence[int]) -> None:
    """Raises unless the view has this shape, and elements that can be taken as these."""
    have, want = dtype_of(view.element), dtype_of(element)
    # numpy saves the floats that it does not know as raw bytes, and a sign changes no bits.
    is_alike = have == want or (have.kind in "iub" and want.kind in "iubV")
    if view.shape != tuple(shape) or not is_alike or have.itemsize != want.itemsize:
        wanted, given = (
            str(TensorType(tuple(each[0]), each[1]))[len("tensor<") : -1]
            for each in ((shape, element), (view.shape, view.element))
        )
        raise ValueError(f"needs {view.name} to be {wanted}, but it is {given}")


@semantics(views.BufferViewAssert)
def assert_view(op: views.BufferViewAssert, frame: Frame) -> None:
    view, maker = _view(op, frame), op.element_type.op
    if isinstance(maker, views.ElementType):
        expect_view(view, maker.element, frame.all(op.shape))
        return
    expect_view(view, view.element, frame.all(op.shape))
    if (views.element_type_code(view.element) or 0) & 0xFF != frame[op.element_type] & 0xFF:
        raise ValueError(f"needs {view.name} to have elements of another width than {view.element}")


@semantics(views.BufferViewDim)
def view_dim(op: views.BufferViewDim, frame: Frame) -> Sequence[Any]:
    view = _view(op, frame)
    if not 0 <= op.index < len(view.shape):
        raise ValueError(
            f"needs {view.name} to have an axis {op.index}; its rank is {len(view.shape)}"
        )
    return [view.shape[op.index]]


@semantics(views.BufferViewRank)
def view_rank(op: views.BufferViewRank, frame: Frame) -> Sequence[Any]:
    return [len(_view(op, frame).shape)]


@semantics(views.BufferViewBuffer)
def view_buffer(op: views.BufferViewBuffer, frame: Frame) -> Sequence[Any]:
    return [_view(op, frame).extent]


@semantics(buffers.BufferLength)
def buffer_length(op: buffers.BufferLength, frame: Frame) -> Sequence[Any]:
    return [frame[op.buffer].size]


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
