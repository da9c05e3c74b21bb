"""In-order streams, and the events that order one after another."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from pyrepro_opt.device.errors import (
    CaptureError,
    DeviceError,
    Party,
    TaskError,
    UnrecordedEventWarning,
    WaitTimeoutError,
)
from pyrepro_opt.device.footprint import Bytes
from pyrepro_opt.device.graph import Branch, Capture, Command, Graph, TaskGroup
from pyrepro_opt.device.memory import Memory, as_region
from pyrepro_opt.device.queues import Completion, FailureMode, StreamFlag
from pyrepro_opt.device.scheduler import FOREVER, check_timeout
from pyrepro_opt.device.tasks import Action, Lane, State, Task

if TYPE_CHECKING:
    from pyrepro_opt.device.device import Device

Kernel = Callable[[list[Bytes], list[Bytes]], object]


class Event:
    """Stands for all that a stream had been given when the event was last recorded."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.task: Task | None = None
        self.stored: tuple[Graph, tuple[int, ...]] | None = None

    def query(self) -> bool:
        """Whether the record is complete. An event that was never recorded is."""
        self._require_live("query an event")
        return self.task is None or self.device.poll(self.task)

    def synchronize(self, timeout: float = FOREVER) -> None:
        self._require_live("synchronize an event")
        if self.task:
            _wait(self.device, self.task, timeout)

    def _require_live(self, call: str) -> None:
        self.device.require_no_capture(call)
        if self.stored:
            raise CaptureError(f"cannot {call} whose record is stored in a graph")


