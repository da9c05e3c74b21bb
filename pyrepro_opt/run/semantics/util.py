"""Globals, host buffers, lists and integer helpers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrepro_opt.device import Mode
from pyrepro_opt.dialects.util import buffers, functions, integers, lists, values
from pyrepro_opt.dialects.util import globals as variables
from pyrepro_opt.dialects.util.shapes import SizeAware
from pyrepro_opt.dialects.util.types import BUFFER
from pyrepro_opt.ir.attributes import Attribute, Speller, Type
from pyrepro_opt.ir.constants import ElementsAttr, IntegerAttr
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import TensorType, bit_width
from pyrepro_opt.numerics.arrays import Array, array_of, as_array, from_bytes, like, to_bytes
from pyrepro_opt.run.constants import bytes_of
from pyrepro_opt.run.extents import Extent, buffer_name
from pyrepro_opt.run.interpreter import Frame, Machine, semantics


class Globals(dict[variables.Global, Any]):
    """A global takes its initial value when it is first read."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def __missing__(self, variable: variables.Global) -> Any:
        self[variable] = _value(variable.initial_value, variable.global_type, self.machine)
        return self[variable]


def _value(constant: Attribute | None, type: Type, machine: Machine) -> Any:
    if isinstance(type, TensorType) and type.count is not None:
        if constant is None:
            return np.broadcast_to(as_array(0, type.element), type.shape)
        if not isinstance(constant, ElementsAttr):
            return from_bytes(bytes_of(constant, machine), type.element, type.shape)
    if bit_width(type) is not None and constant is None:
        return like(as_array(0, type), ())
    if constant and (bit_width(type) is not None or isinstance(type, TensorType)):
        return array_of(constant)
    if constant and type is BUFFER:
        return Extent.of(machine.device.wrap(np.array(bytes_of(constant, machine))))
    if str(type) == "!stream.timepoint":
        return machine.device.immediate
    return constant  # A device's attribute stands for the device, and None for null.


def _target(op: variables.GlobalAccess) -> variables.Global:
    if variable := op.target():
        return variable
    raise ValueError(f"names {op.symbol}, which is not in this file")


@semantics(variables.GlobalAddress)
def address(op: variables.GlobalAddress, frame: Frame) -> Sequence[Any]:
    return [_target(op)]


@semantics(variables.GlobalLoad, variables.GlobalLoadIndirect)
def load(op: Any, frame: Frame) -> Sequence[Any]:
    variable = frame[op.pointer] if op.operands else _target(op)
    value = frame.machine.state(Globals)[variable]
    if value is None and isinstance(op.result.type, SizeAware):
        raise ValueError(f"reads @{variable.sym_name}, which nothing has stored to")
    return [value]


@semantics(variables.GlobalStore, variables.GlobalStoreIndirect)
def store(op: Any, frame: Frame) -> None:
    variable = frame[op.pointer] if len(op.operands) > 1 else _target(op)
    frame.machine.state(Globals)[variable] = frame[op.value]


@semantics(values.Cast, values.OptimizationBarrier, values.OptionalNarrow)
def identity(op: Op, frame: Frame) -> Sequence[Any]:
    return frame.all(op.operands)


@semantics(integers.AssumeInt)
def assume(op: integers.AssumeInt, frame: Frame) -> Sequence[Any]:
    numbers = frame.all(op.inputs)
    for result, number in zip(op.outputs, numbers, strict=True):
        if not op.allows(result, number):
            known, unsigned = op.assumed(result), number % (1 << (bit_width(result.type) or 0))
            raise ValueError(f"assumes {known.spell_body(Speller())}, but the value is {unsigned}")
    return numbers


@semantics(values.Null)
def null(op: values.Null, frame: Frame) -> Sequence[Any]:
    return [None]


@semantics(values.UnfoldableConstant)
def unfoldable(op: values.UnfoldableConstant, frame: Frame) -> Sequence[Any]:
    return [array_of(op.value)]


@semantics(values.CmpEq, values.CmpNe)
def compare(op: values.CmpEq | values.CmpNe, frame: Frame) -> Sequence[Any]:
    lhs, rhs = frame.all(op.operands)
    return [int((lhs is rhs or lhs == rhs) == op.when_equal)]


@semantics(values.Switch)
def switch(op: values.Switch, frame: Frame) -> Sequence[Any]:
    index = frame[op.index]
    return [frame[op.values[index] if 0 <= index < len(op.values) else op.default_value]]


@semantics(values.StatusCheckOk)
def check_status(op: values.StatusCheckOk, frame: Frame) -> None:
    if status := frame[op.status]:
        raise ValueError(f"got the status {status}{f': {op.message}' if op.message else ''}")


@semantics(functions.Unreachable, functions.ScfUnreachable)
def unreachable(op: functions.Unreachable | functions.ScfUnreachable, frame: Frame) -> None:
    raise ValueError(f"was reached{f': {op.message}' if op.message else ''}")


@semantics(functions.HoistableConversion)
def conversion(op: functions.HoistableConversion, frame: Frame) -> Sequence[Any]:
    return frame.run(op.body, frame.all(op.inputs))


@semantics(integers.Align)
def align(op: integers.Align, frame: Frame) -> Sequence[Any]:
    value, alignment = frame.all(op.operands)
    return [value + alignment - 1 & -alignment]


@semantics(integers.SizeOf)
def size_of(op: integers.SizeOf, frame: Frame) -> Sequence[Any]:
    return [array_of(size) for size in op.fold() or [IntegerAttr(8)]]


