"""Command buffers. Recording a command only changes the command buffer; it acts at submission.

Commands run in any order or all at once, unless an execution barrier orders their stages.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import ClassVar

from pyrepro_opt.dialects.hal.access import Binding, BufferUse, UsesBuffers
from pyrepro_opt.dialects.hal.channels import Collective
from pyrepro_opt.dialects.hal.enums import (
    BUFFER_USAGE,
    COMMAND_BUFFER_MODE,
    COMMAND_CATEGORY,
    EXECUTION_STAGE,
    RESERVED_FLAGS,
)
from pyrepro_opt.dialects.hal.executables import ExecutableLookup, Export, LookupFunction
from pyrepro_opt.dialects.hal.interface import BindingSubspan, ConstantLoad
from pyrepro_opt.dialects.hal.stages import DISPATCH, TRANSFER, StageOrder
from pyrepro_opt.dialects.hal.syntax import (
    AFFINITY,
    BINDINGS,
    CONSTANTS,
    END,
    FLAGS,
    RESULT,
    at,
    clause,
    on,
    typed,
)
from pyrepro_opt.dialects.hal.types import (
    BUFFER_OR_SLOT,
    CHANNEL,
    COMMAND_BUFFER,
    DEVICE,
    EXECUTABLE,
    FILL_PATTERN,
    HOST_BUFFER,
)
from pyrepro_opt.dialects.util.launches import Interface, Launcher
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.declared import Stripped
from pyrepro_opt.ir.effects import HOST, Allocate, Barrier, Bytes, Effect, Observable, Read, Write
from pyrepro_opt.ir.fields import Operand, Operands, OptionalOperand, Property, Result
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, CopiesRange, FillsRange, Function
from pyrepro_opt.ir.kinds import STRING
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import lookup
from pyrepro_opt.ir.types import I32, I64, INDEX

_ON = on("command_buffer")
_TARGET = typed("target", "target_buffer")
_COPIED_TO = (
    f"{at('source_offset')} {_TARGET} {at('target_offset')} {clause('length')} {FLAGS} {END}"
)
_WORKGROUP_COUNT_BYTES = 3 * 4


class CommandBufferCreate(Op, name="hal.command_buffer.create"):
    """Starts to record a command buffer."""

    device = Operand(DEVICE)
    queue_affinity = Operand(I64)
    binding_capacity = OptionalOperand(INDEX)
    modes = Property(COMMAND_BUFFER_MODE)
    command_categories = Property(COMMAND_CATEGORY)
    result = Result(COMMAND_BUFFER, hint="cmd")

    syntax = (
        f"{typed('device')} {clause('mode', 'modes')} {clause('categories', 'command_categories')}"
        f" {AFFINITY} (`bindings` `(` $binding_capacity^ `)`)? {RESULT}"
    )

    @property
    def is_one_shot(self) -> bool:
        return bool(self.modes & COMMAND_BUFFER_MODE.of("OneShot"))

    def effects(self) -> Iterable[Effect]:
        yield Allocate(self.result, 0, HOST)


class CommandBufferDevice(Op, name="hal.command_buffer.device"):
    """The device that a command buffer is for."""

    command_buffer = Operand(COMMAND_BUFFER)
    result = Result(DEVICE)

    syntax = f"{_ON} {RESULT}"
    is_pure = True

    def fold(self) -> Sequence[Value] | None:
        maker = self.command_buffer.op
        return [maker.device] if isinstance(maker, CommandBufferCreate) else None


class Recording(Op):
    """An op that needs its command buffer to be open."""

    command_buffer = Operand(COMMAND_BUFFER)

    syntax = f"{_ON} {END}"

    def effects(self) -> Iterable[Effect]:
        yield Write(self.command_buffer, on=HOST)


class Finalize(Recording, name="hal.command_buffer.finalize"):
    """Ends recording, so that the command buffer can be submitted."""


class Command(Recording, UsesBuffers):
    category: ClassVar[int] = 0
    """The bits of `COMMAND_CATEGORY` that its command buffer must have."""
    stage: ClassVar[int] = DISPATCH
    """The execution stage at which it makes its accesses."""

    def early_accesses(self) -> Iterable[BufferUse]:
        """Those of its accesses that it also makes before that, at the stage `CommandProcess`."""
        return ()

    def recorded(self) -> Iterable[Effect]:
        """What it does each time that its command buffer runs."""
        return [access.effect for access in self.accesses()]


class BeginDebugGroup(Command, name="hal.command_buffer.begin_debug_group"):
    """Labels the commands up to the matching end."""

    label = Property(STRING)

    syntax = f"{_ON} {clause('label')} {END}"


class EndDebugGroup(Command, name="hal.command_buffer.end_debug_group"):
    """Ends the innermost labelled group."""


class ExecutionBarrier(Command, name="hal.command_buffer.execution_barrier"):
    """Orders later commands after earlier ones, for these stages."""

    source_stage_mask = Property(EXECUTION_STAGE)
    target_stage_mask = Property(EXECUTION_STAGE)
    flags = Property(RESERVED_FLAGS)

    syntax = (
        f"{_ON} {clause('source', 'source_stage_mask')} {clause('target', 'target_stage_mask')}"
        f" {FLAGS} {END}"
    )

    @property
    def order(self) -> StageOrder:
        return StageOrder.of(self.source_stage_mask, self.target_stage_mask)

    def recorded(self) -> Iterable[Effect]:
        return [Barrier()] if self.order.is_total else []


class OnRange(Op):
    target_buffer = Operand(BUFFER_OR_SLOT)
    target_offset = Operand(INDEX)
    length = Operand(INDEX)

    @property
    def target(self) -> Binding:
        return Binding(self.target_buffer, self.target_offset, self.length)


class CacheCommand(OnRange, Command):
    """It moves bytes between caches and changes none, so it is not an access."""

    syntax = f"{_ON} {_TARGET} {at('target_offset', 'length')} {END}"


class FlushBuffer(CacheCommand, name="hal.command_buffer.flush_buffer"):
    """Makes this device's writes to a range visible elsewhere."""