class Stream:
    """A queue whose tasks run in order. `Device.stream` makes one."""

    def __init__(
        self,
        device: Device,
        name: str | None,
        priority: int,
        flags: StreamFlag,
        depth: int,
        auto_split: bool,
    ) -> None:
        self.device = device
        self.id, self.sq_id, self.cq_id = device.attach(self, flags)
        self.name = name or f"stream {self.id}"
        self.priority = priority
        self.flags = flags
        self.depth = depth
        self.auto_split = auto_split
        self.failure_mode = FailureMode.CONTINUE
        self.attributes: dict[str, object] = {}
        self._lane = Lane(self.name, priority)
        # An entry is the tasks of one call; its last task is done when they all are.
        self._entries: deque[list[Task]] = deque()
        self._retired = device.immediate
        self._failure: DeviceError | None = None
        self._destroyed = False
        self._stored = Branch(Graph(device), self) if StreamFlag.PERSISTENT in flags else None
        self._group: TaskGroup | None = None
        self._update: list[Command] | None = None

    def launch(
        self,
        kernel: Kernel,
        reads: Sequence[Memory] = (),
        writes: Sequence[Memory] = (),
        *,
        name: str | None = None,
        origin: object = None,
        duration: float = 0.01,
    ) -> None:
        """Queues `kernel(reads, writes)`, on two lists of uint8 arrays, to last `duration` ms."""
        self._require_usable()
        reads, writes = tuple(reads), tuple(writes)
        name = name or str(getattr(kernel, "__name__", "a kernel"))
        action = partial(_call, kernel, reads, writes)
        command = Command(action, reads, writes, name, origin, duration)
        if self._update is not None:
            self._update.append(command)
        elif branch := self._branch:
            number = branch.store(command)
            if self._group:
                self._group.members.append(number)
        else:
            self._make_room()
            self._entries.append([self._submit(command, [self._tail], self._lane)])

    def record_event(self, event: Event | None = None) -> Event:
        """Records a new event, or `event` again. Waits already made keep the earlier record."""
        self._require_ungrouped("record an event")
        event = event or Event(self.device)
        if branch := self._branch:
            event.task, event.stored = None, (branch.graph, branch.tail)
        else:
            event.task, event.stored = self._tail, None
        return event

    def wait_event(self, event: Event, timeout: float = FOREVER) -> None:
        """Holds back later tasks until the event's latest record. A wait that times out fails."""
        self._require_ungrouped("wait for an event")
        check_timeout(timeout)
        if event.device is not self.device:
            raise DeviceError(f"{self.name} cannot wait for an event of another device")
        wait = Command(name="the wait for an event")
        if not event.task and not event.stored:
            message = f"{self.name} waits for an event that was never recorded"
            warnings.warn(message, UnrecordedEventWarning, stacklevel=2)
        elif event.stored or self._branch:
            self._store_wait(wait, event, timeout)
        elif event.task:
            self._make_room()
            if timeout == FOREVER:
                self._entries.append([self._submit(wait, [self._tail, event.task], self._lane)])
            else:
                self._entries.append(self._timed_wait(event.task, timeout))

    def replay(self, graph: Graph) -> None:
        """Queues one run of `graph`, which takes one entry."""
        self._require_ungrouped("replay a graph")
        if self._branch:
            raise CaptureError(f"{self.name} stores its tasks, so it cannot replay a graph")
        self._make_room()
        tasks = [self._submit(Command(name="the start of a graph"), [self._tail], self._lane)]
        try:
            graph.expand(tasks, self._submit)
        except DeviceError:
            self.device.drop(tasks)
            raise
        tasks.append(self._submit(Command(name="the end of a graph"), tasks, self._lane))
        self._entries.append(tasks)

    def enqueue(self, submit: Callable[[Task], Task]) -> Task:
        """Gives one entry to tasks that the caller submits itself.

        `submit` gets the task that they must follow, and returns the one that ends them.
        """
        self._require_ungrouped("enqueue tasks")
        if self._branch:
            raise CaptureError(f"{self.name} stores its tasks, so it cannot take submitted ones")
        self._make_room()
        self._entries.append([submit(self._tail)])
        return self._tail

    def synchronize(self, timeout: float = FOREVER) -> None:
        """Blocks the host until every task is done, and raises the first failure among them.

        `timeout` is in simulated milliseconds. Tasks go on after it.
        """
        self._require_alive()
        self.device.require_no_capture(f"synchronize {self.name}")
        _wait(self.device, self._tail, timeout)
        self.raise_failure()

    def query(self) -> bool:
        """Whether every task is done. No time passes."""
        self._require_alive()
        self.device.require_no_capture(f"query {self.name}")
        return self.device.poll(self._tail)

    def completions(self) -> list[Completion]:
        """This stream's reports that are still on its completion queue, oldest first."""
        self._require_alive()
        return [report for report in self.device.reports[self.cq_id] if report.stream == self.id]

    def raise_failure(self) -> None:
        """Raises, once, the first failure since the last call."""
        failure, self._failure = self._failure, None
        if failure:
            raise failure

    def abort(self) -> None:
        """Stops the running task and drops the queued ones. The stream can be used again."""
        self._retire()
        for entry in self._entries:
            self.device.drop(entry)
            # What did run of the entry still comes before the stream's later tasks.
            ran = [task for task in entry if task.state is not State.DROPPED]
            if ran:
                self._retired = self.device.join([self._retired, *ran], f"the abort of {self.name}")
        self._entries.clear()

    def stop(self) -> None:
        """Drops the queued entries, but lets the one at the head of the queue finish."""
        self._retire()
        while len(self._entries) > 1:
            self.device.drop(self._entries.pop())

    def destroy(self, force: bool = False) -> None:
        """Waits for pending tasks, or with `force` drops them, and gives back the stream's ids."""
        self._require_alive()
        if self is self.device.default_stream:
            raise DeviceError("the default stream cannot be destroyed")
        if self.capturing:
            raise CaptureError(f"cannot destroy {self.name} while it is capturing")
        if force:
            self.abort()
        else:
            self.synchronize()
        if self._stored:
            self._stored.graph.destroy()
        self._destroyed = True
        self.device.detach(self)

    @property
    def graph(self) -> Graph:
        """The tasks that a persistent stream has stored."""
        if not self._stored:
            raise DeviceError(f"{self.name} is not persistent")
        return self._stored.graph

    def clear(self) -> None:
        """Forgets a persistent stream's tasks."""
        self._require_alive()
        self.graph.destroy()
        self._stored = Branch(Graph(self.device), self)

    @property
    def capturing(self) -> bool:
        return self.device.capture is not None and self in self.device.capture.branches

    def begin_capture(self) -> Graph:
        """Stores later tasks in a graph in place of running them."""
        self._require_ungrouped("begin a capture")
        self.device.require_no_capture("begin another capture")
        if self is self.device.default_stream or self._stored:
            raise CaptureError(f"{self.name} cannot capture; use an ordinary stream")
        self.device.capture = Capture(self)
        return self.device.capture.graph

    def end_capture(self) -> Graph:
        capture = self.device.capture
        if capture is None:
            raise CaptureError(f"{self.name} is not capturing")
        if capture.origin is not self:
            raise CaptureError(f"the capture began on {capture.origin.name}, not on {self.name}")
        self._require_ungrouped("end a capture")
        self.device.capture = None
        return capture.end()

    @contextmanager
    def capture(self) -> Iterator[Graph]:
        graph = self.begin_capture()
        try:
            yield graph
        except BaseException:
            if capture := self.device.capture:
                capture.abandon("its capture failed")
                self.device.capture = None
            raise
        self.end_capture()

    @contextmanager
    def task_group(self) -> Iterator[TaskGroup]:
        """Marks the launches captured within as a group that can be updated."""
        self._require_ungrouped("begin a task group")
        branch = self._branch
        if not branch or not self.capturing:
            raise CaptureError(f"a task group needs a capture, and {self.name} is not in one")
        self._group = TaskGroup(branch.graph)
        try:
            yield self._group
        finally:
            self._group = None

    @contextmanager
    def update(self, group: TaskGroup) -> Iterator[None]:
        """The launches within replace those of `group`, for later replays."""
        self._require_ungrouped("begin an update")
        if self.capturing:
            raise CaptureError(f"{self.name} is capturing, so it cannot update a task group")
        self._update = []
        try:
            yield
            group.replace(self._update)
        finally:
            self._update = None

    @property
    def _branch(self) -> Branch | None:
        """Where tasks go when they are stored."""
        capture = self.device.capture
        return (capture and capture.branches.get(self)) or self._stored

    @property
    def _tail(self) -> Task:
        return self._entries[-1][-1] if self._entries else self._retired

    def _retire(self) -> None:
        while self._entries and self._entries[0][-1].done:
            self._retired = self._entries.popleft()[-1]

    def _make_room(self) -> None:
        self._retire()
        if len(self._entries) >= self.depth:
            head = self._entries[0][-1]
            if not self.device.advance(head):
                raise self.device.deadlock(head)
            self.device.require_running()
            self._retire()

    def _submit(self, command: Command, after: list[Task], lane: Lane | None) -> Task:
        if command.action:
            command = command._replace(action=partial(self._run, command, command.action))
        return command.submit(self.device, after, lane, check_now=True)

    def _run(self, command: Command, action: Action) -> None:
        failure = None
        try:
            action()
        except DeviceError:
            raise
        except Exception as cause:
            task = Party(f"{command.name} on {self.name}", command.origin)
            failure = TaskError(f"{task.description} raised {cause!r}", task)
            failure.__cause__ = cause
        self._report(command.name, failure)

    def _report(self, task: str, failure: DeviceError | None) -> None:
        self.device.reports[self.cq_id].append(Completion(self.id, task, failure))
        if failure and FailureMode(self.failure_mode) is FailureMode.STOP:
            self.device.halt(failure)
        elif failure:
            self._failure = self._failure or failure

    def _timed_wait(self, record: Task, timeout: float) -> list[Task]:
        """A timer and the record race to open one gate, and the winner drops the other."""
        device, name = self.device, "the wait for an event"
        gate = device.fence(name)

        def decide() -> None:
            device.drop(racers)
            device.signal(gate, [record] if record.done else [])
            if not record.done:
                late = WaitTimeoutError(f"{name} on {self.name} took over {timeout} ms")
                self._report(name, late)

        timer = device.submit(None, [self._tail], name="a timer", duration=timeout)
        arrival = device.submit(decide, [self._tail, record], name=name)
        racers = [timer, arrival, device.submit(decide, [timer], name=name)]
        return [*racers, gate]

    def _store_wait(self, wait: Command, event: Event, timeout: float) -> None:
        graph, tail = event.stored or (None, ())
        capture, branch = self.device.capture, self._branch
        if timeout != FOREVER:
            raise CaptureError("a wait that is stored in a graph takes no timeout")
        if not branch and capture and graph is capture.graph:
            branch = capture.branches[self] = Branch(graph, self)
        if not branch or graph is not branch.graph:
            raise CaptureError(
                f"{self.name} and the event that it waits for are not in the same capture"
            )
        branch.store(wait, tail)

    def _require_alive(self) -> None:
        if self._destroyed:
            raise DeviceError(f"{self.name} was destroyed")

    def _require_usable(self) -> None:
        self._require_alive()
        self.device.require_running()
        if self is self.device.default_stream:
            self.device.require_no_capture("use the default stream")

    def _require_ungrouped(self, call: str) -> None:
        self._require_usable()
        if self._group or self._update is not None:
            raise CaptureError(f"cannot {call}: a task group holds only kernel launches")


def _wait(device: Device, task: Task, timeout: float) -> None:
    try:
        device.wait(task, timeout)
    finally:
        # A halt drops the tasks waited for: it is the cause, and the better error.
        device.require_running()


def _call(kernel: Kernel, reads: Sequence[Memory], writes: Sequence[Memory]) -> None:
    inputs = [as_region(memory).data for memory in reads]
    for array in inputs:
        array.flags.writeable = False
    kernel(inputs, [as_region(memory).data for memory in writes])
