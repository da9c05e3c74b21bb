"""Races, deadlocks and lifetime faults: what no proof rules out is a "may" until a run shows it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from pyrepro_opt.analysis.kernel.deallocations import uses_after_frees
from pyrepro_opt.analysis.kernel.flags import Fault as FlagFault
from pyrepro_opt.analysis.kernel.grid import unproved_meetings, unproved_pairs
from pyrepro_opt.analysis.kernel.hazards import Hazard, Hazards
from pyrepro_opt.analysis.kernel.program import Node, Step
from pyrepro_opt.analysis.kernel.whole import Kernel, Meeting
from pyrepro_opt.analysis.kernel.witness.replay import Fault
from pyrepro_opt.analysis.kernel.witness.search import Search, Topic, inputs_in
from pyrepro_opt.dialects.hivm.composites import LOST_TRANSPOSE, is_composite, loses_transpose
from pyrepro_opt.dialects.hivm.dma import Transfer
from pyrepro_opt.dialects.hivm.elementwise import Elementwise
from pyrepro_opt.dialects.hivm.machine import EVENT_IDS, PIPE_ALL
from pyrepro_opt.dialects.hivm.scalar import ATOMIC_TYPE_BITS, Control
from pyrepro_opt.dialects.hivm.sync import LockOp
from pyrepro_opt.dialects.hivm.work import Work, shape_of
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.findings import Finding, Rule
from pyrepro_opt.lint.kernel.witnesses import DRAIN, end_of, finding_of, ordering
from pyrepro_opt.lint.kernel.words import flag_name, memory_name, named, op_of

Doubt = tuple[Op, Finding]
"""A "may", and the op at which a run would show its fault."""

_MOST_HAZARDS = 64
"""Where sync is lacking, each step of the proof walks far back. A run finds the rest sooner."""
_ON_ACCESSES = rules.Race, rules.UseAfterFree, rules.DoubleFree
_NO_RUN = "no run that was tried shows it, and no proof rules it out"


def on_one_core(kernel: Kernel, hazards: Hazards) -> Iterator[Finding]:
    return _settled(Search([kernel], is_grid=False), list(_doubts(kernel, hazards)), lambda _: True)


def once_lowered(kernel: Kernel) -> Iterator[Finding]:
    """Faults inside single ops, which the vendor's lowering brings out."""
    for op in filter(is_composite, kernel.function.walk()):
        message = f"'{op.name}' becomes several ops, and nothing orders them"
        yield rules.Race.at(op, message).repaired_by(
            op, "--inject-sync decomposes it and syncs the parts"
        )
    for op in kernel.function.walk(Elementwise):
        if loses_transpose(op) and any(
            shape_of(v) not in ((), shape_of(op.dst[0])) for v in op.src
        ):
            yield rules.OutOfBounds.at(op, f"'{op.name}' {LOST_TRANSPOSE}")


def between_cores(halves: Sequence[Kernel]) -> Iterator[Finding]:
    doubts: list[Doubt] = []
    for wait in unproved_meetings(halves):
        message = f"some core may never signal {flag_name(wait, wait.id.constant)}"
        doubts.append((wait.op, _may(rules.Deadlock, wait, message)))
    for first, second in unproved_pairs(halves):
        message = (
            f"{named(second)} may conflict in global memory with {named(first)} on another core"
        )
        finding = _may(rules.Race, second, f"{message}: their bytes are not known to be apart")
        doubts.append((second.op, finding.note(first.op, "this is the other access")))
    # On some paths, a lock or the atomic mode may spare what would otherwise be a race.
    ops = [op for kernel in halves for op in kernel.function.walk()]
    is_plain = not any(isinstance(op, LockOp) or _turns_atomic(op) for op in ops)

    def counts(fault: Fault) -> bool:
        if fault.kind == "race between cores":
            return is_plain and _holds_for_any_launch(fault)
        return isinstance(fault.task.at.node, Meeting)

    return _settled(Search(halves, is_grid=True), doubts, counts)


def _turns_atomic(op: Op) -> bool:
    return isinstance(op, Control) and any(map(op.control_bits.get, ATOMIC_TYPE_BITS))


def _holds_for_any_launch(fault: Fault) -> bool:
    """A stride or a grid that comes from the caller is the caller's to get right."""
    ops = [each.at.node.op for each in (fault.task, fault.other) if each]
    if any(isinstance(op, Work) and not isinstance(op, Transfer) for op in ops):
        return False  # It may touch only some of the memref that it is given.
    extents = [extent for use in fault.uses or () for extent in use.touch.extents]
    atoms = inputs_in(*[extent.first for extent in extents])
    return all(isinstance(each.subject, Value) and each.subject.type.is_mutable for each in atoms)


