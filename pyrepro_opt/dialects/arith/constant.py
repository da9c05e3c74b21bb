"""Constants, and reading and making those that hold one number throughout."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constants import DenseAttr, ElementsAttr, FloatAttr, IntegerAttr
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.fields import Property, Result
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import ATTRIBUTE
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import (
    I1,
    INDEX,
    ComplexType,
    FloatType,
    IndexType,
    IntegerType,
    ShapedType,
    UnrankedType,
    VectorType,
    element_of,
)

_NEEDS_NUMBERS = "needs an integer, a float or the elements of a tensor or vector as its value"


class Constant(Op, name="arith.constant"):
    """A number, or a tensor or vector of them."""

    value = Property(ATTRIBUTE)
    result = Result()

    syntax = "attr-dict $value"
    is_pure = True

    @classmethod
    def complete(cls, draft: Draft) -> None:
        value = draft.properties["value"]
        if not isinstance(value, (IntegerAttr, FloatAttr, ElementsAttr)):
            raise ValueError(_NEEDS_NUMBERS)
        draft.add_types("result", [value.type])

    def constant(self) -> Attribute:
        return self.properties["value"]

    def result_names(self) -> Sequence[str]:
        value = self.properties.get("value")
        if not isinstance(value, IntegerAttr):
            return ("cst",)
        if value.type is I1:
            return ("true" if value.value else "false",)
        return (f"c{value.value}" if value.type is INDEX else f"c{value.value}_{value.type}",)

    def verify(self) -> None:
        value, type = self.value, self.results[0].type
        if not isinstance(value, (IntegerAttr, FloatAttr, ElementsAttr)):
            raise self.error(_NEEDS_NUMBERS)
        if value.type is not type:
            raise self.error(f"has a value of type {value.type}, but a result of type {type}")
        if isinstance(type, IntegerType):
            self.verify_newer()
        is_splat = isinstance(value, DenseAttr) and value.is_splat
        if isinstance(type, VectorType) and type.scalable and not is_splat:
            raise self.error("can only fill a scalable vector with one repeated value")

    def verify_newer(self) -> None:
        for result in self.results:
            if isinstance(element := element_of(result.type), IntegerType) and element.sign:
                raise self.error(f"needs its integers to be signless, unlike {element}")


def uniform(constant: Attribute | None) -> IntegerAttr | FloatAttr | None:
    """The one number in a scalar or a splat."""
    if isinstance(constant, IntegerAttr | FloatAttr):
        return constant
    if isinstance(constant, DenseAttr) and constant.is_splat:
        return None if isinstance(constant.type.element, ComplexType) else constant.scalars()[0]
    return None


def numbers_in(constant: Attribute) -> list[float]:
    """Those of a scalar or a dense constant. A splat has just one."""
    if isinstance(constant, DenseAttr):
        return [each.value for each in constant.scalars()]
    assert isinstance(constant, IntegerAttr | FloatAttr)
    return [constant.value]


def uniform_int(value: Value) -> int | None:
    number = uniform(value.constant)
    return number.value if isinstance(number, IntegerAttr) else None


def number_of(number: float, element: Type) -> IntegerAttr | FloatAttr:
    if isinstance(element, FloatType):
        return FloatAttr.of(number, element)
    assert isinstance(element, IntegerType | IndexType)
    return IntegerAttr(int(number), element)


def filled(type: Type, number: float | IntegerAttr | FloatAttr) -> Attribute | None:
    """The constant of a type with `number` throughout. A dynamic shape has none."""
    if not isinstance(number, Attribute):
        number = number_of(number, element_of(type))
    if isinstance(type, ShapedType):
        return None if type.count is None else DenseAttr.of(type, [number])
    return None if isinstance(type, UnrankedType) else number
