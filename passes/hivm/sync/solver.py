"""Decides which flags and barriers a kernel lacks.

Hazards are ordered from the shortest to the longest, since the sync of a short one often orders
a longer one too: inner loops first, and in each loop one iteration before two. Flags come before
barriers, since a chain of flags that leaves a pipe and returns does a barrier's job.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from itertools import product

from pyrepro_opt.analysis.kernel.hazards import EVERY_PIPE, Answer, Hazard, Hazards, Scope
from pyrepro_opt.analysis.kernel.program import BIT, Body, Compound, Node, Step
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic
from pyrepro_opt.dialects.hacc import is_entry
from pyrepro_opt.dialects.hivm.machine import FREE_EVENT_IDS, PIPE_ALL
from pyrepro_opt.passes.hivm.sync.event_ids import assign_ids
from pyrepro_opt.passes.hivm.sync.links import AddedBarrier, FlagPair, Sync, holds
from pyrepro_opt.passes.hivm.sync.turns import can_compute

_ANY = BIT[PIPE_ALL]
Pipes = Callable[[Step], int]
"""For a step, the pipes whose earlier work is being looked at."""


class Solver:
    """Links its sync into the program of `hazards`, and leaves the function as it is."""

    def __init__(self, hazards: Hazards) -> None:
        self.hazards = hazards
        self._program = hazards.program
        self._links: dict[Hashable, FlagPair] = {}
        self.added: dict[Sync, None] = {}

    def solve(self) -> None:
        program = self._program
        if any(step.bit == _ANY for step in program.steps):
            self._order(lambda step: EVERY_PIPE if step.bit == _ANY else _ANY)
        self._order(_other_pipes)
        self._prune(_other_pipes)
        links = [each for each in self.added if isinstance(each, FlagPair)]
        for link in assign_ids(links, self.hazards):
            self._drain_instead(link)
        self.added = {each: None for each in self.added if each.nodes}
        self._order(lambda step: step.bit)
        self._prune(lambda step: EVERY_PIPE)
        if is_entry(program.function) and self.hazards.undrained():
            self._add(AddedBarrier(self.hazards, PIPE_ALL, program.body.end))

    def _order(self, pipes: Pipes) -> None:
        self._settle_all(self._inner_first(self._program.body, pipes), pipes, None)

    def _inner_first(self, body: Body, pipes: Pipes) -> list[Step]:
        """Orders all that the loops in a body do. Returns the steps that may need more."""
        steps: list[Step] = []
        for node in list(body):
            if isinstance(node, Step):
                steps.append(node)
            elif isinstance(node, Compound):
                inner = [step for each in node.bodies for step in self._inner_first(each, pipes)]
                for repeats in (False, True) if node.is_loop else ():
                    inner = self._settle_all(inner, pipes, Scope(node, repeats))
                steps += inner
        return steps

    def _settle_all(self, steps: list[Step], pipes: Pipes, scope: Scope | None) -> list[Step]:
        return [step for step in steps if self._settle(step, pipes(step), scope).is_partial]

    def _settle(self, step: Step, pipes: int, scope: Scope | None) -> Answer:
        tried: set[Hazard] = set()
        all_flags = False
        while (answer := self.hazards.before(step, pipes, scope, all_flags=all_flags)).hazards:
            nearest = max(answer.hazards, key=_nearness)
            if nearest not in tried:
                tried.add(nearest)
                self._fix(nearest)
            elif not all_flags:  # Its wait lies behind many others.
                all_flags = True
            else:
                self._add(self._right_before(nearest))
        _credit(step, answer)
        return answer

    def _right_before(self, hazard: Hazard) -> Sync:
        """For a hazard whose better sync lies along more paths than a walk can follow."""
        step, pipes = hazard.later, (hazard.earlier.pipe, hazard.later.pipe)
        if _ANY in (hazard.earlier.bit, step.bit) or hazard.earlier.bit == step.bit:
            return AddedBarrier(self.hazards, step.pipe if pipes[0] == pipes[1] else PIPE_ALL, step)
        previous = self._program.nodes[int(step.head.position) - 1].within(step.body)
        return FlagPair(self.hazards, pipes, step.body, previous, step.head)

    def _fix(self, hazard: Hazard) -> None:
        earlier, later = hazard.earlier, hazard.later
        if _ANY in (earlier.bit, later.bit):
            culprit = (later if later.bit == _ANY else earlier).op
            why = f"it is not known on which pipes '{culprit.name}' works"
            self._add(AddedBarrier(self.hazards, PIPE_ALL, _outside_loops(hazard), why))
        elif earlier.bit == later.bit:
            place = self._end_of_branch(hazard) or _outside_loops(hazard)
            self._add(AddedBarrier(self.hazards, later.pipe, place))
        else:
            self._add(self._link(hazard))

    def _end_of_branch(self, hazard: Hazard) -> Node | None:
        """The end of a branch that holds the earlier step, if the sync is better off in there.

        Behind the branch it would also wait for older work of the pipe, when the branch is not
        even taken. Inside, it holds up what the later step's pipe has to do in between.
        """
        earlier, later = hazard.earlier, hazard.later
        branch = earlier.within(_common_body(earlier, later))
        if hazard.loop or not isinstance(branch, Compound) or branch.is_loop:
            return None
        side = next(each for each in branch.bodies if earlier.position < each.end.position)
        others = [each for each in branch.bodies if each is not side]
        if branch.is_unlikely and side is branch.bodies[0]:
            return side.end
        is_busy = self._program.is_busy
        if not branch.body.loops or is_busy(later.pipe, branch.end_position, later.position):
            return None
        works = [is_busy(earlier.pipe, each.begin.position, each.end.position) for each in others]
        return None if any(works) else side.end

    def _link(self, hazard: Hazard) -> FlagPair:
        source: Node = hazard.earlier
        sink, slot = self._end_of_branch(hazard) or hazard.later, ZERO
        body = _common_body(source, sink)
        after, before = source.within(body), sink.within(body)
        if after is before and isinstance(before, Compound) and before.is_loop:
            # The two halves of a `while`: whichever ran last is over when the other starts.
            body = next(each for each in before.bodies if sink.position <= each.end.position)
            source = body.begin
        elif after.tail.position >= before.head.position:
            slot = self._rotation(hazard, body)
        elif hazard.loop:  # What the source does in this iteration need not be waited for.
            source = body.begin
        pipes = hazard.earlier.pipe, hazard.later.pipe
        key = pipes, source.within(body), sink.within(body), slot
        if link := self._links.get(key):
            link.stretch([*link.sources, source], [*link.sinks, sink])
            return link
        return self._links.setdefault(key, FlagPair(self.hazards, pipes, body, source, sink, slot))

    def _rotation(self, hazard: Hazard, body: Body) -> Symbolic:
        """What picks the id of a carried flag, so that it holds back no iteration too early.

        That is the residue that picks a buffer for both accesses, if they meet only where it is
        equal. If they meet some iterations apart, it counts up to that distance.
        """
        conflicts, loop = self.hazards.conflicts, hazard.loop
        first, second = hazard.earlier_access.extent, hazard.later_access.extent
        for selector in conflicts.selectors(second):
            if selector.kind != "mod" or loop is None:
                continue
            size = int(selector.high) + 1
            shifts = {
                (b - a) % size
                for a, b in product(range(size), repeat=2)
                if conflicts.meet(
                    conflicts.case(first, {selector: a}),
                    conflicts.case(second, {selector: b}),
                    loop,
                )
            }
            if not shifts:  # Taken case by case, they turn out never to meet.
                continue
            slot, turn = selector.value, self._program.integers.iteration(loop.op)
            if shifts != {0}:
                is_counted = not (selector.arguments[0] - turn).varies_in(loop.op)
                slot = turn % min(shift or size for shift in shifts) if is_counted else ZERO
            is_residue = slot.atom is not None and slot.atom.kind == "mod"
            loops = [each.op for each in body.loops]
            has_ids = is_residue and slot.high < len(FREE_EVENT_IDS)
            if (
                has_ids
                and not body.is_in_a_test
                and can_compute(slot, loops, self._program.integers)
            ):
                return slot
        return ZERO

    def _add(self, sync: Sync) -> None:
        sync.attach()
        self.added[sync] = None

    def _drain_instead(self, link: FlagPair) -> None:
        link.detach()
        why = "no event id from {} to {} is free".format(*link.pipes)
        self._add(barrier := AddedBarrier(self.hazards, PIPE_ALL, link.first_sink, why))
        barrier.users = link.users

    def _prune(self, pipes: Pipes) -> None:
        """Drops what the rest implies."""
        for sync in list(self.added):
            sync.detach()
            answers = {}
            for step in sync.users:
                answers[step] = answer = self.hazards.before(step, pipes(step))
                if answer.hazards:
                    sync.attach()
                    break
            else:
                del self.added[sync]
                for step, answer in answers.items():
                    _credit(step, answer)


def _other_pipes(step: Step) -> int:
    return EVERY_PIPE if step.bit == _ANY else EVERY_PIPE & ~step.bit


def _credit(step: Step, answer: Answer) -> None:
    for owner in answer.used:
        if isinstance(owner, Sync):
            owner.users[step] = None


def _nearness(hazard: Hazard) -> tuple[float, float]:
    return (hazard.loop or hazard.later).position, hazard.earlier.position


def _common_body(a: Node, b: Node) -> Body:
    body = b.body
    while body.owner and not body.begin.position <= a.position <= body.end.position:
        body = body.owner.body
    return body


def _outside_loops(hazard: Hazard) -> Node:
    """The later step, or the outermost loop around it that the hazard enters from outside."""
    for loop in hazard.later.body.loops:
        is_deeper = hazard.loop is not None and loop.position > hazard.loop.position
        if is_deeper or not holds(loop, hazard.earlier):
            return loop
    return hazard.later
