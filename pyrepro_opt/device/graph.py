"""Stored tasks that run any number of times, and their capture from streams."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from pyrepro_opt.device.errors import CaptureError, DeviceError, LimitError
from pyrepro_opt.device.memory import Memory
from pyrepro_opt.device.tasks import Action, Lane, Task

if TYPE_CHECKING:
    from pyrepro_opt.device.device import Device
    from pyrepro_opt.device.stream import Stream


class Command(NamedTuple):
    """A task that is not yet submitted. The fields are `Device.submit`'s arguments."""

    action: Action | None = None
    reads: Sequence[Memory] = ()
    writes: Sequence[Memory] = ()
    name: str = "a task"
    origin: object = None
    duration: float = 0.0

    def submit(
        self, device: Device, after: Iterable[Task], lane: Lane | None, check_now: bool = False
    ) -> Task:
        return device.submit(after=after, lane=lane, check_now=check_now, **self._asdict())


class Graph:
    """Commands and the order between them. The caller keeps their buffers alive."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.commands: list[Command] = []
        self.edges: list[tuple[int, ...]] = []
        self.sq_ids: list[int] = []
        self._lanes: list[Lane | None] = []
        # Why it cannot run, if it cannot.
        self.defect: str | None = None

    def add(self, command: Command, after: Iterable[int] = (), lane: Lane | None = None) -> int:
        """Stores a command that follows the numbered ones, and returns its own number."""
        edges = tuple(after)
        if not all(0 <= earlier < len(self.commands) for earlier in edges):
            raise DeviceError(f"{command.name} follows a command that is not in the graph")
        self.commands.append(command)
        self.edges.append(edges)
        self._lanes.append(lane)
        return len(self.commands) - 1

    def submit(self, after: Iterable[Task] = (), origin: object = None) -> Task:
        """Runs the graph once after the given tasks, on no stream. The result is its end."""
        start = self.device.join(after, "the start of a graph", origin)
        tasks = [start]
        self.expand(tasks, lambda command, after, lane: command.submit(self.device, after, lane))
        return self.device.join(tasks, "the end of a graph", origin)

    def expand(
        self, tasks: list[Task], submit: Callable[[Command, list[Task], Lane | None], Task]
    ) -> None:
        """Submits each command, appending to `tasks`, which holds the one task they all follow."""
        if self.defect:
            raise CaptureError(f"the graph cannot run: {self.defect}")
        for command, edges, lane in zip(self.commands, self.edges, self._lanes, strict=True):
            tasks.append(submit(command, [tasks[edge + 1] for edge in edges] or tasks[:1], lane))

    def replay(self, stream: Stream) -> None:
        """Runs the graph once, as the next entry of `stream`."""
        stream.replay(self)

    def destroy(self) -> None:
        """Gives back the submission queues that hold its tasks."""
        self.defect = self.defect or "it was destroyed"
        while self.sq_ids:
            self.device.sq_ids.release(self.sq_ids.pop())


class Branch:
    """The tasks that one stream has stored in a graph."""

    def __init__(self, graph: Graph, stream: Stream) -> None:
        self.graph = graph
        self.tail: tuple[int, ...] = ()
        self._stream = stream
        self._lane = Lane(stream.name, stream.priority)
        self._room = stream.depth
        graph.sq_ids.append(graph.device.sq_ids.share(stream.sq_id))

    def store(self, command: Command, after: tuple[int, ...] = ()) -> int:
        stream = self._stream
        if not self._room:
            if not stream.auto_split:
                raise LimitError(
                    f"{stream.name} cannot store more than {stream.depth} tasks without auto_split"
                )
            self.graph.sq_ids.append(self.graph.device.sq_ids.acquire())
            self._room = stream.depth
        self._room -= 1
        self.tail = (self.graph.add(command, self.tail + after, self._lane),)
        return self.tail[0]


class Capture:
    """A capture in progress: the stream that began it, and those that have joined."""

    def __init__(self, origin: Stream) -> None:
        self.origin = origin
        self.graph = Graph(origin.device)
        self.graph.defect = "its capture has not ended"
        self.branches = {origin: Branch(self.graph, origin)}

    def end(self) -> Graph:
        reached = set(self.branches[self.origin].tail)
        for number in reversed(range(len(self.graph.edges))):
            if number in reached:
                reached.update(self.graph.edges[number])
        for stream, branch in self.branches.items():
            if not reached.issuperset(branch.tail):
                reason = f"the last task of {stream.name} does not lead back to {self.origin.name}"
                self.abandon(reason)
                raise CaptureError(f"{reason}; record an event after it, and wait for that there")
        self.graph.defect = None
        return self.graph

    def abandon(self, reason: str) -> None:
        self.graph.defect = reason
        self.graph.destroy()


class TaskGroup:
    """Kernel launches of a graph that `Stream.update` can replace."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.members: list[int] = []

    def replace(self, launches: Sequence[Command]) -> None:
        if len(launches) != len(self.members):
            raise CaptureError(
                f"the task group has {len(self.members)} launches, "
                f"but its update has {len(launches)}"
            )
        for number, launch in zip(self.members, launches, strict=True):
            self.graph.commands[number] = launch
