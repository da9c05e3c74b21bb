"""What holds between the cores of a grid, for any number of blocks and any trip counts."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations_with_replacement, pairwise, product
from math import inf, prod

from pyrepro_opt.analysis.kernel.extents import Extent, may_meet
from pyrepro_opt.analysis.kernel.places import SUB_BLOCK, Place, is_place
from pyrepro_opt.analysis.kernel.program import BarrierNode, Event, Node, Step
from pyrepro_opt.analysis.kernel.whole import (
    InnerEvent,
    Kernel,
    Meeting,
    Touch,
    facts_within,
    guards_around,
)
from pyrepro_opt.analysis.numbers.digits import differ
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic, unknown
from pyrepro_opt.dialects.hivm import machine
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.ir.tuples import NamedTuple

__all__ = [
    "SharedUse",
    "Values",
    "may_meet_across_blocks",
    "may_meet_at",
    "may_meet_in_block",
    "rivals",
    "unproved_counts",
    "unproved_meetings",
]  # fmt: skip

Values = dict[Atom, Symbolic | int]
(_SUB_BLOCK,) = SUB_BLOCK.unknowns
_HOLD_ALL = machine.PIPE_S, machine.PIPE_ALL
"""A wait on one of these holds up every pipe."""


class SharedUse(NamedTuple):
    kernel: Kernel
    step: Step
    touch: Touch
    extent: Extent


def unproved_meetings(halves: Sequence[Kernel]) -> Iterator[Meeting]:
    """The waits that may go unanswered. A barrier is safe if all cores take one way to it."""
    for kernel in halves:
        for meeting in kernel.meetings:
            guards = guards_around(meeting.body)
            guards += [
                kernel.integers.trip_count(each.op)
                for each in meeting.body.loops
                if isinstance(each.op, For)
            ]
            is_uniform = all(
                guard and all(_is_common(kernel, atom) for atom in guard.unknowns)
                for guard in guards
            )
            if not (meeting.peers or (meeting.closes_barrier and is_uniform and len(halves) == 1)):
                yield meeting


def unproved_counts(halves: Sequence[Kernel]) -> Iterator[Meeting]:
    """The signals that may raise a flag further than it counts.

    A flag of a barrier is safe if it cannot be set so often in all, or if its wait holds up the
    pipe that signals, which then cannot signal again. Any other may also be left set.
    """
    totals = dict.fromkeys(machine.PEER_FLAG_IDS, 0.0)
    signals = [(kernel, each) for kernel in halves for each in kernel.meetings if each.peers]
    reached: dict[Meeting, list[int]] = {}
    for kernel, signal in signals:
        wait = signal.next
        if not (isinstance(wait, Meeting) and wait.closes_barrier):
            yield signal
            continue
        if wait.pipe in (signal.pipe, *_HOLD_ALL):
            continue
        trips = [
            max(kernel.integers.trip_count(loop.op).high, 0) if isinstance(loop.op, For) else inf
            for loop in signal.body.loops
        ]
        reached[signal] = [id for id in totals if signal.id.low <= id <= signal.id.high]
        for id in reached[signal] if all(trips) else ():
            totals[id] += prod(trips)
    for signal, ids in reached.items():
        if any(totals[id] > machine.PEER_FLAG_COUNT for id in ids):
            yield signal


def rivals(halves: Sequence[Kernel]) -> Iterator[tuple[SharedUse, SharedUse]]:
    """Accesses to shared memory that race if two cores make them to the same bytes, in no order."""
    uses: dict[Hashable, list[SharedUse]] = {}
    anywhere: list[SharedUse] = []
    for kernel in halves:
        shared = None, machine.GLOBAL, *(kernel.chip.shared_spaces if kernel.is_mixed else ())
        for step, touches in kernel.touches.items():
            for touch, extent in [(each, extent) for each in touches for extent in each.extents]:
                use, memory = SharedUse(kernel, step, touch, extent), extent.memory
                if memory is None and machine.space_of(touch.buffer.type) in shared:
                    anywhere.append(use)
                elif memory and (name := kernel.shared_name(memory)) is not None:
                    uses.setdefault(name, []).append(use)
    for group in [[*each, *anywhere] for each in uses.values()] or [anywhere]:
        distinct = {(u.extent, u.step.body, u.touch.writes, _phase(u)): u for u in group}.values()
        if any(use.touch.writes for use in distinct):
            for a, b in combinations_with_replacement(distinct, 2):
                if (
                    a.touch.rivals(b.touch)
                    and not _are_private(a, b)
                    and not _is_behind_barrier(a, b)
                ):
                    yield a, b


def _are_private(a: SharedUse, b: SharedUse) -> bool:
    """Whether each core that makes both makes them in a memory of its own."""
    space = machine.space_of(a.touch.buffer.type)
    is_on_chip = space is not None and space in a.kernel.chip.shared_spaces
    return is_on_chip and a.kernel is b.kernel and machine.owner_of(space or "") == a.kernel.kind


def _owners(use: SharedUse, values: Values) -> set[int]:
    memory, given = use.extent.memory, values.get(_SUB_BLOCK, SUB_BLOCK)
    known = given if isinstance(given, int) else given.constant
    seats = range(machine.SUB_BLOCKS_PER_BLOCK)
    if memory is None:
        return set(seats)
    seats = seats if known is None else range(known, known + 1)
    return {each for seat in seats for each in use.kernel.owners(use.step, memory, seat)}


def _is_common(kernel: Kernel, atom: Atom) -> bool:
    """Whether it has one value on all cores, in iterations of the same number."""
    is_size = atom.value in kernel.place.sizes
    return atom.counts_iterations or is_size or kernel.is_argument(atom.subject)


def _phase(use: SharedUse) -> Hashable:
    """What decides, besides its bytes, whether other cores race with it."""
    step, touch, meetings = use.step, use.touch, use.kernel.meetings
    return step if meetings else step.pipe, touch.is_atomic, touch.locks


def may_meet_in_block(a: SharedUse, b: SharedUse) -> bool:
    return any(
        may_meet_at(a, b, {_SUB_BLOCK: mine}, {_SUB_BLOCK: theirs})
        for mine, theirs in _sub_blocks(a, b)
        if a.kernel is not b.kernel or mine != theirs
    )


def may_meet_across_blocks(a: SharedUse, b: SharedUse) -> bool:
    if a.extent.memory and a.kernel.is_of_one_block(a.extent.memory):
        return False
    if machine.space_of(a.touch.buffer.type) in a.kernel.chip.shared_spaces:
        return False
    return any(
        may_meet_at(*pair, {_SUB_BLOCK: my_sub}, theirs | {_SUB_BLOCK: their_sub})
        for pair in [(a, b)] + [(b, a)] * (a is not b)
        for my_sub, their_sub in _sub_blocks(*pair)
        for theirs in _later_blocks(a.kernel.place)
    )


def _is_behind_barrier(a: SharedUse, b: SharedUse) -> bool:
    """Whether all cores of the kernel meet between the two, outside of any loop or branch."""
    return a.kernel is b.kernel and any(
        signal.peers in (machine.SAME_KIND, machine.ALL_CORES)
        and wait.closes_barrier
        and wait.body.owner is None
        and a.step.position < wait.position < b.step.position
        and _is_handed_on(a.step, a.step.pipe, signal, signal.pipe)
        and (wait.pipe == machine.PIPE_S or _is_handed_on(wait, wait.pipe, b.step, b.step.pipe))
        for signal, wait in pairwise(a.kernel.meetings)
    )


def _is_handed_on(first: Node, source: str, second: Node, target: str) -> bool:
    """Whether sync between two nodes, in no loop or branch, leads from one pipe to another."""
    while first.body.owner:
        first = first.body.owner
    node, pipes, raised = first.next, {source}, set[Hashable]()
    while target not in pipes and node.end_position < second.position:
        if isinstance(node, BarrierNode) and node.pipe == machine.PIPE_ALL:
            return True
        if isinstance(node, Event) and not isinstance(node, InnerEvent) and node.id.low >= 0:
            if node.sets and node.pipes[0] in pipes:
                raised.add((node.pipes, node.id))
            elif not node.sets and (node.pipes, node.id) in raised:
                if node.pipes[1] == machine.PIPE_S:
                    return True
                pipes.add(node.pipes[1])
        node = node.next
    return target in pipes


def _sub_blocks(a: SharedUse, b: SharedUse) -> Iterator[tuple[int, int]]:
    return product(range(a.kernel.sub_blocks), range(b.kernel.sub_blocks))


def _later_blocks(place: Place) -> Iterator[Values]:
    """The ids of any later block, in a case for each axis that is the first to differ."""
    ids = [place.ids[axis].unknowns[0] for axis in place.axes]
    for at, id in enumerate(ids):
        free: Values = {each: _another(each) for each in ids[at + 1 :]}
        yield free | {id: id.value + unknown(None, 1, id.high)}


def _another(atom: Atom) -> Symbolic:
    return unknown(None, atom.low, atom.high, atom.divisor)


def may_meet_at(a: SharedUse, b: SharedUse, mine: Values, theirs: Values) -> bool:
    """On two cores, which have in common only the arguments, the place and what is put in."""
    if _owners(a, mine).isdisjoint(_owners(b, theirs)):
        return False
    my_facts, their_facts = (_facts(use) for use in (a, b))
    private: Values = {
        atom: _another(atom)
        for number in (*b.extent.numbers, *their_facts)
        for atom in number.unknowns
        if not (is_place(atom) or b.kernel.is_argument(atom.subject))
    }
    theirs = private | theirs
    given = [*(f.substitute(mine) for f in my_facts), *(f.substitute(theirs) for f in their_facts)]
    if any(each.high < 0 for each in given):
        return False
    other = b.extent.substitute(theirs)
    moved = Extent(a.extent.memory, other.origin, other.axes, other.width)
    own = a.extent.substitute(mine)
    return not _differ_in_a_digit(own, moved, given) and may_meet(own, moved, given)


def _differ_in_a_digit(a: Extent, b: Extent, given: Sequence[Symbolic]) -> bool:
    """Tiles of one array are apart if their rows or their columns are."""
    if a.is_fixed and b.is_fixed:
        return False
    (mine, in_mine), (theirs, in_theirs) = a.any_element(), b.any_element()
    mine, theirs = mine + unknown(None, 0, a.width - 1), theirs + unknown(None, 0, b.width - 1)
    strides = [axis.stride for each in (a, b) for axis in each.axes[-2::-1]]
    return differ(mine, theirs, strides, [*given, *in_mine, *in_theirs])


def _facts(use: SharedUse) -> list[Symbolic]:
    # An id that is moved along its axis loses the bound that its own range gave it.
    place = use.kernel.place
    inside = [place.sizes[axis] - 1 - place.ids[axis] for axis in place.axes]
    return list(dict.fromkeys([*facts_within(use.kernel, use.step.body), *inside]))
