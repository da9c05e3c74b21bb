"""Work on a device's queues. Only fences order it: a queue need not keep submission order."""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.dialects.hal.access import Binding, BufferUse, UsesBuffers
from pyrepro_opt.dialects.hal.enums import (
    ALLOCA_FLAGS,
    DEALLOCA_FLAGS,
    MEMORY_ACCESS,
    RESERVED_FLAGS,
)
from pyrepro_opt.dialects.hal.fences import FenceSignal, is_null
from pyrepro_opt.dialects.hal.syntax import (
    AFFINITY,
    BINDINGS,
    END,
    FLAGS,
    PLACEMENT,
    RESULT,
    at,
    clause,
    on,
    typed,
)
from pyrepro_opt.dialects.hal.types import (
    BUFFER,
    COMMAND_BUFFER,
    DEVICE,
    FENCE,
    FILE,
    FILL_PATTERN,
    HOST_BUFFER,
)
from pyrepro_opt.ir.effects import (
    HOST,
    Allocate,
    Bytes,
    Effect,
    Free,
    Observable,
    Read,
    Signal,
    Unknown,
    View,
    Wait,
    Write,
)
from pyrepro_opt.ir.fields import Operand, Operands, Property, Result
from pyrepro_opt.ir.interfaces import CopiesRange, FillsRange
from pyrepro_opt.ir.op import Op, pattern
from pyrepro_opt.ir.rewriter import Rewriter
from pyrepro_opt.ir.types import I32, I64, INDEX

_QUEUED = (
    f"{on('device')} {AFFINITY} {clause('wait', 'wait_fence')} {clause('signal', 'signal_fence')}"
)
_TARGET = f"{typed('target')} {at('target_offset')} {clause('length')}"


class OnDevice(Op):
    device = Operand(DEVICE)
    queue_affinity = Operand(I64)


class FileFromMemory(OnDevice, name="hal.ex.file.from_memory"):
    """A range of host memory, as a file."""

    buffer = Operand(HOST_BUFFER)
    offset = Operand(INDEX)
    length = Operand(INDEX)
    flags = Operand(I32)
    access = Property(MEMORY_ACCESS)
    result = Result(FILE, hint="memory_file")

    syntax = (
        f"{typed('device')} {AFFINITY} {clause('access')} {typed('buffer')}"
        f" `` `[` $offset `for` $length `]` {FLAGS} {RESULT}"
    )

    def effects(self) -> Iterable[Effect]:
        yield View(self.result, self.buffer, Bytes(self.offset, self.length))


class QueueFlush(OnDevice, name="hal.device.queue.flush"):
    """Hands pending submissions to the device. It waits for nothing."""

    syntax = f"{on('device')} {AFFINITY} {END}"

    def effects(self) -> Iterable[Effect]:
        yield Observable()


class QueueOp(OnDevice, UsesBuffers):
    """Waits for one fence, does its work, and signals another."""

    wait_fence = Operand(FENCE)
    signal_fence = Operand(FENCE)
    flags = Property(RESERVED_FLAGS)

    def work(self) -> Iterable[Effect]:
        """What happens between the two fences."""
        return [access.effect for access in self.accesses()]

    def effects(self) -> Iterable[Effect]:
        return [Wait(self.wait_fence), *self.work(), Signal(self.signal_fence)]

    def verify(self) -> None:
        if self.wait_fence is self.signal_fence and not is_null(self.wait_fence):
            raise self.error("waits for the fence that it signals, so it could never start")


class QueueBarrier(QueueOp, name="hal.device.queue.barrier"):
    """Signals one fence when another is reached."""

    syntax = f"{_QUEUED} {FLAGS} {END}"


class QueueAlloca(QueueOp, name="hal.device.queue.alloca"):
    """A buffer that may be used once the signal fence is reached."""

    pool = Operand(I64)
    memory_types = Operand(I32)
    buffer_usage = Operand(I32)
    result_size = Operand(INDEX)
    flags = Property(ALLOCA_FLAGS)
    result = Result(BUFFER, hint="transient_buffer")

    syntax = (
        f"{_QUEUED} {clause('pool')} {PLACEMENT} {FLAGS}"
        f" `:` util.sized($result, $result_size) {END}"
    )

    def work(self) -> Iterable[Effect]:
        yield Allocate(self.result, self.result_size)


class QueueDealloca(QueueOp, name="hal.device.queue.dealloca"):
    """Frees a buffer once the wait fence is reached."""

    buffer = Operand(BUFFER)
    flags = Property(DEALLOCA_FLAGS)

    syntax = f"{_QUEUED} {typed('buffer')} {FLAGS} {END}"

    def work(self) -> Iterable[Effect]:
        yield Free(self.buffer)


