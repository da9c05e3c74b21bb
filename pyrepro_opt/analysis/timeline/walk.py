"""Takes the states of all paths through a function, merging them where paths meet."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from heapq import heappop, heappush

from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic, number
from pyrepro_opt.analysis.timeline.checks import Checks
from pyrepro_opt.analysis.timeline.flow import Exit, Flow, Loop, Node, TooHard, is_handle
from pyrepro_opt.analysis.timeline.host import Host, Module
from pyrepro_opt.analysis.timeline.memory import Place, Step, Trip
from pyrepro_opt.analysis.timeline.numbers import is_global, is_integer
from pyrepro_opt.analysis.timeline.state import Cause, Fact, Holder, Snapshot, State, snapshot
from pyrepro_opt.ir.graph import Argument, Value
from pyrepro_opt.ir.interfaces import Return
from pyrepro_opt.ir.types import I1

MakeHost = Callable[[Module, Checks], Host]

_MOST_APART = 8
"""So many states of a node are kept apart by their numbers. With any more, all are merged."""
_MOST_SHAPES = 128
_EXACT_AGES = 3
_GUESSED_TRIPS = 4
_KNOWN_TRIPS = 1024
_SPARE_OPS = 30_000


class Meeting:
    """The snapshots that have come to one point."""

    def __init__(self, most_apart: int = _MOST_APART) -> None:
        self.most_apart = most_apart
        self.snapshots: dict[tuple[Hashable, Hashable], Snapshot] = {}
        self.shapes: dict[Hashable, None] = {}
        self._changed: dict[tuple[Hashable, Hashable], None] = {}

    def add(self, new: Snapshot) -> None:
        shape = new.shape
        key = shape, new.numbers.key if self.most_apart else None
        if self.most_apart and key not in self.snapshots and len(self.snapshots) >= self.most_apart:
            apart = [*self.snapshots.values(), new]
            self.most_apart, self.snapshots, self._changed = 0, {}, {}
            for each in apart:
                self.add(each)
            return
        self.shapes[shape] = None
        old = self.snapshots.get(key)
        merged = self.snapshots[key] = old.merged(new) if old else new
        if not old or len(merged.facts) > len(old.facts) or merged.numbers.key != old.numbers.key:
            self._changed[key] = None

    def take_changed(self) -> list[Snapshot]:
        changed, self._changed = self._changed, {}
        return [self.snapshots[key] for key in changed]


class Walk:
    """What the two kinds of walk share. They differ in what they do at the head of a loop."""

    def __init__(self, flow: Flow, module: Module, make_host: MakeHost) -> None:
        self.flow = flow
        self.integers = module.integers
        self.checks = Checks(flow.function)
        self.host = make_host(module, self.checks)
        self.ends: list[Snapshot] = []
        """What is left of each way of returning: the globals, and the work on them."""
        self._meetings: dict[Node, Meeting] = {}
        self._queue: list[int] = []

    def run(self, starts: Iterable[Snapshot]) -> None:
        for start in starts:
            self.host.enter(start.restored())
            self._follow(self.flow.entry)
        while self._queue:
            node = self.flow.nodes[heappop(self._queue)]
            meeting = self._meetings.get(node)
            if meeting and not self._remembers(node):
                del self._meetings[node]
            for each in meeting.take_changed() if meeting else ():
                self.host.state = each.restored()
                self._follow(node)
        self.host.finish()

    def _follow(self, node: Node) -> None:
        """Runs on for as long as the path neither forks nor meets another."""
        state = self.host.state
        while self._may_run(node):
            state.place = state.place._replace(calls=node.calls)
            if node.calls or node.loops:
                self._renew(node, state)
            for op in node.ops:
                self.host.run(op)
            if node.end:
                self._leave(node.end, state)
                return
            ways = [(way, state.numbers.settled(way.condition)) for way in node.exits]
            ways = [(way, condition) for way, condition in ways if condition.constant != 0]
            if len(ways) == 2 and (memo := ways[1][0].memo):
                ways = [ways[self.host.has_memo(memo)]]
            if len(ways) == 1 and len(ways[0][0].to.sources) == 1:
                node = ways[0][0].to
                self.host.state = state = self._handed_on(ways[0][0], state, forks=False)
                continue
            could_end = [
                loop for loop in node.loops if any(loop not in w.to.loops for w, _ in ways)
            ]
            for way, condition in ways:
                self._take(node, way, condition, could_end)
            return

    def _renew(self, node: Node, state: State) -> None:
        """What an op gives is not what it gave on another call or iteration."""
        occasion, fresh = (node, state.place.trips), {}
        for result in [result for op in node.ops for result in op.results]:
            state.refs.pop(result, None)
            state.clocks.pop(result, None)
            if atom := self.integers.own_unknown(result):
                fresh[atom] = self.integers.instance(atom, occasion)
        state.numbers = state.numbers.binding(fresh)

    def _handed_on(self, way: Exit, state: State, forks: bool) -> State:
        pairs = list(zip(way.sources, way.targets, strict=False))
        handles = [(s, t) for s, t in pairs if is_handle(s.type) or s in state.refs]
        for source, _ in handles:
            self.host.define(source)
        after = state.fork() if forks else state
        for source, target in handles:
            self.host.hand_on(source, target, after)
        if way.memo:
            self.host.memoize(way.memo, way.sources, after)
        after.numbers = state.numbers.binding(
            {atom: state.numbers.of(s) for s, t in pairs if (atom := self.integers.own_unknown(t))}
        )
        return after

    def _take(self, node: Node, way: Exit, condition: Symbolic, could_end: list[Loop]) -> None:
        state, to = self._handed_on(way, self.host.state, forks=True), way.to
        is_open = condition.constant is None
        if is_open:
            state.numbers = state.numbers.assuming(condition)
        is_back = to.rank <= node.rank
        trips = self._trips(state, to, is_back, could_end)
        if trips is None:
            return
        recorded = condition if is_open and self._records(node, to) else None

        def later(place: Place) -> Place:
            step = Step(place.path, way.op, way.choice, recorded)
            return place._replace(path=step) if is_open else place

        live = self.flow.live[to]
        if state.numbers.bound or state.numbers.decided:
            needed = [self.integers.of(each) for each in live if is_integer(each)]
            needed += [self.integers.iteration(op) for x in to.loops if (op := x.head.loop_op)]
            state.numbers = state.numbers.only_about(needed)
        taken, lost = snapshot(state, self._holders(live, state), later)
        taken = taken._replace(place=taken.place._replace(trips=trips))
        state.place = taken.place
        self.host.lose(lost, state)
        self._arrive(to, self._at_head(taken, to.loop, is_back) if to.loop else taken)

    def _arrive(self, node: Node, taken: Snapshot) -> None:
        meeting = self._meetings.setdefault(node, Meeting())
        meeting.add(taken)
        if len(meeting.shapes) > _MOST_SHAPES:
            op = node.loop.op if node.loop else node.sources[0].exits[0].op
            raise TooHard(op, "leaves its buffers in too many different states")
        if node.loop and len(meeting.shapes) > 1 and self._remembers(node):
            self.checks.rough_loop = node.loop.op
        heappush(self._queue, node.rank)

    def _leave(self, end: Return, state: State) -> None:
        self.host.leave(end)
        function = self.flow.function
        done = Place(path=Step(None, function, "a call of this has returned"))
        taken, lost = snapshot(state, (), lambda place: done._replace(age=place.age))
        self.host.lose(lost, state)
        for kept in taken.buffers:
            if kept.freed:
                kept.freed.is_of_earlier_call = True
        self.ends.append(taken.forgetting(lambda atom: not is_global(atom))._replace(place=Place()))

    def _may_run(self, node: Node) -> bool:
        return True

    def _remembers(self, node: Node) -> bool:
        """Whether a node skips the states that it has already run."""
        return False

    def _records(self, node: Node, to: Node) -> bool:
        """Whether a witness must satisfy the condition of this way."""
        return True

    def _holders(self, live: Iterable[Value], state: State) -> Iterable[Holder]:
        return live

    def _trips(
        self, state: State, to: Node, is_back: bool, could_end: list[Loop]
    ) -> tuple[Trip, ...] | None:
        """The iterations that `to` runs in. None if the path is not to be followed."""
        return ()

    def _at_head(self, taken: Snapshot, loop: Loop, is_back: bool) -> Snapshot:
        return taken


class Proof(Walk):
    """Covers every trip count. What it finds across iterations is only a suspicion."""

    def _remembers(self, node: Node) -> bool:
        return node.loop is not None

    def _records(self, node: Node, to: Node) -> bool:
        return not node.loops or node.loops[-1] in to.loops  # Every loop is taken to end.

    def _at_head(self, taken: Snapshot, loop: Loop, is_back: bool) -> Snapshot:
        op = loop.head.loop_op
        counter = self.integers.iteration(op).atom if op and is_back else None
        if is_back:
            taken = taken._replace(facts=dict(self._aged(taken, loop, counter)))

        def changes(atom: Atom) -> bool:
            return atom.subject in loop.variants

        # A flag has only two values, and may be what tells whether a carried buffer is to be freed.
        flags = {
            atom: value
            for atom, value in taken.numbers.bound.items()
            if atom.subject in loop.variants and _is_flag(atom) and value.constant is not None
        }
        taken = taken.forgetting(changes, kept_in_facts=counter)
        return taken._replace(numbers=taken.numbers.binding(flags))

    def _aged(
        self, taken: Snapshot, loop: Loop, counter: Atom | None
    ) -> Iterator[tuple[Fact, Cause]]:
        """Bytes that depend on the iteration are now those of the one before. After a few
        iterations, they are those of any that is at least so far back."""
        distance = self.integers.somewhere_in(loop)
        places: dict[int, Place] = {}
        for fact, cause in taken.facts.items():
            age = cause.place.age
            if counter and distance.atom not in fact.span.unknowns:
                before = counter.value - 1 - (distance if age >= _EXACT_AGES else 0)
                fact = fact._replace(span=fact.span.substitute({counter: before}))
            place = places.setdefault(id(cause.place), cause.place._replace(age=age + 1))
            yield fact, cause._replace(place=place)


def _is_flag(atom: Atom) -> bool:
    return isinstance(atom.subject, Argument) and atom.subject.type is I1


class Unrolling(Walk):
    """Runs loops iteration by iteration, so that what it finds has a witness."""

    def __init__(self, flow: Flow, module: Module, make_host: MakeHost) -> None:
        super().__init__(flow, module, make_host)
        self.is_complete = True
        self._budget = _SPARE_OPS + 8 * sum(len(node.ops) + 1 for node in flow.nodes)

    def _may_run(self, node: Node) -> bool:
        self._budget -= len(node.ops) + 1
        self.is_complete &= self._budget > 0
        return self._budget > 0

    def _holders(self, live: Iterable[Value], state: State) -> Iterable[Holder]:
        """A timepoint that nothing uses may be just the one that should be awaited."""
        return [*live, *[each for each in state.clocks if isinstance(each, Value)]]

    def _trips(
        self, state: State, to: Node, is_back: bool, could_end: list[Loop]
    ) -> tuple[Trip, ...] | None:
        trips = [
            trip._replace(is_guess=True) if trip.loop in could_end else trip
            for trip in state.place.trips
            if trip.loop in to.loops
        ]
        if loop := to.loop:
            last = trips.pop() if is_back else Trip(loop, -1)
            trips.append(last._replace(iteration=(iteration := last.iteration + 1)))
            if iteration >= (_GUESSED_TRIPS if last.is_guess else _KNOWN_TRIPS):
                self.is_complete = False
                return None
            if to.loop_op and (counter := self.integers.iteration(to.loop_op).atom):
                state.numbers = state.numbers.binding({counter: number(iteration)})
        return tuple(trips)
