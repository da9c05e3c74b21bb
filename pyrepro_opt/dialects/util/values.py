"""Ops on plain values and references: choices, casts, comparisons and hints."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from pyrepro_opt.dialects.util.signature import type_of
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.dialects.util.types import OBJECT, TYPED, NullAttr, is_reference
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.constraints import FLOAT, SIGNLESS, Like, elementwise, one_of
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.effects import Effect, Observable, View
from pyrepro_opt.ir.fields import Operand, Operands, OptionalProperty, Property, Result, Results
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Fallible
from pyrepro_opt.ir.kinds import STRING, TYPE, Attr
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I1, I32, INDEX


class Switch(Op, name="util.switch"):
    """The value at an index, or the default if there is none."""

    index = Operand(INDEX)
    default_value = Operand(one_of(INDEX, SIGNLESS, FLOAT))
    values = Operands(Like("default_value"))
    result = Result(Like("default_value"))

    syntax = (
        "type($default_value) `from` ` ` `[` $values `]` `at` $index `else` $default_value"
        " attr-dict `:` type($result)"
    )
    is_pure = True

    def fold(self) -> Sequence[Value] | None:
        if (index := self.index.constant_int) is not None:
            return (self.values[index] if 0 <= index < len(self.values) else self.default_value,)
        is_uniform = all(value is self.default_value for value in self.values)
        return (self.default_value,) if is_uniform else None


class Null(Op, name="util.null"):
    """A reference to nothing."""

    result = Result()

    syntax = "attr-dict `:` type($result)"
    is_pure = True

    def constant(self) -> Attribute:
        return NullAttr().with_type(self.result.type)


class Cast(Tied, name="util.cast"):
    """Takes a reference as a `!util.object`, or back. It is null if the object is another kind."""

    operand = Operand()
    result = Result()

    syntax = "$operand attr-dict `:` type($operand) `to` type($result)"
    fixed_tie = "operand"

    def verify(self) -> None:
        source, target = self.operand.type, self.result.type
        if source is not target and OBJECT not in (source, target):
            raise self.error(f"casts only to and from {OBJECT}, not from {source} to {target}")
        for type in (source, target):
            if not is_reference(type):
                raise self.error(f"casts only references, unlike {type}")

    def effects(self) -> Iterable[Effect]:
        yield View(self.result, self.operand)

    def fold(self) -> Sequence[Value] | None:
        source = self.operand
        if isinstance(source.op, Cast) and source.type is OBJECT is not self.result.type:
            source = source.op.operand
        return (source,) if source.type is self.result.type else None


class _Comparison(Op):
    lhs = Operand()
    rhs = Operand(Like("lhs"))
    result = Result(I1)

    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"
    is_pure = is_commutative = True
    when_equal: bool

    def fold(self) -> Sequence[Attribute] | None:
        lhs, rhs = self.lhs.constant, self.rhs.constant
        if self.lhs is self.rhs or (lhs and lhs is rhs):
            return (IntegerAttr(int(self.when_equal), I1),)
        if isinstance(lhs, IntegerAttr) and isinstance(rhs, IntegerAttr):
            return (IntegerAttr(int(not self.when_equal), I1),)
        return None


class CmpEq(_Comparison, name="util.cmp.eq"):
    """Whether two values or references are the same."""

    when_equal = True


class CmpNe(_Comparison, name="util.cmp.ne"):
    """Whether two values or references differ."""

    when_equal = False


class OptimizationBarrier(Tied, name="util.optimization_barrier"):
    """Gives back its operands, and hides from the compiler where they come from."""

    inputs = Operands()
    outputs = Results(Like("inputs"))

    syntax = "attr-dict ($inputs^ `:` type($inputs))?"
    fixed_tie = "inputs"

    def effects(self) -> Iterable[Effect]:
        yield Observable()
        for result, operand in zip(self.outputs, self.inputs, strict=True):
            if operand.type.is_mutable:
                yield View(result, operand)


class UnfoldableConstant(Op, name="util.unfoldable_constant"):
    """A constant that is never folded into its users."""

    value = Property(TYPED)
    result = Result()

    syntax = "attr-dict $value"

    @classmethod
    def complete(cls, draft: Draft) -> None:
        draft.add_types("result", [constant_type(draft)])

    def effects(self) -> Iterable[Effect]:
        yield Observable()

    def verify(self) -> None:
        if type_of(self.value) is not self.result.type:
            raise self.error(f"needs a value of its result's type, {self.result.type}")


def constant_type(draft: Draft) -> Type:
    """The type of the `value` that an op has read."""
    if type := type_of(draft.properties["value"]):
        return type
    raise ValueError("needs a value that has a type")


_INTEGER = Attr(IntegerAttr, "an integer")


class OptionalNarrow(Op, name="util.numeric.optional_narrow"):
    """Gives back its operand, and notes that a narrower type could hold it."""

    operand = Operand(elementwise(one_of(SIGNLESS, FLOAT)))
    semantic_type = Property(TYPE)
    min_value = OptionalProperty(_INTEGER)
    max_value = OptionalProperty(_INTEGER)
    result = Result(Like("operand"))

    syntax = (
        "$operand `:` type($operand) `as` $semantic_type"
        " util.properties($min_value, $max_value) attr-dict"
    )
    is_pure = True


class StatusCheckOk(Fallible, name="util.status.check_ok"):
    """Fails the program unless a status is zero."""

    status = Operand(I32)
    message = OptionalProperty(STRING)

    syntax = "$status (`,` $message^)? attr-dict"

    def effects(self) -> Iterable[Effect]:
        yield Observable()

    def fails(self, constant: Callable[[Value], int | None]) -> bool | None:
        status = constant(self.status)
        return None if status is None else status != 0
