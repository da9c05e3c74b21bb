"""One way through a kernel: its steps and sync in program order, with ids and bytes worked out."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterator
from itertools import count

from pyrepro_opt.analysis.kernel.extents import Memory
from pyrepro_opt.analysis.kernel.places import Seat
from pyrepro_opt.analysis.kernel.program import BarrierNode, Body, Compound, Event, Node, Step
from pyrepro_opt.analysis.kernel.whole import Birth, Kernel, Meeting, Touch
from pyrepro_opt.analysis.kernel.witness.boxes import Box
from pyrepro_opt.analysis.kernel.witness.scenarios import Scenario
from pyrepro_opt.analysis.kernel.witness.world import Lost, World
from pyrepro_opt.dialects.hivm.cube import UnitFlagged
from pyrepro_opt.dialects.hivm.machine import PIPE_ALL
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.ir.tuples import NamedTuple

__all__ = ["Budget", "Choice", "Occurrence", "PlacedTouch", "Unrolling"]

_FAR = 1 << 64
_MOST_CHOSEN_TRIPS = 48
"""A loop that the inputs make longer than this shows nothing that a shorter one would not."""


class Budget:
    """The nodes that unrolling may still pass."""

    def __init__(self, nodes: int) -> None:
        self.size = self.nodes = nodes


class Choice(NamedTuple):
    """The way that control took at a branch or loop. They form a chain back to the start."""

    at: Compound
    taken: Body | None
    previous: Choice | None


class PlacedTouch(NamedTuple):
    """An access in one run: its bytes, and which of its buffer's lives they belong to."""

    touch: Touch
    memory: Memory
    life: Hashable
    box: Box
    is_exact: bool = True
    """If not, the box only bounds the bytes."""


class Occurrence(NamedTuple):
    node: Node
    id: int
    uses: list[PlacedTouch]
    iterations: tuple[int, ...]
    """One for each of `node.body.loops`."""
    choice: Choice | None
    accumulator: PlacedTouch | None = None
    """The use that waits for unit flags."""
    flips: bool = False


class _Stop(Exception):
    pass


