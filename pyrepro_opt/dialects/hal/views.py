"""Buffer views, and the numbers that stand for element types and encodings."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyrepro_opt.dialects.hal.syntax import END, RESULT, at, clause, listed, on, typed
from pyrepro_opt.dialects.hal.types import BUFFER, BUFFER_VIEW
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.effects import HOST, Bytes, Effect, Observable, Read, View
from pyrepro_opt.ir.fields import Operand, Operands, OptionalProperty, Property, Result
from pyrepro_opt.ir.formulas import N, Terms
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Fallible
from pyrepro_opt.ir.kinds import ATTRIBUTE, STRING, TYPE, Int
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I32, INDEX, ComplexType, FloatType, IntegerType

DENSE_ROW_MAJOR = 1
_INTEGER_KINDS = {"": 0x10, "s": 0x11, "u": 0x12}
_BOOLEAN_KIND, _COMPLEX_KIND = 0x13, 0x23
_FLOAT_KINDS = {
    "f16": 0x21, "f32": 0x21, "f64": 0x21, "f128": 0x21, "bf16": 0x22, "f8E5M2": 0x24,
    "f8E4M3FN": 0x25, "f8E5M2FNUZ": 0x26, "f8E4M3FNUZ": 0x27, "f8E8M0FNU": 0x28,
}  # fmt: skip
_LAYOUT = (
    f"{listed('shape')} {clause('type', 'element_type')} {clause('encoding', 'encoding_type')}"
)


def element_type_code(type: Type) -> int | None:
    """The runtime's number for a type, if it has one: a kind in the top byte, and the width."""
    if isinstance(type, IntegerType):
        is_boolean = type.width == 1
        return (
            _BOOLEAN_KIND << 24 | 8 if is_boolean else _INTEGER_KINDS[type.sign] << 24 | type.width
        )
    if isinstance(type, FloatType) and type.name in _FLOAT_KINDS:
        return _FLOAT_KINDS[type.name] << 24 | type.width
    return _COMPLEX_KIND << 24 | type.width if isinstance(type, ComplexType) else None


def element_type_of_code(code: int) -> Type | None:
    """The type that has this number, if any has."""
    width = code & 0xFF
    floats = [FloatType(name) for name in _FLOAT_KINDS]
    integers = [IntegerType(1), *(IntegerType(width, sign) for sign in _INTEGER_KINDS)]
    known: list[Type] = [*integers, *floats, *map(ComplexType, floats[1:3])]
    return next((each for each in known if element_type_code(each) == code), None)


class ElementType(Op, name="hal.element_type"):
    """The runtime's number for an element type."""

    element = Property(TYPE, key="type")
    result = Result(I32)

    syntax = "`<` $element `>` attr-dict `:` type($result)"
    is_pure = True

    def verify(self) -> None:
        if element_type_code(self.element) is None:
            raise self.error(f"has the type {self.element}, which the runtime has no number for")

    def result_names(self) -> Sequence[str]:
        return (f"element_type_{self.element}",)


class EncodingType(Op, name="hal.encoding_type"):
    """The runtime's number for an encoding."""

    encoding = OptionalProperty(ATTRIBUTE)
    result = Result(I32, hint="dense_row_major")

    syntax = "`<` ($encoding^ | `dense_row_major`) `>` attr-dict `:` type($result)"
    is_pure = True

    def verify(self) -> None:
        if self.encoding:
            raise self.error(f"names {self.encoding}, which the runtime has no number for")


class BufferViewCreate(Op, name="hal.buffer_view.create"):
    """Gives a range of a buffer a shape and an element type."""

    source_buffer = Operand(BUFFER)
    source_offset = Operand(INDEX)
    source_length = Operand(INDEX)
    element_type = Operand(I32)
    encoding_type = Operand(I32)
    shape = Operands(INDEX)
    result = Result(BUFFER_VIEW, hint="view")

    syntax = (
        f"{typed('buffer', 'source_buffer')} {at('source_offset', 'source_length')}"
        f" {_LAYOUT} {RESULT}"
    )
    is_pure = True

    def effects(self) -> Iterable[Effect]:
        yield View(self.result, self.source_buffer, Bytes(self.source_offset, self.source_length))


class BufferViewAssert(Fallible, name="hal.buffer_view.assert"):
    """Fails unless a view has this shape, element type and encoding."""

    buffer_view = Operand(BUFFER_VIEW)
    element_type = Operand(I32)
    encoding_type = Operand(I32)
    shape = Operands(INDEX)
    message = Property(STRING)

    syntax = f"{on('buffer_view')} {clause('message')} {_LAYOUT} {END}"

    def effects(self) -> Iterable[Effect]:
        yield Observable()


class BufferViewQuery(Op):
    buffer_view = Operand(BUFFER_VIEW)

    syntax = f"{on('buffer_view')} {RESULT}"
    is_pure = True

    @property
    def creation(self) -> BufferViewCreate | None:
        maker = self.buffer_view.op
        return maker if isinstance(maker, BufferViewCreate) else None


class BufferViewBuffer(BufferViewQuery, name="hal.buffer_view.buffer"):
    """The bytes of a view, as a buffer."""

    result = Result(BUFFER, hint="buffer")

    def effects(self) -> Iterable[Effect]:
        yield View(self.result, self.buffer_view)


class BufferViewElementType(BufferViewQuery, name="hal.buffer_view.element_type"):
    """The number of a view's element type."""

    result = Result(I32)

    def fold(self) -> Sequence[Value] | None:
        return [self.creation.element_type] if self.creation else None


class BufferViewEncodingType(BufferViewQuery, name="hal.buffer_view.encoding_type"):
    """The number of a view's encoding."""

    result = Result(I32)

    def fold(self) -> Sequence[Value] | None:
        return [self.creation.encoding_type] if self.creation else None


class BufferViewRank(BufferViewQuery, name="hal.buffer_view.rank"):
    """How many dimensions a view has."""

    result = Result(INDEX)


class BufferViewDim(BufferViewQuery, name="hal.buffer_view.dim"):
    """The size of one dimension of a view."""

    index = Property(Int(INDEX))
    result = Result(INDEX)

    syntax = f"{on('buffer_view')} {at('index')} {RESULT}"

    def fold(self) -> Sequence[Value] | None:
        shape = self.creation.shape if self.creation else ()
        return [shape[self.index]] if 0 <= self.index < len(shape) else None

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.dimension(value)


class BufferViewTrace(Op, name="hal.buffer_view.trace"):
    """Prints the contents of views under a title."""

    views = Operands(BUFFER_VIEW)
    key = Property(STRING)

    syntax = f"$key `=` $views `:` type($views) {END}"

    def fits_syntax(self) -> bool:
        return bool(self.views)

    def effects(self) -> Iterable[Effect]:
        return [*[Read(view, on=HOST) for view in self.views], Observable()]
