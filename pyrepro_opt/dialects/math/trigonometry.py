"""Trigonometric and hyperbolic functions, but for `tanh`, which models use as an activation."""

from __future__ import annotations

from pyrepro_opt.dialects.arith.flags import FASTMATH_SYNTAX
from pyrepro_opt.dialects.arith.floats import FloatBinary, FloatOp
from pyrepro_opt.dialects.arith.scalar import FLOATS
from pyrepro_opt.dialects.math.floats import Function
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.fields import Operand, Result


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


class Asinh(Function, name="math.asinh"):
    """The inverse hyperbolic sine."""


class Acosh(Function, name="math.acosh"):
    """The inverse hyperbolic cosine."""


class Atanh(Function, name="math.atanh"):
    """The inverse hyperbolic tangent."""


class Atan2(FloatBinary, name="math.atan2"):
    """The angle of the point `(rhs, lhs)`."""


class SinCos(FloatOp, name="math.sincos"):
    """The sine and the cosine."""

    operand = Operand(FLOATS)
    sin = Result(Like("operand"), hint="sin")
    cos = Result(Like("operand"), hint="cos")

    syntax = f"$operand {FASTMATH_SYNTAX} attr-dict `:` type($operand)"
