"""Attributes that hold typed data: numbers, arrays of them, and the contents of tensors."""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.ir.attributes import Attribute, Speller, Type, identifier, quoted
from pyrepro_opt.ir.floats import FORMATS
from pyrepro_opt.ir.types import (
    F64,
    I1,
    I64,
    ComplexType,
    FloatType,
    IndexType,
    IntegerType,
    ShapedType,
    bit_width,
)


class IntegerAttr(Attribute):
    """`value` wraps to the type: signed, unless the type is unsigned or i1."""

    __slots__ = ("value", "type")

    def __init__(self, value: int, type: IntegerType | IndexType = I64) -> None:
        self.value = wrap(value, type)
        self.type = type

    def spell(self, out: Speller) -> str:
        if self.type is I1:
            return "true" if self.value else "false"
        return f"{self.value} : {out.show(self.type)}"

    def spell_short(self, out: Speller) -> str:
        return str(self.value) if self.type is I64 else out.show(self)


def wrap(value: int, type: IntegerType | IndexType) -> int:
    value &= (1 << type.width) - 1
    negative = type.sign != "u" and type is not I1 and type.width and value >> type.width - 1
    return value - (1 << type.width) if negative else value


TRUE, FALSE = IntegerAttr(1, I1), IntegerAttr(0, I1)


class FloatAttr(Attribute):
    """It holds bits, so that a NaN keeps its payload and a zero its sign."""

    __slots__ = ("bits", "type")

    def __init__(self, bits: int, type: FloatType) -> None:
        self.bits = bits
        self.type = type

    @staticmethod
    def of(value: float, type: FloatType) -> FloatAttr:
        return FloatAttr(FORMATS[type.name].to_bits(value), type)

    @property
    def value(self) -> float:
        return FORMATS[self.type.name].to_float(self.bits)

    def spell(self, out: Speller) -> str:
        return f"{spell_scalar(self.bits, self.type)} : {out.show(self.type)}"

    def spell_short(self, out: Speller) -> str:
        text = spell_scalar(self.bits, self.type)
        return text if self.type is F64 and "x" not in text else out.show(self)


def spell_scalar(bits: int, type: Type) -> str:
    if isinstance(type, FloatType):
        return FORMATS[type.name].spell(bits)
    if type is I1:
        return "true" if bits else "false"
    assert isinstance(type, IntegerType | IndexType)
    return str(wrap(bits, type))


class DenseArrayAttr(Attribute):
    """`array<i64: 1, 2>`. Floats are held as their bits."""

    __slots__ = ("element", "values")

    def __init__(self, element: Type, values: tuple[int, ...]) -> None:
        self.element = element
        self.values = values

    def spell(self, out: Speller) -> str:
        values = ", ".join([spell_scalar(value, self.element) for value in self.values])
        return f"array<{out.show(self.element)}{': ' if values else ''}{values}>"


