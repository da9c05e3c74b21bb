"""Finds the conflicts that nothing orders, for every trip count and every way through branches.

It walks back from a step along all paths, and keeps the set of pipes whose knowledge reaches the
step: at first its own and the scalar pipe, which dispatches everything. A wait on such a pipe
makes its flag count; the flag's set then adds its pipe, all of whose earlier work is complete. A
conflict that is met on a pipe that is not yet complete is a hazard.

A walk ends at an earlier step of the same pipe on the same bytes, which answers for what lies
behind it. So a kernel is safe if no step has a hazard, and a fault shows at its first victim.

A walk that goes far jumps to the next node that can change its answer, so distance costs nothing.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from pyrepro_opt.analysis.kernel.conflicts import Conflicts, Masks
from pyrepro_opt.analysis.kernel.extents import Extent
from pyrepro_opt.analysis.kernel.flags import Balance
from pyrepro_opt.analysis.kernel.footprints import ANYWHERE
from pyrepro_opt.analysis.kernel.paths import Facts, Paths, outermost
from pyrepro_opt.analysis.kernel.program import (
    BIT,
    BarrierNode,
    Begin,
    Body,
    Compound,
    Event,
    Node,
    Program,
    Step,
    StepAccess,
)
from pyrepro_opt.analysis.kernel.shortcuts import StepIndex, SyncIndex, last_in
from pyrepro_opt.dialects.hivm.machine import EVENT_IDS, PIPE_ALL, PIPE_S
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

__all__ = ["EVERY_PIPE", "Answer", "Hazard", "Hazards", "Scope"]

EVERY_PIPE = sum(BIT.values())
_SCALAR, _ANY = BIT[PIPE_S], BIT[PIPE_ALL]
_SHORT = 48
"""Passing this many nodes one by one costs about as much as looking for a jump."""
_MOST_TRAILS = 64
"""Past so many at one join, a trail forgets its flags and facts. It then finds more hazards, never
fewer, and stands for all later ones. Else the residues of a deep nest would multiply."""
_MOST_TRAILS_TO_CHECK = 1024
"""For a kernel that has flags. With its ids shared out, a plan takes more trails to prove than it
took to make, and a walk that gave up would ask for sync that is already there."""


class Hazard(NamedTuple):
    """Two accesses that conflict, with a path between them on which nothing orders them."""

    earlier: Step
    later: Step
    earlier_access: StepAccess
    later_access: StepAccess
    loop: Compound | None
    """The outermost loop in whose iterations the two differ."""

    @property
    def kind(self) -> str:
        if self.earlier_access.writes:
            return "write after write" if self.later_access.writes else "read after write"
        return "write after read"


class Scope(NamedTuple):
    """Limits a walk to one run of a loop, or with `repeats` false to one iteration of it."""

    loop: Compound
    repeats: bool


class Answer:
    """What the walks back from one step found."""

    def __init__(self) -> None:
        self.hazards: dict[Hazard, None] = {}
        """On each path, the nearest of each pipe."""
        self.used: dict[Hashable, None] = {}
        """The owners of all sync that the answer may rest on."""
        self.is_partial = False
        """Whether the scope cut a walk short."""


class Hazards:
    """Finds the hazards of a program. Sync that was added by `insert` counts like its own."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._in_order = sum(BIT[pipe] for pipe in program.chip.in_order_pipes)
        self.paths = Paths(program)
        self.conflicts = Conflicts(program)
        self.balance = Balance(program, self.paths)
        self.most_trails = _MOST_TRAILS_TO_CHECK if program.events else _MOST_TRAILS
        self.muted: Node | None = None
        """Sync that walks take no notice of."""
        self.sync = SyncIndex(program.nodes)

    def insert(self, node: Node) -> None:
        """Links a set, a wait or a barrier into the program, at its position."""
        last = self.program.nodes[int(node.position)].within(node.body)
        twin = self.sync.add(node)
        if twin and twin.position >= last.end_position:
            last = twin  # Much sync can stand between two ops.
        while last.next.position <= node.position:
            last = last.next
        node.link_after(last)

    def remove(self, node: Node) -> None:
        self.sync.remove(node)
        node.unlink()

    @cached_property
    def steps_by_pipe(self) -> dict[int, StepIndex]:
        masks: dict[int, dict[Step, Masks]] = {}
        for step, each in self.conflicts.masks.items():
            masks.setdefault(step.bit, {})[step] = each
        return {bit: StepIndex(each) for bit, each in masks.items()}

    def unordered(self) -> list[Hazard]:
        return [hazard for step in self.program.steps for hazard in self.before(step).hazards]

    def ordered_by(self) -> dict[Op, list[Hazard]]:
        """For each op that sets, waits or is a barrier: the hazards that there are without it."""
        users: dict[Hashable, list[Step]] = {}
        present: set[Hazard] = set()
        for step in self.program.steps:
            answer = self.before(step)
            present.update(answer.hazards)
            for owner in answer.used:
                users.setdefault(owner, []).append(step)
        found: dict[Op, list[Hazard]] = {}
        for node in self.program.nodes:
            if isinstance(node, Event | BarrierNode) and node.op:
                self.muted = node
                lost = [h for step in users.get(node.op, ()) for h in self.before(step).hazards]
                found.setdefault(node.op, []).extend([h for h in lost if h not in present])
        self.muted = None
        return found

    def undrained(self) -> list[Step]:
        """Work that may still be running when the function returns."""
        body, answer = self.program.body, Answer()
        end = Step(body, self.program.function, body.end.position, PIPE_S)
        end.previous = body.end.previous
        pipes = sum({step.bit for step in self.program.steps}) & ~_SCALAR
        walk = _Walk(self, end, None, None, answer)
        walk.run(_Trail(pipes, _SCALAR, {}, -1, -1, None, self.paths.nothing))
        return list({hazard.earlier: None for hazard in answer.hazards})

    def before(
        self,
        step: Step,
        pipes: int = EVERY_PIPE,
        scope: Scope | None = None,
        accesses: Sequence[StepAccess] | None = None,
        all_flags: bool = False,
    ) -> Answer:
        """The hazards between a step and earlier work of some pipes.

        With `accesses`, which are other steps', it answers as if the step made those.

        Flags that have no ids yet can be up in any number. Unless `all_flags`, a walk then follows
        only the nearest waits between two pipes, so it may report a hazard that another one orders.
        """
        conflicts, answer = self.conflicts, Answer()
        masks = conflicts.masks[step] if accesses is None else conflicts.masks_of(accesses)
        pipes &= conflicts.rivals(step, masks) & ~(step.bit & self._in_order)
        if not pipes:
            return answer
        reach, touched = _SCALAR | step.bit & ~_ANY, masks.reads | masks.writes
        for group, selectors in conflicts.groups(step.accesses if accesses is None else accesses):
            for known in self.paths.within(step.body):
                for facts in known.cases(selectors):
                    settled = [(each, conflicts.settled(each.extent, facts)) for each in group]
                    walk = _Walk(self, step, settled, scope, answer, all_flags)
                    walk.run(_Trail(pipes, reach, {}, masks.writes, touched, None, facts))
        return answer


