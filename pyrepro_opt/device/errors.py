"""What the device raises."""

from typing import ClassVar, NamedTuple


class Party(NamedTuple):
    """One of the tasks that an error is about."""

    description: str
    origin: object


class DeviceError(Exception):
    """The base of every device error; raised itself for a call that makes no sense.

    `task` is where the fault shows and `other` is the task that it conflicts with. `buffer` is a
    buffer's name, and `bytes` the range of it at fault.
    """

    kind: ClassVar[str] = "invalid-call"

    def __init__(
        self,
        message: str,
        task: Party | None = None,
        other: Party | None = None,
        buffer: str | None = None,
        bytes: range | None = None,
    ) -> None:
        super().__init__(f"{self.kind}: {message}")
        self.message = message
        self.task = task
        self.other = other
        self.buffer = buffer
        self.bytes = bytes

    @property
    def origin(self) -> object:
        return self.task.origin if self.task else None

    @property
    def other_origin(self) -> object:
        return self.other.origin if self.other else None


class RaceError(DeviceError):
    """Two accesses share bytes, one changes them, and nothing orders the two."""

    kind = "race"


class UseAfterFreeError(DeviceError):
    """An access is not ordered before the buffer's free, which is `other`."""

    kind = "use-after-free"


class UseBeforeAllocationError(DeviceError):
    """An access is not ordered after the buffer's allocation, which is `other`."""

    kind = "use-before-allocation"


class DoubleFreeError(DeviceError):
    """A buffer is freed a second time."""

    kind = "double-free"


class OutOfBoundsError(DeviceError):
    """An access reaches outside its buffer."""

    kind = "out-of-bounds"


class DeadlockError(DeviceError):
    """`task` waits for `other`, which can never finish."""

    kind = "deadlock"


class CaptureError(DeviceError):
    """A rule of capture, task groups or their update is broken."""

    kind = "capture"


class LimitError(DeviceError):
    """The device is out of streams, or a queue that cannot drain is full."""

    kind = "limit"


class WaitTimeoutError(DeviceError, TimeoutError):
    """A wait ran out of simulated time."""

    kind = "timeout"


class TaskError(DeviceError):
    """A stream's kernel raised an exception, which is this error's `__cause__`."""

    kind = "task-failed"


class UnrecordedEventWarning(UserWarning):
    """A stream waits on an event that was never recorded, which orders nothing."""
