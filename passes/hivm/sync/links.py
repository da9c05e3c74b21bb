"""The sync that the solver adds to a program, before any of it is written as ops."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from pyrepro_opt.analysis.kernel.hazards import Hazards
from pyrepro_opt.analysis.kernel.program import (
    BarrierNode,
    Body,
    Compound,
    Event,
    Node,
    Step,
    Vacancy,
)
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic

# Where sync stands between two nodes of the text. Each op takes a little of its pipe's time, so
# the flags that the next iteration needs yield to those that this one does.
CLOSING, SET, CARRIED_SET = 0.1, 0.25, 0.3
CARRIED_WAIT, WAIT, BARRIER, OPENING = 0.7, 0.75, 0.8, 0.9


def holds(outer: Node, node: Node) -> bool:
    return outer.position <= node.position <= outer.end_position


class Sync:
    """A flag or a barrier, whose nodes are put into the program and taken out of it together."""

    def __init__(self, hazards: Hazards) -> None:
        self._hazards = hazards
        self.program = hazards.program
        self.nodes: list[Node] = []
        self.users: dict[Step, None] = {}
        """The steps whose safety may rest on it."""

    def attach(self) -> None:
        """Puts its nodes in the program, wherever they now belong."""
        self.detach()
        for node in list(self._made()):
            node.owner = self
            self._hazards.insert(node)
            self.nodes.append(node)

    def detach(self) -> None:
        while self.nodes:
            self._hazards.remove(self.nodes.pop())

    def _made(self) -> Iterable[Node]:
        raise NotImplementedError


class AddedBarrier(Sync):
    """A `pipe_barrier` just before a node."""

    def __init__(self, hazards: Hazards, pipe: str, before: Node, excuse: str = "") -> None:
        super().__init__(hazards)
        self.pipe = pipe
        self.before = before.head
        self.excuse = excuse
        """Why nothing less than draining all pipes would do."""

    def _made(self) -> Iterable[Node]:
        yield BarrierNode(self.before.body, None, self.before.position - 1 + BARRIER, self.pipe)


class FlagPair(Sync):
    """A flag that each run of `body` sets once, after all `sources`, and waits for once, before
    all `sinks`. Either may lie in branches: then every side of the branch has its own op.

    If the wait comes first, the flag is carried from one run of the body to the next. It is then
    also set before `loop`, and waited for after it. It may have an id for each value of `slot`.
    """

    def __init__(
        self,
        hazards: Hazards,
        pipes: tuple[str, str],
        body: Body,
        source: Node,
        sink: Node,
        slot: Symbolic = ZERO,
    ) -> None:
        super().__init__(hazards)
        self.pipes = pipes
        self.body = body
        self.stretch([source], [sink])
        self.slot = slot
        self.ids: list[int] = []
        self.ends: list[tuple[float, float]] = []
        """For each id of a carried flag, the positions of its opening set and its closing wait."""

    def stretch(self, sources: list[Node], sinks: list[Node]) -> None:
        """Makes it lead from these sources to these sinks, once it is attached again."""
        self.sources = _deciding(sources, self.body, _last)
        self.sinks = _deciding(sinks, self.body, _first)
        self.last_source = _last(self.sources).within(self.body)
        self.first_sink = _first(self.sinks).within(self.body)
        is_carried = self.first_sink.head.position <= self.last_source.tail.position
        self.loop = self.body.loops[0] if is_carried else None

    @property
    def width(self) -> int:
        return int(self.slot.high) + 1

    @property
    def span(self) -> tuple[float, float]:
        """The positions between which its ids are taken."""
        if loop := self.loop:
            return loop.position - 1 + OPENING, loop.end_position + CLOSING
        source, sink = self.last_source, self.first_sink
        start = source.end_position if source in self.sources else source.position
        end = sink.position if sink in self.sinks else sink.end_position
        return start + SET, end - 1 + WAIT

    def _made(self) -> Iterator[Node]:
        sources, sinks = self.sources, self.sinks
        if self.last_source is self.first_sink:
            sources = sinks = [self.first_sink]
        after, before = (CARRIED_SET, CARRIED_WAIT) if self.loop else (SET, WAIT)
        for body, position in self._sets(self.body, sources):
            yield self._event(body, position + after, True, self.slot)
        for body, position in self._waits(self.body, sinks):
            yield self._event(body, position - 1 + before, False, self.slot)
        for slot, (opening, closing) in enumerate(self.ends):
            outside = self.body.loops[0].body
            yield self._event(outside, opening, True, ZERO + slot)
            yield self._event(outside, closing, False, ZERO + slot)

    def _event(self, body: Body, position: float, sets: bool, slot: Symbolic) -> Event:
        event = Event(body, None, position, sets, self.pipes, slot)
        event.family = self
        return event

    def _sets(self, body: Body, sources: list[Node]) -> list[tuple[Body, float]]:
        """The earliest places, each as the position of the node before it."""
        last = _last(sources or [body.begin]).within(body)
        if sides := _sides(last, sources):
            places = [place for side, inner in sides for place in self._sets(side, inner)]
            if any(
                self.program.is_busy(self.pipes[0], at, side.end.position) for side, at in places
            ):
                return places
        return [(body, (last if self._has_vacancy(last, 1) else last.tail).end_position)]

    def _waits(self, body: Body, sinks: list[Node]) -> list[tuple[Body, float]]:
        """The latest places, each as the position of the node after it."""
        first = _first(sinks or [body.end]).within(body)
        if sides := _sides(first, sinks):
            places = [place for side, inner in sides for place in self._waits(side, inner)]
            if any(
                self.program.is_busy(self.pipes[1], side.begin.position, at) for side, at in places
            ):
                return places
        return [(body, (first if self._has_vacancy(first, -1) else first.head).position)]

    def _has_vacancy(self, node: Node, side: int) -> bool:
        if not isinstance(node, Step):
            return False
        other = self.program.nodes[int(node.position) + side]
        return isinstance(other, Vacancy) and (other.op, other.pipes, other.sets) == (
            node.op,
            self.pipes,
            side > 0,
        )


def _last(nodes: list[Node]) -> Node:
    return max(nodes, key=lambda node: node.end_position)


def _first(nodes: list[Node]) -> Node:
    return min(nodes, key=lambda node: node.position)


def _deciding(anchors: list[Node], body: Body, pick: Callable[[list[Node]], Node]) -> list[Node]:
    """Those that decide where a flag's op goes: the last or first, on each side of a branch."""
    node = (picked := pick(anchors)).within(body)
    if sides := _sides(node, anchors):
        return [each for side, inner in sides if inner for each in _deciding(inner, side, pick)]
    return [node if node in anchors else picked]


def _sides(node: Node, anchors: list[Node]) -> list[tuple[Body, list[Node]]]:
    """The sides of a branch, each with the anchors in it, if a flag's op can move into them."""
    if not isinstance(node, Compound) or node.is_loop or node.may_skip or node in anchors:
        return []
    return [
        (
            body,
            [each for each in anchors if body.begin.position <= each.position <= body.end.position],
        )
        for body in node.bodies
    ]
