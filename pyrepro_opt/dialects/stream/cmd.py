"""The command phase: reads and writes of ranges of allocated memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from pyrepro_opt.dialects.stream.attributes import ACCESSES, AFFINITY, Collective
from pyrepro_opt.dialects.stream.executable import Dispatch
from pyrepro_opt.dialects.stream.families import ATTRIBUTES, Size, Sizes, Streamable
from pyrepro_opt.dialects.stream.types import (
    BINDING,
    CHANNEL,
    NATIVE_PATTERN,
    ON_DEVICE,
    PRIMITIVE,
    RESOURCE,
)
from pyrepro_opt.dialects.util.launches import Launcher
from pyrepro_opt.ir.declared import Stripped
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.effects import Bytes, Effect, Observable, Queue, Read, Write
from pyrepro_opt.ir.fields import Operand, Operands, OptionalOperand, OptionalProperty, Property
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import CopiesRange, FillsRange, Function, expect_types
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import I32, INDEX

TARGET_RANGE = "$target `[` $target_offset `for` $target_length `]`"
TARGET = "util.sized($target, $target_size)"


class Command(Streamable):
    phase = "cmd"


class CacheCommand(Command):
    """Tells the device about a range. It is not an access, but must stay."""

    target = Operand(RESOURCE)
    target_size = Size("target")
    target_offset = Operand(INDEX)
    target_length = Operand(INDEX)

    syntax = f"{TARGET_RANGE} `:` {TARGET} {ATTRIBUTES}"

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Observable()


class CmdFlush(CacheCommand, name="stream.cmd.flush"):
    """Makes what was written to a range available to another device or the host."""

    source_affinity = OptionalProperty(AFFINITY)

    syntax = f"(`to` `(` $source_affinity^ `)`)? {CacheCommand.syntax}"


class CmdInvalidate(CacheCommand, name="stream.cmd.invalidate"):
    """Makes what another device or the host flushed to a range visible here."""

    source_affinity = OptionalProperty(AFFINITY)

    syntax = f"(`from` `(` $source_affinity^ `)`)? {CacheCommand.syntax}"


class CmdDiscard(CacheCommand, name="stream.cmd.discard"):
    """Says that the contents of a range are no longer needed."""


class CmdFill(Command, FillsRange, name="stream.cmd.fill"):
    """Repeats a scalar over a range."""

    target = Operand(ON_DEVICE)
    target_size = Size("target")
    target_offset = Operand(INDEX)
    target_length = Operand(INDEX)
    value = Operand(NATIVE_PATTERN)

    syntax = f"$value `,` {TARGET_RANGE} `:` type($value) `->` {TARGET} {ATTRIBUTES}"

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Write(self.target, Bytes(self.target_offset, self.target_length))


class CmdCopy(Command, CopiesRange, name="stream.cmd.copy"):
    """Copies one range to another, which it must not overlap."""

    source = Operand(RESOURCE)
    source_size = Size("source")
    source_offset = Operand(INDEX)
    target = Operand(RESOURCE)
    target_size = Size("target")
    target_offset = Operand(INDEX)
    length = Operand(INDEX)

    syntax = (
        "$source `[` $source_offset `]` `,` $target `[` $target_offset `]` `,` $length"
        f" `:` util.sized($source, $source_size) `->` {TARGET} {ATTRIBUTES}"
    )

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Read(self.source, Bytes(self.source_offset, self.length))
        yield Write(self.target, Bytes(self.target_offset, self.length))


class Binding(NamedTuple):
    """A range that a command is given, with "ro", "wo" or "rw"."""

    resource: Value
    size: Value
    offset: Value
    length: Value
    access: str


class Bound(Command):
    """A command that does at most what its bindings allow."""

    def bindings(self) -> list[Binding]:
        raise NotImplementedError

    def work(self, on: Queue) -> Iterator[Effect]:
        bindings = self.bindings()
        for effect, lacking in ((Read, "wo"), (Write, "ro")):
            for resource, _, offset, length, access in bindings:
                if access != lacking:
                    yield effect(resource, Bytes(offset, length))


class ListsBindings(Bound):
    resource_accesses = Property(ACCESSES)
    resources = Operands(ON_DEVICE)
    resource_sizes = Sizes("resources")
    resource_offsets = Operands(INDEX)
    resource_lengths = Operands(INDEX)

    BINDINGS = (
        "stream.bindings($resources, $resource_offsets, $resource_lengths, $resource_sizes,"
        f" $resource_accesses) {ATTRIBUTES}"
    )

    def bindings(self) -> list[Binding]:
        ranges = self.resource_sizes, self.resource_offsets, self.resource_lengths
        return list(map(Binding, self.resources, *ranges, self.resource_accesses))

    def verify(self) -> None:
        super().verify()
        lists = ("resource_offsets", "resource_lengths", "resource_accesses")
        self.expect_each(len(self.resources), "resource", *lists)


class _Uniforms(Dispatch):
    uniform_operands = Operands(PRIMITIVE)


class CmdDispatch(ListsBindings, _Uniforms, Launcher, name="stream.cmd.dispatch"):
    """Runs an executable on numbers and bound ranges."""

    syntax = (
        f"{Dispatch.TARGET} (`(` $uniform_operands^ `:` type($uniform_operands) `)`)?"
        f" {ListsBindings.BINDINGS}"
    )

    def bound_ranges(self) -> list[tuple[Value, Bytes]]:
        return [(each.resource, Bytes(each.offset, each.length)) for each in self.bindings()]

    def passed_numbers(self) -> Sequence[Value]:
        return self.uniform_operands

    def kernels(self) -> list[Function]:
        return self.kernels_taking(len(self.resources), len(self.uniform_operands))

    def verify_symbols(self) -> None:
        super().verify_symbols()
        for export in self.exports():
            if function := export.function():
                inputs = function.signature.inputs
                uniforms = [type for type in inputs if type is not BINDING]
                expect_types(self, "uniform operand", self.uniform_operands, uniforms)
                if (wanted := len(inputs) - len(uniforms)) != len(self.resources):
                    raise self.error(
                        f"needs {counted(wanted, 'binding')}, but has {len(self.resources)}"
                    ).note(function, "it runs this function")


class _OverChannel(Command):
    op = Property(Stripped(Collective))
    channel = Operand(CHANNEL)
    element_count = Operand(INDEX)
    param = OptionalOperand(I32)


class CmdCollective(ListsBindings, _OverChannel, name="stream.cmd.collective"):
    """Runs a collective over a channel, on bound ranges."""

    syntax = (
        "`` $op `[` $element_count `]` `channel` `(` $channel `)`"
        f" (`param` `(` $param^ `:` type($param) `)`)? {ListsBindings.BINDINGS}"
    )

    def verify(self) -> None:
        super().verify()
        wanted = {"send": ["ro"], "recv": ["wo"]}.get(self.op.kind, ["ro", "wo"])
        if len(wanted) != len(self.resources):
            needs = counted(len(wanted), "resource")
            raise self.error(f"needs {needs} for {self.op.kind}, but has {len(self.resources)}")
        for index, (needed, access) in enumerate(zip(wanted, self.resource_accesses, strict=True)):
            if access not in (needed, "rw"):
                raise self.error(f"needs resource #{index} to be {needed} or rw, not {access}")
