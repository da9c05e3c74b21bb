"""The rules on flags and barriers themselves."""

from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.analysis.kernel.flags import Imbalance
from pyrepro_opt.analysis.kernel.paths import settings
from pyrepro_opt.analysis.kernel.program import BarrierNode, Event
from pyrepro_opt.analysis.kernel.purposes import purposes
from pyrepro_opt.analysis.kernel.whole import InnerEvent
from pyrepro_opt.analysis.kernel.witness.replay import Fault
from pyrepro_opt.dialects.hivm.machine import (
    EVENT_IDS,
    FREE_EVENT_IDS,
    PEER_FLAG_COUNT,
    PEER_FLAG_IDS,
    PIPE_ALL,
)
from pyrepro_opt.dialects.hivm.sync import LockOp
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.kernel.rule import Doubt, GridFacts, KernelFacts, KernelRule
from pyrepro_opt.lint.kernel.words import (
    core_name,
    end_of,
    flag_name,
    named,
    op_of,
    with_notes,
)

_MOST_SYNC = 500
"""Trying the kernel without each of more flags and barriers than this takes seconds."""
_DRAIN = f"add pipe_barrier[<{PIPE_ALL}>] before this"


class KernelDeadlock(rules.Deadlock, KernelRule):
    """No set comes before a wait for a flag, or a core does not come to a barrier.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%c0) : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
    +   hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """

    @classmethod
    def doubts(cls, facts: KernelFacts) -> Iterator[Doubt]:
        for each in facts.hazards.balance.faults:
            if each.kind == "never set":
                yield _on_some_path(cls, each)
        for step in facts.kernel.unit_flags:
            yield cls.doubt(step, f"the unit flags of {named(step)} are not proved to pair up")

    @classmethod
    def doubts_between_cores(cls, facts: GridFacts) -> Iterator[Doubt]:
        for node, why in [(e.node, e.why) for e in facts.unproved if e.kind == "deadlock"]:
            yield cls.doubt(node, f"the sync between cores is not proved: {why}")

    @classmethod
    def describe(cls, fault: Fault) -> Finding | None:
        if fault.kind != "deadlock":
            return None
        task, node = fault.task, fault.task.at.node
        op, flag = op_of(node), flag_name(node, task.at.id)
        if use := task.at.accumulator:
            state = "cleared" if use.touch.writes else "set"
            return cls.at(op, f"{named(node)} waits forever for its unit flags to be {state}")
        if not isinstance(node, Event):
            message = f"{core_name(task.core)} waits forever for {flag}"
            return cls.at(op, f"{message}: a core that must signal it never does")
        message = f"{task.pipe.name} waits forever for {flag}"
        if fault.other is None:
            return cls.at(op, f"{message}, which nothing has set")
        finding = cls.at(op, f"{message}, whose set cannot be reached until it goes on")
        return finding.note(op_of(fault.other.at.node), "this is the set")


def _on_some_path(rule: type[KernelRule], imbalance: Imbalance) -> Doubt:
    kind, name, event, earlier = imbalance
    flag = flag_name(event, name[1] if name else None)
    if kind == "unknown id":
        return rule.doubt(event, f"the id of {flag} cannot be worked out")
    finding = rule.may(event, f"on some path, {flag} may be {kind}")
    if earlier:
        finding = finding.note(op_of(earlier), "on that path, this is its last use")
    return Doubt(op_of(event), finding)


class UnbalancedFlag(KernelRule, name="unbalanced-flag", severity="error"):
    """A flag is set while it is up, is still up when the kernel ends, or does not exist.

    A flag is one bit. A second set is lost, and a flag that is left up lets a wait of the next
    kernel through too early. A flag between cores counts, but only to 15. There are 8 ids for each
    pair of pipes, and 16 between cores.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%c0) : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
        hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
    -   hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """

    @classmethod
    def doubts(cls, facts: KernelFacts) -> Iterator[Doubt]:
        for each in facts.hazards.balance.faults:
            if each.kind != "never set":
                yield _on_some_path(cls, each)
        for event in facts.kernel.events:
            if event.id.high > EVENT_IDS[-1]:
                flag = flag_name(event, None)
                yield cls.doubt(event, f"the id of {flag} may be past the last, {EVENT_IDS[-1]}")
        for meeting in facts.kernel.meetings:
            if meeting.id.low < 0 or meeting.id.high > PEER_FLAG_IDS[-1]:
                ids = f"0..{PEER_FLAG_IDS[-1]}"
                yield cls.doubt(
                    meeting, f"the id of {flag_name(meeting, None)} may not be in {ids}"
                )

    @classmethod
    def doubts_between_cores(cls, facts: GridFacts) -> Iterator[Doubt]:
        yield from [cls.doubt(e.node, e.why) for e in facts.unproved if e.kind == "count"]

    @classmethod
    def describe(cls, fault: Fault) -> Finding | None:
        task, node, other = fault.task, fault.task.at.node, fault.other
        op, flag = op_of(node), flag_name(node, task.at.id)
        if fault.kind == "left set":
            finding = cls.at(op, f"{flag} is still set when the kernel ends")
            return finding.note(
                end_of(task.core.kernel.function), "no wait for it comes before this"
            )
        if fault.kind == "no such id":
            return cls.at(op, f"{named(node)} uses {flag}, and there is no such id")
        if fault.kind == "past its count":
            message = f"{flag} can be set {PEER_FLAG_COUNT + 1} times before a wait"
            finding = cls.at(op, f"{message}, but counts only to {PEER_FLAG_COUNT}")
            why = "nothing makes the set follow this wait"
            return finding.note(op_of(other.at.node), why) if other else finding
        if fault.kind == "set twice" and other:
            finding = cls.at(op, f"{flag} is set twice, with no wait in between")
            finding = finding.note(op_of(other.at.node), "this has set it")
            is_inner = isinstance(node, InnerEvent)
            return finding.note(op, "this op sets it inside itself") if is_inner else finding
        return None


