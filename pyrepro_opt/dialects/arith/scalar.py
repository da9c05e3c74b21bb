"""`Scalar`, the family of all ops that work element by element."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from pyrepro_opt.dialects.arith.constant import filled, uniform
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constants import DenseAttr, FloatAttr, IntegerAttr
from pyrepro_opt.ir.constraints import FLOAT, INTEGER_OR_INDEX, SIGNLESS, Where, elementwise
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import (
    I1,
    MemRefType,
    bit_width,
    element_of,
    with_element,
)
from pyrepro_opt.numerics import Domain, Number, kernel


def _with_bits(integer: Where) -> Where:
    return Where(integer.description, lambda type: integer.accepts(type) and bit_width(type) != 0)


INTEGERS = elementwise(_with_bits(INTEGER_OR_INDEX))
FIXED_INTEGERS = elementwise(_with_bits(SIGNLESS))
FLOATS = elementwise(FLOAT)


def booleans_like(type: Type) -> Type:
    return with_element(type, I1)


def width_of(value: Value) -> int:
    """The bits in each of its elements."""
    return bit_width(element_of(value.type)) or 0


class Scalar(Op):
    """An op of `arith`, `math` or `complex`. On tensors and vectors it maps over the elements."""

    is_pure = True
    domain: ClassVar[Domain]
    """The module of `numerics` with the function that is named as the op is."""
    function: ClassVar[str] = ""
    """The name of that function, where it is another."""

    def evaluate(self, *operands: Number) -> tuple[Number, ...]:
        """Its results for runtime values, which broadcast as in numpy.

        It raises ValueError for an integer division by zero, and for a type that numpy lacks.
        """
        function = kernel(self.domain, self.function or self.name.partition(".")[2])
        results = function(*self.settings(), *operands)
        return tuple(results) if len(self.results) > 1 else (results,)

    @property
    def has_own_rounding(self) -> bool:
        """Whether the Ascend 950's compiler has marked this conversion with the settings of a
        `vcast`. It then rounds and saturates as those say, whatever the op would."""
        return "round_mode" in self.attributes and len(self.operands) == 1

    def settings(self) -> tuple[Any, ...]:
        """What its function takes before the operands."""
        return (element_of(self.operands[0].type),)

    def keeps_places(self, operand: int) -> bool:
        return True

    def simplified(self) -> Value | Attribute | None:
        """What its one result is known to be, although not all operands are constant."""
        return None

    def fold(self) -> Sequence[Value | Attribute] | None:
        if self.attributes and self.has_own_rounding:
            return None
        if simple := self.simplified():
            return (simple,)
        constants: list[Attribute] = []
        for operand in self.operands:
            if not isinstance(constant := operand.constant, IntegerAttr | FloatAttr | DenseAttr):
                return None
            constants.append(uniform(constant) or constant)
        try:
            results = self.evaluate(*map(_runtime_value, constants))
            folded = [_constant(n, r.type) for n, r in zip(results, self.results, strict=True)]
        except ValueError:
            return None
        return folded if self.folds_to(constants, folded[0]) else None

    def folds_to(self, operands: Sequence[Attribute], result: Attribute) -> bool:
        """Whether every target would give this constant too. If not, the op stays."""
        return True

    def verify_shapes(self, *values: Value) -> None:
        """Raises unless the types of `values` can differ only in their elements."""
        first = values[0].type
        for other in values[1:]:
            if _outline(first) != _outline(other.type):
                raise self.error(f"needs {first} and {other.type} to have the same shape")


def _runtime_value(constant: Attribute) -> Number:
    if isinstance(constant, IntegerAttr):
        return constant.value
    from pyrepro_opt.numerics.arrays import array_of

    return array_of(constant)


def _constant(number: Number, type: Type) -> Attribute:
    if isinstance(number, int) and (constant := filled(type, number)):
        return constant
    from pyrepro_opt.numerics.arrays import attribute_of

    return attribute_of(number, type)


def _outline(type: Type) -> object:
    """All of a type but its elements, and where in memory they lie."""
    return type.shape if isinstance(type, MemRefType) else booleans_like(type)
