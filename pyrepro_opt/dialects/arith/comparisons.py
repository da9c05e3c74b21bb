"""Comparisons, and choosing by their outcome."""

from __future__ import annotations

import math
from typing import Any

from pyrepro_opt.dialects.arith.casts import ExtSI, ExtUI
from pyrepro_opt.dialects.arith.constant import filled, uniform, uniform_int
from pyrepro_opt.dialects.arith.flags import FASTMATH_SYNTAX, WithFastMath
from pyrepro_opt.dialects.arith.scalar import FLOATS, INTEGERS, Scalar, booleans_like
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constraints import Like, elementwise, one_of
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.fields import Operand, Property, Result
from pyrepro_opt.ir.formulas import N, Terms
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Forwarder
from pyrepro_opt.ir.kinds import Enum
from pyrepro_opt.ir.types import I1, I64, element_of
from pyrepro_opt.text import Directive, Printer


class CmpI(Scalar, name="arith.cmpi"):
    """Compares two integers. A predicate that starts with `u` reads them as unsigned."""

    predicate = Property(Enum("eq ne slt sle sgt sge ult ule ugt uge", I64))
    lhs = Operand(INTEGERS)
    rhs = Operand(Like("lhs"))
    result = Result(Like("lhs", booleans_like))

    syntax = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)"
    domain = "integers"

    def settings(self) -> tuple[Any, ...]:
        return *super().settings(), self.predicate

    def simplified(self) -> Value | Attribute | None:
        lhs, rhs = self.operands
        if lhs is rhs:
            return filled(self.result.type, self.evaluate(0, 0)[0])
        known = uniform_int(rhs)
        if (self.predicate, known) == ("ne", 0):
            truth = lhs.op.source if isinstance(lhs.op, ExtSI | ExtUI) else lhs
            return truth if truth.type is self.result.type else None
        return (
            lhs if (self.predicate, known) == ("eq", 1) and lhs.type is self.result.type else None
        )

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        if self.predicate in ("eq", "ne"):
            is_equal = terms.equal(terms.of(self.lhs), terms.of(self.rhs))
            return is_equal if self.predicate == "eq" else 1 - is_equal
        sign, direction, strictness = list(self.predicate)
        read = terms.unsigned if sign == "u" else terms.signed
        greater, less = map(read, self.operands if direction == "g" else self.operands[::-1])
        return terms.at_least(greater, less + int(strictness == "t"))


class CmpF(Scalar, WithFastMath, name="arith.cmpf"):
    """Compares two floats. With a NaN, the predicates that start with `u` hold."""

    predicate = Property(
        Enum("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true", I64)
    )
    lhs = Operand(FLOATS)
    rhs = Operand(Like("lhs"))
    result = Result(Like("lhs", booleans_like))

    syntax = f"$predicate `,` $lhs `,` $rhs {FASTMATH_SYNTAX} attr-dict `:` type($lhs)"
    domain = "floats"

    def settings(self) -> tuple[Any, ...]:
        return *super().settings(), self.predicate

    def simplified(self) -> Attribute | None:
        known = [uniform(operand.constant) for operand in self.operands]
        if any(number and math.isnan(number.value) for number in known):
            return filled(self.result.type, self.evaluate(math.nan, math.nan)[0])
        return None


class SelectTypes(Directive, name="arith.select_types"):
    """The result's type, after the condition's unless that is `i1`."""

    grammar = "TYPE (`,` TYPE)?"

    def read(self, draft: Draft, first: Type, second: Type | None) -> None:
        draft.add_types("condition", [first if second else I1])
        draft.add_types("result", [second or first])

    def show(self, op: Select, out: Printer) -> str:
        return out.types(op.results if op.condition.type is I1 else (op.condition, op.result))


class Select(Scalar, Forwarder, name="arith.select"):
    """One of two values of any type. A tensor or vector of conditions chooses by element."""

    condition = Operand(elementwise(one_of(I1)))
    true_value = Operand(Like("result"))
    false_value = Operand(Like("result"))
    result = Result()

    syntax = "$condition `,` $true_value `,` $false_value attr-dict `:` arith.select_types"
    domain = "integers"

    def settings(self) -> tuple[Any, ...]:
        return (element_of(self.result.type),)

    def handovers(self) -> list[tuple[Value, Value]]:
        return [(self.true_value, self.result), (self.false_value, self.result)]

    def verify(self) -> None:
        if self.condition.type not in (I1, booleans_like(self.result.type)):
            raise self.error(
                f"needs an i1 or one for each element of {self.result.type} as its condition,"
                f" not {self.condition.type}"
            )

    def simplified(self) -> Value | None:
        condition, if_true, if_false = self.operands
        if if_true is if_false:
            return if_true
        if (known := uniform_int(condition)) is not None:
            return if_true if known else if_false
        if condition.type is if_true.type and (uniform_int(if_true), uniform_int(if_false)) == (
            1,
            0,
        ):
            return condition
        if isinstance(test := condition.op, CmpI) and {*test.operands} == {if_true, if_false}:
            return {"eq": if_false, "ne": if_true}.get(test.predicate)
        return None

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.choose(*map(terms.of, self.operands))
