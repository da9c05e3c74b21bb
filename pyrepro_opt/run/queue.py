"""Where the work of an op goes: into a submission, or straight to the host."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from pyrepro_opt.device import Lane, Mode, Stream, Task
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.op import Op
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.extents import Extent
from pyrepro_opt.run.interpreter import FAILURES, Machine, blame

_BYTES_PER_TICK = 2**20


class Queue:
    """Turns ops into tasks of the device, in the order that the region around them gives.

    Outside of an execution region there are no timepoints, so the host waits for each op's work.
    """

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._lanes: dict[Attribute | None, Lane] = {}
        self._streams: dict[Task, Stream] = {}
        """Each device stream, under the task that ends its latest submission."""
        self._lane: Lane | None = None
        self._after: list[Task] | None = None
        """What the next piece of work follows, while a region is being submitted."""
        self._siblings: list[Task] | None = None
        """In a concurrent region, the work so far."""

    def do(self, op: Op, work: Callable[[], object], size: int) -> None:
        """`work` may run much later, so it must not look at the frame. It moves `size` bytes."""
        self.add(op, lambda after: self.submit(op, work, size, after))

    def add(self, op: Op, submit: Callable[[Sequence[Task]], Task]) -> None:
        """Calls `submit` with what the op's tasks must follow. It returns the last of them."""
        task = submit(self._after or ())
        if self._after is None:
            self.machine.device.wait(task, origin=op)
        else:
            self._follow([task])

    def submit(self, op: Op, work: Callable[[], object], size: int, after: Sequence[Task]) -> Task:
        def action() -> None:
            try:
                work()
            except FAILURES as error:
                raise blame(op, error) from error
            self.machine.options.on_work(op)

        duration = 1 + size / _BYTES_PER_TICK
        return self.machine.device.submit(
            action, after, name=op.name, origin=op, lane=self._lane, duration=duration
        )

    def write(
        self, op: Op, targets: Sequence[Extent], arrays: Sequence[Array], after: Sequence[Task]
    ) -> Task:
        """Submits the copying of bytes from outside of the device."""

        def work() -> None:
            for target, array in zip(targets, arrays, strict=True):
                target.access(self.machine.device, Mode.WRITE, None)[:] = array

        return self.submit(op, work, sum(target.size for target in targets), after)

    def _follow(self, tasks: list[Task]) -> None:
        if self._siblings is None:
            self._after = tasks
        else:
            self._siblings += tasks

    def submission(
        self, op: Op, affinity: Attribute | None, after: Sequence[Task], record: Callable[[], None]
    ) -> Task:
        """Puts the work that `record` adds on a stream, as one entry, and returns its end."""
        device, stream = self.machine.device, self._stream_after(after)

        def submit(earlier: Task) -> Task:
            lane = self._lanes.setdefault(affinity, Lane(str(affinity or "the device")))
            self._lane, self._after = lane, [*dict.fromkeys([earlier, *after])]
            try:
                record()
                return device.join(self._after, f"the end of {op.name}", op)
            finally:
                self._lane = self._after = self._siblings = None

        end = stream.enqueue(submit)
        self._streams[end] = stream
        return end

    def _stream_after(self, after: Sequence[Task]) -> Stream:
        """A stream orders its entries, so a submission shares one only with what it awaits."""
        device = self.machine.device
        if awaited := next((task for task in after if task in self._streams), None):
            return self._streams.pop(awaited)
        if not device.available_streams:
            oldest = next((end for end in self._streams if device.advance(end)), None)
            if oldest:
                self._streams.pop(oldest).destroy(force=True)
        return device.stream()

    @contextmanager
    def group(self, is_concurrent: bool) -> Iterator[None]:
        """A serial or a concurrent region inside a submission."""
        start, siblings = self._after, self._siblings
        self._siblings = [] if is_concurrent else None
        yield
        ends = self._siblings or self._after or []
        self._after, self._siblings = start, siblings
        self._follow([self.machine.device.join(ends)] if len(ends) > 1 else ends)
