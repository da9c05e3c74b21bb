"""Recovers the order of a kernel's work from its two halves, by the data that they hand over.

Splitting a kernel loses which half did what first. But a half reads shared memory to get what the
other wrote there, and writes nothing over data that is still to be read. Two loops with the same
number of trips go round together if each trip hands something over. Where these rules do not
settle the order of two accesses, or no order keeps them, any sync would be a guess: an error.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from pyrepro_opt.analysis.kernel.program import Body, Compound, Step
from pyrepro_opt.dialects.hivm.launch import WORKSPACE, hidden_arguments
from pyrepro_opt.dialects.hivm.machine import CUBE, VECTOR
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.dialects.scf.branches import If
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.passes.hivm.cores.joint import Counters, Item, JointBody, MixedKernel, Touch

_OTHER = {CUBE: VECTOR, VECTOR: CUBE}
_Queues = dict[str, list[Item]]
"""What each half has still to do in a body."""


def interleave(kernel: MixedKernel) -> JointBody:
    bodies = {core: program.body for core, program in kernel.programs.items()}
    return _Interleaver(kernel).merge(bodies, {})


class _Interleaver:
    def __init__(self, kernel: MixedKernel) -> None:
        self._kernel, self._meet = kernel, kernel.meet
        self._done: list[Touch] = []
        self._known = {CUBE: 0, VECTOR: 0}
        """How many of those each half comes after, because it read what the other wrote."""
        self._served: set[Step] = set()
        """The reads that get what the other half wrote."""
        cube = kernel.functions[CUBE]
        hidden, arguments = hidden_arguments(cube), cube.regions[0].entry.arguments
        self._workspaces = [arguments[at] for at, role in hidden.items() if role == WORKSPACE]

    def merge(self, bodies: dict[str, Body], counters: Counters) -> JointBody:
        left = {core: [*self._kernel.items_in(core, bodies[core], counters)] for core in bodies}
        items = []
        while left[CUBE] or left[VECTOR]:
            if joint := self._together(left, counters):
                left = {core: queue[1:] for core, queue in left.items()}
                items.append(joint)
            else:
                core = self._whose_turn(left)
                if lost := self._lost(core, left):
                    raise _unsettled(*lost, "it may overwrite what is still to be read")
                items.append(left[core].pop(0))
                self._record(items[-1])
        self._expect_readers(items)
        return JointBody(bodies, items)

    def _lost(self, core: str, left: _Queues) -> tuple[Touch, Touch] | None:
        """A write of its next item over one of its own, and a read that may have come between."""
        item = left[core][0]
        reads = [each for other in left[_OTHER[core]] for each in other.touches if not each.writes]
        for write in [each for each in item.touches if each.writes]:
            for read in [each for each in reads if self._meet(write, each)]:
                unread = [each for each in self._unread_by(read) if self._is_over(each, write)]
                if unread or self._is_repeated(write, item):
                    return write, read
        return None

    def _is_repeated(self, write: Touch, item: Item) -> bool:
        """Whether one run of the item may write these bytes twice."""
        first = item.nodes[write.core].position
        loops = [each for each in write.step.body.loops if each.position >= first]
        return any(
            self._is_over(each, write, loop)
            for each in item.touches
            for loop in (loops if each is write else [None, *loops])
        )

    def _is_over(self, earlier: Touch, later: Touch, loop: Compound | None = None) -> bool:
        are_writes = earlier.writes and later.writes and not _are_atomic(earlier, later)
        return are_writes and self._meet(earlier, later, loop)

    def _expect_readers(self, items: list[Item]) -> None:
        """A write that was put behind a read, and that none follows, may as well come before it."""
        touches = [(at, touch) for at, item in enumerate(items) for touch in item.touches]
        for at, write in [(at, each) for at, each in touches if each.writes]:
            reads = [
                (place, each)
                for place, each in touches
                if each.core != write.core and not each.writes and self._meet(write, each)
            ]
            if reads and (last := reads[-1])[0] < at and last[1].step in self._served:
                raise _unsettled(write, last[1], "no read is left for what it writes")

    def _whose_turn(self, left: _Queues) -> str:
        """A half that awaits no data, and of two the one that overwrites none."""
        heads = {core: queue[0] for core, queue in left.items() if queue}
        awaits = {core: [*self._awaited(item, left[_OTHER[core]])] for core, item in heads.items()}
        ready = [core for core in heads if not awaits[core]]
        if not ready:  # One of them reads what the caller put there, and no workspace holds that.
            ready = [
                core for core in heads if not any(self._is_scratch(r) for r, _ in awaits[core])
            ]
            if len(ready) != 1:
                raise _unsettled(*awaits[CUBE][0], "each half reads what the other writes later")
        return min(
            ready,
            key=lambda core: (
                bool(self._lost(core, left)),
                any(map(self._overwrites, heads[core].touches)),
            ),
        )

    def _awaited(self, item: Item, others: list[Item]) -> Iterator[tuple[Touch, Touch]]:
        """Its reads, each with a write of the other half that is to come and must come first."""
        writes = [each for other in others for each in other.touches if each.writes]
        for read in [each for each in item.touches if not each.writes]:
            unread = self._unread_by(read)
            for write in writes:
                if self._meet(write, read) and not any(self._meet(w, write) for w in unread):
                    yield read, write

    def _unread_by(self, read: Touch) -> list[Touch]:
        """What the other half has written there since these bytes were last read or overwritten."""
        found = []
        for each in reversed(self._done):
            if each.core == read.core and _is_same(each, read):
                break
            if each.core != read.core and each.writes and self._meet(each, read):
                found.append(each)
        return found

    def _overwrites(self, touch: Touch) -> bool:
        return touch.writes and any(each.writes and self._meet(each, touch) for each in self._done)

    def _is_scratch(self, touch: Touch) -> bool:
        return touch.extent.memory is not None and touch.extent.memory.root in self._workspaces

    def _record(self, item: Item) -> None:
        for touch in item.touches:
            if not touch.writes:
                self._note_read(touch)
            for at, earlier in enumerate(self._done):
                if earlier.core == touch.core or not earlier.writes or at < self._known[touch.core]:
                    continue
                if self._meet(earlier, touch) and not _are_atomic(earlier, touch):
                    if touch.writes:
                        raise _unsettled(touch, earlier, "both write the same bytes")
                    self._known[touch.core] = at + 1
            self._done.append(touch)

    def _note_read(self, read: Touch) -> None:
        """Of bytes that are written twice and read more often, either value may be read again."""
        writes = [e for e in self._done if e.core != read.core and self._meet(e, read)]
        if not writes:
            return
        self._served.add(read.step)
        if not self._unread_by(read) and any(
            self._is_over(*two) for two in combinations(writes, 2)
        ):
            raise _unsettled(read, writes[-1], "there are more reads of these bytes than writes")

    def _together(self, left: _Queues, counters: Counters) -> Item | None:
        """The next item of each half as one, if they are loops or branches that go in step."""
        if not (left[CUBE] and left[VECTOR]):
            return None
        cube, vector = left[CUBE][0], left[VECTOR][0]
        ours, theirs = cube.nodes[CUBE], vector.nodes[VECTOR]
        if not (isinstance(ours, Compound) and isinstance(theirs, Compound)):
            return None
        pairs = [(a, b) for a in cube.touches for b in vector.touches if self._meet(a, b)]
        if not pairs or any(self._awaits_more(core, left) for core in left):
            return None
        are_loops = ours.is_loop and theirs.is_loop
        repeated = self._repeated_handover(pairs, cube, vector) if are_loops else None
        inner = self._in_step(ours, theirs, counters)
        if inner is None and repeated:
            raise _unsettled(*repeated, "their loops are not known to make the same trips")
        if inner is None or (not repeated and self._reads_ahead(pairs, ours, inner)):
            return None
        sides = zip(ours.bodies, theirs.bodies, strict=True)
        bodies = [self.merge({CUBE: a, VECTOR: b}, inner) for a, b in sides]
        return Item(cube.nodes | vector.nodes, cube.touches + vector.touches, bodies)

    def _awaits_more(self, core: str, left: _Queues) -> bool:
        """Whether its next item reads what the other half writes only after its own next."""
        head, (beside, *later) = left[core][0], left[_OTHER[core]]
        return any(
            not any(each.writes and self._meet(each, write) for each in beside.touches)
            for _, write in self._awaited(head, later)
        )

    def _repeated_handover(
        self, pairs: list[tuple[Touch, Touch]], cube: Item, vector: Item
    ) -> tuple[Touch, Touch] | None:
        """Two accesses that would lose data if one loop ended before the other began."""
        writes = [(a, b, cube) for a, b in pairs if a.writes]
        writes += [(b, a, vector) for a, b in pairs if b.writes]
        is_mutual = len({write.core for write, other, _ in writes if not other.writes}) > 1
        for write, other, item in writes:
            if is_mutual or self._is_repeated(write, item):
                return other, write
        return None

    def _in_step(self, ours: Compound, theirs: Compound, counters: Counters) -> Counters | None:
        """The counters inside them, if they always go the same way."""
        integers, a, b = self._kernel.integers, ours.op, theirs.op
        if isinstance(a, If) and isinstance(b, If):
            is_alike = integers.of(a.condition) == integers.of(b.condition).substitute(counters)
            return counters if is_alike else None
        counter = integers.iteration(b).atom if theirs.is_loop else None
        inner = (
            {**counters, counter: integers.iteration(a)} if counter and ours.is_loop else counters
        )
        if isinstance(a, For) and isinstance(b, For):
            mine, other = integers.trip_count(a), integers.trip_count(b)
        elif isinstance(a, While) and isinstance(b, While):
            mine, other = integers.of(a.test.condition), integers.of(b.test.condition)
        else:
            return None
        return inner if mine == other.substitute(inner) else None

    def _reads_ahead(
        self, pairs: list[tuple[Touch, Touch]], loop: Compound, inner: Counters
    ) -> bool:
        """Whether an iteration may read what only a later one writes."""
        moved = [(a, b._replace(extent=b.extent.substitute(inner))) for a, b in pairs]
        ordered = [(b, a) if a.writes else (a, b) for a, b in moved]
        return loop.is_loop and any(self._meet(read, write, loop) for read, write in ordered)


def _is_same(a: Touch, b: Touch) -> bool:
    return (a.extent.memory, a.extent.numbers) == (b.extent.memory, b.extent.numbers)


def _are_atomic(*touches: Touch) -> bool:
    return all(t.writes and isinstance(t.step.op, Work) and t.step.op.is_atomic for t in touches)


def _unsettled(touch: Touch, other: Touch, why: str) -> IRError:
    error = touch.step.op.error(
        f"shares memory with the other half of the kernel, and their order is not known: {why};"
        " add the sync between them, or run inject-sync before the kernel is split"
    )
    return error.note(other.step.op, "this is the other access")
