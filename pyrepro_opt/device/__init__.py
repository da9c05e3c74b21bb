"""A simulated accelerator that finds races from happens-before. See docs/reference/device.md."""

from pyrepro_opt.device.device import POISON, Device
from pyrepro_opt.device.errors import (
    CaptureError,
    DeadlockError,
    DeviceError,
    DoubleFreeError,
    LimitError,
    OutOfBoundsError,
    RaceError,
    TaskError,
    UnrecordedEventWarning,
    UseAfterFreeError,
    UseBeforeAllocationError,
    WaitTimeoutError,
)
from pyrepro_opt.device.graph import Command, Graph, TaskGroup
from pyrepro_opt.device.history import Mode
from pyrepro_opt.device.memory import Buffer, Region
from pyrepro_opt.device.pipes import Core, Flag, Rendezvous
from pyrepro_opt.device.queues import FailureMode, StreamFlag
from pyrepro_opt.device.scheduler import SCHEDULES
from pyrepro_opt.device.stream import Event, Stream
from pyrepro_opt.device.tasks import Fence, Lane, Span, Task

__all__ = [
    "POISON",
    "SCHEDULES",
    "Buffer",
    "CaptureError",
    "Command",
    "Core",
    "DeadlockError",
    "Device",
    "DeviceError",
    "DoubleFreeError",
    "Event",
    "FailureMode",
    "Fence",
    "Flag",
    "Graph",
    "Lane",
    "LimitError",
    "Mode",
    "OutOfBoundsError",
    "RaceError",
    "Region",
    "Rendezvous",
    "Span",
    "Stream",
    "StreamFlag",
    "Task",
    "TaskError",
    "TaskGroup",
    "UnrecordedEventWarning",
    "UseAfterFreeError",
    "UseBeforeAllocationError",
    "WaitTimeoutError",
]
