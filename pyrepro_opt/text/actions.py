"""Builds types, attributes and locations for the rules of `attributes.lark` and `affine.lark`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from pyrepro_opt.ir import affine, locations
from pyrepro_opt.ir.affine import AffineExpr, AffineMap, AffineSet
from pyrepro_opt.ir.attributes import (
    UNIT,
    ArrayAttr,
    Attribute,
    DictionaryAttr,
    DistinctAttr,
    OpaqueAttr,
    StringAttr,
    Type,
)
from pyrepro_opt.ir.constants import (
    FALSE,
    TRUE,
    Blob,
    DenseArrayAttr,
    FloatAttr,
    IntegerAttr,
    ResourceAttr,
)
from pyrepro_opt.ir.declared import DeclaredAttr
from pyrepro_opt.ir.draft import Name
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import (
    DYNAMIC,
    F64,
    I64,
    ComplexType,
    FloatType,
    FunctionType,
    IndexType,
    MemRefType,
    ShapedType,
    StridedLayout,
    TensorType,
    TupleType,
    UnrankedType,
    VectorType,
    bit_width,
)
from pyrepro_opt.text.elements import read_elements, scalar_bits
from pyrepro_opt.text.lexemes import integer
from pyrepro_opt.text.limits import bounded


class Actions:
    def listed(self, *items: Any) -> tuple[Any, ...]:
        return items

    def function(self, inputs: tuple[Type, ...], outputs: tuple[Type, ...]) -> Type:
        return FunctionType(inputs, outputs)

    def mapping(self, *entries: tuple[str, Any]) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in entries:
            if key in mapping:
                raise ValueError(f"the key '{key}' is given twice")
            mapping[key] = value
        return mapping

    def switch(self, key: str, word: str) -> tuple[str, bool]:
        if word not in ("true", "false"):
            raise ValueError(f"a resource is a string, true or false, not '{word}'")
        return key, word == "true"


def _axes(shape: str | None) -> list[str]:
    return shape.split("x")[:-1] if shape else []


class AttributeActions(Actions):
    def __init__(self) -> None:
        self._blobs: dict[str, Blob] = {}

    def blob(self, name: str) -> Blob:
        return self._blobs.setdefault(name, Blob(name))

    def tensor(self, shape: str | None, element: Type, encoding: Attribute | None = None) -> Type:
        if shape and "*" in shape and not encoding:
            return UnrankedType("tensor", element)
        return TensorType(self._ranked(shape), element, encoding)

    def memref(self, shape: str | None, element: Type, *extras: Attribute) -> Type:
        layout, space = None, None
        for extra in extras:
            is_layout = isinstance(extra, AffineMap | StridedLayout)
            if space or (layout and is_layout):
                raise ValueError("a memref has at most a layout and then a memory space")
            layout, space = (extra, None) if is_layout else (layout, extra)
        if isinstance(space, IntegerAttr) and space.value == 0:
            space = None
        if shape and "*" in shape and not layout:
            return UnrankedType("memref", element, space)
        sizes = self._ranked(shape)
        if isinstance(layout, AffineMap):
            if layout.dims != len(sizes):
                raise ValueError(f"{layout} does not fit a memref of rank {len(sizes)}")
            layout = None if layout.is_identity else layout
        return MemRefType(sizes, element, layout, space)

    def vector(self, shape: str | None, element: Type) -> Type:
        scalable = tuple(axis for axis, size in enumerate(_axes(shape)) if "[" in size)
        return VectorType(self._ranked(re.sub(r"[][]", "", shape or "")), element, scalable)

    def _ranked(self, shape: str | None) -> tuple[int, ...]:
        if shape and ("*" in shape or "[" in shape):
            raise ValueError(f"'{shape}' is not a shape of this type")
        sizes = []
        for size in _axes(shape):
            sizes.append(DYNAMIC if "?" in size else integer(size.strip()))
        return tuple(sizes)

    def complex(self, element: Type) -> Type:
        return ComplexType(element)

    def tuple_type(self, members: tuple[Type, ...]) -> Type:
        return TupleType(members)

    def typed(self, attribute: DeclaredAttr | OpaqueAttr, type: Type | None) -> Attribute:
        if type is None:
            return attribute
        if isinstance(attribute, OpaqueAttr):
            return OpaqueAttr(attribute.name, attribute.parts, type)
        return attribute.with_type(type)

    def string(self, value: str, type: Type | None) -> Attribute:
        return StringAttr(value, type)

    def scalar(self, number: float, type: Any) -> Attribute:
        type = type or (F64 if isinstance(number, float) else I64)
        bits = scalar_bits(number, type)
        return FloatAttr(bits, type) if isinstance(type, FloatType) else IntegerAttr(bits, type)

    def true(self) -> Attribute:
        return TRUE

    def false(self) -> Attribute:
        return FALSE

    def unit(self) -> Attribute:
        return UNIT

    def array(self, *items: Attribute) -> Attribute:
        return ArrayAttr(items)

    def dictionary(self, *entries: tuple[str, Attribute | None]) -> Attribute:
        if any(not key for key, _ in entries):
            raise ValueError("an attribute needs a name")
        return DictionaryAttr.of(self.mapping(*[(key, value or UNIT) for key, value in entries]))

    def dense_array(self, element: Type, *items: float | IntegerAttr) -> Attribute:
        if isinstance(element, IndexType) or any(
            isinstance(item, IntegerAttr) != (bit_width(element) == 1) for item in items
        ):
            raise ValueError("an array holds true and false as i1, or other integers or floats")
        numbers = [item.value if isinstance(item, IntegerAttr) else item for item in items]
        return DenseArrayAttr(element, tuple([scalar_bits(each, element) for each in numbers]))

    def dense(self, text: str, type: Type) -> Attribute:
        return read_elements(text, type)

    def sparse(self, text: str, type: Type) -> Attribute:
        return OpaqueAttr("sparse", (f"<{' '.join(text.split())}>",), type)

    def resource(self, name: str, type: Type) -> Attribute:
        if not isinstance(type, ShapedType):
            raise ValueError(f"a resource needs a shaped type, not {type}")
        return ResourceAttr(type, self.blob(name))

    def strided(self, strides: tuple[int, ...], offset: int | None) -> Attribute:
        return StridedLayout(tuple(map(int, strides)), int(offset or 0))

    def dynamic(self) -> int:
        return DYNAMIC

    def distinct(self, number: int, value: Attribute | None) -> Attribute:
        return DistinctAttr(number, value or UNIT)

    def aliased_location(self, location: Attribute) -> Attribute:
        if not isinstance(location, locations.LocationAttr):
            raise ValueError(f"{location} is not a location")
        return location

    def unknown(self) -> Attribute:
        return locations.UnknownLoc()

    def file(
        self, name: str, line: int, column: int | None, end: tuple[int | None, int] | None
    ) -> Attribute:
        return locations.FileLoc(name, line, column or 0, end and (end[0] or line, end[1]))

    def named(self, name: str, child: Attribute | None) -> Attribute:
        return locations.NameLoc(name, child)

    def call_site(self, callee: Attribute, caller: Attribute) -> Attribute:
        return locations.CallSiteLoc(callee, caller)

    def fused(self, metadata: Attribute | None, members: tuple[Attribute, ...]) -> Attribute:
        return locations.fuse(members, metadata)


class AffineActions:
    """For one map or set: it remembers the names of the inputs."""

    def __init__(self) -> None:
        self.variables: dict[str, AffineExpr] = {}

    def names(self, *names: str) -> tuple[str, ...]:
        return names

    def inputs(self, dims: tuple[str, ...], symbols: tuple[str, ...] | None) -> tuple[int, int]:
        for names, is_symbol in ((dims, False), (symbols or (), True)):
            for position, name in enumerate(names):
                if name in self.variables:
                    raise ValueError(f"the input '{name}' is named twice")
                self.variables[name] = affine.Variable(position, is_symbol)
        return len(dims), len(symbols or ())

    def map(self, inputs: tuple[int, int], *results: AffineExpr) -> Attribute:
        return AffineMap(*inputs, results)

    def set(self, inputs: tuple[int, int], *constraints: tuple[AffineExpr, bool]) -> Attribute:
        return AffineSet(*inputs, constraints)

    def at_least(self, left: AffineExpr, right: AffineExpr) -> tuple[AffineExpr, bool]:
        return left - right, False

    def at_most(self, left: AffineExpr, right: AffineExpr) -> tuple[AffineExpr, bool]:
        return right - left, False

    def equal(self, left: AffineExpr, right: AffineExpr) -> tuple[AffineExpr, bool]:
        return left - right, True

    def variable(self, name: str) -> AffineExpr:
        if name not in self.variables:
            raise ValueError(f"'{name}' is not an input of this map")
        return self.variables[name]

    def value(self, name: Name, is_symbol: bool = False) -> AffineExpr:
        raise ValueError("a map or set can only name its own inputs, and no value")

    def symbol(self, word: str, name: Name) -> AffineExpr:
        if word != "symbol":
            raise ValueError(f"expected 'symbol' before a value in parentheses, not '{word}'")
        return self.value(name, is_symbol=True)

    def literal(self, value: int) -> AffineExpr:
        if abs(value) > 1 << 63:
            raise ValueError("a constant of an affine expression must fit in 64 bits")
        return affine.Literal(int(value))

    def negate(self, operand: AffineExpr) -> AffineExpr:
        return operand * -1

    def add(self, left: AffineExpr, right: AffineExpr) -> AffineExpr:
        return bounded(left + right)

    def subtract(self, left: AffineExpr, right: AffineExpr) -> AffineExpr:
        return bounded(left - right)

    def multiply(self, left: AffineExpr, right: AffineExpr) -> AffineExpr:
        if not (left.is_symbolic or right.is_symbolic):
            raise ValueError("a product of two dimensions is not affine")
        return bounded(left * right)

    def division(self, kind: str) -> str:
        return kind

    def divide(self, left: AffineExpr, kind: str, right: AffineExpr) -> AffineExpr:
        if not right.is_symbolic:
            raise ValueError(f"'{kind}' by a dimension is not affine")
        return bounded(affine.combine(kind, left, right))


class Applied(NamedTuple):
    """Expressions over values, as a map and its operands. Equal names are one operand."""

    map: AffineMap
    operands: list[Name]
    groups: tuple[tuple[str, int], ...] = ()
    """For each bound: `min`, `max` or nothing, and how many results it takes."""


class ValueActions(AffineActions):
    """For one list of subscripts or bounds. Values become inputs in the order of first use."""

    def __init__(self, spellings: Sequence[str]) -> None:
        super().__init__()
        self.spellings = spellings
        self.dims: dict[str, Name] = {}
        self.symbols: dict[str, Name] = {}

    def value(self, name: Name, is_symbol: bool = False) -> AffineExpr:
        text = self.spellings[name.ordinal].removesuffix("#0")
        if text not in self.variables:
            inputs = self.symbols if is_symbol else self.dims
            inputs.setdefault(text, name)
            self.variables[text] = affine.Variable([*inputs].index(text), is_symbol)
        return self.variables[text]

    def subscripts(self, *results: AffineExpr) -> Applied:
        map = AffineMap(len(self.dims), len(self.symbols), results)
        return Applied(map, [*self.dims.values(), *self.symbols.values()])

    def extreme(self, word: str) -> str:
        return word

    def bound(self, word: str, *results: AffineExpr) -> tuple[str, tuple[AffineExpr, ...]]:
        self.variables.clear()  # A symbol of one bound may be a dimension of the next.
        return word, results

    def plain_bound(self, result: AffineExpr) -> tuple[str, tuple[AffineExpr, ...]]:
        return self.bound("", result)

    def bounds(self, *bounds: tuple[str, tuple[AffineExpr, ...]]) -> Applied:
        applied = self.subscripts(*[result for _, results in bounds for result in results])
        return applied._replace(groups=tuple([(word, len(results)) for word, results in bounds]))
