"""Plays unrolled kernels on their pipes, and finds the faults of that one run.

Each pipe has a clock: for every pipe, how many of its steps are known to be complete. Sets carry
clocks to waits. Two conflicting steps race unless the clock of one covers the other. A pipe that
waits for other cores has a second place in the clocks, which counts the waits that it has passed.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from typing import Literal

from pyrepro_opt.analysis.kernel.program import BarrierNode, Event, Step
from pyrepro_opt.analysis.kernel.whole import InnerEvent, Meeting
from pyrepro_opt.analysis.kernel.witness.boxes import common_bytes
from pyrepro_opt.analysis.kernel.witness.unit_flags import UnitFlags
from pyrepro_opt.analysis.kernel.witness.unrolling import Occurrence, PlacedTouch, Unrolling
from pyrepro_opt.dialects.hivm import machine
from pyrepro_opt.dialects.hivm.machine import PIPE_ALL, PIPE_S, PIPES
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

__all__ = ["Fault", "Kind", "Replay", "Task", "race"]

Kind = Literal[
    "race", "race between cores", "use after free", "double free", "deadlock", "set twice",
    "left set", "undrained", "no such id", "past its count",
]  # fmt: skip
Clock = tuple[int, ...]

_LOOK_BACK = 64
"""An access is compared with so many unordered ones of each pipe for the price of one node."""


class Task:
    """An occurrence that the scalar pipe has handed to its own."""

    __slots__ = ("at", "core", "pipe", "issued", "number", "phases")

    def __init__(self, at: Occurrence, core: Unrolling, pipe: _Pipe, issued: Clock) -> None:
        self.at, self.core, self.pipe, self.issued = at, core, pipe, issued
        self.number = 0
        """Its place among its pipe's steps, or waits for other cores, from 1, once it has run."""
        self.phases: list[Task] = []
        """The earlier steps of its op. It follows them, but no other op can rely on that."""


class Fault(NamedTuple):
    kind: Kind
    task: Task
    other: Task | None = None
    """The earlier party, or for a deadlock the set that is held up."""
    uses: tuple[PlacedTouch, PlacedTouch] | None = None
    """The earlier and the later."""
    shared: tuple[int, int] = (0, 0)

    @property
    def op(self) -> Op | None:
        """Where it shows. All work that outlasts a kernel has one cause, at the kernel's end."""
        return self.task.core.kernel.function if self.kind == "undrained" else self.task.at.node.op


class _Pipe:
    def __init__(self, name: str, index: int, zero: Clock) -> None:
        self.name, self.index = name, index
        self.known = zero
        """What is complete before its next step starts."""
        self.behind_steps = zero
        """What unit flags made some of its steps wait for, and so is complete once they are."""
        self.read_out: set[Task] = set()
        """The steps that it knows to have read their accumulators, though they may still write."""
        self.steps = 0
        self.waits_index = 0
        self.last: Task | None = None
        self.queue: deque[Task] = deque()

    def completion(self) -> Clock:
        clock = list(_join(self.known, self.behind_steps))
        clock[self.index] = self.steps
        return tuple(clock)


class _Core:
    def __init__(self, unrolling: Unrolling, first: int, zero: Clock) -> None:
        self.unrolling = unrolling
        self.pipes = {name: _Pipe(name, first + at, zero) for at, name in enumerate(PIPES)}
        self.scalar = self.pipes[PIPE_S]
        self.occurrences = iter(unrolling)
        self.is_done = False
        self.phases: list[Task] = []
        self.raised: dict[Hashable, deque[Clock]] = defaultdict(deque)
        self.unconsumed: dict[Hashable, deque[Task]] = defaultdict(deque)
        """In program order: the sets that no wait has followed, or else such waits."""
        self.times_raised: dict[int, int] = defaultdict(int)
        self.last_raise: dict[int, Task] = {}
        self.passed: dict[int, list[Task]] = defaultdict(list)
        """By the id of a flag between cores, the waits for it that have ended."""
        self.unit_flags = UnitFlags[tuple[Task, Clock]]()
        self.told = zero
        """All that it has signalled to cores that are not played."""


def _join(a: Clock, b: Clock) -> Clock:
    return a if a is b else tuple(map(max, a, b))


