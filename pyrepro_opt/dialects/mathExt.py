"""Functions that Ascend's compiler adds to `math`."""

from __future__ import annotations

from pyrepro_opt.dialects.arith.floats import FloatBinary
from pyrepro_opt.dialects.math import Function


class ILogB(Function, name="mathExt.ilogb"):
    """The exponent of the leading bit, as a float."""


class LdExp(FloatBinary, name="mathExt.ldexp"):
    """The first operand times two to the power of the second."""


class LGamma(Function, name="mathExt.lgamma"):
    """The logarithm of the magnitude of the gamma function."""
