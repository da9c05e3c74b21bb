"""Arithmetic on floats."""

from __future__ import annotations

import math
from typing import Any, ClassVar

from pyrepro_opt.dialects.arith.constant import number_of, uniform
from pyrepro_opt.dialects.arith.flags import (
    FASTMATH_SYNTAX,
    ROUNDING,
    ROUNDING_SYNTAX,
    WithFastMath,
)
from pyrepro_opt.dialects.arith.scalar import FLOATS, Scalar
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.fields import Operand, OptionalProperty, Result
from pyrepro_opt.ir.graph import Value


class FloatOp(Scalar, WithFastMath):
    domain = "floats"


class FloatUnary(FloatOp):
    operand = Operand(Like("result"))
    result = Result(FLOATS)

    syntax = f"$operand {FASTMATH_SYNTAX} attr-dict `:` type($result)"


class FloatBinary(FloatOp):
    lhs = Operand(Like("result"))
    rhs = Operand(Like("result"))
    result = Result(FLOATS)

    syntax = f"$lhs `,` $rhs {FASTMATH_SYNTAX} attr-dict `:` type($result)"

    neutral: ClassVar[float | None] = None
    """The right operand that leaves the left one as it is."""

    def simplified(self) -> Value | None:
        if self.neutral is None or not (known := uniform(self.rhs.constant)):
            return None
        # The first test tells the zeros apart; the second, a format that has no infinity.
        is_neutral = known is number_of(self.neutral, known.type) and known.value == self.neutral
        return self.lhs if is_neutral else None


class Rounded(FloatOp):
    """An op that can say how its exact result is rounded."""

    roundingmode = OptionalProperty(ROUNDING)

    def settings(self) -> tuple[Any, ...]:
        return *super().settings(), self.roundingmode


class RoundedBinary(Rounded, FloatBinary):
    syntax = f"$lhs `,` $rhs {ROUNDING_SYNTAX} attr-dict `:` type($result)"

    def simplified(self) -> Value | None:
        # Rounding down makes 0.0 - 0.0 negative.
        return None if self.roundingmode == "downward" else super().simplified()


class FloatExtremum(FloatBinary):
    is_commutative = True

    def simplified(self) -> Value | None:
        return self.lhs if self.lhs is self.rhs else super().simplified()


class NumberExtremum(FloatExtremum):
    """One that prefers a number to a NaN."""

    def simplified(self) -> Value | None:
        known = uniform(self.rhs.constant)
        return self.lhs if known and math.isnan(known.value) else super().simplified()


class AddF(RoundedBinary, name="arith.addf"):
    """The sum."""

    is_commutative = True
    neutral = -0.0


class SubF(RoundedBinary, name="arith.subf"):
    """The difference."""

    neutral = 0.0


class MulF(RoundedBinary, name="arith.mulf"):
    """The product."""

    is_commutative = True
    neutral = 1.0


class DivF(RoundedBinary, name="arith.divf"):
    """The quotient."""

    neutral = 1.0


class RemF(FloatBinary, name="arith.remf"):
    """The remainder, which has the sign of `lhs`."""


class MaximumF(FloatExtremum, name="arith.maximumf"):
    """The greater, or NaN if either is. -0.0 is less than 0.0."""

    neutral = -math.inf


class MinimumF(FloatExtremum, name="arith.minimumf"):
    """The lesser, or NaN if either is. -0.0 is less than 0.0."""

    neutral = math.inf


class MaxNumF(NumberExtremum, name="arith.maxnumf"):
    """The greater, or the one that is not NaN."""


class MinNumF(NumberExtremum, name="arith.minnumf"):
    """The lesser, or the one that is not NaN."""


class MaximumNumF(NumberExtremum, name="arith.maximumnumf"):
    """The greater, or the one that is not NaN. -0.0 is less than 0.0."""


class MinimumNumF(NumberExtremum, name="arith.minimumnumf"):
    """The lesser, or the one that is not NaN. -0.0 is less than 0.0."""


class NegF(FloatUnary, name="arith.negf"):
    """Flips the sign."""

    def simplified(self) -> Value | None:
        return inner.operand if isinstance(inner := self.operand.op, NegF) else None


class FlushDenormals(FloatUnary, name="arith.flush_denormals"):
    """Turns a subnormal number into the zero of its sign."""
