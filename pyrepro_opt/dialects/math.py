"""Functions beyond plain arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan
from typing import Any

from pyrepro_opt.dialects.arith.constant import numbers_in
from pyrepro_opt.dialects.arith.flags import FASTMATH_SYNTAX, ROUNDING_SYNTAX
from pyrepro_opt.dialects.arith.floats import FloatBinary, FloatOp, FloatUnary, Rounded
from pyrepro_opt.dialects.arith.integers import IntegerBinary
from pyrepro_opt.dialects.arith.scalar import FLOATS, INTEGERS, Scalar, booleans_like
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.fields import Operand, Result
from pyrepro_opt.ir.types import element_of


class IntegerUnary(Scalar):
    operand = Operand(Like("result"))
    result = Result(INTEGERS)

    syntax = "$operand attr-dict `:` type($result)"
    domain = "integers"


class Function(FloatUnary):
    def folds_to(self, operands: Sequence[Attribute], result: Attribute) -> bool:
        # Targets differ in what they do outside of a function's domain.
        return not any(map(isnan, numbers_in(result)))


class Classification(FloatOp):
    operand = Operand(FLOATS)
    result = Result(Like("operand", booleans_like))

    syntax = f"$operand {FASTMATH_SYNTAX} attr-dict `:` type($operand)"


class AbsI(IntegerUnary, name="math.absi"):
    """The magnitude of a signed integer."""


class CtLZ(IntegerUnary, name="math.ctlz"):
    """The number of zeros above the highest set bit."""


class CtTZ(IntegerUnary, name="math.cttz"):
    """The number of zeros below the lowest set bit."""


class CtPop(IntegerUnary, name="math.ctpop"):
    """The number of set bits."""


class IPowI(IntegerBinary, name="math.ipowi"):
    """A signed integer to a signed power."""


class IsFinite(Classification, name="math.isfinite"):
    """Whether it is neither infinite nor NaN."""


class IsInf(Classification, name="math.isinf"):
    """Whether it is infinite."""


class IsNaN(Classification, name="math.isnan"):
    """Whether it is NaN."""


class IsNormal(Classification, name="math.isnormal"):
    """Whether it is finite, and neither zero nor subnormal."""


class AbsF(Function, name="math.absf"):
    """The magnitude of a float."""


class Ceil(Function, name="math.ceil"):
    """Rounds up to a whole number."""


class Floor(Function, name="math.floor"):
    """Rounds down to a whole number."""


class Trunc(Function, name="math.trunc"):
    """Rounds towards zero to a whole number."""


class Round(Function, name="math.round"):
    """Rounds to the nearest whole number, and halves away from zero."""


class RoundEven(Function, name="math.roundeven"):
    """Rounds to the nearest whole number, and halves to the even one."""


class Sqrt(Function, name="math.sqrt"):
    """The square root."""


class Rsqrt(Function, name="math.rsqrt"):
    """One over the square root."""


class Cbrt(Function, name="math.cbrt"):
    """The cube root."""


class Exp(Function, name="math.exp"):
    """e to a power."""


class Exp2(Function, name="math.exp2"):
    """Two to a power."""


class ExpM1(Function, name="math.expm1"):
    """`exp(x) - 1`, precise near zero."""


class Log(Function, name="math.log"):
    """The natural logarithm."""


class Log2(Function, name="math.log2"):
    """The logarithm to base two."""


class Log10(Function, name="math.log10"):
    """The logarithm to base ten."""


class Log1p(Function, name="math.log1p"):
    """`log(1 + x)`, precise near zero."""


class Sin(Function, name="math.sin"):
    """The sine."""


class Cos(Function, name="math.cos"):
    """The cosine."""


class Tan(Function, name="math.tan"):
    """The tangent."""


class Asin(Function, name="math.asin"):
    """The inverse sine."""


class Acos(Function, name="math.acos"):
    """The inverse cosine."""


class Atan(Function, name="math.atan"):
    """The inverse tangent."""


class Sinh(Function, name="math.sinh"):
    """The hyperbolic sine."""


class Cosh(Function, name="math.cosh"):
    """The hyperbolic cosine."""


class Tanh(Function, name="math.tanh"):
    """The hyperbolic tangent."""


class Asinh(Function, name="math.asinh"):
    """The inverse hyperbolic sine."""


class Acosh(Function, name="math.acosh"):
    """The inverse hyperbolic cosine."""


class Atanh(Function, name="math.atanh"):
    """The inverse hyperbolic tangent."""


class Erf(Function, name="math.erf"):
    """The error function."""


class Erfc(Function, name="math.erfc"):
    """`1 - erf(x)`, precise for large `x`."""


class Atan2(FloatBinary, name="math.atan2"):
    """The angle of the point `(rhs, lhs)`."""


class CopySign(FloatBinary, name="math.copysign"):
    """The magnitude of `lhs` with the sign of `rhs`."""


class PowF(FloatBinary, name="math.powf"):
    """A float to a float's power."""


class FPowI(FloatOp, name="math.fpowi"):
    """A float to a signed integer's power."""

    lhs = Operand(FLOATS)
    rhs = Operand(INTEGERS)
    result = Result(Like("lhs"))

    syntax = f"$lhs `,` $rhs {FASTMATH_SYNTAX} attr-dict `:` type($lhs) `,` type($rhs)"

    def settings(self) -> tuple[Any, ...]:
        return element_of(self.lhs.type), element_of(self.rhs.type)

    def verify(self) -> None:
        self.verify_shapes(self.lhs, self.rhs)


class Fma(Rounded, name="math.fma"):
    """`a * b + c`, rounded once."""

    a = Operand(Like("result"))
    b = Operand(Like("result"))
    c = Operand(Like("result"))
    result = Result(FLOATS)

    syntax = f"$a `,` $b `,` $c {ROUNDING_SYNTAX} attr-dict `:` type($result)"


class ClampF(FloatOp, name="math.clampf"):
    """The number between two bounds that is nearest to `value`."""

    value = Operand(Like("result"))
    low = Operand(Like("result"))
    high = Operand(Like("result"))
    result = Result(FLOATS)

    syntax = f"$value `to` ` ` `[` $low `,` $high `]` {FASTMATH_SYNTAX} attr-dict `:` type($result)"


class SinCos(FloatOp, name="math.sincos"):
    """The sine and the cosine."""

    operand = Operand(FLOATS)
    sin = Result(Like("operand"), hint="sin")
    cos = Result(Like("operand"), hint="cos")

    syntax = f"$operand {FASTMATH_SYNTAX} attr-dict `:` type($operand)"
