"""HAL's types, each a handle to an object of the runtime."""

from __future__ import annotations

from pyrepro_opt.dialects.util import types as util
from pyrepro_opt.dialects.util.types import Reference
from pyrepro_opt.ir.constraints import COMPLEX, FLOAT, SIGNLESS, one_of
from pyrepro_opt.ir.types import I8, I16, I32, INDEX


class AllocatorType(Reference, name="!hal.allocator"):
    """Hands out the buffers of a device."""


class BufferType(Reference, name="!hal.buffer"):
    """Bytes with a memory type and a set of allowed uses."""


class BufferViewType(Reference, name="!hal.buffer_view"):
    """A buffer with a shape and an element type."""


class ChannelType(Reference, name="!hal.channel"):
    """One rank's end of a group that runs collectives."""


class CommandBufferType(Reference, name="!hal.command_buffer"):
    """Commands that are recorded now and run when they are submitted."""


class DeviceType(Reference, name="!hal.device"):
    """A device with its queues."""


class EventType(Reference, name="!hal.event"):
    """An event within a command buffer. No op takes one."""


class ExecutableType(Reference, name="!hal.executable"):
    """Code that is loaded on a device."""


class FenceType(Reference, name="!hal.fence"):
    """A point in time that queues and the host signal and wait for. A null one is reached."""


class FileType(Reference, name="!hal.file"):
    """Bytes that a queue streams into or out of a buffer."""


class SemaphoreType(Reference, name="!hal.semaphore"):
    """A timeline that fences are points on. No op takes one."""


ALLOCATOR = AllocatorType()
BUFFER = BufferType()
BUFFER_VIEW = BufferViewType()
CHANNEL = ChannelType()
COMMAND_BUFFER = CommandBufferType()
DEVICE = DeviceType()
EXECUTABLE = ExecutableType()
FENCE = FenceType()
FILE = FileType()

HOST_BUFFER = util.BUFFER
BUFFER_OR_VIEW = one_of(BUFFER, BUFFER_VIEW)
BUFFER_OR_SLOT = one_of(BUFFER, INDEX)
"""An index is a slot of the binding table that the command buffer is submitted with."""
PRIMITIVE = one_of(INDEX, SIGNLESS, FLOAT, COMPLEX)
FILL_PATTERN = one_of(I8, I16, I32)
