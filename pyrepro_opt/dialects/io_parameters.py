"""Moves parameters between their files and a device's buffers, on a queue."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from pyrepro_opt.dialects.util.rows import PARAMETER, Parameters, ReadParameter, add_shared
from pyrepro_opt.dialects.util.types import BUFFER
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constraints import named
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.effects import Allocate, Bytes, Effect, Observable, Read, Signal, Wait, Write
from pyrepro_opt.ir.fields import Operand, Operands, OptionalOperand, Results
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I32, I64, INDEX

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

_DEVICE_BUFFER, _FENCE = named("!hal.buffer"), named("!hal.fence")
_NAMED = "$scope, $keys, $parameter_offsets"
_RANGE = "(VALUE `[` VALUE `for` VALUE `]` `:` TYPE)"
ReadRange = tuple[Name, Name, Name, Type]


class _Lines(Parameters):
    """One transfer a line, in braces. A gather or scatter has a further field: the buffer."""

    def read_ranges(self, draft: Draft, ranges: Sequence[ReadRange]) -> None:
        buffers, offsets, lengths, types = zip(*ranges, strict=True)
        add_shared(draft, self.fields[3], buffers)
        draft.add_types("buffer", types[:1])
        draft.add_values("buffer_offsets", offsets)
        draft.add_values("lengths", lengths)

    def ranges(self, op: Any, out: Printer) -> list[str]:
        name, type = out.names[op.buffer], out.show(op.buffer.type)
        each = zip(op.buffer_offsets, op.lengths, strict=True)
        return [f"{name}[{out.names[a]} for {out.names[b]}] : {type}" for a, b in each]


class Loads(_Lines, name="io_parameters.loads"):
    grammar = f"`{{` ({PARAMETER} `:` TYPE `{{` VALUE `}}`),+ `}}`"

    def read(self, draft: Draft, lines: list[tuple[ReadParameter, Type, Name]]) -> None:
        parameters, types, lengths = zip(*lines, strict=True)
        self.add_parameters(draft, parameters)
        draft.add_types("buffers", types)
        draft.add_values("lengths", lengths)

    def show(self, op: Load, out: Printer) -> str:
        each = zip(op.buffers, op.lengths, strict=True)
        types = [f"{out.show(buffer.type)}{{{out.names[length]}}}" for buffer, length in each]
        return self.braced(self.parameters(op, out), ":", types, out)


class Gathers(_Lines, name="io_parameters.gathers"):
    grammar = f"`{{` ({PARAMETER} `->` {_RANGE}),+ `}}`"

    def read(self, draft: Draft, lines: list[tuple[ReadParameter, ReadRange]]) -> None:
        self.add_parameters(draft, [line[0] for line in lines])
        self.read_ranges(draft, [line[1] for line in lines])

    def show(self, op: Gather, out: Printer) -> str:
        return self.braced(self.parameters(op, out), "->", self.ranges(op, out), out)


class Scatters(_Lines, name="io_parameters.scatters"):
    grammar = f"`{{` ({_RANGE} `->` {PARAMETER}),+ `}}`"

    def read(self, draft: Draft, lines: list[tuple[ReadRange, ReadParameter]]) -> None:
        self.read_ranges(draft, [line[0] for line in lines])
        self.add_parameters(draft, [line[1] for line in lines])

    def show(self, op: Scatter, out: Printer) -> str:
        return self.braced(self.ranges(op, out), "->", self.parameters(op, out), out)


class _Queued(Op):
    device = Operand(named("!hal.device"))
    queue_affinity = Operand(I64)
    wait_fence = Operand(_FENCE)
    signal_fence = Operand(_FENCE)

    def accesses(self) -> Iterable[Effect]:
        raise NotImplementedError

    def effects(self) -> Iterable[Effect]:
        return (Wait(self.wait_fence), *self.accesses(), Signal(self.signal_fence))

    def verify(self) -> None:
        fields = [*self.operand_fields, *self.result_fields]
        counts = {len(field.all(self)) for field in fields if field.arity == "many"}
        if len(counts) > 1 or 0 in counts:
            raise self.error("needs at least one key, and offsets and a length for each")


_QUEUE = (
    "`<` $device `:` type($device) `>` `affinity` `(` $queue_affinity `)`"
    " `wait` `(` $wait_fence `)` `signal` `(` $signal_fence `)`"
)


class _OfParameters(Op):
    scope = OptionalOperand(BUFFER)
    keys = Operands(BUFFER)
    parameter_offsets = Operands(I64)


class _OfRanges(Op):
    buffer = Operand(_DEVICE_BUFFER)
    buffer_offsets = Operands(INDEX)
    lengths = Operands(INDEX)

    def ranges(self) -> Iterable[Bytes]:
        return map(Bytes, self.buffer_offsets, self.lengths)


class Load(_OfParameters, _Queued, name="io_parameters.load"):
    """Gives a buffer for each of some parameters."""

    memory_types = Operand(I32)
    buffer_usage = Operand(I32)
    lengths = Operands(INDEX)
    buffers = Results(_DEVICE_BUFFER)

    syntax = (
        f"{_QUEUE} `type` `(` $memory_types `)` `usage` `(` $buffer_usage `)`"
        f" io_parameters.loads({_NAMED}) attr-dict-with-keyword"
    )

    def accesses(self) -> Iterable[Effect]:
        for buffer, length in zip(self.buffers, self.lengths, strict=True):
            yield Allocate(buffer, length)
            yield Write(buffer)


class Gather(_OfRanges, _OfParameters, _Queued, name="io_parameters.gather"):
    """Reads parameters into ranges of a buffer."""

    syntax = f"{_QUEUE} io_parameters.gathers({_NAMED}, $buffer) attr-dict-with-keyword"

    def accesses(self) -> Iterable[Effect]:
        return [Write(self.buffer, part) for part in self.ranges()]


class Scatter(_OfParameters, _OfRanges, _Queued, name="io_parameters.scatter"):
    """Writes ranges of a buffer to parameters."""

    syntax = f"{_QUEUE} io_parameters.scatters({_NAMED}, $buffer) attr-dict-with-keyword"

    def accesses(self) -> Iterable[Effect]:
        return [*(Read(self.buffer, part) for part in self.ranges()), Observable()]