class Undrained(KernelRule, name="undrained", severity="error"):
    """A kernel returns while a pipe still has work.

    The caller takes the return to mean that the outputs are written and the on-chip memory is free.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%c0) : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
        hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
    +   hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """

    @classmethod
    def doubts(cls, facts: KernelFacts) -> Iterator[Doubt]:
        function = facts.kernel.function
        running = facts.hazards.undrained() if facts.kernel.is_entry else ()
        for step in [each for each in running if each.pipe != PIPE_ALL][:1]:
            message = f"the kernel may end while {named(step)} still runs on {step.pipe}"
            yield Doubt(function, cls.may(step, message).repaired_by(end_of(function), _DRAIN))

    @classmethod
    def describe(cls, fault: Fault) -> Finding | None:
        if fault.kind != "undrained":
            return None
        task, node = fault.task, fault.task.at.node
        message = f"the kernel can end while {named(node)} still runs on {task.pipe.name}"
        return cls.at(op_of(node), message).repaired_by(end_of(task.core.kernel.function), _DRAIN)


class ReservedEventId(KernelRule, name="reserved-event-id", severity="warning"):
    """A flag uses an event id that library code keeps for itself.

    The vendor's library sets and waits for the last id inside ops, where it would meet the kernel's
    own flag.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%c0) : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
    -   hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID7>]
    -   hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID7>]
    +   hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
    +   hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """

    @classmethod
    def find(cls, facts: KernelFacts) -> Iterator[Finding]:
        sets = [e for e in facts.kernel.events if e.sets and not isinstance(e, InnerEvent)]
        for event, row in [(each, row) for each in sets for row in settings(each.id.selectors)]:
            id = event.id.substitute(row).constant
            if id in EVENT_IDS and id not in FREE_EVENT_IDS:
                message = f"library code keeps {flag_name(event, id)} for itself"
                yield cls.at(op_of(event), f"{message}; use the ids up to {FREE_EVENT_IDS[-1]}")


class KernelRedundantSync(rules.RedundantSync, KernelRule):
    """Each wait or barrier that it names can go if all the others stay.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%c0) : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
        hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
    -   hivm.hir.pipe_barrier[<PIPE_V>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """

    @classmethod
    def find(cls, facts: KernelFacts) -> Iterator[Finding]:
        kernel = facts.kernel
        # Sync may be there for the sake of other cores, or of a caller that is not in the text.
        if not (kernel.is_entry and facts.is_ordered) or kernel.meetings or kernel.is_mixed:
            return
        if sum(isinstance(node, Event | BarrierNode) for node in kernel.nodes) > _MOST_SYNC:
            return
        found = purposes(facts.hazards)
        needed = {str(each.op.location) for each in found if each.verdict != "nothing"}
        for purpose in found:
            node = purpose.nodes[0]
            # The copies of a callee's op share its location.
            if str(purpose.op.location) in needed or isinstance(purpose.op, Work | LockOp):
                continue
            if isinstance(node, BarrierNode):
                is_last = node.pipe == PIPE_ALL and node.next is kernel.body.end
                if not is_last:
                    message = f"this barrier on {node.pipe} orders nothing that other sync does not"
                    yield cls.at(purpose.op, message)
            elif not node.sets:
                message = f"this wait for {flag_name(node, node.id.constant)} orders nothing"
                finding = cls.at(purpose.op, f"{message} that other sync does not")
                yield with_notes(finding, [(op, "this is its set") for op in purpose.partners])
