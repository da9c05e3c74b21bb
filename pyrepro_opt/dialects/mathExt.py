"""Functions that Ascend's compiler adds to `math`."""

from __future__ import annotations

from typing import Any

from pyrepro_opt.dialects.arith.floats import FloatBinary
from pyrepro_opt.dialects.math.floats import Function


class DivFHp(FloatBinary, name="mathExt.divfhp"):
    """A quotient that is rounded rightly, which the 950's plain division is not."""

    function = "divf"

    def settings(self) -> tuple[Any, ...]:
        return *super().settings(), None


class ILogB(Function, name="mathExt.ilogb"):
    """The exponent of the leading bit, as a float."""


class LdExp(FloatBinary, name="mathExt.ldexp"):
    """The first operand times two to the power of the second."""


class LGamma(Function, name="mathExt.lgamma"):
    """The logarithm of the magnitude of the gamma function."""
