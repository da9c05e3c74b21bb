"""What holds between the cores of a grid, for any number of blocks and any trip counts."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations_with_replacement, pairwise, product
from math import inf, prod
from typing import NamedTuple

from pyrepro_opt.analysis.kernel.extents import Extent, may_meet
from pyrepro_opt.analysis.kernel.program import BarrierNode, Event, Node, Step
from pyrepro_opt.analysis.kernel.whole import (
    BLOCK,
    BLOCKS,
    SUB_BLOCK,
    InnerEvent,
    Kernel,
    Meeting,
    Touch,
    facts_within,
    guards_around,
)
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic, unknown
from pyrepro_opt.dialects.hivm import machine
from pyrepro_opt.dialects.scf.loops import For

__all__ = ["unproved_counts", "unproved_meetings", "unproved_pairs"]

Values = dict[Atom, Symbolic | int]
(_BLOCK,), (_BLOCKS,), (_SUB_BLOCK,) = BLOCK.unknowns, BLOCKS.unknowns, SUB_BLOCK.unknowns
_HOLD_ALL = machine.PIPE_S, machine.PIPE_ALL
"""A wait on one of these holds up every pipe."""


class _ArgumentUse(NamedTuple):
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

    A flag is safe if it cannot be set so often in all. So is that of a barrier whose wait holds up
    the pipe that signals, which then cannot signal again.
    """
    totals = dict.fromkeys(machine.PEER_FLAG_IDS, 0.0)
    signals = [(kernel, each) for kernel in halves for each in kernel.meetings if each.peers]
    reached: dict[Meeting, list[int]] = {}
    for kernel, signal in signals:
        wait = signal.next
        if (
            isinstance(wait, Meeting)
            and wait.closes_barrier
            and wait.pipe in (signal.pipe, *_HOLD_ALL)
        ):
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


def unproved_pairs(halves: Sequence[Kernel]) -> Iterator[tuple[Step, Step]]:
    """Steps that may conflict in global memory when two cores run them. Each is second once."""
    uses: dict[int, list[_ArgumentUse]] = {}
    for kernel in halves:
        for step, touches in kernel.touches.items():
            for touch, extent in [(each, extent) for each in touches for extent in each.extents]:
                memory = extent.memory
                if memory and memory.root and kernel.is_argument(memory.root):
                    uses.setdefault(memory.root.index, []).append(
                        _ArgumentUse(kernel, step, touch, extent)
                    )
    has_grid, found = any(each.has_grid for each in halves), set[Step]()
    for group in uses.values():
        distinct = {(u.extent, u.step.body, u.touch.writes, _phase(u)): u for u in group}.values()
        if any(use.touch.writes for use in distinct):
            for a, b in combinations_with_replacement(distinct, 2):
                if b.step not in found and _may_race(a, b, has_grid):
                    found.add(b.step)
                    yield a.step, b.step


def _is_common(kernel: Kernel, atom: Atom) -> bool:
    """Whether it has one value on all cores, in iterations of the same number."""
    return atom.counts_iterations or atom == _BLOCKS or kernel.is_argument(atom.subject)


def _phase(use: _ArgumentUse) -> Hashable:
    """What decides, besides its bytes, whether other cores race with it."""
    step, touch, meetings = use.step, use.touch, use.kernel.meetings
    return step if meetings else step.pipe, touch.is_atomic, touch.locks


def _may_race(a: _ArgumentUse, b: _ArgumentUse, has_grid: bool) -> bool:
    if not (a.touch.writes or b.touch.writes) or a.touch.excludes(b.touch):
        return False
    if _is_behind_barrier(a, b):
        return False
    memory = a.extent.memory
    is_shared = has_grid and memory is not None and memory.root not in a.kernel.workspaces
    return any(
        _may_meet(*pair, mine, theirs)
        for pair in ((a, b), (b, a))
        for mine, theirs in _placements(*pair, is_shared)
    )


def _is_behind_barrier(a: _ArgumentUse, b: _ArgumentUse) -> bool:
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


def _placements(
    a: _ArgumentUse, b: _ArgumentUse, across_blocks: bool
) -> Iterator[tuple[Values, Values]]:
    """The indices of two distinct cores. That of `b` is not in an earlier block."""
    subs = list(product(range(a.kernel.sub_blocks), range(b.kernel.sub_blocks)))
    for mine, theirs in subs:
        if a.kernel is not b.kernel or mine != theirs:
            yield {_SUB_BLOCK: mine}, {_SUB_BLOCK: theirs}
    if not across_blocks:
        return
    later = BLOCK + unknown(None, 1, BLOCK.high)
    blocks = later + unknown(None, 1, BLOCK.high)
    for (mine, theirs), (my_turn, their_turn) in product(subs, _turns(a, b)):
        yield (
            {_SUB_BLOCK: mine, _BLOCKS: blocks, **my_turn},
            {_SUB_BLOCK: theirs, _BLOCKS: blocks, _BLOCK: later, **their_turn},
        )


def _turns(a: _ArgumentUse, b: _ArgumentUse) -> list[tuple[Values, Values]]:
    """In a loop that strides by the grid: `b` in no earlier iteration than `a`, then in one."""
    strided = [
        next(
            (atom for m in use.extent.first.terms if _BLOCKS in m for atom in m if atom.loops), None
        )
        for use in (a, b)
    ]
    mine, theirs = strided
    if not (mine and theirs and mine.low >= 0 and theirs.low >= 0):
        return [({}, {})]
    turn, lead = unknown(None, 0), unknown(None, 0)
    return [({mine: turn}, {theirs: turn + lead}), ({mine: turn + lead + 1}, {theirs: turn})]


def _may_meet(a: _ArgumentUse, b: _ArgumentUse, mine: Values, theirs: Values) -> bool:
    my_facts, their_facts = (facts_within(use.kernel, use.step.body) for use in (a, b))
    private: Values = {
        atom: unknown(None, atom.low, atom.high, atom.divisor)
        for number in (*b.extent.numbers, *their_facts)
        for atom in number.unknowns
        if atom not in (_BLOCK, _BLOCKS) and not b.kernel.is_argument(atom.subject)
    }
    theirs = private | theirs
    given = [*(f.substitute(mine) for f in my_facts), *(f.substitute(theirs) for f in their_facts)]
    if any(each.high < 0 for each in given):
        return False
    other = b.extent.substitute(theirs)
    moved = Extent(a.extent.memory, other.origin, other.axes, other.width)
    return may_meet(a.extent.substitute(mine), moved, given)
