"""Gives flags their event ids, and where those run out gives up the least overlap to free some."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from heapq import heappop, heappush
from itertools import accumulate, combinations, count
from math import inf

from pyrepro_opt.analysis.kernel.hazards import Hazards
from pyrepro_opt.analysis.kernel.outlined import vector_callee
from pyrepro_opt.analysis.kernel.program import Body, Node, Step
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic
from pyrepro_opt.dialects.hivm.machine import FREE_EVENT_IDS
from pyrepro_opt.ir.interfaces import Call
from pyrepro_opt.passes.hivm.sync.links import CLOSING, OPENING, FlagPair
from pyrepro_opt.passes.hivm.sync.turns import can_compute

_TRIPS = 4  # How much more a stall counts for each loop around it.
Remedy = tuple[float, Callable[[], None]]


def assign_ids(links: Sequence[FlagPair], hazards: Hazards) -> list[FlagPair]:
    """Links that are merged into others end up detached. Returns those that got no id."""
    by_pipes: dict[tuple[str, str], list[FlagPair]] = {}
    for link in links:
        by_pipes.setdefault(link.pipes, []).append(link)
    return [link for each in by_pipes.items() for link in _Sweep(hazards, *each).run()]


class _Sweep:
    """Goes through the flags of one pair of pipes in the order in which they start."""

    def __init__(self, hazards: Hazards, pipes: tuple[str, str], links: list[FlagPair]) -> None:
        self._nodes, self._balance = hazards.program.nodes, hazards.balance
        self._pipes, self._links = pipes, links
        calls = [step for step in hazards.program.steps if isinstance(step.op, Call)]
        self._calls = [step.position for step in calls if not vector_callee(step.op)]
        self._steps = [
            list(accumulate(isinstance(node, Step) and node.pipe == pipe for node in self._nodes))
            for pipe in pipes
        ]
        self._waiting: list[tuple[float, int, FlagPair]] = []
        self._serial = count()
        self._live: list[FlagPair] = []
        self._now = 0.0
        self._released = dict.fromkeys(FREE_EVENT_IDS, -inf)

    def run(self) -> list[FlagPair]:
        for link in self._links:
            if self._spans_call(*link.span):
                self._tighten(link, link.first_sink.head)
            self._enqueue(link)
        failed = []
        while self._waiting:
            self._now, _, link = heappop(self._waiting)
            self._live = [each for each in self._live if each.span[1] >= self._now]
            if not self._take_ids(link):
                if remedies := list(self._remedies(link)):
                    min(remedies, key=lambda remedy: remedy[0])[1]()
                    if link.nodes:
                        self._enqueue(link)
                else:
                    failed.append(link)
        self._spread([link for link in self._links if link.ids and link.nodes])
        return failed

    def _enqueue(self, link: FlagPair) -> None:
        heappush(self._waiting, (link.span[0], -next(self._serial), link))

    def _spans_call(self, start: float, end: float) -> bool:
        """A callee may use any id, unless it is a vector function."""
        return any(start < position < end for position in self._calls)

    def _is_free(self, id: int, start: float, end: float) -> bool:
        return self._balance.is_down((self._pipes, id), start, end)

    def _take_ids(self, link: FlagPair) -> bool:
        taken, (start, end) = {id for each in self._live for id in each.ids}, link.span
        free = [id for id in FREE_EVENT_IDS if id not in taken and self._is_free(id, start, end)]
        if len(free) < link.width:
            return False
        # The id that has been idle longest: its last wait is then least likely to be pending.
        link.ids = sorted(sorted(free, key=self._released.__getitem__)[: link.width])
        self._released.update(dict.fromkeys(link.ids, end))
        self._live.append(link)
        return True

    def _remedies(self, new: FlagPair) -> Iterator[Remedy]:
        links = [*self._live, new]
        for a, b in combinations(links, 2):
            if (a.body, a.loop, a.slot) == (b.body, b.loop, b.slot):
                sets = sorted(each.last_source.end_position for each in (a, b))
                waits = sorted(each.first_sink.position for each in (a, b))
                if a.loop or sets[1] < waits[0]:
                    cost = self._passed(0, *sets) + self._passed(1, waits[0] - 1, waits[1] - 1)
                    yield _weighed(cost / a.width, a.body), partial(self._merge, a, b)
        for link in links:
            source, sink, body = link.last_source, link.first_sink, link.body
            if link.width > 1:
                slot = self._halved(link)
                cost = _TRIPS if slot == ZERO else 1
                yield _weighed(cost, body), partial(self._rotate_by, link, slot)
            elif link.loop:
                whole = self._passed(0, link.loop.position, link.loop.end_position)
                yield _weighed(1 + whole, body), partial(self._tighten, link, sink.head)
            elif link.span[1] - link.span[0] > 1:
                between = source.end_position, sink.position - 1
                following = self._nodes[int(source.tail.end_position) + 1]
                for side, before in enumerate((sink.head, following)):
                    stall = 0.5 + self._passed(side, *between)
                    yield _weighed(stall, body), partial(self._tighten, link, before)

    def _passed(self, side: int, start: float, end: float) -> int:
        """How many steps of the setting or the waiting pipe lie after `start`, up to `end`."""
        return self._steps[side][int(end)] - self._steps[side][int(start)]

    def _merge(self, kept: FlagPair, other: FlagPair) -> None:
        kept.stretch(kept.sources + other.sources, kept.sinks + other.sinks)
        kept.users |= other.users
        kept.attach()
        other.detach()
        self._live = [each for each in self._live if each is not other]

    def _halved(self, link: FlagPair) -> Symbolic:
        """A slot of half as many values, or of one. Iterations that shared an id still do."""
        slot, loops = link.slot % max(link.width // 2, 1), [each.op for each in link.body.loops]
        return slot if can_compute(slot, loops, link.program.integers) else ZERO

    def _rotate_by(self, link: FlagPair, slot: Symbolic) -> None:
        link.slot = slot
        link.ids = link.ids[: link.width]
        link.attach()

    def _tighten(self, link: FlagPair, before: Node) -> None:
        """Sets the flag and waits for it at one place."""
        link.stretch([self._nodes[int(before.position) - 1].within(link.body)], [before])
        self._rotate_by(link, ZERO)
        if link in self._live and link.span[0] > self._now:
            self._live.remove(link)
            link.ids = []
            self._enqueue(link)

    def _spread(self, links: list[FlagPair]) -> None:
        """Opens each carried flag as early as its id is free, and closes it as late.

        Right at the loop, the opening set and the closing wait would hold up unrelated work.
        """
        ends: dict[FlagPair, list[tuple[float, float]]] = {}
        for id in FREE_EVENT_IDS:
            users = sorted([link for link in links if id in link.ids], key=lambda link: link.span)
            for index, link in enumerate(users):
                if link.loop is None:
                    continue
                body, (start, end) = link.loop.body, link.span
                low = _border(users[index - 1], link) if index else 0
                high = _border(link, users[index + 1]) if users[index + 1 : index + 2] else inf
                early, late = self._gap(body, low, False), self._gap(body, high, True)
                is_clear = partial(self._is_clear, id)
                opening = early + OPENING if early < start and is_clear(early, start) else start
                closing = late + CLOSING if late > end and is_clear(end, late + 1) else end
                ends.setdefault(link, []).append((opening, closing))
        for link, places in ends.items():
            link.ends = places
            link.attach()

    def _is_clear(self, id: int, start: float, end: float) -> bool:
        return self._is_free(id, start, end) and not self._spans_call(start, end)

    def _gap(self, body: Body, gap: float, backward: bool) -> float:
        """The nearest gap between two ops of `body`, as the position that comes before it."""
        if not body.begin.position < gap < body.end.position:
            return body.end.position - 1 if gap >= body.end.position else body.begin.position
        node = self._nodes[int(gap)].within(body)
        if node.tail.end_position == gap or not backward:
            return node.tail.end_position
        return node.head.position - 1


def _border(first: FlagPair, second: FlagPair) -> float:
    """The gap in which an id passes from one flag to the next."""
    end, start = int(first.span[1]), int(second.span[0])
    return (end + start) // 2 if first.loop and second.loop else start if first.loop else end


def _weighed(cost: float, body: Body) -> float:
    return cost * float(_TRIPS ** len(body.loops))