class InvalidateBuffer(CacheCommand, name="hal.command_buffer.invalidate_buffer"):
    """Makes writes to a range from elsewhere visible on this device."""


class Transfer(Command):
    flags = Property(RESERVED_FLAGS)

    category = COMMAND_CATEGORY.of("Transfer")
    stage = TRANSFER


class FillBuffer(OnRange, Transfer, FillsRange, name="hal.command_buffer.fill_buffer"):
    """Repeats a scalar over a range."""

    pattern = Operand(FILL_PATTERN)

    syntax = f"{_ON} {_TARGET} {at('target_offset', 'length')} {typed('pattern')} {FLAGS} {END}"
    repeats = "pattern"

    def accesses(self) -> Iterable[BufferUse]:
        yield self.target.write()


class _FromHost(Transfer):
    source_buffer = Operand(HOST_BUFFER)
    source_size = Operand(INDEX)
    source_offset = Operand(INDEX)


class UpdateBuffer(OnRange, _FromHost, name="hal.command_buffer.update_buffer"):
    """Writes host bytes into a range. They are copied when the command is recorded."""

    syntax = (
        f"{_ON} `source` `(` $source_buffer `:` util.sized($source_buffer, $source_size) `)`"
        f" {_COPIED_TO}"
    )

    def effects(self) -> Iterable[Effect]:
        yield Read(self.source_buffer, Bytes(self.source_offset, self.length), HOST)
        yield from super().effects()

    def accesses(self) -> Iterable[BufferUse]:
        yield self.target.write()


class _FromDevice(Transfer):
    source_buffer = Operand(BUFFER_OR_SLOT)
    source_offset = Operand(INDEX)


class CopyBuffer(OnRange, _FromDevice, CopiesRange, name="hal.command_buffer.copy_buffer"):
    """Copies one range to another."""

    syntax = f"{_ON} {typed('source', 'source_buffer')} {_COPIED_TO}"

    def accesses(self) -> Iterable[BufferUse]:
        yield Binding(self.source_buffer, self.source_offset, self.length).read()
        yield self.target.write()


def _optional_range(side: str) -> str:
    buffer = f"${side}_buffer"
    return (
        f"(`{side}` `(` {buffer}^ `:` type({buffer}) `)` {at(f'{side}_offset', f'{side}_length')})?"
    )


class CollectiveCommand(Command, name="hal.command_buffer.collective"):
    """Exchanges elements with the other ranks of a channel."""

    channel = Operand(CHANNEL)
    element_count = Operand(INDEX)
    param = OptionalOperand(I32)
    send_buffer = OptionalOperand(BUFFER_OR_SLOT)
    send_offset = OptionalOperand(INDEX)
    send_length = OptionalOperand(INDEX)
    recv_buffer = OptionalOperand(BUFFER_OR_SLOT)
    recv_offset = OptionalOperand(INDEX)
    recv_length = OptionalOperand(INDEX)
    op = Property(Stripped(Collective))

    syntax = (
        f"{_ON} {typed('channel')} {clause('op')} (`param` `(` $param^ `:` type($param) `)`)?"
        f" {_optional_range('send')} {_optional_range('recv')}"
        f" {clause('count', 'element_count')} {END}"
    )
    category = COMMAND_CATEGORY.of("Dispatch")

    def verify(self) -> None:
        send = self.send_buffer, self.send_offset, self.send_length
        recv = self.recv_buffer, self.recv_offset, self.recv_length
        if any(any(side) and not all(side) for side in (send, recv)):
            raise self.error("needs a buffer, an offset and a length together")

    def accesses(self) -> Iterable[BufferUse]:
        if self.send_buffer and self.send_offset and self.send_length:
            sent = Binding(self.send_buffer, self.send_offset, self.send_length)
            yield sent.read("DispatchStorageRead")
        if self.recv_buffer and self.recv_offset and self.recv_length:
            received = Binding(self.recv_buffer, self.recv_offset, self.recv_length)
            yield received.write("DispatchStorageWrite")

    def recorded(self) -> Iterable[Effect]:
        return [*super().recorded(), Observable()]


