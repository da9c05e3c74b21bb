"""What an op does to buffers, and the usage that each buffer must allow for it."""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.dialects.hal.enums import BUFFER_USAGE
from pyrepro_opt.ir.effects import Bytes, Read, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple


class BufferUse(NamedTuple):
    effect: Read | Write
    usage: int
    """The bits of `BUFFER_USAGE` of which the buffer needs at least one."""


class Binding(NamedTuple):
    """A range of a buffer. In a command, the buffer may be a slot of the binding table."""

    buffer: Value
    offset: Value
    length: Value

    def read(self, usage: str = "TransferSource") -> BufferUse:
        return BufferUse(
            Read(self.buffer, Bytes(self.offset, self.length)), BUFFER_USAGE.bits[usage]
        )

    def write(self, usage: str = "TransferTarget") -> BufferUse:
        return BufferUse(
            Write(self.buffer, Bytes(self.offset, self.length)), BUFFER_USAGE.bits[usage]
        )


class UsesBuffers(Op):
    def accesses(self) -> Iterable[BufferUse]:
        """What it reads and writes of device buffers, at the time that it runs."""
        return ()
