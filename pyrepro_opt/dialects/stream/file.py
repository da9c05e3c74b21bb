"""Moving bytes between files and resources."""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.dialects.stream.families import (
    ATTRIBUTES,
    AWAIT_OR_COLON,
    ON,
    SIGNALS,
    Placed,
    Size,
    Timeline,
)
from pyrepro_opt.dialects.stream.types import FILE, HOST_BUFFER, ON_DEVICE, TIMEPOINT
from pyrepro_opt.ir.effects import Bytes, Effect, Queue, Read, View, Write
from pyrepro_opt.ir.fields import Operand, OptionalOperand, Result
from pyrepro_opt.ir.types import I64, INDEX

_RANGES = (
    f"{ON} {AWAIT_OR_COLON} $source `[` $source_offset `]` `,`"
    " $target `[` $target_offset `]` `,` $length `:`"
)


class FileConstant(Placed, name="stream.file.constant"):
    """A range of a host buffer, as a file."""

    source = Operand(HOST_BUFFER)
    source_size = Size("source")
    source_offset = Operand(INDEX)
    source_length = Operand(INDEX)
    result = Result(FILE, hint="file")

    syntax = (
        f"{ON} $source `[` $source_offset `for` $source_length `]`"
        f" `:` util.sized($source, $source_size) `->` type($result) {ATTRIBUTES}"
    )

    def work(self, on: Queue) -> Iterable[Effect]:
        yield View(self.result, self.source, Bytes(self.source_offset, self.source_length))


class FileTransfer(Timeline, Placed):
    """Its members declare these operands again, in their own order and with their own types."""

    source = Operand()
    source_offset = Operand()
    target = Operand()
    target_offset = Operand()
    length = Operand()
    result_timepoint = Result(TIMEPOINT)

    phase = "cmd"

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Read(self.source, Bytes(self.source_offset, self.length), on)
        yield Write(self.target, Bytes(self.target_offset, self.length), on)


class FileRead(FileTransfer, name="stream.file.read"):
    """Reads a range of a file into a resource, in queue order."""

    source = Operand(FILE)
    source_offset = Operand(I64)
    target = Operand(ON_DEVICE)
    target_size = Size("target")
    target_offset = Operand(INDEX)
    length = Operand(INDEX)
    await_timepoint = OptionalOperand(TIMEPOINT)

    syntax = (
        f"{_RANGES} type($source) `->` util.sized($target, $target_size) {SIGNALS} {ATTRIBUTES}"
    )


class FileWrite(FileTransfer, name="stream.file.write"):
    """Writes a range of a resource to a file, in queue order."""

    source = Operand(ON_DEVICE)
    source_size = Size("source")
    source_offset = Operand(INDEX)
    target = Operand(FILE)
    target_offset = Operand(I64)
    length = Operand(INDEX)
    await_timepoint = OptionalOperand(TIMEPOINT)

    syntax = (
        f"{_RANGES} util.sized($source, $source_size) `->` type($target) {SIGNALS} {ATTRIBUTES}"
    )
