"""Conversions between kinds and widths of numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from pyrepro_opt.dialects.arith.constant import numbers_in
from pyrepro_opt.dialects.arith.flags import (
    FAST_FLAGS,
    FASTMATH,
    FASTMATH_SYNTAX,
    OVERFLOW,
    OVERFLOW_SYNTAX,
    ROUNDING,
    ROUNDING_SYNTAX,
)
from pyrepro_opt.dialects.arith.scalar import FIXED_INTEGERS, FLOATS, INTEGERS, Scalar, width_of
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.constraints import ANY_MEMREF, Where, one_of
from pyrepro_opt.ir.fields import Operand, OptionalProperty, Property, Result, UnitProperty
from pyrepro_opt.ir.formulas import N, Terms
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.types import INDEX, element_of


def _or_memref(numbers: Where) -> Where:
    return Where(
        f"{numbers.description}, or a memref of such",
        lambda type: numbers.accepts(element_of(type) if ANY_MEMREF.accepts(type) else type),
    )


def _syntax(flags: str = "") -> str:
    return f"$source {flags} attr-dict `:` type($source) `to` type($result)"


class Cast(Scalar):
    source = Operand()
    result = Result()

    syntax = _syntax()
    width: ClassVar[Literal["greater", "smaller", "the same"] | None] = None
    """How the result's width compares with the source's."""

    def settings(self) -> tuple[Any, ...]:
        return element_of(self.source.type), element_of(self.result.type)

    def verify(self) -> None:
        self.verify_shapes(*self.operands, self.result)
        growth = width_of(self.result) - width_of(self.source)
        found = "greater" if growth > 0 else "smaller" if growth else "the same"
        if self.width not in (None, found):
            raise self.error(
                f"cannot cast {self.source.type} to {self.result.type}:"
                f" the result's width must be {self.width}"
            )

    def origin(self, *kinds: type[Cast]) -> Value | None:
        """What one of these casts made the source from, if that has the result's type."""
        if isinstance(inner := self.source.op, kinds) and inner.source.type is self.result.type:
            return inner.source
        return None


class MaybeNonNegative(Cast):
    non_negative = UnitProperty(key="nonNeg", only="newer")

    syntax = _syntax("(`nneg` $non_negative^)?")
    older_syntax = _syntax()


class IntegerCast(Cast):
    source = Operand(FIXED_INTEGERS)
    result = Result(FIXED_INTEGERS)

    domain = "integers"


class ExtSI(IntegerCast, name="arith.extsi"):
    """Widens an integer, and repeats its sign bit."""

    width = "greater"

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.signed(self.source)


class ExtUI(IntegerCast, MaybeNonNegative, name="arith.extui"):
    """Widens an integer with zeros."""

    width = "greater"

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.unsigned(self.source)


class TruncI(IntegerCast, name="arith.trunci"):
    """Keeps the low bits of an integer."""

    overflow_flags = Property(OVERFLOW, default=0, key="overflowFlags", only="newer")

    syntax = _syntax(OVERFLOW_SYNTAX)
    older_syntax = _syntax()
    width = "smaller"

    def simplified(self) -> Value | None:
        return self.origin(ExtSI, ExtUI)

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.truncated(terms.of(self.source), value)


class IndexConversion(Cast):
    source = Operand(_or_memref(INTEGERS))
    result = Result(_or_memref(INTEGERS))

    domain = "integers"

    def verify(self) -> None:
        super().verify()
        if self.settings().count(INDEX) != 1:
            raise self.error(
                f"cannot cast {self.source.type} to {self.result.type}: just one must be of index"
            )

    def simplified(self) -> Value | None:
        # A trip through a narrower type loses bits.
        return self.origin(type(self)) if width_of(self.source) >= width_of(self.result) else None


class IndexCast(IndexConversion, name="arith.index_cast"):
    """Converts to or from `index`, reading the source as signed."""

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        term = terms.signed(self.source)
        return term if width_of(value) >= width_of(self.source) else terms.truncated(term, value)


