"""Buffer views, as they go into a function and come out of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrepro_opt.device import Region
from pyrepro_opt.dialects.hal import types, views
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.floats import FORMATS
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import (
    F32,
    F64,
    I8,
    ComplexType,
    FloatType,
    IntegerType,
    TensorType,
)
from pyrepro_opt.numerics.arrays import Array, dtype_of, type_of_dtype
from pyrepro_opt.run.calling import Convention, can_view
from pyrepro_opt.run.extents import BufferView, Extent
from pyrepro_opt.run.interpreter import Frame, semantics

_ELEMENTS = [
    *(IntegerType(width, sign) for width in (1, 2, 4, 8, 16, 32, 64) for sign in ("", "s", "u")),
    *map(FloatType, FORMATS),
    *map(ComplexType, (F32, F64)),
]


class _View(Convention, of=types.BufferViewType):
    def argument(self, given: Any, name: str) -> Any:
        if given is None:
            return None
        if not isinstance(given, np.ndarray | np.generic):
            raise ValueError(f"is a tensor, so it needs a shape and a type, as in 2xf32={given}")
        element = type_of_dtype(given.dtype)
        buffer = self.machine.device.wrap(np.array(given, order="C", ndmin=1), name)
        self._given = given
        return BufferView(Extent.of(buffer), element, given.shape, name, given.dtype == "V1")

    def memory(self, value: Any) -> Region | None:
        return value and getattr(value, "extent", value).region  # type: ignore[no-any-return]

    def contents(self, argument: Any) -> Array | None:
        if (region := self.memory(argument)) is None:
            return None
        raw = self.machine.device.read(region)
        is_bf16 = self._given.dtype == "V2"
        dtype = dtype_of(type_of_dtype(self._given.dtype)) if is_bf16 else self._given.dtype
        return raw.view(dtype).reshape(self._given.shape)

    def result(self, value: BufferView | None) -> Array:
        if value is None:
            raise ValueError("is null")
        return value.array(self.machine.device, None)


class BufferConvention(_View, of=types.BufferType):
    """A buffer has no element type, so as a result it comes out as bytes."""

    def argument(self, given: Any, name: str) -> Any:
        return None if given is None else super().argument(given, name).extent

    def result(self, value: Any) -> Array:
        return super().result(value and BufferView(value, I8, (value.size,)))


@semantics(views.ElementType)
def element_type(op: views.ElementType, frame: Frame) -> Sequence[Any]:
    return [views.element_type_code(op.element)]


@semantics(views.EncodingType, views.BufferViewEncodingType)
def encoding_type(op: Op, frame: Frame) -> Sequence[Any]:
    return [views.DENSE_ROW_MAJOR]


def _view(op: Any, frame: Frame) -> BufferView:
    if (view := frame[op.buffer_view]) is None:
        raise ValueError("takes a buffer view that is null")
    return view  # type: ignore[no-any-return]


def expect_view(view: BufferView, element: Type, shape: Sequence[int]) -> None:
    """Raises unless the view has this shape, and elements that can be taken as these."""
    have, want = dtype_of(view.element), dtype_of(element)
    is_alike = can_view(np.dtype("V1") if view.is_opaque else have, element)
    if not view.is_opaque:
        is_alike |= have.itemsize == want.itemsize and {have.kind, want.kind} <= {*"iub"}
    if view.shape != tuple(shape) or not is_alike:
        wanted, given = (
            str(TensorType(tuple(each[0]), each[1]))[len("tensor<") : -1]
            for each in ((shape, element), (view.shape, view.element))
        )
        given = given.replace("i8", "*8") if view.is_opaque else given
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


@semantics(views.BufferViewCreate)
def create_view(op: views.BufferViewCreate, frame: Frame) -> Sequence[Any]:
    extent = frame[op.source_buffer].part(frame[op.source_offset], frame[op.source_length])
    code, maker = frame[op.element_type], op.element_type.op
    known = [maker.element] if isinstance(maker, views.ElementType) else _ELEMENTS
    element = next((each for each in known if views.element_type_code(each) == code), None)
    if element is None:
        raise ValueError(f"cannot be run with the element type {code:#x}")
    return [BufferView(extent, element, tuple(frame.all(op.shape)))]


@semantics(views.BufferViewElementType)
def view_element_type(op: views.BufferViewElementType, frame: Frame) -> Sequence[Any]:
    return [views.element_type_code(_view(op, frame).element)]
