"""Which kind of float a number is."""

from __future__ import annotations

from pyrepro_opt.dialects.arith.flags import FASTMATH_SYNTAX
from pyrepro_opt.dialects.arith.floats import FloatOp
from pyrepro_opt.dialects.arith.scalar import FLOATS, booleans_like
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.fields import Operand, Result


class Classification(FloatOp):
    operand = Operand(FLOATS)
    result = Result(Like("operand", booleans_like))

    syntax = f"$operand {FASTMATH_SYNTAX} attr-dict `:` type($operand)"


class IsFinite(Classification, name="math.isfinite"):
    """Whether it is neither infinite nor NaN."""


class IsInf(Classification, name="math.isinf"):
    """Whether it is infinite."""


class IsNaN(Classification, name="math.isnan"):
    """Whether it is NaN."""


class IsNormal(Classification, name="math.isnormal"):
    """Whether it is finite, and neither zero nor subnormal."""