class _Launch(Command):
    executable = Operand(EXECUTABLE)
    entry_point = Operand(I64)


class _Arguments(Op):
    """These come last among a dispatch's operands, after its workgroup count."""

    constants = Operands(I32)
    binding_buffers = Operands(BUFFER_OR_SLOT)
    binding_offsets = Operands(INDEX)
    binding_lengths = Operands(INDEX)


class AnyDispatch(_Arguments, _Launch, Launcher):
    flags = Property(RESERVED_FLAGS)

    category = COMMAND_CATEGORY.of("Dispatch")

    @property
    def bindings(self) -> list[Binding]:
        return list(map(Binding, self.binding_buffers, self.binding_offsets, self.binding_lengths))

    def export(self) -> Export | None:
        """What it runs, if that is plain from the ops that give its target."""
        source, loaded = self.entry_point.op, self.executable.op
        ordinal = self.entry_point.constant_int
        if ordinal is not None and isinstance(loaded, ExecutableLookup):
            executable = lookup(self, SymbolRef((loaded.executable,)))
            exports = executable.walk(Export) if executable else []
            matches = [each for each in exports if each.ordinal == ordinal]
            return matches[0] if len(matches) == 1 else None
        found = lookup(self, source.entry_point) if isinstance(source, LookupFunction) else None
        return found if isinstance(found, Export) else None

    def bound_ranges(self) -> list[tuple[Value, Bytes]]:
        return [(each.buffer, Bytes(each.offset, each.length)) for each in self.bindings]

    def passed_numbers(self) -> Sequence[Value]:
        return self.constants

    def kernels(self) -> list[Function]:
        export = self.export()
        if not export or export.condition_fallback or not (kernel := export.function()):
            return []
        # Translated code takes its bindings another way, and a callee can ask for them itself.
        if kernel.is_external or kernel.signature.inputs or kernel.walk(Call):
            return []
        counts = len(export.layout.bindings), export.layout.constants
        return [kernel] if counts == (len(self.bindings), len(self.constants)) else []

    def interface(self, kernel: Function) -> Interface:
        found = Interface({}, {op.result: op.ordinal for op in kernel.walk(ConstantLoad)})
        for op in kernel.walk(BindingSubspan):
            found.takers.setdefault(op.binding, []).append(op)
        return found

    def verify(self) -> None:
        if not len(self.binding_buffers) == len(self.binding_offsets) == len(self.binding_lengths):
            raise self.error("needs one offset and one length for each binding")

    def accesses(self) -> Iterable[BufferUse]:
        """An upper bound: without the export's layout, any binding may be written."""
        export = self.export()
        declared = dict(enumerate(export.layout.bindings if export else ()))
        for place, binding in enumerate(self.bindings):
            known = declared.get(place)
            yield binding.read(
                "DispatchUniformRead" if known and known.is_uniform else "DispatchStorage"
            )
            if not (known and known.is_read_only):
                yield binding.write("DispatchStorageWrite" if known else "DispatchStorage")


def _dispatch_syntax(workgroups: str) -> str:
    target = f"{typed('target', 'executable')} {at('entry_point')}"
    return f"{_ON} {target} {workgroups} {CONSTANTS} {BINDINGS} {FLAGS} {END}"


class _DirectGrid(_Launch):
    workgroup_x = Operand(INDEX)
    workgroup_y = Operand(INDEX)
    workgroup_z = Operand(INDEX)


class Dispatch(AnyDispatch, _DirectGrid, name="hal.command_buffer.dispatch"):
    """Runs an export over a grid of workgroups."""

    syntax = _dispatch_syntax(
        f"`workgroups` `(` {at('workgroup_x', 'workgroup_y', 'workgroup_z')} `)`"
    )


class _IndirectGrid(_Launch):
    workgroups_buffer = Operand(BUFFER_OR_SLOT)
    workgroups_offset = Operand(INDEX)


class DispatchIndirect(AnyDispatch, _IndirectGrid, name="hal.command_buffer.dispatch.indirect"):
    """Runs an export over a grid whose size it reads from a buffer, as three i32."""

    syntax = _dispatch_syntax(
        f"{typed('workgroups', 'workgroups_buffer')} {at('workgroups_offset')}"
    )

    def early_accesses(self) -> Iterable[BufferUse]:
        grid = Read(self.workgroups_buffer, Bytes(self.workgroups_offset, _WORKGROUP_COUNT_BYTES))
        yield BufferUse(grid, BUFFER_USAGE.of("DispatchIndirectParameters"))

    def accesses(self) -> Iterable[BufferUse]:
        return [*self.early_accesses(), *super().accesses()]
