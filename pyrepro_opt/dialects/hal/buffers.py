"""Allocators and buffers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pyrepro_opt.dialects.hal.access import BufferUse, UsesBuffers
from pyrepro_opt.dialects.hal.enums import BUFFER_USAGE, LIFETIME, MEMORY_TYPE
from pyrepro_opt.dialects.hal.syntax import (
    AFFINITY,
    END,
    PLACEMENT,
    RESULT,
    at,
    clause,
    on,
    one_a_line,
    typed,
)
from pyrepro_opt.dialects.hal.types import ALLOCATOR, BUFFER, DEVICE, HOST_BUFFER, PRIMITIVE
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constraints import VECTOR, one_of
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.effects import HOST, Allocate, Bytes, Effect, Observable, Read, View, Write
from pyrepro_opt.ir.fields import Operand, Operands, OptionalProperty, Property, Result
from pyrepro_opt.ir.formulas import N, Terms
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Fallible
from pyrepro_opt.ir.kinds import ATTRIBUTE, STRING
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import I1, I32, I64, INDEX, VectorType, bit_width, element_of
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

_STORABLE = one_of(PRIMITIVE, VECTOR)
_MAPPABLE = BUFFER_USAGE.of("MappingScoped", "MappingPersistent")
_STORAGE = BUFFER_USAGE.of("Transfer", "DispatchStorage")
_DEVICE_LOCAL = MEMORY_TYPE.of("DeviceLocal")


class Traits(NamedTuple):
    """What a buffer is made for."""

    memory_type: int
    usage: int

    @staticmethod
    def asked_by(op: Op) -> Traits | None:
        """Those of the buffers that an op makes, if they are plain from its operands."""
        memory_type, usage = (
            _flags(getattr(op, n, None)) for n in ("memory_types", "buffer_usage")
        )
        return None if memory_type is None or usage is None else Traits(memory_type, usage)

    def refusal(self, usage: int, on_host: bool, name: str) -> str | None:
        """Why the buffer `name` cannot serve a user that needs any one of the `usage` bits."""
        if not self.usage & usage:
            needs, has = BUFFER_USAGE.names(usage), BUFFER_USAGE.names(self.usage)
            return f"needs the usage {' or '.join(needs)}, but {name} has {'|'.join(has)}"
        if not on_host and not self.memory_type & MEMORY_TYPE.of("DeviceVisible", "Optimal"):
            return f"runs on the device, but {name} is not DeviceVisible"
        return None


def _flags(value: object) -> int | None:
    if not isinstance(value, Value):
        return None
    if isinstance(value.op, ResolveMemoryProperties):
        return value.op.traits[value.index]
    return value.op.flags if isinstance(value.op, MemoryType | BufferUsage) else value.constant_int


class FlagsConstant(Op):
    """A set of flags as the integer that the runtime takes."""

    syntax = "`<` $flags `>` attr-dict `:` type($result)"
    is_pure = True


class MemoryType(FlagsConstant, name="hal.memory_type"):
    """A set of memory types, as an integer."""

    flags = Property(MEMORY_TYPE, key="type")
    result = Result(I32, hint="memory_type")


class BufferUsage(FlagsConstant, name="hal.buffer_usage"):
    """A set of buffer usages, as an integer."""

    flags = Property(BUFFER_USAGE, key="usage")
    result = Result(I32, hint="buffer_usage")


class _Candidates(Directive, name="hal.candidates"):
    grammar = "(`(` VALUE `,` VALUE `:` TYPE `,` TYPE `)`),+"

    def read(self, draft: Draft, rows: list[tuple[Name, Name, Type, Type]]) -> None:
        for device, queues, device_type, queues_type in rows:
            draft.add_values(self.fields[0].name, [device], [device_type])
            draft.add_values(self.fields[1].name, [queues], [queues_type])

    def show(self, op: AllocatorSelect, out: Printer) -> str:
        lines = [f"({out.values(pair)} : {out.types(pair)})" for pair in op.candidates()]
        return one_a_line(lines, ",", out)


class AllocatorSelect(Op, name="hal.allocator.select"):
    """Picks the device and queues on which to allocate a buffer that several share."""

    devices = Operands(DEVICE)
    queue_affinities = Operands(I64)
    memory_types = Operand(I32)
    buffer_usage = Operand(I32)
    selected_device = Result(DEVICE, hint="device")
    selected_queue_affinity = Result(I64, hint="queue_affinity")

    syntax = (
        "`from` `(` `[` hal.candidates($devices, $queue_affinities) `]` `)`"
        f" {PLACEMENT} `:` type($selected_device) `,` type($selected_queue_affinity) {END}"
    )
    is_pure = has_even_operands = True

    def fits_syntax(self) -> bool:
        return bool(self.devices)

    def candidates(self) -> list[tuple[Value, Value]]:
        return list(zip(self.devices, self.queue_affinities, strict=True))

    def fold(self) -> Sequence[Value] | None:
        distinct = list(dict.fromkeys(self.candidates()))
        return distinct[0] if len(distinct) == 1 else None


class ResolveMemoryProperties(Op, name="hal.allocator.resolve_memory_properties"):
    """The memory types and usage that suit a resource of this lifetime and affinity."""

    affinity = OptionalProperty(ATTRIBUTE)
    lifetime = Property(LIFETIME)
    memory_types = Result(I32, hint="memory_types")
    buffer_usage = Result(I32, hint="buffer_usage")

    syntax = (
        f"(`for` `(` $affinity^ `)`)? {clause('lifetime')}"
        f" `:` type($memory_types) `,` type($buffer_usage) {END}"
    )
    is_pure = True

    @property
    def traits(self) -> Traits:
        if self.lifetime == "staging":
            memory_type = MEMORY_TYPE.of("HostLocal", "DeviceVisible")
            return Traits(memory_type, BUFFER_USAGE.of("Transfer", "Mapping"))
        sharing = BUFFER_USAGE.of("SharingImmutable") if self.lifetime == "constant" else 0
        return Traits(_DEVICE_LOCAL, _STORAGE | sharing)


class AllocatorOp(Op):
    allocator = Operand(ALLOCATOR)
    queue_affinity = Operand(I64)
    memory_types = Operand(I32)
    buffer_usage = Operand(I32)


class AllocatorAllocate(AllocatorOp, name="hal.allocator.allocate"):
    """Allocates a buffer at once."""

    result_size = Operand(INDEX)
    result = Result(BUFFER, hint="buffer")

    syntax = f"{on('allocator')} {AFFINITY} {PLACEMENT} `:` util.sized($result, $result_size) {END}"

    def effects(self) -> Iterable[Effect]:
        yield Allocate(self.result, self.result_size, HOST)


class AllocatorImport(AllocatorOp, name="hal.allocator.import"):
    """Tries to make host memory a buffer, with no copy. If it cannot, the buffer is null."""

    source = Operand(HOST_BUFFER)
    offset = Operand(INDEX)
    length = Operand(INDEX)
    did_import = Result(I1, hint="did_import")
    result = Result(BUFFER, hint="mapped")

    syntax = (
        f"{on('allocator')} {typed('source')} {at('offset', 'length')} {AFFINITY} {PLACEMENT}"
        f" `:` type($did_import) `,` type($result) {END}"
    )

    def effects(self) -> Iterable[Effect]:
        yield View(self.result, self.source, Bytes(self.offset, self.length))


class BufferOp(Op):
    buffer = Operand(BUFFER)

    syntax = f"{on('buffer')} {RESULT}"

    def effects(self) -> Iterable[Effect]:
        return () if self.is_pure else (Observable(),)


class BufferAssert(BufferOp, Fallible, name="hal.buffer.assert"):
    """Fails unless a buffer is this long, has these types and usages, and suits an allocator."""

    allocator = Operand(ALLOCATOR)
    minimum_length = Operand(INDEX)
    message = Property(STRING)
    memory_types = Property(MEMORY_TYPE)
    buffer_usage = Property(BUFFER_USAGE)

    syntax = (
        f"{on('buffer')} {clause('message')} {typed('allocator')} {clause('minimum_length')}"
        f" {PLACEMENT} {END}"
    )

    def lacking(self, traits: Traits) -> str | None:
        """The memory types, or else the usages, that it asks for and such a buffer has not."""
        wanted = self.memory_types, self.buffer_usage
        for kind, bits, has in zip((MEMORY_TYPE, BUFFER_USAGE), wanted, traits, strict=True):
            if bits & ~has:
                return "|".join(kind.names(bits & ~has))
        return None


class AllocationPreserve(BufferOp, name="hal.buffer.allocation.preserve"):
    """Adds an owner to a buffer's allocation."""

    syntax = f"{on('buffer')} {END}"


