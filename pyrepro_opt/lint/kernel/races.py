"""The rule on accesses that no flag or barrier orders, on one core or between two."""

from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.analysis.kernel.hazards import Hazard
from pyrepro_opt.analysis.kernel.witness.replay import Fault
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.kernel.rule import Doubt, GridFacts, KernelFacts, KernelRule
from pyrepro_opt.lint.kernel.words import (
    core_name,
    memory_name,
    named,
    op_of,
    ordering,
    verb,
)


class KernelRace(rules.Race, KernelRule):
    """Between two pipes, two ops of one pipe that overlap, or two cores in memory that they share.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%c0) : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
    +   hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
    +   hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """

    is_about_accesses = True

    @classmethod
    def find(cls, facts: KernelFacts) -> Iterator[Finding]:
        for op in facts.composites:
            finding = cls.at(op, f"'{op.name}' becomes several ops, and nothing orders them")
            yield finding.repaired_by(op, "--inject-sync decomposes it and syncs the parts")

    @classmethod
    def doubts(cls, facts: KernelFacts) -> Iterator[Doubt]:
        frees = facts.kernel.frees
        for hazard in facts.unordered:
            if hazard.earlier not in frees and hazard.later not in frees:
                yield Doubt(hazard.later.op, cls._unordered(hazard))
        if step := facts.first_unexamined:
            count = len(facts.unordered)
            yield cls.doubt(
                step, f"after {count} pairs of accesses that may race, the proof stops here"
            )

    @classmethod
    def _unordered(cls, hazard: Hazard) -> Finding:
        earlier, later = hazard.earlier, hazard.later
        extents = hazard.earlier_access.extent, hazard.later_access.extent
        buffer = memory_name(extents[0].memory or extents[1].memory)
        unknown = "whether they meet depends on their offsets"
        if all(each.is_fixed for each in extents):
            unknown = "it is not known whether the path between them can be taken"
        message = (
            f"{named(later)} on {later.pipe} may be a {hazard.kind} in {buffer} that nothing"
            f" orders after {named(earlier)} on {earlier.pipe}: {unknown}"
        )
        finding = cls.may(later, message).note(earlier.op, "this is the other access")
        if hazard.loop:
            finding = finding.note(hazard.loop.op, "in two iterations of this loop")
        return finding.repaired_by(later.op, ordering(earlier.pipe, later.pipe))

    @classmethod
    def doubts_between_cores(cls, facts: GridFacts) -> Iterator[Doubt]:
        for second, first in facts.unordered.items():
            message = f"{named(second)} may conflict in shared memory with {named(first)}"
            finding = cls.may(
                second, f"{message} on another core: they are not known to be apart or in order"
            )
            yield Doubt(second.op, finding.note(first.op, "this is the other access"))

    @classmethod
    def describe(cls, fault: Fault) -> Finding | None:
        task, other, is_local = fault.task, fault.other, fault.kind == "race"
        if not (other and fault.uses and (is_local or fault.kind == "race between cores")):
            return None
        (theirs, mine), (first, end), op = fault.uses, fault.shared, op_of(task.at.node)
        here, there = (e.pipe.name if is_local else core_name(e.core) for e in (task, other))
        finding = cls.at(
            op,
            f"{named(task.at.node)} on {here} {verb(mine)} bytes {first}..{end} of"
            f" {memory_name(mine.memory)}, which {named(other.at.node)} on {there} {verb(theirs)},"
            " and nothing orders the two",
        ).note(op_of(other.at.node), f"this {verb(theirs)} them on {there}")
        if is_local:
            return finding.repaired_by(op, ordering(there, here))
        advice = (
            f"give each core bytes of its own, or wait here for a signal from {other.pipe.name}"
        )
        return finding.note(op, advice)
