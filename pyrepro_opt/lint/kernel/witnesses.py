"""Settles doubts by runs: one that a run bears out is an error, with the way there as its notes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from pyrepro_opt.analysis.kernel.places import Seat
from pyrepro_opt.analysis.kernel.program import Compound, Event, Step
from pyrepro_opt.analysis.kernel.whole import Kernel, Meeting
from pyrepro_opt.analysis.kernel.witness.replay import Fault
from pyrepro_opt.analysis.kernel.witness.search import Search, Topic, Witness, blocks_of, inputs_in
from pyrepro_opt.analysis.numbers.symbolic import Symbolic
from pyrepro_opt.dialects.hivm.dma import Transfer
from pyrepro_opt.dialects.hivm.indirect import Indirect
from pyrepro_opt.dialects.hivm.machine import GLOBAL
from pyrepro_opt.dialects.hivm.scalar import ATOMIC_TYPE_BITS, Control
from pyrepro_opt.dialects.hivm.sync import LockOp
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.kernel import words
from pyrepro_opt.lint.kernel.rule import Doubt, GridFacts, KernelFacts, KernelRule
from pyrepro_opt.lint.kernel.words import with_notes

_NO_RUN = "no run that was tried shows it, and no proof rules it out"
_MOST_SUBSTITUTIONS = 100_000
_Rules = Sequence[type[KernelRule]]
_Doubts = list[tuple[type[KernelRule], Doubt]]
_Test = Callable[[Fault], bool]


def on_one_core(facts: KernelFacts, halves: Sequence[Kernel], checked: _Rules) -> Iterator[Finding]:
    """A signal that goes to another core and comes back can order two pipes of this one.

    So for a launch, where the answer must be exact, the other cores are played too.
    """
    kernel = facts.kernel
    doubts = [(rule, each) for rule in checked for each in rule.doubts(facts)]
    is_alone = not (kernel.is_launched and kernel.meetings and len(halves) > 1)
    played = [kernel] if is_alone else halves
    search = Search(played, is_alone, _unlike_blocks(facts, played) if doubts else None)

    def is_wanted(fault: Fault) -> bool:
        return fault.task.core.kernel is kernel and (is_alone or not _is_between_cores(fault))

    return _settled(search, doubts, is_wanted, lambda _: True, checked)


def _unlike_blocks(facts: KernelFacts, played: Sequence[Kernel]) -> list[int] | None:
    """One of each kind of block, as far as the doubts on one core can tell them apart.

    Most blocks of a large grid differ only in where they are in global memory.
    """
    kernel, place = facts.kernel, facts.kernel.place
    if not place.is_fixed or any(each.meets_other_blocks for each in played):
        return None
    grid, ids = place.grid(1), {atom for each in place.ids for atom in each.unknowns}
    doubted = {a.extent.memory for h in facts.unordered for a in (h.earlier_access, h.later_access)}
    numbers: list[Symbolic] = []
    for each, node in [(half, node) for half in played for node in half.nodes]:
        if isinstance(node, Event | Meeting):
            numbers.append(node.id)
        elif isinstance(node, Compound):
            numbers += filter(None, [body.guard for body in node.bodies])
            numbers += [each.integers.trip_count(node.op)] if isinstance(node.op, For) else []
        elif isinstance(node, Step) and each is kernel:
            for _, extent, _ in node.accesses:
                is_global = extent.memory and kernel.is_argument(extent.memory.root)
                if not is_global or facts.first_unexamined or doubted & {extent.memory, None}:
                    numbers += extent.numbers
    numbers += [n for half in played for modes in half.unit_flags.values() for n, _ in modes]
    varying = [each for each in dict.fromkeys(numbers) if ids.intersection(each.unknowns)]
    # What has no polynomial may be made of an id, and hide that.
    if inputs_in(*numbers) or len(varying) * grid.blocks > _MOST_SUBSTITUTIONS:
        return blocks_of(grid)
    kinds: dict[tuple[Symbolic, ...], int] = {}
    for block in blocks_of(grid):
        values = {atom: n for atom, n in place.at(Seat(grid, block)).items() if atom in ids}
        kinds.setdefault(tuple([each.substitute(values) for each in varying]), block)
    return list(kinds.values())


def between_cores(facts: GridFacts, is_triton: bool, checked: _Rules) -> Iterator[Finding]:
    doubts = [(rule, each) for rule in checked for each in rule.doubts_between_cores(facts)]
    # On some paths, a lock or the atomic mode may spare what would otherwise be a race.
    ops = [op for kernel in facts.halves for op in kernel.function.walk()]
    is_plain = not any(isinstance(op, LockOp) or _turns_atomic(op) for op in ops)

    def is_sure(fault: Fault) -> bool:
        """A Triton kernel may be written for one grid, which its caller must then choose."""
        task, other = fault.task, fault.other
        if other is None or fault.kind != "race between cores":
            return True
        is_chosen = is_triton and not task.core.kernel.place.is_fixed
        if is_chosen and task.core.seat.block != other.core.seat.block:
            return False
        return is_plain and _holds_for_any_input(fault)

    return _settled(Search(facts.halves, False), doubts, _is_between_cores, is_sure, checked)


def _is_between_cores(fault: Fault) -> bool:
    return fault.kind == "race between cores" or isinstance(fault.task.at.node, Meeting)


def _turns_atomic(op: Op) -> bool:
    return isinstance(op, Control) and any(map(op.control_bits.get, ATOMIC_TYPE_BITS))


def _holds_for_any_input(fault: Fault) -> bool:
    """A stride that comes from the caller is the caller's to get right."""
    ops = [each.at.node.op for each in (fault.task, fault.other) if each]
    is_on_chip = all(use.memory.space not in ("", GLOBAL) for use in fault.uses or ())
    work = [op for op in ops if isinstance(op, Work)]
    if not is_on_chip and not all(isinstance(op, Transfer | Indirect) for op in work):
        return False  # It may touch only some of the array that it is given.
    if fault.task.core.scenario.assumes_nothing:
        return True
    extents = [extent for use in fault.uses or () for extent in use.touch.extents]
    atoms = inputs_in(*[extent.first for extent in extents])
    return all(isinstance(each.subject, Value) and each.subject.type.is_mutable for each in atoms)