class _Trail:
    """What a walk has learnt on one path."""

    __slots__ = ("pipes", "reach", "flags", "reads", "writes", "loop", "facts")

    def __init__(
        self,
        pipes: int,
        reach: int,
        flags: dict[tuple[Hashable, int], Event],
        reads: int,
        writes: int,
        loop: Compound | None,
        facts: Facts,
    ) -> None:
        self.pipes = pipes
        """Those whose earlier work may not be complete."""
        self.reach = reach
        """The pipes whose knowledge reaches the step."""
        self.flags = flags
        """Those that are waited for on such a pipe, and whose sets are still to be met. Each has
        its wait. Trails share this dictionary, so it is replaced and never changed."""
        self.reads, self.writes = reads, writes
        """The stretches of memory in which earlier reads, and earlier writes, matter."""
        self.loop = loop
        """The outermost loop around the step whose back edge the path takes."""
        self.facts = facts

    def fork(self, loop: Compound | None, facts: Facts) -> _Trail:
        return _Trail(self.pipes, self.reach, self.flags, self.reads, self.writes, loop, facts)

    def covers(self, other: _Trail) -> bool:
        """Whether it finds all that the other would."""
        return (
            not (other.pipes & ~self.pipes or self.reach & ~other.reach)
            and self.loop is other.loop
            and self.flags.keys() <= other.flags.keys()
            and self.facts.items <= other.facts.items
            and not (other.reads & ~self.reads or other.writes & ~self.writes)
        )


