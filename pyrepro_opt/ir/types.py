"""The builtin types. A constructor raises ValueError for a type that cannot exist."""

from __future__ import annotations

from math import prod
from typing import Self

from pyrepro_opt.ir.attributes import Attribute, Speller, Type
from pyrepro_opt.ir.caches import attribute_cache
from pyrepro_opt.ir.floats import FORMATS

MAX_RANK = 256
DYNAMIC = -(2**63)
"""A dimension, offset or stride that is only known at run time: `?`."""
MAX_INTEGER_WIDTH = 2**24 - 1


def spell_size(size: int) -> str:
    return "?" if size == DYNAMIC else str(size)


class IntegerType(Type):
    """`i32`, or with the sign `s` or `u`, `si32` and `ui32`."""

    __slots__ = ("width", "sign")

    def __init__(self, width: int, sign: str = "") -> None:
        if width > MAX_INTEGER_WIDTH:
            raise ValueError(f"an integer has at most {MAX_INTEGER_WIDTH} bits")
        self.width = width
        self.sign = sign

    def spell(self, out: Speller) -> str:
        return f"{self.sign}i{self.width}"


class IndexType(Type):
    __slots__ = ()
    width = 64
    sign = ""

    def spell(self, out: Speller) -> str:
        return "index"


class FloatType(Type):
    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def width(self) -> int:
        return FORMATS[self.name].width

    def spell(self, out: Speller) -> str:
        return self.name


class NoneType(Type):
    __slots__ = ()

    def spell(self, out: Speller) -> str:
        return "none"


class ComplexType(Type):
    __slots__ = ("element",)

    def __init__(self, element: Type) -> None:
        if not isinstance(element, IntegerType | FloatType):
            raise ValueError(f"a complex number cannot be made of {element}")
        self.element = element

    @property
    def width(self) -> int:
        return 2 * self.element.width

    def spell(self, out: Speller) -> str:
        return f"complex<{out.show(self.element)}>"


class TupleType(Type):
    __slots__ = ("members",)

    def __init__(self, members: tuple[Type, ...]) -> None:
        self.members = members

    def spell(self, out: Speller) -> str:
        return f"tuple<{out.listed(self.members)}>"


class FunctionType(Type):
    __slots__ = ("inputs", "outputs")

    def __init__(self, inputs: tuple[Type, ...], outputs: tuple[Type, ...]) -> None:
        self.inputs = inputs
        self.outputs = outputs

    def spell(self, out: Speller) -> str:
        return f"({out.listed(self.inputs)}) -> {spell_results(self.outputs, out)}"


def spell_results(types: tuple[Type, ...], out: Speller) -> str:
    """What follows an arrow: one type bare, any other number in parentheses."""
    bare = len(types) == 1 and not isinstance(types[0], FunctionType)
    return out.show(types[0]) if bare else f"({out.listed(types)})"


class ShapedType(Type):
    """A tensor, memref or vector of known rank."""

    __slots__ = ()
    shape: tuple[int, ...]
    element: Type

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def dynamic_rank(self) -> int:
        return self.shape.count(DYNAMIC)

    @property
    def count(self) -> int | None:
        """The number of elements, if the shape is static."""
        return None if DYNAMIC in self.shape else prod(self.shape)

    def with_shape(self, shape: tuple[int, ...]) -> Self:
        return type(self)(shape, self.element, *self.parameters()[2:])

    def with_element(self, element: Type) -> Self:
        return type(self)(self.shape, element, *self.parameters()[2:])

    def __init__(self, shape: tuple[int, ...], element: Type, *_: object) -> None:
        if isinstance(element, (FunctionType, NoneType, TupleType, TensorType)):
            raise ValueError(f"{element} cannot be the element of a shaped type")
        for size in shape:
            if not (0 <= size < 2**63 or size == DYNAMIC):
                raise ValueError("a dimension is out of range: it has at most 63 bits")
        if len(shape) > MAX_RANK:
            raise ValueError(f"this shape has more dimensions than the limit of {MAX_RANK}")
        self.shape = shape  # type: ignore[misc]  # The slots are the subclasses'.
        self.element = element  # type: ignore[misc]

    def _spell(self, keyword: str, out: Speller, *extras: Attribute | None) -> str:
        sizes, rest = "", ""
        for size in self.shape:
            sizes += "?x" if size == DYNAMIC else f"{size}x"
        for extra in filter(None, extras):
            rest += f", {extra.spell_short(out)}"
        return f"{keyword}<{sizes}{out.show(self.element)}{rest}>"


