"""Runs the rules for kernels: on each kernel with its callees, and then on its grid."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from pyrepro_opt.analysis.kernel.program import is_kernel
from pyrepro_opt.analysis.kernel.whole import Kernel
from pyrepro_opt.analysis.kernel.witness.search import inputs_in
from pyrepro_opt.analysis.numbers.symbolic import Symbolic
from pyrepro_opt.dialects.hacc import is_entry, runs_on_host
from pyrepro_opt.dialects.hivm.launch import halves_of, is_launched
from pyrepro_opt.dialects.hivm.machine import GLOBAL, HALVES, owner_of
from pyrepro_opt.dialects.hivm.scalar import GetBlockNum
from pyrepro_opt.dialects.hivm.sync import SyncBlock
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Function, with_callees
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.checker import CannotAnalyse, Checker
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.kernel import buffers, flags, lifetimes, races, shapes, witnesses
from pyrepro_opt.lint.kernel.custom import VendorRefuses
from pyrepro_opt.lint.kernel.launches import Launch
from pyrepro_opt.lint.kernel.reading import ReadKernel
from pyrepro_opt.lint.kernel.rule import GridFacts, KernelFacts, KernelRule

_RULES = KernelRule.defined_in(flags, races, lifetimes, buffers, shapes)
_NARROWEST = range(-(1 << 31), 1 << 31)
"""What the integers of a kernel's offsets hold, at the least."""


class KernelChecker(Checker, dialect=("hivm", "hacc", "global_kernel")):
    """A function that kernels call is judged inside them, where its flags and buffers are known."""

    def __init__(self, root: Op) -> None:
        super().__init__(root)
        self._launches: dict[Function, tuple[Launch, list[KernelFacts]]] = {}
        """By the first half of each kernel."""
        self._results: dict[Function, tuple[list[Finding], CannotAnalyse | None]] = {}
        self._grids: dict[Launch, list[Finding]] = {}
        self._assumed: dict[Function, list[str]] = {}

    def covers(self, op: Op) -> bool:
        return isinstance(op, Function) and (op in self._callers or _runs_on_core(op))

    def check(self, function: Function) -> Iterator[Finding]:
        yield from VendorRefuses.find(function)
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

    def assumptions(self, function: Function) -> list[str]:
        kernels = self._callers.get(function, [function])
        return [assumption for each in kernels for assumption in self._assumed.get(each, ())]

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
            if any(each.is_certain and each.rule is rules.Deadlock for each in findings):
                # No run gets past it, so none could settle the doubts.
                findings = [each for each in findings if each.is_certain]
            self._results[function] = findings, gap
        return self._results[function]

    def _launch(self, function: Function) -> tuple[Launch, list[KernelFacts]]:
        halves = halves_of(function)
        if halves[0] not in self._launches:
            launch = Launch(halves, self.given)
            kernels = [ReadKernel(launch, role) for role in launch.roles]
            facts = [KernelFacts(each) for each in kernels]
            self._launches[halves[0]] = launch, facts
        return self._launches[halves[0]]

    def _findings(self, function: Function) -> Iterator[Finding]:
        launch, everyone = self._launch(function)
        halves, assumed = [each.kernel for each in everyone], self._assumed.setdefault(function, [])
        is_drained = True
        for facts in [each for each in everyone if each.kernel.original is function]:
            kernel, faults = facts.kernel, list(witnesses.on_one_core(facts, halves, _RULES))
            # Both roles of a kernel that is not split lack the same closing barrier.
            yield from [each for each in faults if is_drained or each.rule is not flags.Undrained]
            is_drained = all(each.rule is not flags.Undrained for each in faults)
            facts.is_ordered = not (
                faults or kernel.riddles or kernel.unit_flags or facts.composites
            )
            for rule in _RULES:
                yield from rule.find(facts)
            assumed += [*facts.assumed, *_taken_on_trust(kernel, launch)]
        for kernel in halves:
            _expect_known(kernel, is_alone=len(halves) == 1)
        if launch not in self._grids:
            facts_between = GridFacts(everyone)
            found = witnesses.between_cores(facts_between, launch.is_triton, _RULES)
            self._grids[launch] = list(found)
        yield from self._grids[launch]


def _expect_known(kernel: Kernel, is_alone: bool) -> None:
    """Raises CannotAnalyse unless all that a core does to itself and to others is known."""
    for riddle in kernel.riddles:
        is_call = isinstance(riddle.op, Call)
        why = "cannot be followed into its callee" if is_call else "may do anything"
        raise CannotAnalyse(riddle.op, f"'{riddle.op.name}' {why}")
    for meeting in kernel.meetings if is_alone else ():
        if kernel.is_mixed or meeting.peers == HALVES:
            raise CannotAnalyse(meeting.op, "the other half of the kernel is not in the text")
    for meeting in kernel.meetings if kernel.core else ():
        if isinstance(meeting.op, SyncBlock):
            raise CannotAnalyse(meeting.op, "it is not known which half this barrier will be in")
    for step in kernel.steps if kernel.chip.shared_spaces and not is_alone else ():
        for memory in [each.extent.memory for each in step.accesses if each.extent.memory]:
            is_foreign = memory.space not in ("", GLOBAL) and owner_of(memory.space) != kernel.kind
            if is_foreign and kernel.shared_name(memory) is None:
                raise CannotAnalyse(step.op, f"'{step.op.name}' uses the memory of another core")


def _runs_on_core(function: Function) -> bool:
    """Whether it is a kernel, or wraps parts of one. The kernels that it launches are apart."""
    if runs_on_host(function):
        return False
    callees = with_callees([function])[1:]
    is_own = is_kernel(function) or is_launched(function)
    return is_own or any(is_kernel(f) and not is_entry(f) for f in callees)


def _taken_on_trust(kernel: Kernel, launch: Launch) -> Iterator[str]:
    """What the proofs of order rest on."""
    touches = [touch for each in kernel.touches.values() for touch in each]
    extents = {extent: None for touch in touches for extent in touch.extents}
    arguments: dict[Value, bool] = {}
    for touch in touches:
        for root in [each.memory.root for each in touch.extents if each.memory]:
            if root and kernel.is_argument(root):
                arguments[root] = arguments.get(root, False) or touch.writes
    if len(arguments) > 1 and any(arguments.values()):
        yield "arguments share no bytes"
    if any(arguments.values()) or kernel.function.walk(GetBlockNum):
        yield from launch.assumed
    if kernel.is_before_sync:
        yield "work that has no sync yet runs in the order of the text"
    numbers = [each.origin for each in extents]
    numbers += [number for each in extents for axis in each.axes for number in axis[:2]]
    if any(_may_overflow(each) for each in numbers if not launch.is_given or inputs_in(each)):
        yield "offset arithmetic does not overflow"


def _may_overflow(number: Symbolic) -> bool:
    is_computed = any(abs(c) > 1 or len(term) > 1 for term, c in number.terms.items() if term)
    is_computed |= len(number.terms) > 1 or any(t.arguments for m in number.terms for t in m)
    return is_computed and (number.low < _NARROWEST.start or number.high >= _NARROWEST.stop)
