"""The checks of HIVM kernels."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from pyrepro_opt.analysis.kernel.hazards import Hazards
from pyrepro_opt.analysis.kernel.program import is_kernel
from pyrepro_opt.analysis.kernel.whole import Kernel
from pyrepro_opt.dialects.hacc import is_entry, runs_on_host
from pyrepro_opt.dialects.hivm.custom import CustomOp
from pyrepro_opt.dialects.hivm.machine import HALVES, halves_of
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.interfaces import Call, Function, with_callees
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.checker import CannotAnalyse, Checker
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.kernel import buffers, flags, hazards


class KernelChecker(Checker, dialect="hivm"):
    """A function that kernels call is judged inside them, where its flags and buffers are known."""

    def __init__(self, root: Op) -> None:
        super().__init__(root)
        self._kernels: dict[Function, Kernel] = {}
        self._results: dict[Function, tuple[list[Finding], CannotAnalyse | None]] = {}
        self._grids: dict[Function, list[Finding]] = {}

    def covers(self, op: Op) -> bool:
        return True

    def check(self, function: Function) -> Iterator[Finding]:
        yield from _refused_custom_ops(function)
        if function not in self._callers and _runs_on_core(function):
            findings, gap = self._result(function)
            yield from findings
            if gap:
                raise gap
        own = {str(op.location) for op in function.walk()} if function in self._callers else ()
        for caller in self._callers.get(function, ()):
            findings, gap = self._result(caller)
            yield from [each for each in findings if str(each.diagnostic.location) in own]
            if gap:
                raise CannotAnalyse(gap.op, f"in its caller @{caller.symbol_name}, {gap.why}")

    @cached_property
    def _callers(self) -> dict[Function, list[Function]]:
        """For each function that is only a part of kernels, those kernels."""
        callers = [f for f in self.root.walk(Function) if f.walk(Call) and _runs_on_core(f)]
        reached = {caller: with_callees([caller])[1:] for caller in callers}
        parts = {each for callees in reached.values() for each in callees if not is_entry(each)}
        found: dict[Function, list[Function]] = {}
        for caller in [each for each in callers if each not in parts]:
            for callee in [each for each in reached[caller] if each in parts]:
                found.setdefault(callee, []).append(caller)
        return found

    def _result(self, function: Function) -> tuple[list[Finding], CannotAnalyse | None]:
        if function not in self._results:
            findings, gap = list[Finding](), None
            try:
                findings.extend(self._findings(function))
            except CannotAnalyse as failure:
                gap = failure
            except IRError as error:
                at = [op for op in function.walk() if op.location == error.diagnostic.location]
                gap = CannotAnalyse(at[0] if at else function, error.diagnostic.message)
            self._results[function] = findings, gap
        return self._results[function]

    def _kernel(self, function: Function) -> Kernel:
        if function not in self._kernels:
            self._kernels[function] = Kernel(function)
        return self._kernels[function]

    def _findings(self, function: Function) -> Iterator[Finding]:
        kernel = self._kernel(function)
        model = Hazards(kernel)
        faults = [*hazards.once_lowered(kernel), *hazards.on_one_core(kernel, model)]
        yield from faults
        yield from buffers.out_of_bounds(kernel, model)
        yield from buffers.misplaced(kernel)
        yield from buffers.uninitialized_reads(kernel, model)
        yield from flags.reserved_ids(kernel)
        for riddle in kernel.riddles:
            is_call = isinstance(riddle.op, Call)
            why = "cannot be followed into its callee" if is_call else "may do anything"
            raise CannotAnalyse(riddle.op, f"'{riddle.op.name}' {why}")
        # Sync may be there for the sake of other cores, or of a caller that is not in the text.
        if kernel.is_entry and not (faults or kernel.meetings):
            yield from flags.redundant(kernel, model)
        yield from self._between_cores(kernel)

    def _between_cores(self, kernel: Kernel) -> list[Finding]:
        functions = halves_of(kernel.original)
        for meeting in kernel.meetings if len(functions) == 1 else ():
            if kernel.is_mixed or meeting.peers == HALVES:
                raise CannotAnalyse(meeting.op, "the other half of the kernel is not in the text")
        if functions[0] not in self._grids:
            halves = [self._kernel(each) for each in functions]
            has_peers = any(k.has_grid or k.meetings or k.sub_blocks > 1 for k in halves)
            self._grids[functions[0]] = list(hazards.between_cores(halves)) if has_peers else []
        return self._grids[functions[0]]


def _runs_on_core(function: Function) -> bool:
    """Whether it is a kernel, or wraps parts of one. The kernels that it launches are apart."""
    if runs_on_host(function):
        return False
    callees = with_callees([function])[1:]
    return is_kernel(function) or any(is_kernel(f) and not is_entry(f) for f in callees)


def _refused_custom_ops(function: Function) -> Iterator[Finding]:
    for op in function.walk(CustomOp):
        if op.omitted:
            lacking = ", ".join(map(repr, op.omitted))
            message = f'bishengir-opt would refuse "{op.callee}", which has no {lacking}'
            yield rules.VendorRefuses.at(op, message)