class TensorType(ShapedType):
    __slots__ = ("shape", "element", "encoding")

    def __init__(
        self, shape: tuple[int, ...], element: Type, encoding: Attribute | None = None
    ) -> None:
        super().__init__(shape, element)
        self.encoding = encoding

    def spell(self, out: Speller) -> str:
        text = self._spell("tensor", out)
        return f"{text[:-1]}, {out.show(self.encoding)}>" if self.encoding else text


class StridedLayout(Attribute):
    __slots__ = ("strides", "offset")

    def __init__(self, strides: tuple[int, ...], offset: int = 0) -> None:
        self.strides = strides
        self.offset = offset

    def spell(self, out: Speller) -> str:
        offset = f", offset: {spell_size(self.offset)}" if self.offset else ""
        return f"strided<[{', '.join(map(spell_size, self.strides))}]{offset}>"


class MemRefType(ShapedType):
    __slots__ = ("shape", "element", "layout", "space")

    def __init__(
        self,
        shape: tuple[int, ...],
        element: Type,
        layout: Attribute | None = None,
        space: Attribute | None = None,
    ) -> None:
        super().__init__(shape, element)
        if isinstance(layout, StridedLayout) and len(layout.strides) != len(shape):
            raise ValueError(f"{layout} does not fit a memref of rank {len(shape)}")
        self.layout = layout
        self.space = space

    @property
    def is_mutable(self) -> bool:
        return True

    @property
    def strided(self) -> StridedLayout | None:
        """The strides and offset in elements; None if the layout is some other map."""
        if self.layout is not None:
            return self.layout if isinstance(self.layout, StridedLayout) else None
        inner = [self.shape[axis + 1 :] for axis in range(self.rank)]
        return StridedLayout(tuple(DYNAMIC if DYNAMIC in rest else prod(rest) for rest in inner))

    def spell(self, out: Speller) -> str:
        return self._spell("memref", out, self.layout, self.space)


class VectorType(ShapedType):
    """`scalable` lists the axes that are written in brackets."""

    __slots__ = ("shape", "element", "scalable")

    def __init__(
        self, shape: tuple[int, ...], element: Type, scalable: tuple[int, ...] = ()
    ) -> None:
        super().__init__(shape, element)
        if any(size <= 0 for size in shape):
            raise ValueError("the dimensions of a vector are static and positive")
        self.scalable = scalable

    def spell(self, out: Speller) -> str:
        sizes = (f"[{n}]x" if i in self.scalable else f"{n}x" for i, n in enumerate(self.shape))
        return f"vector<{''.join(sizes)}{out.show(self.element)}>"


class UnrankedType(Type):
    """`tensor<*xf32>` or `memref<*xf32>`, as `keyword` says."""

    __slots__ = ("keyword", "element", "space")

    def __init__(self, keyword: str, element: Type, space: Attribute | None = None) -> None:
        self.keyword = keyword
        self.element = element
        self.space = space

    @property
    def is_mutable(self) -> bool:
        return self.keyword == "memref"

    def spell(self, out: Speller) -> str:
        space = f", {self.space.spell_short(out)}" if self.space else ""
        return f"{self.keyword}<*x{out.show(self.element)}{space}>"


@attribute_cache
def element_of(type: Type) -> Type:
    """The element type of a shaped type; any other type is its own."""
    return type.element if isinstance(type, (ShapedType, UnrankedType)) else type


def with_element(type: Type, element: Type) -> Type:
    """The type of the same shape over other elements."""
    if isinstance(type, UnrankedType):
        return UnrankedType(type.keyword, element, type.space)
    return type.with_element(element) if isinstance(type, ShapedType) else element


@attribute_cache
def bit_width(type: Type) -> int | None:
    """The width of a scalar type."""
    scalar = isinstance(type, IntegerType | IndexType | FloatType | ComplexType)
    return type.width if scalar else None  # type: ignore[attr-defined]


def aligned(size: int, alignment: int) -> int:
    """The least multiple of `alignment` that is no less than `size`."""
    return size + -size % alignment


INDEX = IndexType()
I1, I8, I16, I32, I64 = (IntegerType(width) for width in (1, 8, 16, 32, 64))
F16, BF16, F32, F64 = (FloatType(name) for name in ("f16", "bf16", "f32", "f64"))
