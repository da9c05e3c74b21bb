"""Proves the sync between the halves of a mixed kernel, for every trip count.

A wait takes the oldest set of its flag, whatever the timing. So one order of playing the cores
shows all that there is to know: whether a wait hangs, and which accesses each pipe knows to be
complete. The cores are played through each way that their branches and short loops can go, and
those with equal conditions go the same way.

A long loop is played on all cores at once, an iteration at a time, which needs equal trip counts.
A core that has to wait keeps the rest of its work for later. After each round, all that cannot
matter any more is forgotten, and what is left is a state. There are only so many. Once a round
leads to no new one, no further iteration can show anything new either.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from math import lcm
from typing import NamedTuple

from pyrepro_opt.analysis.kernel.flags import Balance
from pyrepro_opt.analysis.kernel.grid import SharedUse, Values, may_meet_at
from pyrepro_opt.analysis.kernel.places import SUB_BLOCK, is_place
from pyrepro_opt.analysis.kernel.program import BarrierNode, Body, Compound, Event, Node, Step
from pyrepro_opt.analysis.kernel.whole import InnerEvent, Kernel, Meeting, guards_around
from pyrepro_opt.analysis.numbers.symbolic import (
    LARGEST_CYCLE,
    ONE,
    ZERO,
    Atom,
    Symbolic,
    maximum,
    number,
    unknown,
)
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.lint.kernel.knowledge import OLD, Access, Action, Play, State, Sync, Unproved

__all__ = ["unordered_pairs"]

Pair = tuple[SharedUse, SharedUse]
_Counters = tuple[tuple[Atom, Symbolic], ...]
"""What the sub-block index and the iteration numbers of the loops around are."""
_Decisions = dict[Symbolic, int]

_MOST_SHORT_TRIPS = 8
_MOST_WORK, _STATE_COST, _PROOF_COST = 150_000, 50, 100
"""In actions listed or played. Saving a state, and asking if accesses meet, count as the others."""


class _LongLoop(NamedTuple):
    node: Compound
    counters: _Counters
    trips: Symbolic


_Script = list[Action | _LongLoop]


def unordered_pairs(
    halves: Sequence[Kernel], balances: Sequence[Balance], pairs: Sequence[Pair]
) -> list[Pair]:
    """Those of the pairs that two cores of a block may make in no order.

    Raises Unproved unless every wait ends, no flag passes its count and none is left set.
    """
    return _Proof(halves, balances, pairs).run()


class _Proof:
    def __init__(
        self, halves: Sequence[Kernel], balances: Sequence[Balance], pairs: Sequence[Pair]
    ) -> None:
        self._cores = [(kernel, sub) for kernel in halves for sub in range(kernel.sub_blocks)]
        self._untrusted = {k: each.untrusted for k, each in zip(halves, balances, strict=True)}
        self._pairs = pairs
        self._uses = list({id(use): use for pair in pairs for use in pair}.values())
        numbers = {id(use): index for index, use in enumerate(self._uses)}
        self._rivals: dict[tuple[int, int], int] = {}
        for index, (a, b) in enumerate(pairs):
            mine, theirs = numbers[id(a)], numbers[id(b)]
            self._rivals[mine, theirs] = self._rivals[theirs, mine] = index
        self._unordered: set[int] = set()
        self._rounds: dict[Compound, Atom] = {}
        self._work = 0
        self._meet, self._uses_in = cache(self._may_meet), cache(self._uses_within)
        self._play = Play([kernel for kernel, _ in self._cores], self._watchers(), self._compare)

    def run(self) -> list[Pair]:
        starts = [(k.body, ((SUB_BLOCK.unknowns[0], number(sub)),)) for k, sub in self._cores]
        for state in self._through(starts, {}, {self._play.start}):
            self._play.finish(state)
        return [self._pairs[index] for index in sorted(self._unordered)]

    def _watchers(self) -> dict[tuple[int, int], set[tuple[int, str]]]:
        """For each core and use, the pipes of other cores that have a rival of it."""
        found: dict[tuple[int, int], set[tuple[int, str]]] = {}
        for mine, theirs in self._rivals:
            use, rival = self._uses[mine], self._uses[theirs]
            for core in [at for at, (k, _) in enumerate(self._cores) if k is use.kernel]:
                others = [at for at, (k, _) in enumerate(self._cores) if k is rival.kernel]
                pipes = found.setdefault((core, mine), set())
                pipes.update([(at, rival.step.pipe) for at in others if at != core])
        return found

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > _MOST_WORK:
            first = next(each for kernel, _ in self._cores for each in kernel.meetings)
            raise Unproved(first, "deadlock", "the cores have too many ways to go to follow all")

    def _through(
        self, starts: Sequence[tuple[Body, _Counters]], decided: _Decisions, states: set[State]
    ) -> set[State]:
        """The states after each core has been through its body."""
        ways: list[tuple[list[_Script], _Decisions]] = [([], decided)]
        for core, (body, counters) in enumerate(starts):
            ways = [
                ([*scripts, script], more)
                for scripts, decisions in ways
                for script, more in self._scripts(core, body, counters, decisions)
            ]
        found: set[State] = set()
        for scripts, decisions in ways:
            current = states
            for actions, loops in _in_step(scripts):
                cost = sum(map(len, actions)) + _STATE_COST
                self._spend(sum([cost + len(state.open) for state in current]))
                current = {self._play.advance(state, actions) for state in current}
                current = self._repeat(loops, decisions, current) if loops else current
            found |= current
        return found

    def _repeat(
        self, loops: Sequence[_LongLoop], decided: _Decisions, states: set[State]
    ) -> set[State]:
        """A round is as many iterations as it takes for ids and slots to come again."""
        rounds = self._rounds.setdefault(loops[0].node, unknown(None, 0).unknowns[0])
        period = lcm(*[n for core, each in enumerate(loops) for n in self._cycles(core, each.node)])

        def iterate(turn: Symbolic, before: set[State]) -> set[State]:
            starts = [
                (each.node.bodies[0], each.counters + self._counter(core, each.node, turn))
                for core, each in enumerate(loops)
            ]
            return self._through(starts, decided, before)

        current, seen = iterate(number(0), states), set[State]()
        ends = current | (states if loops[0].trips.low <= 0 else set())
        while current := current - seen:
            seen |= current
            for rest in range(1, period + 1):
                current = iterate(rounds.value * period + rest, current)
                ends |= current
            current = {self._play.aged(state, rounds) for state in current}
        return {self._play.aged(state, rounds, is_over=True) for state in ends}

    def _counter(self, core: int, loop: Compound, turn: Symbolic) -> _Counters:
        atom = self._cores[core][0].integers.iteration(loop.op).atom
        return ((atom, turn),) if atom else ()

    def _cycles(self, core: int, loop: Compound) -> Iterator[int]:
        numbers = [n for use in self._uses_in(core, loop) for n in self._uses[use].extent.numbers]
        for meeting in self._meetings_in(core, loop):
            numbers += [meeting.id, *filter(None, guards_around(meeting.body))]
        for selector in [each for n in numbers for each in n.selectors if each.kind == "mod"]:
            if selector.value.varies_in(loop.op):
                yield int(selector.high) + 1

    def _meetings_in(self, core: int, node: Node) -> list[Meeting]:
        return [each for each in self._cores[core][0].meetings if _holds(node, each)]

    def _uses_within(self, core: int, node: Node) -> list[int]:
        kernel = self._cores[core][0]
        return [n for n, u in enumerate(self._uses) if u.kernel is kernel and _holds(node, u.step)]

    def _scripts(
        self, core: int, body: Body, counters: _Counters, decided: _Decisions
    ) -> list[tuple[_Script, _Decisions]]:
        """What a core does in a body, for each way through it."""
        ways: list[tuple[_Script, _Decisions]] = [([], decided)]
        for node in body:
            self._spend(len(ways))
            if self._meetings_in(core, node):
                ways = [
                    (script + rest, more)
                    for script, decisions in ways
                    for rest, more in self._meeting_scripts(core, node, counters, decisions)
                ]
            else:
                actions = list(self._quiet(core, node, counters))
                for script, _ in ways:
                    script += actions
        return ways

    def _quiet(self, core: int, node: Node, counters: _Counters) -> Iterator[Action]:
        """Of a branch or loop with no sync between cores, all accesses count and no flag does."""
        if isinstance(node, Step | Compound):
            for index in self._uses_in(core, node):
                use = self._uses[index]
                needed = {atom for each in use.extent.numbers for atom in each.unknowns}
                values = tuple(
                    [each for each in counters if each[0] in needed or is_place(each[0])]
                )
                ages = tuple([(atom, 0) for _, value in values for atom in value.unknowns])
                yield Access(core, use.step.pipe, index, values, ages)
        elif isinstance(node, BarrierNode):
            yield Sync(node, 0)
        elif isinstance(node, Event) and not isinstance(node, InnerEvent):
            id = node.id.substitute(dict(counters)).constant
            is_trusted = (node.pipes, id) not in self._untrusted[self._cores[core][0]]
            if id is not None and id >= 0 and is_trusted:
                yield Sync(node, id)

    def _meeting_scripts(
        self, core: int, node: Node, counters: _Counters, decided: _Decisions
    ) -> Iterator[tuple[_Script, _Decisions]]:
        if isinstance(node, Meeting):
            for id, more in self._cases(core, node, node.id, counters, decided):
                yield [Sync(node, id)], more
            return
        assert isinstance(node, Compound)
        if not node.is_loop:
            yield from self._branches(core, node, node.bodies, counters, decided)
            return
        if not isinstance(node.op, For) or node.op.is_unsigned:
            raise Unproved(node, "deadlock", "it is not known how often this loop runs")
        trips = self._cores[core][0].integers.trip_count(node.op)
        if (known := trips.substitute(dict(counters))).high > _MOST_SHORT_TRIPS:
            self._expect_common(core, node, known)
            yield [_LongLoop(node, counters, known)], decided
            return
        for count, more in self._cases(core, node, maximum(trips, ZERO), counters, decided):
            ways: list[tuple[_Script, _Decisions]] = [([], more)]
            for turn in range(count):
                inner = counters + self._counter(core, node, number(turn))
                ways = [
                    (script + rest, further)
                    for script, decisions in ways
                    for rest, further in self._scripts(core, node.bodies[0], inner, decisions)
                ]
            yield from ways

    def _branches(
        self,
        core: int,
        node: Compound,
        bodies: Sequence[Body],
        counters: _Counters,
        decided: _Decisions,
    ) -> Iterator[tuple[_Script, _Decisions]]:
        if not bodies:
            yield [], decided
            return
        body, *others = bodies
        guard = ONE if node.op.always_runs(body.region) else body.guard
        if guard is None:
            raise Unproved(node, "deadlock", "it is not known which way this goes")
        for is_taken, more in self._cases(core, node, guard, counters, decided):
            if is_taken:
                yield from self._scripts(core, body, counters, more)
            else:
                yield from self._branches(core, node, others, counters, more)

    def _cases(
        self, core: int, node: Node, value: Symbolic, counters: _Counters, decided: _Decisions
    ) -> list[tuple[int, _Decisions]]:
        """What a number can be. All cores that ask for the same number get the same answer."""
        value = value.substitute(dict(counters))
        if (known := decided.get(value, value.constant)) is not None:
            return [(known, decided)]
        if value.high - value.low > 2 * LARGEST_CYCLE:
            raise Unproved(node, "deadlock", "this depends on a value that is not known")
        self._expect_common(core, node, value)
        opposite = {n: {1 - value: 1 - n} for n in range(int(value.low), int(value.high) + 1)}
        return [(n, decided | {value: n} | also) for n, also in opposite.items()]

    def _expect_common(self, core: int, node: Node, value: Symbolic) -> None:
        kernel, rounds = self._cores[core][0], self._rounds.values()
        for atom in value.unknowns:
            if not (is_place(atom) or atom in rounds or kernel.is_argument(atom.subject)):
                raise Unproved(node, "deadlock", "this depends on a value that cores may differ in")

    def _compare(self, earlier: Access, later: Access) -> None:
        """Two cores have made the accesses in no order."""
        pair = self._rivals.get((earlier.use, later.use))
        if pair is not None and pair not in self._unordered and self._meet(earlier, later):
            self._unordered.add(pair)

    def _may_meet(self, a: Access, b: Access) -> bool:
        self._spend(_PROOF_COST)
        return may_meet_at(self._uses[a.use], self._uses[b.use], _values(a), _values(b))


def _values(access: Access) -> Values:
    """Its counters, with each loop's rounds counted from the same one as for any other access."""
    then: dict[Atom, Symbolic] = {}
    for rounds, age in access.ages:
        if age is None:
            then[rounds] = unknown(None, 0)
        else:
            then[rounds] = rounds.value - age - (unknown(None, 0) if age == OLD else 0)
    return {atom: value.substitute(then) for atom, value in access.counters}


def _holds(node: Node, inner: Node) -> bool:
    return node.position <= inner.position <= node.end_position


def _in_step(scripts: Sequence[_Script]) -> Iterator[tuple[list[list[Action]], list[_LongLoop]]]:
    """What each core does up to its next long loop, and those loops."""
    rests = [iter(script) for script in scripts]
    while True:
        actions, loops = [list[Action]() for _ in scripts], list[_LongLoop]()
        for own, rest in zip(actions, rests, strict=True):
            for each in rest:
                if isinstance(each, _LongLoop):
                    loops.append(each)
                    break
                own.append(each)
        if loops and [each.trips for each in loops] != [loops[0].trips] * len(scripts):
            why = "the other cores have no loop here that is known to run as often as this one"
            raise Unproved(loops[0].node, "deadlock", why)
        yield actions, loops
        if not loops:
            return
