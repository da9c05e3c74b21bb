"""The error for each fault that a run bears out."""

from __future__ import annotations

from pyrepro_opt.analysis.kernel.program import Event, Node
from pyrepro_opt.analysis.kernel.whole import InnerEvent
from pyrepro_opt.analysis.kernel.witness.replay import Fault, Task
from pyrepro_opt.analysis.kernel.witness.search import Witness
from pyrepro_opt.analysis.kernel.witness.unrolling import Use
from pyrepro_opt.dialects.hivm.machine import PIPE_ALL
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.kernel import words
from pyrepro_opt.lint.kernel.words import core_name, flag_name, memory_name, named, op_of

DRAIN = f"add pipe_barrier[<{PIPE_ALL}>] before this"


def finding_of(witness: Witness) -> Finding:
    fault = witness.fault
    task, other = fault.task, fault.other
    nodes = [each.at.node for each in (task, other) if each]
    is_at_end = fault.kind in ("left set", "undrained")
    if is_at_end:
        way = words.way(task.core.choice, task.at.choice, nodes)
    else:
        way = words.way(task.at.choice, other.at.choice if other else None, nodes)
    notes = [*words.iterations(task, other), *way]
    notes += words.inputs(task.core.kernel, witness.arguments, witness.blocks)
    finding = _on_memory(fault, other, *fault.uses) if other and fault.uses else _on_sync(fault)
    return words.with_notes(finding, notes)


def ordering(earlier_pipe: str, later_pipe: str) -> str:
    """The sync that would order two steps, as a note at the later."""
    if earlier_pipe == later_pipe:
        return f"add pipe_barrier[<{later_pipe}>] before this"
    pipes = f"[<{earlier_pipe}>, <{later_pipe}>]"
    return f"add set_flag{pipes} after the other op, and wait_flag{pipes} before this"


def end_of(function: Op) -> Op:
    return function.regions[0].entry.terminator


def _verb(use: Use) -> str:
    return "writes" if use.touch.writes else "reads"


def _on_memory(fault: Fault, other: Task, theirs: Use, mine: Use) -> Finding:
    task, buffer = fault.task, memory_name(mine.memory)
    node, before = task.at.node, other.at.node
    op, earlier = op_of(node), op_of(before)
    if fault.kind == "double free":
        finding = rules.DoubleFree.at(op, f"{named(node)} frees {buffer} a second time")
        return finding.note(earlier, "this has freed it")
    if before in task.core.kernel.frees:
        message = f"{named(node)} {_verb(mine)} {buffer} after it is freed"
        return rules.UseAfterFree.at(op, message).note(earlier, "this has freed it")
    if fault.kind == "use after free":
        message = f"{named(before)} on {other.pipe.name} {_verb(theirs)} {buffer}"
        finding = rules.UseAfterFree.at(earlier, f"{message} that may already be freed")
        finding = finding.note(op, "this deallocation does not wait for it")
        return finding.note(op, ordering(other.pipe.name, task.pipe.name))
    is_local = fault.kind == "race"
    here, there = (each.pipe.name if is_local else core_name(each.core) for each in (task, other))
    first, end = fault.shared
    finding = rules.Race.at(
        op,
        f"{named(node)} on {here} {_verb(mine)} bytes {first}..{end} of {buffer}, which"
        f" {named(before)} on {there} {_verb(theirs)}, and nothing orders the two",
    ).note(earlier, f"this {_verb(theirs)} them on {there}")
    if is_local:
        return finding.repaired_by(op, ordering(there, here))
    return finding.note(
        op, f"give each core bytes of its own, or wait here for a signal from {other.pipe.name}"
    )


def _on_sync(fault: Fault) -> Finding:
    task, node = fault.task, fault.task.at.node
    op, flag, end = op_of(node), flag_name(node, task.at.id), end_of(task.core.kernel.function)
    if fault.kind == "undrained":
        message = f"the kernel can end while {named(node)} still runs on {task.pipe.name}"
        return rules.Undrained.at(op, message).repaired_by(end, DRAIN)
    if fault.kind == "left set":
        finding = rules.UnbalancedFlag.at(op, f"{flag} is still set when the kernel ends")
        return finding.note(end, "no wait for it comes before this")
    if fault.kind == "no such id":
        return rules.UnbalancedFlag.at(op, f"{named(node)} uses {flag}, and there is no such id")
    if fault.kind == "set twice" and fault.other:
        finding = rules.UnbalancedFlag.at(op, f"{flag} is set twice, with no wait in between")
        finding = finding.note(op_of(fault.other.at.node), "this has set it")
        is_inner = isinstance(node, InnerEvent)
        return finding.note(op, "this op sets it inside itself") if is_inner else finding
    return _deadlock(fault, node, flag)


def _deadlock(fault: Fault, node: Node, flag: str) -> Finding:
    op = op_of(node)
    if not isinstance(node, Event):
        message = f"{core_name(fault.task.core)} waits forever for {flag}"
        return rules.Deadlock.at(op, f"{message}: a core that must signal it never does")
    message = f"{fault.task.pipe.name} waits forever for {flag}"
    if fault.other is None:
        return rules.Deadlock.at(op, f"{message}, which nothing has set")
    finding = rules.Deadlock.at(op, f"{message}, whose set cannot be reached until it goes on")
    return finding.note(op_of(fault.other.at.node), "this is the set")