class Replay:
    """`is_alone` plays one core, whose waits for others end as late as they can."""

    def __init__(self, unrollings: Sequence[Unrolling], is_alone: bool) -> None:
        waiting = [
            (at, pipe)
            for at, each in enumerate(() if is_alone else unrollings)
            for pipe in sorted({wait.pipe for wait in each.kernel.meetings if not wait.peers})
        ]
        first = len(PIPES) * len(unrollings)
        zero = (0,) * (first + len(waiting))
        self._cores = [_Core(each, at * len(PIPES), zero) for at, each in enumerate(unrollings)]
        for index, (at, pipe) in enumerate(waiting, start=first):
            self._cores[at].pipes.get(pipe, self._cores[at].scalar).waits_index = index
        self._is_alone = is_alone
        self._history: dict[Hashable, dict[tuple[_Pipe, bool], list[tuple[Task, PlacedTouch]]]] = {}
        self._freed: dict[Hashable, tuple[Task, PlacedTouch]] = {}
        self._arrivals: dict[Hashable, dict[_Core, deque[tuple[Task, Clock]]]] = {}
        self._found: list[Fault] = []
        self.is_exhaustive = True
        """Whether it would have found any fault of this run."""

    def faults(self) -> Iterator[Fault]:
        is_moving = True
        while is_moving:
            is_moving = False
            for core in self._cores:
                is_moving |= self._run_queues(core)
                while not (core.scalar.queue or core.is_done):
                    self._dispatch(core)
                    is_moving = True
                    yield from self._flush()
                yield from self._flush()
        unrollings = [core.unrolling for core in self._cores]
        self.is_exhaustive &= all(each.is_complete and each.is_exact for each in unrollings)
        if not any(each.obstacle for each in unrollings):
            stuck = [fault for core in self._cores for fault in self._deadlock(core)]
            # A core that waits for its own flag is the cause, if others wait for that core.
            stuck.sort(key=lambda fault: isinstance(fault.task.at.node, Meeting))
            self.is_exhaustive &= not stuck
            yield from stuck[:1] or [fault for core in self._cores for fault in self._end(core)]

    def shared_uses(self) -> Iterator[tuple[int, Task, PlacedTouch]]:
        """The accesses that other blocks can see, each with the position of its argument."""
        for place, history in self._history.items():
            if isinstance(place, int):
                yield from [(place, *each) for records in history.values() for each in records]

    def _flush(self) -> list[Fault]:
        found, self._found = self._found, []
        return found

    def _dispatch(self, core: _Core) -> None:
        at = next(core.occurrences, None)
        if at is None:
            core.is_done = True
            return
        node = at.node
        assert isinstance(node, Step | Event | BarrierNode | Meeting)
        name = node.pipes[not node.sets] if isinstance(node, Event) else node.pipe
        task = Task(at, core.unrolling, core.pipes.get(name, core.scalar), core.scalar.known)
        if node.head is node:
            core.phases = []
        if isinstance(node, Step):
            task.phases = core.phases[:]
            core.phases.append(task)
        elif isinstance(node, Event):
            self._count(core, task, node)
        elif isinstance(node, Meeting) and at.id not in machine.PEER_FLAG_IDS:
            self._found.append(Fault("no such id", task))
        task.pipe.queue.append(task)
        self._run_queues(core)

    def _count(self, core: _Core, task: Task, event: Event) -> None:
        waiting = core.unconsumed[event.pipes, task.at.id]
        if task.at.id not in machine.EVENT_IDS:
            self._found.append(Fault("no such id", task))
        if waiting and _sets(waiting[0]) != event.sets:
            waiting.popleft()
            return
        if waiting and event.sets:
            self._found.append(Fault("set twice", task, waiting[-1]))
        waiting.append(task)

    def _run_queues(self, core: _Core) -> bool:
        has_moved = False
        while ready := [
            p for p in core.pipes.values() if p.queue and self._start(core, p.queue[0])
        ]:
            has_moved = True
            for pipe in ready:
                pipe.queue.popleft()
        return has_moved

    def _start(self, core: _Core, task: Task) -> bool:
        """Does the task, unless it has to wait."""
        node, pipe = task.at.node, task.pipe
        pipe.known = _join(pipe.known, task.issued)
        if isinstance(node, Step):
            return self._step(core, task, node)
        if isinstance(node, Event):
            raised = core.raised[node.pipes, task.at.id]
            is_inner = isinstance(node, InnerEvent)
            if is_inner and raised and not node.sets:
                raised[0] = pipe.known
            if not node.sets:
                return _consume(pipe, raised)
            raised.append(task.issued if is_inner else pipe.completion())
            return True
        assert isinstance(node, BarrierNode | Meeting)
        if isinstance(node, Meeting) and not node.peers:
            return self._wait_for_peers(core, task)
        clock = pipe.completion()
        if node.pipe == PIPE_ALL:
            if any(each.queue for each in core.pipes.values() if each is not pipe):
                return False
            clock = tuple(map(max, *[each.completion() for each in core.pipes.values()]))
        if isinstance(node, Meeting) and node.peers:
            self._signal(core, task, node.peers, clock)
        elif node.pipe != PIPE_S:
            pipe.known = clock
        return True

    def _wait_for_peers(self, core: _Core, task: Task) -> bool:
        pipe = task.pipe
        if self._is_alone:
            self.is_exhaustive = False
            return _consume(pipe, deque([core.told]))
        if not _consume(pipe, core.raised[task.at.id]):
            return False
        known = list(pipe.known)
        task.number = known[pipe.waits_index] = known[pipe.waits_index] + 1
        pipe.known = tuple(known)
        core.passed[task.at.id].append(task)
        return True

    def _signal(self, core: _Core, task: Task, peers: str, clock: Clock) -> None:
        id = task.at.id
        core.told = _join(core.told, clock)
        me, cores = core.unrolling, self._cores
        if peers in (machine.HALVES, machine.SUB_BLOCKS):
            cores = [each for each in cores if each.unrolling.seat.block == me.seat.block]
        senders = [
            c for c in cores if c.unrolling.kernel is me.kernel or peers == machine.ALL_CORES
        ]
        others = [each for each in cores if each not in senders]
        arrivals = self._arrivals.setdefault((id, peers, senders[0]), {s: deque() for s in senders})
        arrivals[core].append((task, clock))
        if all(arrivals.values()):
            clock = tuple(map(max, clock, *[each.popleft()[1] for each in arrivals.values()]))
            for receiver in others if peers == machine.HALVES else senders:
                receiver.raised[id].append(clock)
                if not self._is_alone:
                    self._expect_room(receiver, task, clock)

    def _expect_room(self, receiver: _Core, task: Task, clock: Clock) -> None:
        """A full flag has room only for a set that follows the wait for the oldest one."""
        oldest = receiver.times_raised[task.at.id] - machine.PEER_FLAG_COUNT
        receiver.times_raised[task.at.id] += 1
        receiver.last_raise[task.at.id] = task
        if oldest >= 0:
            wait = next(iter(receiver.passed[task.at.id][oldest : oldest + 1]), None)
            if wait is None or clock[wait.pipe.waits_index] < wait.number:
                self._found.append(Fault("past its count", task, wait))

    def _step(self, core: _Core, task: Task, step: Step) -> bool:
        if not all(phase.number for phase in task.phases):
            return False
        pipe, accumulator, known = task.pipe, task.at.accumulator, task.pipe.known
        if accumulator:
            if (flips := core.unit_flags.awaited(accumulator)) is None:
                return False
            for other, clock in flips:
                pipe.known = _join(pipe.known, clock)
                if accumulator.touch.writes:
                    pipe.read_out.add(other)
        pipe.steps += 1
        task.number, pipe.last = pipe.steps, task
        kernel = core.unrolling.kernel
        for use, place in [(e, p) for e in task.at.uses for p in _places(core, step, e)]:
            if freed := self._freed.get(place):
                kind: Kind = "double free" if step in kernel.frees else "use after free"
                self._found.append(Fault(kind, task, freed[0], (freed[1], use)))
                continue
            self._compare(task, use, self._history.setdefault(place, {}))
            if step in kernel.frees:
                self._freed[place] = task, use
        if accumulator and task.at.flips:
            clock = pipe.completion() if accumulator.touch.writes else pipe.known
            core.unit_flags.flip(accumulator, (task, clock))
        if accumulator and pipe.name not in kernel.chip.in_order_pipes:
            pipe.behind_steps, pipe.known = _join(pipe.behind_steps, pipe.known), known
        return True

    def _compare(
        self,
        task: Task,
        use: PlacedTouch,
        history: dict[tuple[_Pipe, bool], list[tuple[Task, PlacedTouch]]],
    ) -> None:
        box, touch, core = use.box, use.touch, task.core
        for (pipe, writes), records in history.items():
            is_in_order = pipe is task.pipe and pipe.name in core.kernel.chip.in_order_pipes
            if is_in_order or not (writes or touch.writes):
                continue
            for back, (other, theirs) in enumerate(reversed(records), start=1):
                if other.number <= task.pipe.known[pipe.index]:
                    break
                if back % _LOOK_BACK == 0:
                    core.budget.nodes -= 1
                    if core.budget.nodes < 0 or not core.scenario.assumes_nothing:
                        self.is_exhaustive = False
                        break
                if theirs.box.end <= box.first or box.end <= theirs.box.first:
                    continue
                if other is task or other in task.phases:
                    continue
                if theirs is other.at.accumulator and other in task.pipe.read_out:
                    continue
                if touch.is_atomic and theirs.touch.is_atomic:
                    continue
                if other.core is not core and not touch.rivals(theirs.touch):
                    continue
                shared = common_bytes(theirs.box, box)
                if shared and use.is_exact and theirs.is_exact:
                    self._found.append(race(other, task, theirs, use, shared))
                    _mend(other, task)
                    break
                self.is_exhaustive &= not shared and box.is_listed and theirs.box.is_listed
        history.setdefault((task.pipe, touch.writes), []).append((task, use))

    def _deadlock(self, core: _Core) -> Iterator[Fault]:
        heads = [pipe.queue[0] for pipe in core.pipes.values() if pipe.queue]
        waits = [task for task in heads if _is_wait(task)]
        # A wait that comes before its set is the cause, and the others are held up by it.
        early = [t for queue in core.unconsumed.values() for t in queue if t in waits]
        for wait in sorted(early or waits, key=lambda task: task.at.node.position)[:1]:
            node = wait.at.node
            queued = core.pipes[node.pipes[0]].queue if isinstance(node, Event) else ()
            sets = [t for t in queued if _sets(t) and _flag(t) == _flag(wait)]
            yield Fault("deadlock", wait, sets[0] if sets else None)

    def _end(self, core: _Core) -> Iterator[Fault]:
        for tasks in core.unconsumed.values():
            if tasks:
                yield Fault("left set", tasks[-1])
        for task, _ in core.unit_flags.left_set()[:1]:
            yield Fault("left set", task)
        for id, signal in core.last_raise.items():
            if core.raised[id]:
                yield Fault("left set", signal)
        for signals in [each[core] for each in self._arrivals.values() if each.get(core)]:
            yield Fault("left set", signals[-1][0])
        running = [
            pipe.last
            for pipe in core.pipes.values()
            if pipe.last and pipe is not core.scalar and core.scalar.known[pipe.index] < pipe.steps
        ]
        if running and core.unrolling.kernel.is_entry:
            yield Fault("undrained", max(running, key=lambda task: task.at.node.position))


