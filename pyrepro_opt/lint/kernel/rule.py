"""What every rule for kernels is given, and the ways in which it can find a fault.

The proofs of `analysis.kernel` hold for every input, but can only leave a doubt. So a rule on order
says what is in doubt, runs on concrete inputs then look for a witness of each doubt, and the rule
words the fault of that run. A doubt that no run bears out stays a "may".
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import ClassVar, NamedTuple

from pyrepro_opt.analysis.kernel import grid
from pyrepro_opt.analysis.kernel.hazards import Hazard, Hazards
from pyrepro_opt.analysis.kernel.program import Node, Step
from pyrepro_opt.analysis.kernel.whole import Kernel
from pyrepro_opt.analysis.kernel.witness.replay import Fault
from pyrepro_opt.dialects.hivm.composites import is_composite
from pyrepro_opt.dialects.hivm.machine import HALVES, PIPE_ALL
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint.findings import Finding, Rule
from pyrepro_opt.lint.kernel.handshakes import unordered_pairs
from pyrepro_opt.lint.kernel.knowledge import Unproved
from pyrepro_opt.lint.kernel.words import op_of

_MOST_HAZARDS = 64
"""Where sync is lacking, each step of the proof walks far back. A run finds the rest sooner."""


class KernelFacts:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.hazards = Hazards(kernel)
        self.assumed: dict[str, None] = {}
        """A rule adds what it takes on trust."""
        self.composites = (
            [] if kernel.is_before_sync else list(filter(is_composite, kernel.function.walk()))
        )
        """The ops that the vendor's lowering turns into several."""
        self.is_ordered = False
        """Whether the checks of order on one core have ended without a finding."""
        unordered = (each for step in kernel.steps for each in self.hazards.before(step).hazards)
        found = list(islice(filter(self._is_harmful, unordered), _MOST_HAZARDS + 1))
        self.unordered = found[:_MOST_HAZARDS]
        """The pairs of accesses that the proof cannot order, or the first of them."""
        self.first_unexamined = found[_MOST_HAZARDS].later if found[_MOST_HAZARDS:] else None

    def _is_harmful(self, hazard: Hazard) -> bool:
        def is_atomic(step: Step, buffer: Value | None) -> bool:
            return all(t.is_atomic for t in self.kernel.touches[step] if t.buffer is buffer)

        if PIPE_ALL in (hazard.earlier.pipe, hazard.later.pipe):
            return False  # Such a step is reported as not analysed.
        earlier, later = hazard.earlier_access.buffer, hazard.later_access.buffer
        return not (is_atomic(hazard.earlier, earlier) and is_atomic(hazard.later, later))


class GridFacts:
    """What the proofs leave open between the cores that run a kernel."""

    def __init__(self, facts: Sequence[KernelFacts]) -> None:
        self.halves = halves = [each.kernel for each in facts]
        self.unproved: list[Unproved] = []
        """Why a wait may hang, or a flag go out of step."""
        pairs = list(grid.rivals(halves))
        inside = [pair for pair in pairs if grid.may_meet_in_block(*pair)]
        meetings = [each for kernel in halves for each in kernel.meetings]
        if meetings and len(halves) > 1 and all(m.peers in (None, HALVES) for m in meetings):
            try:
                inside = unordered_pairs(halves, [each.hazards.balance for each in facts], inside)
            except Unproved as why:
                # That doubt covers the accesses too, which the same sync would order.
                self.unproved, inside = [why], []
        else:
            self.unproved = [
                *[Unproved(e, "deadlock", "some core may never signal the flag that this waits for")
                  for e in islice(grid.unproved_meetings(halves), 1)],
                *[Unproved(e, "count", "this flag between cores may go up more often than down")
                  for e in islice(grid.unproved_counts(halves), 1)],
            ]  # fmt: skip
        self.unordered = {b.step: a.step for a, b in reversed(inside)}
        """For a step that may conflict in global memory with one of another core, that one."""
        for a, b in pairs:
            if b.step not in self.unordered and grid.may_meet_across_blocks(a, b):
                self.unordered[b.step] = a.step


class Doubt(NamedTuple):
    op: Op
    """Where a run would show the fault."""
    finding: Finding


class KernelRule(Rule):
    is_about_accesses: ClassVar[bool] = False
    """Whether its faults lie between two accesses, rather than in the sync itself."""

    @classmethod
    def find(cls, facts: KernelFacts) -> Iterable[Finding]:
        """What needs no run."""
        return ()

    @classmethod
    def doubts(cls, facts: KernelFacts) -> Iterable[Doubt]:
        """What the proofs leave open on one core."""
        return ()

    @classmethod
    def doubts_between_cores(cls, facts: GridFacts) -> Iterable[Doubt]:
        return ()

    @classmethod
    def describe(cls, fault: Fault) -> Finding | None:
        """The error for a fault of a run, if that is of this rule."""
        return None

    @classmethod
    def may(cls, node: Node, message: str) -> Finding:
        return cls.at(op_of(node), message, is_certain=False)

    @classmethod
    def doubt(cls, node: Node, message: str) -> Doubt:
        return Doubt(op_of(node), cls.may(node, message))