class Unrolling:
    """If it cannot go on, what it gave so far is still how a real run begins."""

    def __init__(
        self,
        kernel: Kernel,
        scenario: Scenario,
        budget: Budget,
        seat: Seat,
        only: Container[object] | None = None,
    ) -> None:
        """With `only`, it gives just those nodes, and does not work out their bytes."""
        self._only = only
        self.kernel, self.seat, self.scenario, self.budget = kernel, seat, scenario, budget
        self.world = World(kernel, scenario, seat)
        """As it is at the latest occurrence."""
        self.choice: Choice | None = None
        self.is_complete = False
        self.is_exact = True
        """Whether it knew the memory of every access."""
        self.obstacle: tuple[Node, str] | None = None

    def __iter__(self) -> Iterator[Occurrence]:
        try:
            yield from self._body(self.kernel.body, ())
            self.is_complete = True
        except _Stop:
            return

    def _stop(self, node: Node, why: str) -> _Stop:
        self.obstacle = node, why
        return _Stop()

    def _body(self, body: Body, iterations: tuple[int, ...]) -> Iterator[Occurrence]:
        world = self.world
        for node in body:
            self.budget.nodes -= 1
            try:
                if isinstance(node, Birth):
                    world.give_birth(node.buffer)
                elif self._only is not None and not isinstance(node, Compound):
                    if node in self._only:
                        yield Occurrence(node, 0, [], iterations, self.choice)
                elif isinstance(node, Step):
                    at = Occurrence(node, 0, self._uses(node), iterations, self.choice)
                    yield self._with_unit_flags(at, node) if node in self.kernel.unit_flags else at
                elif isinstance(node, Event | Meeting):
                    # What stands for no op is the proof's view of a meeting.
                    id = world.value(node.id) if node.op else -1
                    if id >= 0 or isinstance(node, Meeting):
                        yield Occurrence(node, id, [], iterations, self.choice)
                elif isinstance(node, BarrierNode) and node.op:
                    yield Occurrence(node, 0, [], iterations, self.choice)
                elif isinstance(node, Compound):
                    yield from (self._loop if node.is_loop else self._branch)(node, iterations)
            except Lost:
                what = "the way through this" if isinstance(node, Compound) else "this id"
                raise self._stop(node, f"{what} depends on a value that is not known") from None
        if body.owner and body.region.blocks:
            world.hand_on(body.owner.op, body.region.entry.last)

    def _with_unit_flags(self, at: Occurrence, step: Step) -> Occurrence:
        op = step.op
        assert isinstance(op, UnitFlagged)
        uses = [each for each in at.uses if each.touch.buffer is op.accumulator]
        try:
            mode = next((m for n, m in self.kernel.unit_flags[step] if self.world.value(n)), "")
            if not mode.startswith("ENABLED"):
                return at
            if not (uses and all(each.is_exact for each in uses)):
                raise Lost
        except Lost:
            raise self._stop(step, "its unit flags depend on a value that is not known") from None
        return at._replace(accumulator=uses[-1], flips=mode == "ENABLED_WITH_UPDATE")

    def _holds(self, body: Body) -> bool:
        if body.guard is not None:
            return bool(self.world.value(body.guard))
        if body.owner and not body.owner.op.always_runs(body.region):
            raise Lost
        return True

    def _branch(self, node: Compound, iterations: tuple[int, ...]) -> Iterator[Occurrence]:
        taken = next(filter(self._holds, node.bodies), None)
        self.choice = Choice(node, taken, self.choice)
        if taken:
            self.world.hand_on(node.op, node.op)
            yield from self._body(taken, iterations)

    def _loop(self, node: Compound, iterations: tuple[int, ...]) -> Iterator[Occurrence]:
        op, world = node.op, self.world
        if not isinstance(op, For | While):
            raise Lost
        world.hand_on(op, op)
        trips = self.kernel.integers.trip_count(op) if isinstance(op, For) else None
        last = world.value(trips) if trips else None
        for iteration in count():
            if last is not None and iteration >= last:
                break
            is_chosen = self.scenario.was_asked and not self.scenario.assumes_nothing
            is_chosen &= trips is None or trips.constant is None
            if self.budget.nodes < 0 or (is_chosen and iteration > _MOST_CHOSEN_TRIPS):
                why = f"this loop was followed for only {iteration} iterations"
                limit = f": runs stop after {self.budget.size:,} ops" * (self.budget.nodes < 0)
                raise self._stop(node, why + limit)
            self.budget.nodes -= 1
            world.enter(op, iteration)
            if isinstance(op, While):
                yield from self._body(node.bodies[0], (*iterations, iteration))
                if not self._holds(node.bodies[1]):
                    break
            yield from self._body(node.bodies[-1], (*iterations, iteration))
        world.leave(op, iteration)
        if iteration == 0:
            self.choice = Choice(node, None, self.choice)

    def _uses(self, step: Step) -> list[PlacedTouch]:
        if step.pipe == PIPE_ALL:
            raise self._stop(step, "what this does is not known")
        uses = []
        for touch in self.kernel.touches[step]:
            try:
                uses.append(self._use(touch))
            except Lost:
                uses += self._bounds(touch)
        return uses

    def _bounds(self, touch: Touch) -> Iterator[PlacedTouch]:
        """An access to an argument or an address is harmless if all that it may reach is."""
        for extent in touch.extents:
            memory = extent.memory
            if memory is None or (memory.root and memory.root.op):
                self.is_exact = False
                continue
            try:
                box = self.world.box(extent)
            except Lost:
                first, end = int(max(extent.first.low, -_FAR)), int(min(extent.end.high, _FAR))
                box = Box(first, end, max(end - first, 0))
            yield PlacedTouch(touch, memory, 0, box, is_exact=False)

    def _use(self, touch: Touch) -> PlacedTouch:
        extents, life, is_exact = touch.extents, 0, touch.is_exact
        memory = extents[0].memory
        if len(extents) > 1 or not is_exact or (memory and memory.root and memory.root.op):
            root, life = self.world.allocation(touch.buffer)
            memory = self.kernel.footprints.of(root)[0].memory
            extents = [each for each in extents if each.memory == memory]
        if len(extents) != 1 or not is_exact:
            carried = self.kernel.carried_footprints
            extents = carried.of(touch.buffer, touch.part)
            is_exact = carried.is_exact(touch.buffer, touch.part)
        if len(extents) != 1 or not is_exact or not memory:
            raise Lost
        return PlacedTouch(touch, memory, life, self.world.box(extents[0]))