class IndexCastUI(IndexConversion, MaybeNonNegative, name="arith.index_castui"):
    """Converts to or from `index`, reading the source as unsigned."""

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        term = terms.unsigned(self.source)
        return term if width_of(value) > width_of(self.source) else terms.truncated(term, value)


class IntegerToFloat(Cast):
    source = Operand(FIXED_INTEGERS)
    result = Result(FLOATS)

    domain = "floats"


class SIToFP(IntegerToFloat, name="arith.sitofp"):
    """The float nearest to a signed integer."""


class UIToFP(IntegerToFloat, MaybeNonNegative, name="arith.uitofp"):
    """The float nearest to an unsigned integer."""


class FloatToInteger(Cast):
    source = Operand(FLOATS)
    result = Result(FIXED_INTEGERS)

    domain = "floats"
    is_signed: ClassVar[bool]

    def folds_to(self, operands: Sequence[Attribute], result: Attribute) -> bool:
        span = 1 << width_of(self.result)
        low = -span // 2 if self.is_signed else 0
        return all(low - 1 < number < low + span for number in numbers_in(operands[0]))


class FPToSI(FloatToInteger, name="arith.fptosi"):
    """A float as a signed integer, rounded towards zero."""

    is_signed = True


class FPToUI(FloatToInteger, name="arith.fptoui"):
    """A float as an unsigned integer, rounded towards zero."""

    is_signed = False


class FloatCast(Cast):
    source = Operand(FLOATS)
    result = Result(FLOATS)
    fastmath = OptionalProperty(FASTMATH)

    syntax = _syntax(FASTMATH_SYNTAX)
    domain = "floats"


class RoundingCast(FloatCast):
    roundingmode = OptionalProperty(ROUNDING)

    syntax = _syntax(ROUNDING_SYNTAX)

    def settings(self) -> tuple[Any, ...]:
        return *super().settings(), self.roundingmode

    def folds_to(self, operands: Sequence[Attribute], result: Attribute) -> bool:
        return numbers_in(operands[0]) == numbers_in(result)


class ExtF(FloatCast, name="arith.extf"):
    """Widens a float."""

    width = "greater"

    def simplified(self) -> Value | None:
        inner, contract = self.source.op, FAST_FLAGS.of("contract")
        if isinstance(inner, TruncF) and (inner.fastmath or 0) & (self.fastmath or 0) & contract:
            return self.origin(TruncF)
        return None


class TruncF(RoundingCast, name="arith.truncf"):
    """Rounds to a narrower float."""

    width = "smaller"


class ConvertF(RoundingCast, name="arith.convertf"):
    """Rounds to another float format of the same width."""

    width = "the same"

    def verify(self) -> None:
        super().verify()
        if element_of(self.source.type) is element_of(self.result.type):
            raise self.error("needs two different formats")


def _scaling_syntax(flags: str) -> str:
    types = "type($source) `,` type($scale) `to` type($result)"
    return f"$source `,` $scale {flags} attr-dict `:` {types}"


class ScalingExtF(FloatCast, name="arith.scaling_extf"):
    """Widens a float, and multiplies it by the power of two in `scale`."""

    scale = Operand(FLOATS)

    syntax = _scaling_syntax(FASTMATH_SYNTAX)
    width = "greater"


class ScalingTruncF(RoundingCast, name="arith.scaling_truncf"):
    """Divides a float by the power of two in `scale`, and rounds it to a narrower one."""

    scale = Operand(FLOATS)

    syntax = _scaling_syntax(ROUNDING_SYNTAX)
    width = "smaller"


class Bitcast(Cast, name="arith.bitcast"):
    """Reads the same bits as another type."""

    source = Operand(_or_memref(one_of(FIXED_INTEGERS, FLOATS)))
    result = Result(_or_memref(one_of(FIXED_INTEGERS, FLOATS)))

    domain = "floats"
    width = "the same"

    def simplified(self) -> Value | None:
        return self.source if self.source.type is self.result.type else self.origin(Bitcast)