def _settled(
    search: Search, doubts: list[Doubt], counts: Callable[[Fault], bool]
) -> Iterator[Finding]:
    if not doubts:
        return
    topics: dict[Topic, tuple[Op, Finding]] = {}
    for op, finding in doubts:
        topics.setdefault((finding.rule in _ON_ACCESSES, op), (op, finding))
    unsettled = set(topics)
    search.run(unsettled, counts)
    errors = [finding_of(witness) for witness in search.witnesses.values()]
    yield from errors
    # Once flags go wrong, the proof trusts none of the order that they give.
    is_upset = any(each.rule in (rules.Deadlock, rules.UnbalancedFlag) for each in errors)
    if search.is_exhaustive or is_upset:
        return
    others = [each.fault.other for each in search.witnesses.values()]
    unsettled -= {(True, other.at.node.op) for other in others if other}
    obstacle = search.obstacle
    for op, finding in [doubt for topic, doubt in topics.items() if topic in unsettled]:
        yield (
            finding.note(op_of(obstacle[0]), obstacle[1]) if obstacle else finding.note(op, _NO_RUN)
        )


def _may(rule: type[Rule], node: Node, message: str) -> Finding:
    return rule.at(op_of(node), message, is_certain=False)


def _doubts(kernel: Kernel, hazards: Hazards) -> Iterator[Doubt]:
    for fault in hazards.balance.faults:
        yield op_of(fault.event), _unbalanced(fault)
    for event in kernel.events:
        if event.id.high > EVENT_IDS[-1]:
            message = f"the id of {flag_name(event, None)} may be past the last, {EVENT_IDS[-1]}"
            yield op_of(event), _may(rules.UnbalancedFlag, event, message)
    unordered = (h for step in kernel.steps for h in hazards.before(step).hazards)
    harmful = (each for each in unordered if not _is_harmless(kernel, each))
    for count, hazard in enumerate(harmful):
        if count == _MOST_HAZARDS:
            message = f"after {count} pairs of accesses that may race, the proof stops here"
            yield hazard.later.op, _may(rules.Race, hazard.later, message)
            break
        yield hazard.later.op, _unordered(kernel, hazard)
    for free, step in uses_after_frees(kernel, hazards.paths):
        rule = rules.DoubleFree if step in kernel.frees else rules.UseAfterFree
        finding = _may(rule, step, f"{named(step)} may come after its buffer is freed")
        yield step.op, finding.note(free.op, "this frees it")
    for step in hazards.undrained() if kernel.is_entry else ():
        if step.pipe != PIPE_ALL:
            message = f"the kernel may end while {named(step)} still runs on {step.pipe}"
            finding = _may(rules.Undrained, step, message)
            yield step.op, finding.repaired_by(end_of(kernel.function), DRAIN)


def _is_harmless(kernel: Kernel, hazard: Hazard) -> bool:
    def is_atomic(step: Step, buffer: Value | None) -> bool:
        return all(each.is_atomic for each in kernel.touches[step] if each.buffer is buffer)

    if PIPE_ALL in (hazard.earlier.pipe, hazard.later.pipe):
        return True  # Such a step is reported as not analysed.
    earlier, later = hazard.earlier_access.buffer, hazard.later_access.buffer
    return is_atomic(hazard.earlier, earlier) and is_atomic(hazard.later, later)


def _unbalanced(fault: FlagFault) -> Finding:
    flag = flag_name(fault.event, fault.flag[1] if fault.flag else None)
    if fault.kind == "unknown id":
        return _may(rules.UnbalancedFlag, fault.event, f"the id of {flag} cannot be worked out")
    rule = rules.Deadlock if fault.kind == "never set" else rules.UnbalancedFlag
    finding = _may(rule, fault.event, f"on some path, {flag} may be {fault.kind}")
    if fault.earlier:
        return finding.note(op_of(fault.earlier), "on that path, this is its last use")
    return finding


def _unordered(kernel: Kernel, hazard: Hazard) -> Finding:
    earlier, later = hazard.earlier, hazard.later
    extents = hazard.earlier_access.extent, hazard.later_access.extent
    buffer = memory_name(extents[0].memory or extents[1].memory)
    if later in kernel.frees or earlier in kernel.frees:
        free, use = (later, earlier) if later in kernel.frees else (earlier, later)
        finding = _may(rules.UseAfterFree, use, f"{named(use)} may use {buffer} once it is freed")
        return finding.note(free.op, "this deallocation may not wait for it")
    unknown = "whether they meet depends on their offsets"
    if all(each.is_fixed for each in extents):
        unknown = "it is not known whether the path between them can be taken"
    message = (
        f"{named(later)} on {later.pipe} may be a {hazard.kind} in {buffer} that nothing orders"
        f" after {named(earlier)} on {earlier.pipe}: {unknown}"
    )
    finding = _may(rules.Race, later, message).note(earlier.op, "this is the other access")
    if hazard.loop:
        finding = finding.note(hazard.loop.op, "in two iterations of this loop")
    return finding.repaired_by(later.op, ordering(earlier.pipe, later.pipe))