class AllocationDiscard(BufferOp, name="hal.buffer.allocation.discard"):
    """Takes an owner from a buffer's allocation, and says whether it was the last."""

    result = Result(I1, hint="was_terminal")


class AllocationIsTerminal(BufferOp, name="hal.buffer.allocation.is_terminal"):
    """Whether a buffer's allocation has just one owner."""

    result = Result(I1, hint="is_terminal")


class BufferLength(BufferOp, name="hal.buffer.length"):
    """A buffer's size in bytes."""

    result = Result(INDEX, hint="length")

    is_pure = True

    def fold(self) -> Sequence[Value] | None:
        # An allocation may be larger than was asked for, but a subspan is exact.
        return [self.buffer.op.length] if isinstance(self.buffer.op, BufferSubspan) else None

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.dimension(value)


class BufferSubspan(Op, name="hal.buffer.subspan"):
    """A range of a buffer, as a buffer."""

    source_buffer = Operand(BUFFER)
    source_offset = Operand(INDEX)
    length = Operand(INDEX)
    result = Result(BUFFER, hint="buffer")

    syntax = f"{on('source_buffer')} {at('source_offset', 'length')} {RESULT}"
    is_pure = True

    def effects(self) -> Iterable[Effect]:
        yield View(self.result, self.source_buffer, Bytes(self.source_offset, self.length))


