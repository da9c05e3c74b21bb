"""Elementwise functions that only the 950 has. Its `-hivm-normalize-ops` spells them out."""

from __future__ import annotations

from pyrepro_opt.dialects.hivm.elementwise import Elementwise


class _Routine(Elementwise):
    """It becomes several ops, which need no sync between them, since `PIPE_V` is in order."""

    has_several_steps = True


class VTan(_Routine, name="hivm.hir.vtan"):
    """The tangent."""


class VAtan(_Routine, name="hivm.hir.vatan"):
    """The arc tangent."""


class VExp2(_Routine, name="hivm.hir.vexp2"):
    """Two to the power of the input."""


class VExpM1(_Routine, name="hivm.hir.vexpm1"):
    """The exponential, less one."""


class VLog2(_Routine, name="hivm.hir.vlog2"):
    """The logarithm to the base 2."""


class VLog10(_Routine, name="hivm.hir.vlog10"):
    """The logarithm to the base 10."""


class VLog1p(_Routine, name="hivm.hir.vlog1p"):
    """The natural logarithm of one more than the input."""


class VIlogb(_Routine, name="hivm.hir.vilogb"):
    """The exponent of the leading bit, as a float."""


class VLdexp(_Routine, name="hivm.hir.vldexp"):
    """The product. The vendor's lowering takes the second input as the power of two itself."""

    arity = 2


class _Classifies(_Routine):
    def verify_elements(self) -> None:
        """The output is a mask, or numbers that are 0 and 1."""


class VIsNan(_Classifies, name="hivm.hir.visnan"):
    """Which elements are NaN."""


class VIsInf(_Classifies, name="hivm.hir.visinf"):
    """Which elements are infinite."""