@semantics(integers.RangeBound)
def bound(op: integers.RangeBound, frame: Frame) -> Sequence[Any]:
    return [op.choose(frame.all(op.values))]


@semantics(integers.RangeExtents)
def extents(op: integers.RangeExtents, frame: Frame) -> Sequence[Any]:
    offsets, lengths = frame.all(op.offsets), frame.all(op.lengths)
    return [min(offsets), max(map(sum, zip(offsets, lengths, strict=True))) - 1]


def _holding(data: Array | bytes, op: Op, frame: Frame) -> list[Extent]:
    array = np.frombuffer(data, np.uint8) if isinstance(data, bytes) else data
    return [Extent.of(frame.machine.device.wrap(np.array(array), buffer_name(op)))]


def _bytes(op: Any, frame: Frame, side: str, length: int) -> Array:
    extent = frame[getattr(op, side)].part(frame[getattr(op, f"{side}_offset")], length)
    mode = Mode.WRITE if side == "target" else Mode.READ
    return extent.access(frame.machine.device, mode, op)  # type: ignore[no-any-return]


@semantics(buffers.BufferConstant)
def buffer_constant(op: buffers.BufferConstant, frame: Frame) -> Sequence[Any]:
    return _holding(bytes_of(op.value, frame.machine), op, frame)


@semantics(buffers.BufferAlloc)
def buffer_alloc(op: buffers.BufferAlloc, frame: Frame) -> Sequence[Any]:
    return [Extent.of(frame.machine.device.alloc(frame[op.result_size], buffer_name(op)))]


@semantics(buffers.BufferDealloc)
def buffer_dealloc(op: buffers.BufferDealloc, frame: Frame) -> None:
    frame.machine.device.free(frame[op.operand].buffer, op)


@semantics(buffers.BufferSlice)
def buffer_slice(op: buffers.BufferSlice, frame: Frame) -> Sequence[Any]:
    return _holding(_bytes(op, frame, "source", frame[op.result_size]), op, frame)


@semantics(buffers.BufferSubspan)
def buffer_subspan(op: buffers.BufferSubspan, frame: Frame) -> Sequence[Any]:
    return [frame[op.source].part(frame[op.source_offset], frame[op.result_size])]


@semantics(buffers.BufferSize)
def buffer_size(op: buffers.BufferSize, frame: Frame) -> Sequence[Any]:
    return [frame[op.operand].size]


@semantics(buffers.BufferCopy)
def buffer_copy(op: buffers.BufferCopy, frame: Frame) -> None:
    source = _bytes(op, frame, "source", frame[op.length])
    _bytes(op, frame, "target", frame[op.length])[:] = source


@semantics(buffers.BufferCompare)
def buffer_compare(op: buffers.BufferCompare, frame: Frame) -> Sequence[Any]:
    lhs, rhs = (_bytes(op, frame, side, frame[op.length]) for side in ("lhs", "rhs"))
    return [int(np.array_equal(lhs, rhs))]


@semantics(buffers.BufferFill, buffers.BufferStore)
def buffer_fill(op: buffers.BufferFill | buffers.BufferStore, frame: Frame) -> None:
    target = _bytes(op, frame, "target", frame[op.length])
    target[:] = np.resize(to_bytes(frame[op.value], op.value.type), target.size)


@semantics(buffers.BufferLoad)
def buffer_load(op: buffers.BufferLoad, frame: Frame) -> Sequence[Any]:
    return [like(from_bytes(_bytes(op, frame, "source", frame[op.length]), op.result.type, ()), ())]


def _text(value: Extent | int) -> bytes:
    return value.unchecked.tobytes() if isinstance(value, Extent) else b"%d" % (value % 2**64)


@semantics(buffers.StringItoa)
def itoa(op: buffers.StringItoa, frame: Frame) -> Sequence[Any]:
    return _holding(_text(frame[op.value]), op, frame)


@semantics(buffers.StringFormat)
def format_string(op: buffers.StringFormat, frame: Frame) -> Sequence[Any]:
    pieces = [
        _text(frame[op.arguments[p]]) if isinstance(p, int) else p.encode(errors="surrogateescape")
        for p in op.pieces()
    ]
    return _holding(b"".join(pieces), op, frame)


@semantics(lists.ListCreate, lists.ListConstruct)
def new_list(op: Op, frame: Frame) -> Sequence[Any]:
    return [frame.all(op.operands) if isinstance(op, lists.ListConstruct) else []]


@semantics(lists.ListSize)
def list_size(op: lists.ListSize, frame: Frame) -> Sequence[Any]:
    return [len(frame[op.container])]


@semantics(lists.ListResize)
def list_resize(op: lists.ListResize, frame: Frame) -> None:
    items, size = frame[op.container], frame[op.new_size]
    items[size:] = []
    items += [None] * (size - len(items))


@semantics(lists.ListGet, lists.ListSet)
def list_item(op: lists.ListGet | lists.ListSet, frame: Frame) -> Sequence[Any]:
    items, index = frame[op.container], frame[op.index]
    if not 0 <= index < len(items):
        raise ValueError(f"is out-of-bounds: index {index} in a list of {len(items)}")
    if isinstance(op, lists.ListSet):
        items[index] = frame[op.value]
        return ()
    return [_value(None, op.result.type, frame.machine) if items[index] is None else items[index]]
