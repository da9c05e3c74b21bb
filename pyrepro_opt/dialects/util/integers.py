"""Arithmetic on sizes and offsets, and what may be assumed of integers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import gcd
from typing import TYPE_CHECKING

from pyrepro_opt.dialects.util.types import IntAssumption
from pyrepro_opt.ir.affine import AffineMap
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.constraints import INTEGER_OR_INDEX, Like, elementwise
from pyrepro_opt.ir.declared import Stripped
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.fields import Operand, Operands, Property, Result, Results
from pyrepro_opt.ir.formulas import N, Terms
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Fallible
from pyrepro_opt.ir.kinds import TYPE, ArrayOf
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import (
    INDEX,
    ComplexType,
    FloatType,
    IndexType,
    IntegerType,
    aligned,
    bit_width,
)
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

_MOST_TERMS = 64
"""How far a fold looks into a sum, so that folding a long chain stays linear."""


def integer_like(value: Value, number: int) -> IntegerAttr:
    assert isinstance(value.type, IntegerType | IndexType)
    return IntegerAttr(number, value.type)


def unsigned(value: Value) -> int | None:
    """The value of a constant integer, taken as unsigned."""
    constant = value.constant
    return (
        constant.value % (1 << constant.type.width) if isinstance(constant, IntegerAttr) else None
    )


class Align(Op, name="util.align"):
    """Rounds a value up to a multiple of a power of two."""

    value = Operand(elementwise(INTEGER_OR_INDEX))
    alignment = Operand(Like("value"))
    result = Result(Like("value"))

    syntax = "$value `,` $alignment attr-dict `:` type($value)"
    is_pure = is_increasing = True

    def fold(self) -> Sequence[Value | Attribute] | None:
        if is_aligned(self.value, self.alignment, {}):
            return (self.value,)
        value, alignment = self.value.constant_int, self.alignment.constant_int
        if value is None or alignment is None or alignment <= 0:
            return None
        return (integer_like(self.result, aligned(value, alignment)),)

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        unit = terms.of(self.alignment)
        return terms.of(self.value).ceildiv(unit) * unit


def is_aligned(value: Value, alignment: Value | int, known: dict[Value, bool]) -> bool:
    """As far as a fold can see. `known` gathers the answers for the values on the way."""
    step = alignment if isinstance(alignment, int) else alignment.constant_int
    if value is alignment or step == 1:
        return True
    if (number := value.constant_int) is not None:
        return number == 0 or (step is not None and step > 0 and number % step == 0)
    if (op := value.op) and value not in known and len(known) < _MOST_TERMS:
        known[value] = False
        if isinstance(op, Align):
            # Rounding to one power of two keeps a multiple of another.
            keeps = (step is None or step.bit_count() == 1) and is_aligned(
                op.value, alignment, known
            )
            known[value] = keeps or is_aligned(op.alignment, alignment, known)
        elif op.name == "affine.apply" and step:
            map = op.properties["map"]
            known[value] = isinstance(map, AffineMap) and map.results[0].divisor % step == 0
        elif op.name in ("arith.addi", "arith.muli"):
            terms = [is_aligned(operand, alignment, known) for operand in op.operands]
            known[value] = all(terms) if op.name == "arith.addi" else any(terms)
    return known.get(value, False)


class SizeOf(Op, name="util.sizeof"):
    """How many bytes a scalar type takes."""

    sized_type = Property(TYPE, key="sizedType")
    result = Result(INDEX)

    syntax = "$sized_type attr-dict-with-keyword"
    is_pure = True

    def fold(self) -> Sequence[Attribute] | None:
        size = _size_of(self.sized_type)
        return None if size is None else (IntegerAttr(size, INDEX),)


def _size_of(type: Type) -> int | None:
    if isinstance(type, ComplexType):
        return 2 * (_size_of(type.element) or 0)
    if isinstance(type, IntegerType | FloatType):
        return 1 << max((type.width + 7) // 8 - 1, 0).bit_length()
    return None


class RangeBound(Op):
    values = Operands(INTEGER_OR_INDEX)
    result = Result(INTEGER_OR_INDEX)

    syntax = "$values attr-dict `:` type($result)"
    is_pure = True

    def choose(self, numbers: Iterable[int]) -> int:
        raise NotImplementedError

    @classmethod
    def complete(cls, draft: Draft) -> None:
        draft.add_types("values", draft.types["result"] * len(draft.values["values"]))

    def verify(self) -> None:
        _expect_one_type(self)

    def fold(self) -> Sequence[Value | Attribute] | None:
        numbers = [n for value in self.values if (n := unsigned(value)) is not None]
        if len(numbers) == len(self.values):
            return (integer_like(self.result, self.choose(numbers)),)
        return self.values[:1] if len(set(self.values)) == 1 else None


def _expect_one_type(op: Op) -> None:
    if not op.operands:
        raise op.error("needs an operand")
    if any(value.type is not op.results[0].type for value in op.operands + op.results):
        raise op.error("needs its operands and results to have one type")


class RangeMin(RangeBound, name="util.range.min"):
    """The least of some offsets."""

    def choose(self, numbers: Iterable[int]) -> int:
        return min(numbers)


class RangeMax(RangeBound, name="util.range.max"):
    """The greatest of some offsets."""

    def choose(self, numbers: Iterable[int]) -> int:
        return max(numbers)


class RangeExtents(Op, name="util.range.extents"):
    """The first and the last offset that some ranges cover."""

    offsets = Operands(INTEGER_OR_INDEX)
    lengths = Operands(Like("offsets"))
    first = Result(INTEGER_OR_INDEX, hint="min")
    last = Result(Like("first"), hint="max")

    syntax = "(`[` $offsets `for` $lengths `]`),+ attr-dict `:` type($first)"
    is_pure = has_even_operands = True

    @classmethod
    def complete(cls, draft: Draft) -> None:
        draft.add_types("offsets", draft.types["first"] * len(draft.values["offsets"]))

    def verify(self) -> None:
        _expect_one_type(self)


class Assumptions(Directive, name="util.assumptions"):
    """`%a<umin = 0>, %b[<udiv = 2>, <>] : index, i32`, for the fields: operands, assumptions."""

    grammar = "(VALUE (#util.int.assumption | `[` #util.int.assumption,* `]`)),+ `:` TYPE,+"

    def read(
        self,
        draft: Draft,
        listed: list[tuple[Name, IntAssumption | list[IntAssumption]]],
        types: list[Type],
    ) -> None:
        draft.add_values(self.fields[0].name, [name for name, _ in listed], types)
        rows = [tuple(row) if isinstance(row, list) else (row,) for _, row in listed]
        draft.set(self.fields[1], tuple(rows))

    def show(self, op: AssumeInt, out: Printer) -> str:
        texts = []
        for value, row in zip(op.inputs, op.assumptions, strict=True):
            text = ", ".join([each.spell_body(out) for each in row])
            texts.append(out.names[value] + (text if len(row) == 1 else f"[{text}]"))
        if len(texts) == 1:
            return f"{texts[0]} : {out.types(op.inputs)}"
        lines = ", ".join([f"{out.newline()}    {text}" for text in texts])
        return f"{lines}{out.newline()}  : {out.types(op.inputs)}"


class AssumeInt(Fallible, name="util.assume.int"):
    """Gives back integers, and what is known of them.

    Each operand has one assumption for each case, such as a call site, or one for all cases.
    """

    inputs = Operands(INTEGER_OR_INDEX)
    assumptions = Property(ArrayOf(ArrayOf(Stripped(IntAssumption))))
    outputs = Results(Like("inputs"))

    syntax = "util.assumptions($inputs, $assumptions) attr-dict"
    is_pure = is_increasing = True

    def verify(self) -> None:
        rows = self.assumptions
        if not self.inputs:
            raise self.error("needs an operand")
        if len(rows) != len(self.inputs):
            wanted = counted(len(self.inputs), "list")
            raise self.error(f"needs {wanted} of assumptions, but has {len(rows)}")
        cases = [(index, len(row)) for index, row in enumerate(rows) if len(row) != 1]
        for index, count in cases:
            if count != cases[0][1]:
                wanted = counted(cases[0][1], "assumption")
                raise self.error(f"needs {wanted} for operand #{index}, but has {count}")

    def assumed(self, result: Value) -> IntAssumption:
        """What holds of a result in all cases."""
        row = self.assumptions[result.index]
        lows = [each.umin for each in row if each.umin is not None]
        highs = [each.umax for each in row if each.umax is not None]
        # Every number divides zero.
        divisor = gcd(*[each.udiv or int(each.umax != 0) for each in row])
        return IntAssumption.of(
            umin=min(lows) if row and len(lows) == len(row) else None,
            umax=max(highs) if row and len(highs) == len(row) else None,
            udiv=divisor if divisor > 1 else None,
        )

    def fails(self, constant: Callable[[Value], int | None]) -> bool | None:
        is_settled = True
        for operand, result in zip(self.inputs, self.outputs, strict=True):
            if (number := constant(operand)) is None:
                is_settled = False
            elif not self.allows(result, number):
                return True
        return False if is_settled else None

    def allows(self, result: Value, number: int) -> bool:
        known, unsigned = self.assumed(result), number % (1 << (bit_width(result.type) or 0))
        is_inside = (known.umin or 0) <= unsigned and (known.umax is None or unsigned <= known.umax)
        return is_inside and not unsigned % (known.udiv or 1)

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        known = self.assumed(value)
        promise = known.umin or 0, known.umax, known.udiv or 1
        return terms.assuming(self.inputs[value.index], value, *promise)
