"""Stream settings, and the pools that queue ids come from."""

import enum
from heapq import heappop, heappush
from typing import NamedTuple

from pyrepro_opt.device.errors import DeviceError, LimitError

DEFAULT_DEPTH = 2048
CONTROL_DEPTH = 1022
HUGE_DEPTH = 32768


class StreamFlag(enum.Flag):
    """The kinds of stream."""

    NONE = 0
    CONTROL = enum.auto()
    HUGE = enum.auto()
    PERSISTENT = enum.auto()
    FAST_SYNC = enum.auto()

    @property
    def depth(self) -> int:
        if StreamFlag.CONTROL in self:
            return CONTROL_DEPTH
        return HUGE_DEPTH if StreamFlag.HUGE in self else DEFAULT_DEPTH


class FailureMode(enum.Enum):
    """What follows a failed task: its stream goes on, or every stream of the device halts."""

    CONTINUE = "continue"
    STOP = "stop"


class Completion(NamedTuple):
    """A task's report on a completion queue."""

    stream: int
    task: str
    error: DeviceError | None


class IdPool:
    """Hands out the lowest free id, and takes it back when its last holder lets go."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._returned: list[int] = []
        self.holders: dict[int, int] = {}

    @property
    def available(self) -> int:
        return self._limit - len(self.holders)

    def acquire(self) -> int:
        if not self.available:
            raise LimitError("the device has no stream left; destroy a stream or a graph")
        taken = heappop(self._returned) if self._returned else len(self.holders)
        self.holders[taken] = 1
        return taken

    def share(self, taken: int) -> int:
        self.holders[taken] += 1
        return taken

    def release(self, taken: int) -> None:
        self.holders[taken] -= 1
        if not self.holders[taken]:
            del self.holders[taken]
            heappush(self._returned, taken)