def _settled(
    search: Search, doubts: _Doubts, is_wanted: _Test, is_sure: _Test, checked: _Rules
) -> Iterator[Finding]:
    if not doubts:
        return
    topics: dict[Topic, Doubt] = {}
    for rule, doubt in doubts:
        topics.setdefault((rule.is_about_accesses, doubt.op), doubt)
    unsettled = set(topics)
    search.run(unsettled, is_wanted, is_sure)
    witnesses = list(search.witnesses.values())
    clashes = [each for each in witnesses if each.fault.uses]
    # Once flags go wrong they give no order, to a proof or to a run. One race shows the harm.
    is_upset = any(not each.fault.uses and each.fault.kind != "undrained" for each in witnesses)
    echoes = [each for each in clashes if is_upset and each.fault.kind.startswith("race")][1:]
    yield from [_error(each, checked) for each in witnesses if each not in echoes]
    if search.is_exhaustive or is_upset:
        return
    for (is_about_accesses, _), (op, finding) in [e for e in topics.items() if e[0] in unsettled]:
        if is_about_accesses and clashes:
            continue  # The run went on as if the race were mended, which may have mended this too.
        if hint := search.hints.get(op):
            run = words.run(hint.fault.task.core.seat, hint.arguments) or "some runs"
            yield finding.note(op, f"it does in {run}; --grid and --input say which run is meant")
        elif search.obstacle:
            yield finding.note(search.obstacle[0].op or op, search.obstacle[1])
        else:
            yield finding.note(op, _NO_RUN)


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
    notes += words.inputs(task.core.kernel, task.core.seat, witness.arguments)
    (finding,) = filter(None, [rule.describe(fault) for rule in checked])
    return with_notes(finding, notes)
