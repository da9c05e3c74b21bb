"""Functions of integers."""

from __future__ import annotations

from pyrepro_opt.dialects.arith.integers import IntegerBinary
from pyrepro_opt.dialects.arith.scalar import INTEGERS, Scalar
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.fields import Operand, Result


class IntegerUnary(Scalar):
    operand = Operand(Like("result"))
    result = Result(INTEGERS)

    syntax = "$operand attr-dict `:` type($result)"
    domain = "integers"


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