class _Walk:
    """Goes back from a step along every path, and adds the hazards that it meets to `answer`.

    Without `accesses`, the step conflicts with all work, as the end of a kernel does.
    """

    def __init__(
        self,
        hazards: Hazards,
        step: Step,
        accesses: list[tuple[StepAccess, Extent]] | None,
        scope: Scope | None,
        answer: Answer,
        all_flags: bool = False,
    ) -> None:
        self._hazards, self._step, self._accesses = hazards, step, accesses
        self._scope, self._answer, self._all_flags = scope, answer, all_flags
        self._pending: deque[tuple[Node, _Trail]] = deque()
        """Short paths go first: they have passed the fewest waits, so they cover longer ones."""
        self._seen: dict[Node, list[_Trail]] = defaultdict(list)
        self._landed: dict[Node, list[_Trail]] = defaultdict(list)
        """The trails that have passed each join, and those that have jumped to each node."""

    def run(self, first: _Trail) -> None:
        pending, own, muted = self._pending, self._step.bit, self._hazards.muted
        pending.append((self._step.previous, first))
        patience = stretch = _SHORT
        while pending:
            node, trail = pending.popleft()
            while trail.pipes:
                if (patience := patience - 1) < 0:
                    if (stop := self._next_stop(node, trail)) is None:
                        break
                    is_near = stop.position > max(node.position - _SHORT, node.body.begin.position)
                    # Where stops lie close together, looking for them only costs time.
                    stretch *= 2 if is_near else 1
                    patience = stretch if is_near else 0
                    if stop.position < node.position:
                        node = _jump(node, stop)
                        if not _is_new(trail.fork(trail.loop, trail.facts), self._landed[node]):
                            break
                if type(node) is Step:
                    if node.bit & (trail.pipes | own):
                        self._pass_step(node, trail)
                elif node is muted:
                    pass
                elif type(node) is Event:
                    if trail.flags if node.sets else node.target & trail.reach:
                        self._pass_event(node, trail)
                elif type(node) is BarrierNode:
                    self._pass_drain(node, trail)
                elif type(node) is Compound or type(node) is Begin:
                    self._pass_join(node, trail)
                    break
                node = node.previous

    def _next_stop(self, node: Node, trail: _Trail) -> Node | None:
        """The last node in the text, up to this one, that may change the trail or the answer.

        The trail forgets each pipe that has no conflict left to find. None if no pipe has one.
        """
        here, steps, own = node.end_position, self._hazards.steps_by_pipe, self._step.bit
        stops: list[Node | None] = []
        for bit, index in steps.items():
            if bit & trail.pipes:
                stops.append(rival := index.last_rival(trail.reads, trail.writes, here))
                if not (rival or node.body.loops):
                    trail.pipes &= ~bit
        if not (any(stops) or node.body.loops):
            return None
        if self._accesses and own in steps:
            stops.append(steps[own].last_to_touch(trail.writes, here))
        stops += [last_in(row, here) for row in self._sync_that_matters(node, trail)]
        return max([self._hazards.program.body.begin, *filter(None, stops)], key=_position)

    def _sync_that_matters(self, node: Node, trail: _Trail) -> Iterator[list[Node]]:
        sync = self._hazards.sync
        for bit, barriers in sync.barriers.items():
            if bit == _ANY or bit & trail.pipes & trail.reach:
                yield barriers
        for family, id in trail.flags:
            yield from [
                sync.sets[key] for key in ((family, id), (family, None)) if key in sync.sets
            ]
        for (source, target), row in sync.waits.items():
            if target & trail.reach and self._follows(source, target, node.body, trail):
                yield row

    def _follows(self, source: int, target: int, body: Body, trail: _Trail) -> bool:
        """Whether a wait between these pipes is worth following back to its set."""
        if not source & self._hazards.sync.leading_to(trail.pipes, trail.reach):
            return False
        if self._all_flags or len(trail.flags) <= len(EVENT_IDS):
            return True
        alike = [w for w in trail.flags.values() if w.source == source and w.target == target]
        return sum([wait.body is body for wait in alike]) <= len(EVENT_IDS)

    def _pass_step(self, node: Step, trail: _Trail) -> None:
        if node.op is self._step.op and not trail.loop:
            return  # The order between the phases of one op is the op's own business.
        reads, writes, surely_touches, surely_writes = self._hazards.conflicts.masks[node]
        is_rival = node.bit & trail.pipes and (writes & trail.writes or reads & trail.reads)
        if is_rival and (pair := self._conflict(node, trail)):
            loop = trail.loop if trail.loop in node.body.loops else None
            self._answer.hazards[Hazard(node, self._step, *pair, loop)] = None
            trail.pipes &= ~node.bit
        if node.bit == self._step.bit and self._accesses and surely_touches & trail.writes:
            trail.reads &= ~surely_writes
            trail.writes &= ~surely_touches
            if not (trail.reads or trail.writes):
                trail.pipes = 0

    def _conflict(self, node: Step, trail: _Trail) -> tuple[StepAccess, StepAccess] | None:
        if self._accesses is None:
            return node.accesses[0], StepAccess(None, ANYWHERE, True)
        conflicts = self._hazards.conflicts
        for theirs in node.accesses:
            for mine, extent in self._accesses:
                if conflicts.clashes(theirs, mine) and any(
                    conflicts.meet(conflicts.settled(theirs.extent, case), extent, trail.loop)
                    for case in trail.facts.cases(conflicts.selectors(theirs.extent))
                ):
                    return theirs, mine
        return None

    def _pass_event(self, node: Event, trail: _Trail) -> None:
        if not (node.sets or self._follows(node.source, node.target, node.body, trail)):
            return
        id = node.id.constant
        if id is None and (id := trail.facts.value(node.id)) is None:
            if (cases := trail.facts.cases(node.id.selectors)) != [trail.facts]:
                self._pending += [(node, trail.fork(trail.loop, each)) for each in cases]
                trail.pipes = 0
            return
        flag = node.family, id
        if not node.sets:
            if id >= 0 and flag not in self._hazards.balance.untrusted:
                trail.flags = trail.flags | {flag: node}
                if node.op:
                    self._answer.used[node.op] = None
        elif flag in trail.flags:
            trail.flags = trail.flags.copy()
            del trail.flags[flag]
            if node.source & (trail.pipes | ~trail.reach):
                trail.pipes &= ~node.source
                trail.reach |= node.source
                self._answer.used[node.owner] = None

    def _pass_drain(self, node: BarrierNode, trail: _Trail) -> None:
        drained = EVERY_PIPE if node.bit == _ANY else node.bit & trail.reach & ~_SCALAR
        if drained & trail.pipes:
            trail.pipes &= ~drained
            self._answer.used[node.owner] = None

    def _pass_join(self, node: Compound | Begin, trail: _Trail) -> None:
        seen = self._seen[node]
        if len(seen) >= self._hazards.most_trails and not any(each.covers(trail) for each in seen):
            trail.flags, trail.facts = {}, self._hazards.paths.nothing
        if not _is_new(trail, seen):
            return
        scope = self._scope
        for target, facts, repeated in self._hazards.paths.back(node, trail.facts):
            if scope and node is scope.loop.bodies[0].begin and not (repeated and scope.repeats):
                self._answer.is_partial = True
            else:
                loop = outermost(trail.loop, repeated, self._step) if repeated else trail.loop
                self._pending.append((target.previous, trail.fork(loop, facts)))


def _is_new(trail: _Trail, earlier: list[_Trail]) -> bool:
    """Whether it may find more than those that were at a place before. If so, it joins them."""
    for other in earlier:
        if other.covers(trail):
            return False
    earlier.append(trail)
    return True


def _position(node: Node) -> float:
    return node.position


def _jump(node: Node, stop: Node) -> Node:
    """Where a walk at `node` goes on in the same body, so as to miss nothing from `stop` back."""
    if stop.position <= node.body.begin.position:
        return node.body.begin
    target = stop.within(node.body)
    while target.next.position <= stop.position:  # Sync can share a position.
        target = target.next
    return target