def _bytes_of(value: Value, offset: Value) -> Bytes:
    count = value.type.count if isinstance(value.type, VectorType) else 1
    width = bit_width(element_of(value.type))
    return Bytes(offset, (width + 7) // 8 * count if width and count else None)


class HostAccess(UsesBuffers):
    def effects(self) -> Iterable[Effect]:
        return [access.effect for access in self.accesses()]


class BufferLoad(HostAccess, name="hal.buffer.load"):
    """Reads a value from a buffer on the host."""

    source_buffer = Operand(BUFFER)
    source_offset = Operand(INDEX)
    result = Result(_STORABLE)

    syntax = f"{on('source_buffer')} {at('source_offset')} {RESULT}"

    def accesses(self) -> Iterable[BufferUse]:
        part = _bytes_of(self.result, self.source_offset)
        yield BufferUse(
            Read(self.source_buffer, part, HOST), _MAPPABLE | BUFFER_USAGE.of("TransferSource")
        )


class BufferStore(HostAccess, name="hal.buffer.store"):
    """Writes a value into a buffer on the host."""

    value = Operand(_STORABLE)
    target_buffer = Operand(BUFFER)
    target_offset = Operand(INDEX)

    syntax = f"{on('target_buffer')} {at('target_offset')} {typed('value')} {END}"

    def accesses(self) -> Iterable[BufferUse]:
        part = _bytes_of(self.value, self.target_offset)
        yield BufferUse(
            Write(self.target_buffer, part, HOST), _MAPPABLE | BUFFER_USAGE.of("TransferTarget")
        )
