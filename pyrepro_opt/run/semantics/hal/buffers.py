"""Allocators and buffers. Each use of a buffer is held to its memory type and usage."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from pyrepro_opt.device import Buffer, Mode
from pyrepro_opt.dialects.hal import (
    buffers,
)
from pyrepro_opt.dialects.hal.access import UsesBuffers
from pyrepro_opt.dialects.hal.buffers import Traits
from pyrepro_opt.ir.effects import HOST, Bytes
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.run.extents import Extent, buffer_name
from pyrepro_opt.run.interpreter import Frame, Machine, semantics


class Allocator(dict[Buffer, Traits]):
    """The traits of each buffer that the program made. The caller's buffers allow anything."""

    def __init__(self, machine: Machine) -> None:
        self._other_owners: Counter[Buffer] = Counter()

    def count_owner(self, buffer: Buffer, change: int) -> int:
        """Adds `change` to its owners, and says whether it had just one before."""
        self._other_owners[buffer] += change
        return int(self._other_owners[buffer] == change)

    def adopt(self, buffer: Buffer, op: Any, frame: Frame) -> Extent:
        self[buffer] = Traits(frame[op.memory_types], frame[op.buffer_usage])
        return Extent.of(buffer)

    def check(self, buffer: Buffer, usage: int, on_host: bool) -> None:
        """Raises unless the buffer has any of the `usage` bits, and the user can see it."""
        traits = self.get(buffer)
        if traits and (why := traits.refusal(usage, on_host, buffer.name)):
            raise ValueError(why)


def present(buffer: Extent | None) -> Extent:
    if buffer is None:
        raise ValueError("takes a buffer that is null")
    return buffer


def bound(op: UsesBuffers, frame: Frame, table: Sequence[Extent] = ()) -> list[Extent]:
    """The range of each of the op's accesses, once it is found to be allowed.

    A buffer that is a number is that slot of `table`.
    """
    extents = []
    for (buffer, part, on), usage in op.accesses():
        assert isinstance(buffer, Value) and isinstance(part, Bytes)
        whole, (offset, length) = frame[buffer], frame.all([part.offset, part.length or 0])
        if isinstance(whole, int):
            if not 0 <= whole < len(table):
                raise ValueError(f"names slot {whole} of a binding table of {len(table)}")
            whole = table[whole]
        frame.machine.state(Allocator).check(present(whole).buffer, usage, on == HOST)
        extents.append(whole.part(offset, None if length < 0 else length))
    return extents


@semantics(buffers.MemoryType, buffers.BufferUsage)
def flags(op: buffers.MemoryType | buffers.BufferUsage, frame: Frame) -> Sequence[Any]:
    return [op.flags]


@semantics(buffers.ResolveMemoryProperties)
def traits_for(op: buffers.ResolveMemoryProperties, frame: Frame) -> Sequence[Any]:
    return op.traits


@semantics(buffers.AllocatorSelect)
def select(op: buffers.AllocatorSelect, frame: Frame) -> Sequence[Any]:
    return frame.all(op.candidates()[0])


@semantics(buffers.AllocatorAllocate)
def allocate(op: buffers.AllocatorAllocate, frame: Frame) -> Sequence[Any]:
    buffer = frame.machine.device.alloc(frame[op.result_size], buffer_name(op))
    return [frame.machine.state(Allocator).adopt(buffer, op, frame)]


@semantics(buffers.AllocatorImport)
def import_buffer(op: buffers.AllocatorImport, frame: Frame) -> Sequence[Any]:
    device, source = frame.machine.device, frame[op.source].part(frame[op.offset], frame[op.length])
    buffer = device.wrap(source.access(device, Mode.READ, op), buffer_name(op))
    return [1, frame.machine.state(Allocator).adopt(buffer, op, frame)]


@semantics(buffers.BufferAssert)
def assert_buffer(op: buffers.BufferAssert, frame: Frame) -> None:
    extent, least = present(frame[op.buffer]), frame[op.minimum_length]
    if extent.size < least:
        raise ValueError(f"needs {least} bytes, but {extent.buffer.name} has {extent.size}")
    traits = frame.machine.state(Allocator).get(extent.buffer)
    if traits and (lacking := op.lacking(traits)):
        raise ValueError(f"needs {extent.buffer.name} to be {lacking}")


@semantics(buffers.AllocationPreserve, buffers.AllocationDiscard, buffers.AllocationIsTerminal)
def ownership(op: buffers.BufferOp, frame: Frame) -> Sequence[Any]:
    change = isinstance(op, buffers.AllocationPreserve) - isinstance(op, buffers.AllocationDiscard)
    is_terminal = frame.machine.state(Allocator).count_owner(
        present(frame[op.buffer]).buffer, change
    )
    return [is_terminal] * len(op.results)


@semantics(buffers.BufferLength)
def length(op: buffers.BufferLength, frame: Frame) -> Sequence[Any]:
    return [present(frame[op.buffer]).size]


@semantics(buffers.BufferSubspan)
def subspan(op: buffers.BufferSubspan, frame: Frame) -> Sequence[Any]:
    return [present(frame[op.source_buffer]).part(frame[op.source_offset], frame[op.length])]


@semantics(buffers.BufferLoad)
def load(op: buffers.BufferLoad, frame: Frame) -> Sequence[Any]:
    return [bound(op, frame)[0].load(op.result.type, frame.machine.device, op)]


@semantics(buffers.BufferStore)
def store(op: buffers.BufferStore, frame: Frame) -> None:
    bound(op, frame)[0].store(frame[op.value], op.value.type, frame.machine.device, op)
