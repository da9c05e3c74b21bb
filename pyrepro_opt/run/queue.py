"""Where the work of an op goes: into a submission, or straight to the host."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from pyrepro_opt.device import DeviceError, Lane, Mode, Task
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.op import Op
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.extents import Extent
from pyrepro_opt.run.interpreter import Machine, blame

_BYTES_PER_TICK = 2**20


class Queue:
    """Work that no pass has scheduled yet has no timepoints, so the host waits for each piece."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._lanes: dict[Attribute | None, Lane] = {}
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
            except (ValueError, DeviceError) as error:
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

    @contextmanager
    def submission(self, affinity: Attribute | None, after: list[Task]) -> Iterator[list[Task]]:
        """The list holds the submission's last tasks once the block ends."""
        name = str(affinity or "the device")
        self._lane, self._after, ends = (
            self._lanes.setdefault(affinity, Lane(name)),
            after,
            list[Task](),
        )
        try:
            yield ends
            ends += self._after
        finally:
            self._lane = self._after = self._siblings = None

    @contextmanager
    def group(self, is_concurrent: bool) -> Iterator[None]:
        """A serial or a concurrent region inside a submission."""
        start, siblings = self._after, self._siblings
        self._siblings = [] if is_concurrent else None
        yield
        ends = self._siblings or self._after or []
        self._after, self._siblings = start, siblings
        self._follow([self.machine.device.join(ends)] if len(ends) > 1 else ends)
