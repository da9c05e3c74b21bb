"""The pipes of an AI core, and the flags and barriers that order them."""

from collections import deque
from collections.abc import Iterable, Sequence

from pyrepro_opt.device.memory import Memory
from pyrepro_opt.device.scheduler import Scheduler
from pyrepro_opt.device.tasks import Action, Fence, Lane, Task


class Flag:
    """A counting flag: its k-th wait matches its k-th set, whichever is submitted first."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.unconsumed: deque[Task] = deque()
        self.unanswered: deque[Fence] = deque()


class _Pipe:
    def __init__(self, name: str) -> None:
        self.lane = Lane(name)
        # What later tasks wait for, and what a set or a barrier waits for besides.
        self.gate: list[Task] = []
        self.issued: list[Task] = []


class Core:
    """Pipes, made on first use, whose tasks are unordered even within one pipe.

    The scalar pipe is the exception: it runs in order, and its waits hold back every pipe.
    """

    def __init__(self, device: Scheduler, name: str = "", scalar_pipe: str = "PIPE_S") -> None:
        self._device = device
        self._name = name
        self._pipes: dict[str, _Pipe] = {}
        self._gate: list[Task] = []
        self._scalar = self._pipe(scalar_pipe)

    def issue(
        self,
        pipe: str,
        action: Action | None = None,
        after: Iterable[Task] = (),
        *,
        reads: Sequence[Memory] = (),
        writes: Sequence[Memory] = (),
        name: str = "a task",
        origin: object = None,
        duration: float = 0.0,
        start_up: float = 0.0,
    ) -> Task:
        """Submits work to a pipe. `after` orders the stages of an op that spans two pipes."""
        queue = self._pipe(pipe)
        earlier = [*after, *queue.gate, *self._gate]
        if queue is self._scalar:
            earlier += queue.issued
            queue.issued = []
        task = self._device.submit(
            action,
            earlier,
            reads=reads,
            writes=writes,
            name=name,
            origin=origin,
            lane=queue.lane,
            duration=duration,
            start_up=start_up,
        )
        queue.issued.append(task)
        return task

    def set_flag(self, pipe: str, flag: Flag, origin: object = None) -> Task:
        """Raises `flag` once the pipe's earlier tasks are complete. Later ones do not wait."""
        task = self.completion(pipe, f"the set of {flag.name}", origin)
        self.raise_flag(flag, task)
        return task

    def raise_flag(self, flag: Flag, after: Task) -> None:
        """Raises `flag` once a task of any core is done."""
        if flag.unanswered:
            self._device.signal(flag.unanswered.popleft(), [after], after.span.origin)
        else:
            flag.unconsumed.append(after)

    def wait_flag(self, pipe: str, flag: Flag, origin: object = None) -> Task:
        """Holds back the pipe's later tasks until the matching set."""
        if flag.unconsumed:
            raised = flag.unconsumed.popleft()
        else:
            raised = self._device.fence(flag.name)
            flag.unanswered.append(raised)
        return self.hold(pipe, [raised], "the wait", origin)

    def barrier(self, pipe: str, origin: object = None) -> Task:
        """Orders the pipe's later tasks after its earlier ones."""
        task = self.completion(pipe, "the barrier", origin)
        queue = self._pipe(pipe)
        # The scalar pipe is in order already, and its gate would pass to every other pipe.
        if queue is not self._scalar:
            queue.gate = [task]
        return task

    def barrier_all(self, origin: object = None) -> Task:
        """Orders the later tasks of every pipe after the earlier tasks of every pipe."""
        earlier = self._gate.copy()
        for queue in self._pipes.values():
            earlier += queue.gate + queue.issued
            queue.gate, queue.issued = [], []
        task = self._marker(self._scalar, earlier, "the barrier of all pipes", origin)
        self._gate = [task]
        return task

    def completion(self, pipe: str, name: str, origin: object = None) -> Task:
        """A task that is done when all that was issued to the pipe is."""
        queue = self._pipe(pipe)
        task = self._marker(queue, [*queue.issued, *queue.gate, *self._gate], name, origin)
        queue.issued = [task]
        return task

    def hold(self, pipe: str, until: Iterable[Task], name: str, origin: object = None) -> Task:
        """Holds back the pipe's later tasks until the given ones are done."""
        queue = self._pipe(pipe)
        task = self._marker(queue, [*queue.gate, *self._gate, *until], name, origin)
        if queue is self._scalar:
            self._gate = [task]
        else:
            queue.gate = [task]
        return task

    def _marker(self, queue: _Pipe, after: list[Task], name: str, origin: object) -> Task:
        return self._device.submit(None, after, name=name, origin=origin, lane=queue.lane)

    def _pipe(self, name: str) -> _Pipe:
        if name not in self._pipes:
            self._pipes[name] = _Pipe(f"{name} of {self._name}" if self._name else name)
        return self._pipes[name]


class Rendezvous:
    """A barrier between cores: the k-th arrival of each meets the k-th of all the others."""

    def __init__(self, device: Scheduler, cores: Sequence[Core], name: str = "a barrier") -> None:
        self._device = device
        self._name = name
        self._arrivals = dict.fromkeys(cores, 0)
        self._rounds: dict[int, tuple[Fence, list[Task]]] = {}

    def arrive(self, core: Core, after: Task) -> Fence:
        """Counts `core` in once `after` is done. Pass the result to `Core.hold`."""
        number = self._arrivals[core]
        self._arrivals[core] += 1
        if number not in self._rounds:
            self._rounds[number] = self._device.fence(f"the last arrival at {self._name}"), []
        everyone, arrived = self._rounds[number]
        arrived.append(after)
        if len(arrived) == len(self._arrivals):
            del self._rounds[number]
            self._device.signal(everyone, arrived)
        return everyone
