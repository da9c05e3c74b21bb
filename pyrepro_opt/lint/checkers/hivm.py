"""The checks of HIVM kernels."""

from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.analysis.kernel.program import is_kernel
from pyrepro_opt.dialects.hivm.custom import CustomOp
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.checker import CannotAnalyse, Checker
from pyrepro_opt.lint.findings import Finding


class KernelChecker(Checker, dialect="hivm"):
    def check(self, function: Function) -> Iterator[Finding]:
        yield from _refused_custom_ops(function)
        if is_kernel(function):
            raise CannotAnalyse(function, "no check covers the hazards between pipes")


def _refused_custom_ops(function: Function) -> Iterator[Finding]:
    for op in function.walk(CustomOp):
        if op.omitted:
            lacking = ", ".join(map(repr, op.omitted))
            message = f'bishengir-opt would refuse "{op.callee}", which has no {lacking}'
            yield rules.VendorRefuses.at(op, message)
