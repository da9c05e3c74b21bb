"""Roots, powers, logarithms and the other functions of floats."""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan
from typing import Any

from pyrepro_opt.dialects.arith.constant import numbers_in
from pyrepro_opt.dialects.arith.flags import FASTMATH_SYNTAX, ROUNDING_SYNTAX
from pyrepro_opt.dialects.arith.floats import FloatBinary, FloatOp, FloatUnary, Rounded
from pyrepro_opt.dialects.arith.scalar import FLOATS, INTEGERS
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.fields import Operand, Result
from pyrepro_opt.ir.types import element_of


class Function(FloatUnary):
    def folds_to(self, operands: Sequence[Attribute], result: Attribute) -> bool:
        # Targets differ in what they do outside of a function's domain.
        return not any(map(isnan, numbers_in(result)))


class AbsF(Function, name="math.absf"):
    """The magnitude of a float."""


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


class Tanh(Function, name="math.tanh"):
    """The hyperbolic tangent."""


class Erf(Function, name="math.erf"):
    """The error function."""


class Erfc(Function, name="math.erfc"):
    """`1 - erf(x)`, precise for large `x`."""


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
