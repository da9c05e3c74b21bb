"""The rules on a buffer's life: its first write, and its deallocation."""

from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.analysis.kernel.footprints import GLOBALS, roots_of
from pyrepro_opt.analysis.kernel.program import Step, StepAccess
from pyrepro_opt.analysis.kernel.whole import guards_around
from pyrepro_opt.analysis.kernel.witness.replay import Fault
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.kernel.deallocations import uses_after_frees
from pyrepro_opt.lint.kernel.rule import Doubt, KernelFacts, KernelRule
from pyrepro_opt.lint.kernel.words import (
    memory_name,
    named,
    op_of,
    ordering,
    verb,
)


class KernelUseAfterFree(rules.UseAfterFree, KernelRule):
    """The scalar pipe frees a buffer, so it must have waited for the pipes that use it.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
        %u = memref.alloc() : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
    +   hivm.hir.pipe_barrier[<PIPE_ALL>]
        memref.dealloc %u : !ub
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """

    is_about_accesses = True

    @classmethod
    def doubts(cls, facts: KernelFacts) -> Iterator[Doubt]:
        frees = facts.kernel.frees
        for hazard in facts.unordered:
            earlier, later = hazard.earlier, hazard.later
            if later in frees or earlier in frees:
                free, use = (later, earlier) if later in frees else (earlier, later)
                memory = hazard.earlier_access.extent.memory or hazard.later_access.extent.memory
                message = f"{named(use)} may use {memory_name(memory)} once it is freed"
                why = "this deallocation may not wait for it"
                yield Doubt(later.op, cls.may(use, message).note(free.op, why))
        yield from _after_frees(cls, facts, are_frees=False)

    @classmethod
    def describe(cls, fault: Fault) -> Finding | None:
        task, other = fault.task, fault.other
        if not (other and fault.uses and fault.kind == "use after free"):
            return None
        (theirs, mine), node, before = fault.uses, task.at.node, other.at.node
        op, buffer = op_of(node), memory_name(mine.memory)
        if before in task.core.kernel.frees:
            message = f"{named(node)} {verb(mine)} {buffer} after it is freed"
            return cls.at(op, message).note(op_of(before), "this has freed it")
        message = f"{named(before)} on {other.pipe.name} {verb(theirs)} {buffer}"
        finding = cls.at(op_of(before), f"{message} that may already be freed")
        finding = finding.note(op, "this deallocation does not wait for it")
        return finding.note(op, ordering(other.pipe.name, task.pipe.name))


class KernelDoubleFree(rules.DoubleFree, KernelRule):
    """Two deallocations lie on one path, or one in a loop that does not allocate.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
        %u = memref.alloc() : !ub
        memref.dealloc %u : !ub
    -   memref.dealloc %u : !ub
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """

    is_about_accesses = True

    @classmethod
    def doubts(cls, facts: KernelFacts) -> Iterator[Doubt]:
        return _after_frees(cls, facts, are_frees=True)

    @classmethod
    def describe(cls, fault: Fault) -> Finding | None:
        if not (fault.other and fault.uses and fault.kind == "double free"):
            return None
        node, buffer = fault.task.at.node, memory_name(fault.uses[1].memory)
        finding = cls.at(op_of(node), f"{named(node)} frees {buffer} a second time")
        return finding.note(op_of(fault.other.at.node), "this has freed it")


def _after_frees(rule: type[KernelRule], facts: KernelFacts, are_frees: bool) -> Iterator[Doubt]:
    for free, step in uses_after_frees(facts.kernel, facts.hazards.paths):
        if (step in facts.kernel.frees) == are_frees:
            finding = rule.may(step, f"{named(step)} may come after its buffer is freed")
            yield Doubt(step.op, finding.note(free.op, "this frees it"))


class KernelUninitializedRead(rules.UninitializedRead, KernelRule):
    """No byte of it was written. A padded tile that is partly written draws nothing.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%c0) : !ub
    +   hivm.hir.load ins(%x : !gm) outs(%u : !ub)
    +   hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
    +   hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """

    @classmethod
    def find(cls, facts: KernelFacts) -> Iterator[Finding]:
        kernel, conflicts, written = facts.kernel, facts.hazards.conflicts, 0
        # Work on tensors writes buffers without saying so.
        for step in () if kernel.is_before_sync else kernel.steps:
            for touch in kernel.touches.get(step, ()):
                memory = touch.extents[0].memory
                if touch.writes or len(touch.extents) > 1 or not memory or memory == GLOBALS:
                    continue
                is_fresh = not kernel.is_argument(memory.root) if memory.root else kernel.is_entry
                if not is_fresh or any(map(kernel.is_argument, roots_of(touch.buffer))):
                    continue
                if memory.space in kernel.chip.shared_spaces and kernel.shared_name(memory):
                    continue  # The other half may have written it.
                masks = conflicts.masks_of([StepAccess(touch.buffer, touch.extents[0], False)])
                if not masks.reads or masks.reads & written:
                    continue
                if _runs_in_first_iteration(step) or not conflicts.rivals(step, masks):
                    first, end = touch.extents[0].first.constant, touch.extents[0].end.constant
                    some = "bytes" if first is None or end is None else f"bytes {first}..{end}"
                    message = f"{named(step)} reads {some} of {memory_name(memory)}"
                    yield cls.at(step.op, f"{message} that nothing has written")
                    written |= masks.reads
            written |= conflicts.masks[step].writes


def _runs_in_first_iteration(step: Step) -> bool:
    """Whether it runs, if ever, before anything that follows it in its loops."""
    guards = guards_around(step.body)
    return all(guard and not any(atom.loops for atom in guard.unknowns) for guard in guards)
