"""Settles doubts by runs: one that a run bears out is an error, with the way there as its notes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from pyrepro_opt.analysis.kernel.whole import Kernel, Meeting
from pyrepro_opt.analysis.kernel.witness.replay import Fault
from pyrepro_opt.analysis.kernel.witness.search import (
    Search,
    Topic,
    Witness,
    inputs_in,
)
from pyrepro_opt.dialects.hivm.dma import Transfer
from pyrepro_opt.dialects.hivm.scalar import ATOMIC_TYPE_BITS, Control
from pyrepro_opt.dialects.hivm.sync import LockOp
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.kernel import words
from pyrepro_opt.lint.kernel.rule import Doubt, KernelFacts, KernelRule
from pyrepro_opt.lint.kernel.words import (
    op_of,
    with_notes,
)

_NO_RUN = "no run that was tried shows it, and no proof rules it out"
_Rules = Sequence[type[KernelRule]]


def on_one_core(facts: KernelFacts, checked: _Rules) -> Iterator[Finding]:
    doubts = [(rule, each) for rule in checked for each in rule.doubts(facts)]
    return _settled(Search([facts.kernel], is_grid=False), doubts, lambda _: True, checked)


def between_cores(halves: Sequence[Kernel], checked: _Rules) -> Iterator[Finding]:
    doubts = [(rule, each) for rule in checked for each in rule.doubts_between_cores(halves)]
    # On some paths, a lock or the atomic mode may spare what would otherwise be a race.
    ops = [op for kernel in halves for op in kernel.function.walk()]
    is_plain = not any(isinstance(op, LockOp) or _turns_atomic(op) for op in ops)

    def counts(fault: Fault) -> bool:
        if fault.kind == "race between cores":
            return is_plain and _holds_for_any_launch(fault)
        return isinstance(fault.task.at.node, Meeting)

    return _settled(Search(halves, is_grid=True), doubts, counts, checked)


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
    search: Search,
    doubts: list[tuple[type[KernelRule], Doubt]],
    counts: Callable[[Fault], bool],
    checked: _Rules,
) -> Iterator[Finding]:
    if not doubts:
        return
    topics: dict[Topic, Doubt] = {}
    for rule, doubt in doubts:
        topics.setdefault((rule.is_about_accesses, doubt.op), doubt)
    unsettled = set(topics)
    search.run(unsettled, counts)
    witnesses = search.witnesses.values()
    yield from [_error(each, checked) for each in witnesses]
    # Once flags go wrong, the proof trusts none of the order that they give.
    is_upset = any(not each.fault.uses and each.fault.kind != "undrained" for each in witnesses)
    if search.is_exhaustive or is_upset:
        return
    others = [each.fault.other for each in search.witnesses.values()]
    unsettled -= {(True, other.at.node.op) for other in others if other}
    obstacle = search.obstacle
    for op, finding in [doubt for topic, doubt in topics.items() if topic in unsettled]:
        yield (
            finding.note(op_of(obstacle[0]), obstacle[1]) if obstacle else finding.note(op, _NO_RUN)
        )


def _error(witness: Witness, checked: _Rules) -> Finding:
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
    (finding,) = filter(None, [rule.describe(fault) for rule in checked])
    return with_notes(finding, notes)