def _places(core: _Core, step: Step, use: PlacedTouch) -> list[Hashable]:
    """The memories that an access touches, each under the name that all cores know it by."""
    kernel, seat = core.unrolling.kernel, core.unrolling.seat
    if (name := kernel.shared_name(use.memory)) is None:
        return [(core, use.memory, use.life)]
    if not kernel.is_of_one_block(use.memory):
        return [name]
    owners = kernel.owners(step, use.memory, seat.sub_block)
    return [(name, use.life, seat.block, owner) for owner in owners]


def _consume(pipe: _Pipe, raised: deque[Clock]) -> bool:
    if not raised:
        return False
    pipe.known = _join(pipe.known, raised.popleft())
    return True


def race(
    earlier: Task, later: Task, theirs: PlacedTouch, mine: PlacedTouch, shared: tuple[int, int]
) -> Fault:
    kind: Kind = "use after free" if later.at.node in later.core.kernel.frees else "race"
    kind = kind if earlier.core is later.core else "race between cores"
    return Fault(kind, later, earlier, (theirs, mine), shared)


def _mend(earlier: Task, later: Task) -> None:
    """Goes on as if the missing sync were there, so that its other victims are not reported."""
    done = list(earlier.pipe.completion())
    done[later.pipe.index] = min(done[later.pipe.index], later.number - 1)
    later.pipe.known = _join(later.pipe.known, tuple(done))


def _sets(task: Task) -> bool:
    return isinstance(task.at.node, Event) and task.at.node.sets


def _is_wait(task: Task) -> bool:
    node = task.at.node
    if task.at.accumulator:
        return all(phase.number for phase in task.phases)
    return (
        not node.sets if isinstance(node, Event) else isinstance(node, Meeting) and not node.peers
    )


def _flag(task: Task) -> Hashable:
    return (task.at.node.pipes, task.at.id) if isinstance(task.at.node, Event) else None
