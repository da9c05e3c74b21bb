"""The core under streams, graphs and pipes: tasks, their dependences, and simulated time."""

import math
import random
from collections.abc import Iterable, Sequence
from functools import partial
from heapq import heappop, heappush
from itertools import count

from pyrepro_opt.device.errors import DeadlockError, DeviceError, WaitTimeoutError
from pyrepro_opt.device.history import History, Mode, TaskAccess
from pyrepro_opt.device.memory import Buffer, Memory, Use, as_region, uses_of
from pyrepro_opt.device.tasks import Action, Ancestry, Fence, Lane, Span, State, Task

SCHEDULES = ("in-order", "adversarial")
FOREVER = -1


def check_timeout(timeout: float) -> None:
    if not (timeout >= 0 or timeout == FOREVER):
        raise DeviceError(f"a timeout is {FOREVER} or at least 0, not {timeout}")


class Scheduler:
    """Runs tasks in an order that their dependences allow, while the host waits.

    A task happens after those that it names, and after all that the host had done or waited for
    when it was submitted. Nothing else orders it. Its action runs at the end of its duration.
    """

    def __init__(self, schedule: str = "in-order", seed: int = 0) -> None:
        if schedule not in SCHEDULES:
            raise ValueError(f"unknown schedule {schedule!r}; use {' or '.join(SCHEDULES)}")
        self.adversarial = schedule == "adversarial"
        self.now = 0.0
        self.timeline: list[Span] = []
        self.host_waits: list[Span] = []
        # A task that was done from the start: waiting for it orders nothing.
        self.immediate = Task(Span("the start", None, None), Ancestry(0, 0))
        self.immediate.state, self.immediate.ordered = State.DONE, True
        self._random = random.Random(seed)
        self._longest = 1e-3
        self.host = Ancestry(0, 0)
        """All that the host has done or waited for."""
        self._numbered = 0
        self._running: Task | None = None
        self._pending: dict[Task, None] = {}
        self._agenda: list[tuple[float, int, int, Task]] = []
        self._ties = count()
        # Declared accesses of tasks that may not have run yet: see `submit`'s `check_now`.
        self._foreseen: dict[Buffer, History] = {}

    def submit(
        self,
        action: Action | None = None,
        after: Iterable[Task] = (),
        *,
        reads: Sequence[Memory] = (),
        writes: Sequence[Memory] = (),
        name: str = "a task",
        origin: object = None,
        lane: Lane | None = None,
        duration: float = 0.0,
        start_up: float = 0.0,
        check_now: bool = False,
    ) -> Task:
        """Queues `action` to run after the given tasks, and returns at once.

        `reads` and `writes` are checked just before it runs, and it reports any other access with
        `touch`. With `check_now` they are also checked here, against other tasks so submitted.
        `start_up` is the part of `duration` that can pass while the lane is still busy.
        """
        if not duration >= 0:
            raise DeviceError(f"{name} cannot last {duration}")
        uses = uses_of(reads, writes) if reads or writes else ()
        if uses:
            action = partial(self._touch_then, uses, action)
        span = Span(name, origin, lane.name if lane else None)
        task = Task(span, self._here(), action, lane, duration, start_up)
        task.after = tuple(after)
        if check_now and all(earlier.ordered for earlier in task.after):
            self._order(task)
            self._foresee(task, uses)
        self._enqueue(task)
        return task

    def join(self, tasks: Iterable[Task], name: str = "a join", origin: object = None) -> Task:
        """A task that is done when all of `tasks` are."""
        return self.submit(None, tasks, name=name, origin=origin)

    def outlast(self, tasks: Iterable[Task], name: str = "a delay", origin: object = None) -> Task:
        """A task that is done when all of `tasks` are, but that orders nothing after them."""
        task = Task(Span(name, origin, None), self._here())
        task.after, task.ordered = tuple(tasks), True
        self._enqueue(task)
        return task

    def fence(self, name: str = "a fence", origin: object = None) -> Fence:
        """A task to wait for now and `signal` later."""
        return Fence(Span(name, origin, None))

    def signal(self, fence: Fence, after: Iterable[Task] = (), origin: object = None) -> None:
        """Makes `fence` complete once the given tasks have."""
        if fence.signalled:
            span = fence.span
            raise DeviceError(f"{span} is signalled twice", span.party(origin), span.party())
        fence.signalled = True
        if origin is not None:
            fence.span.origin = origin
        fence.ancestry = self._here()
        fence.after = tuple(after)
        if fence.pending:
            self._enqueue(fence)

    def touch(self, memory: Memory, mode: Mode, origin: object = None) -> None:
        """Checks and records an access by the running task, or by the host if none is running."""
        buffer, footprint = region = as_region(memory)
        actor = self._actor(origin)
        access = TaskAccess(actor.span, origin, mode, footprint)
        if self._running is None and buffer in self._foreseen:
            self._foresee(actor, [(region, mode)])
        buffer.check(access, actor.ancestry, buffer.history)

    def free(self, buffer: Buffer, origin: object = None) -> None:
        """Frees a buffer now, as the running task or the host."""
        actor = self._actor(origin)
        buffer.release(actor.span, actor.ancestry)
        self._foreseen.pop(buffer, None)

    def wait(self, task: Task, timeout: float = FOREVER, origin: object = None) -> None:
        """Blocks the host until `task` is done, which orders what the host does next after it."""
        since = self.now
        if not self.advance(task, timeout) and timeout != FOREVER:
            raise WaitTimeoutError(f"{task.span} is not done after {timeout} ms", task.span.party())
        if not self.poll(task):
            raise self.deadlock(task, origin)
        if self.now > since:
            self.host_waits.append(blocked := Span("the host's wait", origin, None))
            blocked.start, blocked.end, blocked.cause = since, self.now, task.span
        if not self._pending:
            self._foreseen.clear()

    def poll(self, task: Task) -> bool:
        """Whether `task` is done. No time passes, and a yes orders the host as a wait does."""
        if task.done:
            self.host = self.host.union(task.ancestry)
        return task.done

    def advance(self, task: Task, timeout: float = FOREVER) -> bool:
        """Lets time pass until `task` is done or dropped, without ordering the host after it.

        False means that time ran out, or that it needs something not yet submitted.
        """
        check_timeout(timeout)
        deadline = math.inf if timeout == FOREVER else self.now + timeout
        while task.pending:
            if not self._step(deadline):
                if timeout != FOREVER:
                    self.now = deadline
                return False
        return True

    def drain(self) -> None:
        """Blocks the host until every submitted task is done."""
        while self._step(math.inf):
            pass
        if self._pending:
            raise self.deadlock(next(iter(self._pending)))
        self.host = Ancestry(self._numbered, 0)
        self._foreseen.clear()

    def drop(self, tasks: Iterable[Task]) -> None:
        """Cancels tasks that have not finished. What waits for them waits for ever."""
        for task in tasks:
            if task.pending and task is not self._running:
                if task.state is State.SCHEDULED and task.lane:
                    task.lane.last = None
                task.state = State.DROPPED
                task.action, task.after = None, ()
                self._pending.pop(task, None)
                self._foreseen.clear()

    def deadlock(self, task: Task, origin: object = None) -> DeadlockError:
        """Says why `task`, which `advance` could not finish, is stuck. `origin` is the waiter."""
        path, seen = [task], {task}
        while blocker := next((earlier for earlier in path[-1].after if not earlier.done), None):
            if blocker in seen:
                # Only a fence can close a cycle: go round to it, so that its waiter comes last.
                cycle = path[path.index(blocker) :]
                closing = next(i for i, member in enumerate(cycle) if isinstance(member, Fence))
                path += cycle[: closing + 1]
                break
            path.append(blocker)
            seen.add(blocker)
        culprit = path.pop()
        if blocker:
            why = "which in turn waits for it"
        else:
            why = "which was dropped" if culprit.state is State.DROPPED else "which nothing signals"
        # Plain joins have no origin, so blame the nearest waiter that has one.
        waiters = [*(waiter.span for waiter in reversed(path)), Span("the host", origin, None)]
        waiter = next((span for span in waiters if span.origin is not None), waiters[0])
        message = f"{waiter} waits for {culprit.span}, {why}"
        return DeadlockError(message, waiter.party(), culprit.span.party())

    def _here(self) -> Ancestry:
        return self._running.ancestry if self._running else self.host

    def _actor(self, origin: object) -> Task:
        """The running task, or else a task that stands for one step of the host."""
        if self._running:
            return self._running
        step = Task(Span("the host", origin, None), self.host)
        self._number(step)
        self.host = step.ancestry
        return step

    def _number(self, task: Task) -> None:
        task.span.number = self._numbered
        task.ancestry = task.ancestry.adding(self._numbered)
        self._numbered += 1

    def _order(self, task: Task) -> None:
        for earlier in task.after:
            task.ancestry = task.ancestry.union(earlier.ancestry)
        if task.action:
            self._number(task)
        task.ordered = True

    def _foresee(self, task: Task, uses: Sequence[Use]) -> None:
        try:
            for (buffer, footprint), mode in uses:
                if buffer not in self._foreseen:
                    self._foreseen[buffer] = History()
                access = TaskAccess(task.span, None, mode, footprint)
                buffer.check(access, task.ancestry, self._foreseen[buffer])
        except DeviceError:
            # The task is refused, so its other accesses will never happen.
            self._foreseen.clear()
            raise

    def _touch_then(self, uses: Sequence[Use], action: Action | None) -> None:
        for region, mode in uses:
            self.touch(region, mode)
        if action:
            action()

    def _enqueue(self, task: Task) -> None:
        self._pending[task] = None
        for earlier in task.after:
            if earlier.state is not State.DONE:
                task.blockers += 1
                earlier.dependents.append(task)
        if not task.blockers and not self._schedule(task):
            self._finish(task)

    def _schedule(self, task: Task) -> bool:
        """Gives a ready task its times. False means that it has nothing to do and takes none."""
        span, lane = task.span, task.lane
        span.start = span.end = self.now
        for earlier in task.after:
            if span.cause is None or earlier.span.end > span.cause.end:
                span.cause = earlier.span
        if task.action is None and not task.duration:
            return False
        hidden = 0.0
        if self.adversarial and task.action:
            # Delays of every scale let one task overtake a neighbour or a whole chain.
            self._longest = max(self._longest, task.duration)
            span.start += self._longest * 2 ** (self._random.random() * 12 - 6)
        elif lane:
            if lane.last and lane.last.end > span.start:
                hidden = min(task.start_up, lane.last.end - span.start)
                span.start, span.cause = lane.last.end, lane.last
            lane.last = span
        span.end = span.start + task.duration - hidden
        task.state = State.SCHEDULED
        heappush(self._agenda, (span.end, lane.priority if lane else 0, next(self._ties), task))
        return True

    def _step(self, deadline: float) -> bool:
        """Runs the next task that ends by `deadline`, if there is one."""
        if self._running:
            raise DeviceError(f"{self._running.span} cannot wait: only the host can")
        agenda = self._agenda
        while agenda and agenda[0][3].state is State.DROPPED:
            heappop(agenda)
        if not agenda or agenda[0][0] > deadline:
            return False
        self.now, _, _, task = heappop(agenda)
        if not task.ordered:
            self._order(task)
        self._running = task
        try:
            if task.action:
                task.action()
        finally:
            self._running = None
            self._finish(task)
        return True

    def _finish(self, task: Task) -> None:
        finished = [task]
        while finished:
            task = finished.pop()
            if not task.ordered:
                self._order(task)
            task.state = State.DONE
            task.action, task.after = None, ()
            del self._pending[task]
            self.timeline.append(task.span)
            for later in task.dependents:
                later.blockers -= 1
                if not later.blockers and later.pending and not self._schedule(later):
                    finished.append(later)
            task.dependents.clear()