class QueueFill(QueueOp, FillsRange, name="hal.device.queue.fill"):
    """Repeats a scalar over a range."""

    target = Operand(BUFFER)
    target_offset = Operand(INDEX)
    length = Operand(INDEX)
    pattern = Operand(FILL_PATTERN)

    syntax = f"{_QUEUED} {_TARGET} {typed('pattern')} {FLAGS} {END}"
    repeats = "pattern"

    def accesses(self) -> Iterable[BufferUse]:
        yield Binding(self.target, self.target_offset, self.length).write()


class QueueTransfer(QueueOp):
    """Moves `length` bytes from a source to a target. Each member declares those in order."""

    syntax = f"{_QUEUED} {typed('source')} {at('source_offset')} {_TARGET} {FLAGS} {END}"


class QueueUpdate(QueueTransfer, name="hal.device.queue.update"):
    """Writes host bytes into a buffer. They are copied when it is submitted."""

    source = Operand(HOST_BUFFER)
    source_offset = Operand(INDEX)
    target = Operand(BUFFER)
    target_offset = Operand(INDEX)
    length = Operand(INDEX)

    def accesses(self) -> Iterable[BufferUse]:
        yield Binding(self.target, self.target_offset, self.length).write()

    def effects(self) -> Iterable[Effect]:
        yield Read(self.source, Bytes(self.source_offset, self.length), HOST)
        yield from super().effects()


class QueueCopy(QueueTransfer, CopiesRange, name="hal.device.queue.copy"):
    """Copies a range of one buffer to another."""

    source = Operand(BUFFER)
    source_offset = Operand(INDEX)
    target = Operand(BUFFER)
    target_offset = Operand(INDEX)
    length = Operand(INDEX)

    def accesses(self) -> Iterable[BufferUse]:
        yield Binding(self.source, self.source_offset, self.length).read()
        yield Binding(self.target, self.target_offset, self.length).write()


class QueueRead(QueueTransfer, name="hal.device.queue.read"):
    """Copies a range of a file into a buffer."""

    source = Operand(FILE)
    source_offset = Operand(I64)
    target = Operand(BUFFER)
    target_offset = Operand(INDEX)
    length = Operand(INDEX)

    def accesses(self) -> Iterable[BufferUse]:
        yield Binding(self.target, self.target_offset, self.length).write()

    def work(self) -> Iterable[Effect]:
        return [Read(self.source, Bytes(self.source_offset, self.length)), *super().work()]


class QueueWrite(QueueTransfer, name="hal.device.queue.write"):
    """Copies a range of a buffer into a file."""

    source = Operand(BUFFER)
    source_offset = Operand(INDEX)
    target = Operand(FILE)
    target_offset = Operand(I64)
    length = Operand(INDEX)

    def accesses(self) -> Iterable[BufferUse]:
        yield Binding(self.source, self.source_offset, self.length).read()

    def work(self) -> Iterable[Effect]:
        return [*super().work(), Write(self.target, Bytes(self.target_offset, self.length))]


class Submission(QueueOp):
    """Runs a command buffer.

    The op alone cannot tell what that touches. Whoever knows the commands puts what each has
    `recorded()` in place of the `Unknown`, and finds the slots that they name in `table`.
    """

    command_buffer = Operand(COMMAND_BUFFER)

    @property
    def table(self) -> list[Binding]:
        """A command's offset into a slot counts from the offset of its entry here."""
        return []

    def work(self) -> Iterable[Effect]:
        return Read(self.command_buffer), Unknown()


class QueueExecute(Submission, name="hal.device.queue.execute"):
    """Runs a command buffer."""

    syntax = f"{_QUEUED} {clause('commands', 'command_buffer')} {FLAGS} {END}"


class QueueExecuteIndirect(Submission, name="hal.device.queue.execute.indirect"):
    """Runs a command buffer, with a range of a buffer for each slot that its commands name."""

    binding_buffers = Operands(BUFFER)
    binding_offsets = Operands(INDEX)
    binding_lengths = Operands(INDEX)

    syntax = f"{_QUEUED} {clause('commands', 'command_buffer')} {BINDINGS} {FLAGS} {END}"
    has_even_operands = True

    def verify(self) -> None:
        super().verify()
        if not len(self.binding_buffers) == len(self.binding_offsets) == len(self.binding_lengths):
            raise self.error("needs one offset and one length for each binding")

    @property
    def table(self) -> list[Binding]:
        return list(map(Binding, self.binding_buffers, self.binding_offsets, self.binding_lengths))


@pattern(QueueBarrier)
def signal_at_once(op: QueueBarrier, rewriter: Rewriter) -> bool:
    """A barrier that waits for nothing need not go through a queue."""
    if not is_null(op.wait_fence):
        return False
    if not is_null(op.signal_fence):
        rewriter.create(FenceSignal, fence=op.signal_fence)
    rewriter.erase(op)
    return True