def storage_size(element: Type) -> int:
    """The bytes of one element in a `DenseAttr`: even an i1 or an i4 takes a whole one."""
    if isinstance(element, ComplexType):
        return 2 * storage_size(element.element)
    width = bit_width(element)
    if width is None:
        raise ValueError(f"a constant cannot have elements of type {element}")
    return max((width + 7) // 8, 1)


class ElementsAttr(Attribute):
    """The contents of a tensor or a vector."""

    __slots__ = ()
    type: ShapedType


class DenseAttr(ElementsAttr):
    """Little-endian elements in row-major order. A splat holds just one."""

    __slots__ = ("type", "data")

    def __init__(self, type: ShapedType, data: bytes) -> None:
        size = storage_size(type.element)
        if type.count is None:
            raise ValueError(f"a constant needs a static shape, not {type}")
        if len(data) not in (size, size * type.count):
            raise ValueError(f"{type} takes {size * type.count} bytes, not {len(data)}")
        self.type = type
        self.data = data[:size] if data.endswith(memoryview(data)[:-size]) else data

    @staticmethod
    def of(type: ShapedType, scalars: Iterable[IntegerAttr | FloatAttr]) -> DenseAttr:
        """From all elements, or from one for a splat."""
        return DenseAttr.of_bits(
            type, (each.bits if isinstance(each, FloatAttr) else each.value for each in scalars)
        )

    @staticmethod
    def of_bits(type: ShapedType, numbers: Iterable[int]) -> DenseAttr:
        """A complex element counts as two numbers."""
        part = _number_type(type)
        size, mask = storage_size(part), (1 << (bit_width(part) or 0)) - 1
        return DenseAttr(type, b"".join([(n & mask).to_bytes(size, "little") for n in numbers]))

    @property
    def is_splat(self) -> bool:
        return len(self.data) == storage_size(self.type.element)

    def bits(self) -> list[int]:
        """The inverse of `of_bits`."""
        size, data = storage_size(_number_type(self.type)), self.data
        return [int.from_bytes(data[i : i + size], "little") for i in range(0, len(data), size)]

    def scalars(self) -> list[IntegerAttr | FloatAttr]:
        """The inverse of `of`."""
        part = _number_type(self.type)
        if isinstance(part, FloatType):
            return [FloatAttr(bits, part) for bits in self.bits()]
        assert isinstance(part, IntegerType | IndexType)
        return [IntegerAttr(bits, part) for bits in self.bits()]

    def spell(self, out: Speller) -> str:
        return f"dense<{self._spell_data(out)}> : {out.show(self.type)}"

    def _spell_data(self, out: Speller) -> str:
        if not self.is_splat and (self.type.count or 0) > out.largest_decimal >= 0:
            packed = out.older and bit_width(self.type.element) == 1
            return out.hex(_pack_bits(self.data) if packed else self.data)
        part = _number_type(self.type)
        items = [spell_scalar(bits, part) for bits in self.bits()]
        if part is not self.type.element:
            items = [f"({a},{b})" for a, b in zip(items[::2], items[1::2], strict=True)]
        return items[0] if self.is_splat else nested(items, self.type.shape)


def _number_type(type: ShapedType) -> Type:
    return type.element.element if isinstance(type.element, ComplexType) else type.element


def _pack_bits(flags: bytes) -> bytes:
    digits = flags[::-1].translate(bytes.maketrans(b"\0\1", b"01"))
    return int(digits, 2).to_bytes((len(flags) + 7) // 8, "little")


def nested(items: list[str], shape: tuple[int, ...], comma: str = ", ") -> str:
    """Row-major items in the brackets of their shape."""
    if not items:
        return ""
    for size in reversed(shape):
        items = [f"[{comma.join(items[i : i + size])}]" for i in range(0, len(items), size)]
    return items[0]


class DenseStringsAttr(ElementsAttr):
    __slots__ = ("type", "values")

    def __init__(self, type: ShapedType, values: tuple[str, ...]) -> None:
        self.type = type
        self.values = values[:1] if len(set(values)) == 1 else values

    def spell(self, out: Speller) -> str:
        items = [quoted(value) for value in self.values]
        data = items[0] if len(items) == 1 else nested(items, self.type.shape)
        return f"dense<{data}> : {out.show(self.type)}"


class Blob:
    """Bytes in the file's `{-# … #-}` section. They stay None if the file leaves them out."""

    __slots__ = ("alignment", "data", "name")

    def __init__(self, name: str) -> None:
        self.name = name
        self.alignment = 1
        self.data: bytes | None = None


class ResourceAttr(ElementsAttr):
    """`dense_resource<name>`."""

    __slots__ = ("type", "blob")

    def __init__(self, type: ShapedType, blob: Blob) -> None:
        self.type = type
        self.blob = blob

    def spell(self, out: Speller) -> str:
        return f"dense_resource<{identifier(self.blob.name)}> : {out.show(self.type)}"
