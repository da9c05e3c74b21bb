"""The device: a scheduler with memory and streams."""

from collections import deque
from collections.abc import Iterable
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyrepro_opt.device.errors import CaptureError, DeviceError
from pyrepro_opt.device.footprint import Bytes
from pyrepro_opt.device.graph import Capture
from pyrepro_opt.device.history import Mode
from pyrepro_opt.device.memory import Buffer, Memory, as_region
from pyrepro_opt.device.queues import DEFAULT_DEPTH, Completion, IdPool, StreamFlag
from pyrepro_opt.device.scheduler import Scheduler
from pyrepro_opt.device.stream import Event, Stream
from pyrepro_opt.device.tasks import Task

# NaN in most float types, and -1 in the integers.
POISON = 0xFF


class Device(Scheduler):
    """A simulated accelerator. `max_streams` does not count the default stream."""

    def __init__(self, schedule: str = "in-order", seed: int = 0, max_streams: int = 2048) -> None:
        super().__init__(schedule, seed)
        self.sq_ids, self.cq_ids = IdPool(max_streams + 1), IdPool(max_streams + 1)
        self.reports: dict[int, deque[Completion]] = {}
        self.capture: Capture | None = None
        self._streams: list[Stream] = []
        self._stream_ids, self._buffer_ids = count(), count()
        self._halted: DeviceError | None = None
        self.default_stream = self.stream(name="the default stream")

    def alloc(self, size: int, name: str | None = None) -> Buffer:
        """`size` bytes that can be used at once: poison, since real memory holds anything."""
        return Buffer(self._buffer_name(name), size, POISON)

    def wrap(self, array: NDArray[Any], name: str | None = None) -> Buffer:
        """A buffer over a C-contiguous array's own bytes."""
        name = self._buffer_name(name)
        if not array.flags.c_contiguous:
            raise DeviceError(f"{name} cannot wrap an array that is not C-contiguous", buffer=name)
        return Buffer(name, array.nbytes, data=array.reshape(-1).view(np.uint8))

    def alloc_async(
        self, size: int, after: Iterable[Task] = (), name: str | None = None, origin: object = None
    ) -> tuple[Buffer, Task]:
        """A buffer, and the task that every use of it must follow."""
        buffer = self.alloc(size, name)
        # Only a task with an action gets a place in happens-before.
        task = self.submit(lambda: None, after, name="its allocation", origin=origin)
        buffer.allocation = task.span
        return buffer, task

    def free_async(self, buffer: Buffer, after: Iterable[Task] = (), origin: object = None) -> Task:
        """Frees a buffer in a task, which must follow every use of it."""
        return self.submit(partial(self.free, buffer), after, name="a deallocation", origin=origin)

    def read(self, memory: Memory, origin: object = None) -> Bytes:
        """A copy of the bytes. It does not wait: reading what is still being written is a race."""
        self.touch(memory, Mode.READ, origin)
        return as_region(memory).data.copy()

    def write(self, memory: Memory, data: NDArray[Any] | bytes, origin: object = None) -> None:
        """Overwrites the bytes with as many from `data`, without waiting."""
        region = as_region(memory)
        source = np.frombuffer(data if isinstance(data, bytes) else data.tobytes(), np.uint8)
        self.touch(region, Mode.WRITE, origin)
        target = region.data
        if source.size != target.size:
            name = region.buffer.name
            raise DeviceError(f"cannot write {source.size} bytes to {target.size} bytes of {name}")
        target[...] = source.reshape(target.shape)

    def stream(
        self,
        priority: int = 0,
        flags: StreamFlag = StreamFlag.NONE,
        *,
        name: str | None = None,
        depth: int | None = None,
        auto_split: bool = True,
    ) -> Stream:
        """A new stream. A lower `priority` wins ties in time, and orders nothing."""
        depth = flags.depth if depth is None else depth
        if depth < 1:
            raise DeviceError(f"a stream's depth is at least 1, not {depth}")
        return Stream(self, name, priority, flags, depth, auto_split)

    def event(self) -> Event:
        """An event that is not yet recorded."""
        return Event(self)

    @property
    def available_streams(self) -> int:
        return self.sq_ids.available

    def synchronize(self) -> None:
        """Blocks the host until every task is done, and raises a stream's failure if any."""
        self.require_no_capture("synchronize the device")
        self.drain()
        self.require_running()
        for stream in self._streams:
            stream.raise_failure()

    def halt(self, failure: DeviceError) -> None:
        """Drops every stream's tasks. Streams raise `failure` until `resume`."""
        self._halted = failure
        for stream in self._streams:
            stream.abort()

    def resume(self) -> None:
        self._halted = None

    def require_running(self) -> None:
        if self._halted:
            raise self._halted

    def require_no_capture(self, call: str) -> None:
        if self.capture:
            raise CaptureError(f"cannot {call} while {self.capture.origin.name} is capturing")

    def attach(self, stream: Stream, flags: StreamFlag) -> tuple[int, int, int]:
        """A new stream's id, and those of its submission and completion queues."""
        sq_id = self.sq_ids.acquire()
        if self._streams and StreamFlag.FAST_SYNC not in flags:
            cq_id = self.cq_ids.share(self.default_stream.cq_id)
        else:
            cq_id = self.cq_ids.acquire()
            self.reports[cq_id] = deque(maxlen=DEFAULT_DEPTH)
        self._streams.append(stream)
        return next(self._stream_ids), sq_id, cq_id

    def detach(self, stream: Stream) -> None:
        self._streams.remove(stream)
        self.sq_ids.release(stream.sq_id)
        self.cq_ids.release(stream.cq_id)

    def _buffer_name(self, name: str | None) -> str:
        return name or f"buffer {next(self._buffer_ids)}"
