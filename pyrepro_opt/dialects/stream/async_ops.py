"""The async phase: byte ranges of resources that are still values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from pyrepro_opt.dialects.stream.attributes import AFFINITY, Collective
from pyrepro_opt.dialects.stream.executable import Dispatch
from pyrepro_opt.dialects.stream.families import (
    ATTRIBUTES,
    AWAIT,
    ON,
    Cheap,
    Copy,
    Passthrough,
    Placed,
    Size,
    Sizes,
    Streamable,
    StreamOp,
    Timeline,
    fresh,
    in_place,
    writes_for_caller,
)
from pyrepro_opt.dialects.stream.types import (
    CHANNEL,
    FILL_PATTERN,
    LOADABLE,
    ON_DEVICE,
    PRIMITIVE,
    RESOURCE,
    STAGING,
    TIMEPOINT,
    is_resource,
    lifetime_of,
)
from pyrepro_opt.dialects.util.launches import Launcher, verified_export, written_places
from pyrepro_opt.dialects.util.ties import TIES, UNTIED, Tied
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constraints import Like, one_of
from pyrepro_opt.ir.declared import Stripped
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.effects import HOST, Allocate, Bytes, Effect, Queue, Read, View, Write
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalOperand,
    OptionalProperty,
    Property,
    Result,
    Results,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import CopiesRange, FillsRange, Function
from pyrepro_opt.ir.kinds import ATTRIBUTE, Enum
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import I32, INDEX, VectorType, bit_width, element_of
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

SOURCE = "util.sized($source, $source_size)"
RESULT = "util.sized($result, $result_size)"
TIED_TARGET = f"util.tied-result($target, $result, $target_size) {ATTRIBUTES}"
SOURCE_RANGE = "$source `[` $source_offset `to` $source_end `for` $source_length `]`"
TARGET_RANGE = "$target `[` $target_offset `to` $target_end `for` $target_length `]`"


def element_at(offset: Value, type: Type) -> Bytes:
    """The bytes of a scalar or vector in memory. An index takes at most eight."""
    count = (type.count or 1) if isinstance(type, VectorType) else 1
    return Bytes(offset, -(-count * (bit_width(element_of(type)) or 64) // 8))


class AsyncOp(Placed, Streamable):
    phase = "async"


class AsyncAlloca(AsyncOp, Cheap, name="stream.async.alloca"):
    """A new resource whose contents are undefined."""

    storage_size = Size("result")
    result = Result(ON_DEVICE)

    syntax = f"{ON} attr-dict `:` util.sized($result, $storage_size)"
    is_metadata = True

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Allocate(self.result, self.storage_size, on)


class AsyncConstant(Timeline, AsyncOp, name="stream.async.constant"):
    """A new resource that holds a constant."""

    value = Property(ATTRIBUTE)
    await_timepoint = OptionalOperand(TIMEPOINT)
    result_size = Size("result")
    result = Result(ON_DEVICE, hint="cst")

    syntax = f"{ON} {AWAIT} `:` {RESULT} `=` $value {ATTRIBUTES}"
    is_metadata = is_pure = is_upload = only_reads_operands = True

    def work(self, on: Queue) -> Iterable[Effect]:
        return fresh(self.result, self.result_size, on)


class AsyncSplat(Timeline, AsyncOp, Cheap, FillsRange, name="stream.async.splat"):
    """A new resource that repeats a scalar."""

    await_timepoint = OptionalOperand(TIMEPOINT)
    value = Operand(FILL_PATTERN)
    result_size = Size("result")
    result = Result(ON_DEVICE)

    syntax = f"{ON} {AWAIT} $value `:` type($value) `->` {RESULT} {ATTRIBUTES}"

    def work(self, on: Queue) -> Iterable[Effect]:
        return fresh(self.result, self.result_size, on)


class AsyncClone(AsyncOp, Cheap, Copy, name="stream.async.clone"):
    """A new resource with the contents of another."""

    source = Operand(ON_DEVICE)
    source_size = Size("source")
    result_size = Size("result")
    result = Result(ON_DEVICE)

    syntax = f"{ON} $source `:` {SOURCE} `->` {RESULT} {ATTRIBUTES}"
    only_reads_operands = True


class AsyncSlice(AsyncOp, name="stream.async.slice"):
    """A new resource with the contents of a range of another."""

    source = Operand(ON_DEVICE)
    source_size = Size("source")
    source_offset = Operand(INDEX)
    source_end = Operand(INDEX)
    result_size = Size("result")
    result = Result(Like("source"))

    syntax = (
        f"{ON} $source `[` $source_offset `to` $source_end `]`"
        f" `:` {SOURCE} `->` {RESULT} {ATTRIBUTES}"
    )
    is_pure = True

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Read(self.source, Bytes(self.source_offset, self.result_size), on)
        yield from fresh(self.result, self.result_size, on)


class InPlace(StreamOp, Tied):
    """Writes a range of `target`, and gives it back."""

    target = Operand(ON_DEVICE)
    target_size = Size("target", "result")
    target_offset = Operand(INDEX)
    target_end = Operand(INDEX)
    result = Result(Like("target"))

    fixed_tie = "target"

    def target_fields(self) -> dict[str, Value]:
        """The fields that another such op needs to write to the same range."""
        names = "target", "target_size", "target_offset", "target_end"
        return {name: getattr(self, name) for name in names}

    def write(self, length: Value, on: Queue) -> Iterable[Effect]:
        return in_place(self.result, self.target, Bytes(self.target_offset, length), on)


class AsyncFill(AsyncOp, InPlace, FillsRange, name="stream.async.fill"):
    """Repeats a scalar over a range, in place."""

    target_length = Operand(INDEX)
    value = Operand(FILL_PATTERN)

    syntax = f"{ON} $value `,` {TARGET_RANGE} `:` type($value) `->` {TIED_TARGET}"

    def work(self, on: Queue) -> Iterable[Effect]:
        return self.write(self.target_length, on)


class AsyncUpdate(AsyncOp, InPlace, CopiesRange, name="stream.async.update"):
    """Copies a whole resource into a range of another, in place."""

    update = Operand(ON_DEVICE)
    update_size = Size("update")

    syntax = (
        f"{ON} $update `,` $target `[` $target_offset `to` $target_end `]`"
        f" `:` util.sized($update, $update_size) `->` {TIED_TARGET}"
    )

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Read(self.update, Bytes(0, self.update_size), on)
        yield from self.write(self.update_size, on)


class AsyncCopy(AsyncOp, InPlace, CopiesRange, name="stream.async.copy"):
    """Copies a range of one resource into a range of another, in place."""

    source = Operand(ON_DEVICE)
    source_size = Size("source")
    source_offset = Operand(INDEX)
    source_end = Operand(INDEX)
    length = Operand(INDEX)

    syntax = (
        f"{ON} $source `[` $source_offset `to` $source_end `]` `,`"
        " $target `[` $target_offset `to` $target_end `]` `,` $length"
        f" `:` {SOURCE} `->` {TIED_TARGET}"
    )

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Read(self.source, Bytes(self.source_offset, self.length), on)
        yield from self.write(self.length, on)


class Peer(Directive, name="stream.peer"):
    """`source(%rank) `, for the fields: collective, operand."""

    grammar = "(('source' | 'target' | 'source_target_pair') `(` VALUE `)`)?"

    def read(self, draft: Draft, given: tuple[str, Name] | None) -> None:
        collective = self.fields[0].get(draft)
        if given:
            if given[0] != collective.peer:
                raise ValueError(f"takes no '{given[0]}' for {collective.kind}")
            draft.add_values(self.fields[1].name, [given[1]])

    def show(self, op: AsyncCollective, out: Printer) -> str:
        return f"{op.op.peer}({out.names[op.param]}) " if op.param else ""


class AsyncCollective(AsyncOp, InPlace, name="stream.async.collective"):
    """Runs a collective over a channel, from a range of one resource into a range of another."""

    op = Property(Stripped(Collective))
    target_length = Operand(INDEX)
    source = Operand(ON_DEVICE)
    source_size = Size("source")
    source_offset = Operand(INDEX)
    source_end = Operand(INDEX)
    source_length = Operand(INDEX)
    element_count = Operand(INDEX)
    channel = Operand(CHANNEL)
    param = OptionalOperand(I32)

    syntax = (
        f"`` $op `[` $element_count `]` {ON} `channel` `(` $channel `)` stream.peer($op, $param) ``"
        f" {SOURCE_RANGE} `,` {TARGET_RANGE} `:` {SOURCE} `->` {TIED_TARGET}"
    )
    involves_others = True

    def verify(self) -> None:
        if bool(self.param) != bool(self.op.peer):
            wanted = f"needs a '{self.op.peer}'" if self.op.peer else "takes no peer"
            raise self.error(f"{wanted} for {self.op.kind}")

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Read(self.source, Bytes(self.source_offset, self.source_length), on)
        yield from self.write(self.target_length, on)


class AsyncBarrier(AsyncOp, Passthrough, name="stream.async.barrier"):
    """Holds a resource to a device: work is not fused or moved across it."""

    source = Operand(RESOURCE)
    size = Size("source", "result")
    result = Result(Like("source"))

    syntax = f"{ON} $source `:` util.sized($source, $size) {ATTRIBUTES}"
    fixed_tie = "source"
    is_metadata = True


class AsyncCast(Placed, Passthrough, name="stream.async.cast"):
    """Gives a resource another lifetime without a copy, until lifetimes are refined."""

    source = Operand(ON_DEVICE)
    source_size = Size("source")
    result_size = Size("result")
    result = Result(ON_DEVICE)

    syntax = f"{ON} $source `:` {SOURCE} `->` {RESULT} attr-dict"
    phase = "async"
    fixed_tie = "source"
    is_pure = True


class _ExecutionAffinity(OptionalProperty[Attribute]):
    """Reads as the side that does a transfer, unless the transfer names a device itself."""

    def get(self, holder: Any) -> Attribute | None:
        return super().get(holder) or holder.implied_affinity()


class AsyncTransfer(AsyncOp, Copy, name="stream.async.transfer"):
    """Copies a resource to another device or lifetime."""

    affinity = _ExecutionAffinity(AFFINITY, key="execution_affinity")
    source_affinity = OptionalProperty(AFFINITY)
    target_affinity = OptionalProperty(AFFINITY)
    storage = OptionalProperty(Enum("copy reuse"))
    source = Operand(RESOURCE)
    source_size = Size("source")
    result_size = Size("result")
    result = Result(RESOURCE)

    syntax = (
        f"{ON} $source `:` {SOURCE} (`from` `(` $source_affinity^ `)`)?"
        f" `->` (`to` `(` $target_affinity^ `)`)? {RESULT} (`storage` `=` $storage^)? {ATTRIBUTES}"
    )
    is_pure = True

    def implied_affinity(self) -> Attribute | None:
        """The consumer fetches what comes from the host or outside. Else the producer sends."""
        source, result = lifetime_of(self.source), lifetime_of(self.result)
        is_fetched = source == "external" or source == "staging" != result
        return self.target_affinity if is_fetched else self.source_affinity

    @property
    def result_affinity(self) -> Attribute | None:
        return self.target_affinity


class HostLoad(StreamOp):
    source = Operand(STAGING)
    source_size = Size("source")
    source_offset = Operand(INDEX)
    result = Result(LOADABLE)

    syntax = f"$source `[` $source_offset `]` `:` {SOURCE} `->` type($result) {ATTRIBUTES}"

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Read(self.source, element_at(self.source_offset, self.result.type), HOST)


class AsyncLoad(HostLoad, name="stream.async.load"):
    """Reads an element of a staging resource on the host."""

    phase = "async"
    is_pure = True


class AsyncStore(StreamOp, Tied, name="stream.async.store"):
    """Writes an element of a staging resource on the host, in place."""

    target = Operand(STAGING)
    target_size = Size("target", "result")
    target_offset = Operand(INDEX)
    value = Operand(LOADABLE)
    result = Result(Like("target"))

    syntax = f"$value `,` $target `[` $target_offset `]` `:` type($value) `->` {TIED_TARGET}"
    phase = "async"
    fixed_tie = "target"
    is_pure = True

    def work(self, on: Queue) -> Iterable[Effect]:
        part = element_at(self.target_offset, self.value.type)
        return in_place(self.result, self.target, part, HOST)


class Range(NamedTuple):
    """The part of a resource that a dispatch or call is given."""

    place: int
    """Among `resource_operands`."""
    resource: Value
    size: Value
    offset: Value
    end: Value
    length: Value


class Invocation(AsyncOp, Tied):
    """Hands ranges to code, which may read them all, and write those that a result is tied to."""

    tied_operands = OptionalProperty(TIES)
    resource_operands = Operands()
    resource_operand_sizes = Sizes("resource_operands")
    resource_operand_offsets = Operands(INDEX)
    resource_operand_ends = Operands(INDEX)
    resource_operand_lengths = Operands(INDEX)
    result_sizes = Sizes("outputs")
    outputs = Results(ON_DEVICE)

    ties_among = "resource_operands"
    ARGUMENTS = (
        "`(` stream.ranged-operands($resource_operands, $resource_operand_offsets,"
        " $resource_operand_ends, $resource_operand_lengths) `)` attr-dict `:`"
        " util.shaped-function-type($resource_operands, $resource_operand_sizes,"
        " $outputs, $result_sizes, $tied_operands)"
    )

    @property
    def only_reads_operands(self) -> bool:
        return max(self.tied_operands or (UNTIED,)) == UNTIED

    def ranges(self) -> list[Range]:
        operands = self.resource_operands
        places = [place for place, each in enumerate(operands) if is_resource(each)]
        starts, ends = self.resource_operand_offsets, self.resource_operand_ends
        columns = self.resource_operand_sizes, starts, ends, self.resource_operand_lengths
        return list(map(Range, places, map(operands.__getitem__, places), *columns))

    def verify(self) -> None:
        super().verify()
        bounds = ("resource_operand_offsets", "resource_operand_ends", "resource_operand_lengths")
        self.expect_each(len(self.resource_operand_sizes), "resource", *bounds)

    def work(self, on: Queue) -> Iterator[Effect]:
        first = type(self).resource_operands.span(self).start
        parts = {first + each.place: Bytes(each.offset, each.length) for each in self.ranges()}
        for place, part in parts.items():
            yield Read(self.operands[place], part, on)
        for result, size in zip(self.results, self.result_sizes, strict=True):
            tie = self.tied_index(result.index)
            if tie is None:
                yield from fresh(result, size, on)
            else:
                yield View(result, self.operands[tie])
                yield Write(self.operands[tie], parts.get(tie), on)


DISPATCH_OPERAND = one_of(ON_DEVICE, PRIMITIVE)


class AsyncDispatch(Invocation, Dispatch, Launcher, name="stream.async.dispatch"):
    """Runs an executable on ranges of resources."""

    syntax = f"{ON} {Dispatch.TARGET} {Invocation.ARGUMENTS}"

    @property
    def prefers_cloning(self) -> bool:
        return not self.resource_operand_sizes  # It is but a slow splat.

    def is_removable(self) -> bool:
        return not writes_for_caller(self)

    def bound_ranges(self) -> list[tuple[Value, Bytes]]:
        ranges = [(each.resource, Bytes(each.offset, each.length)) for each in self.ranges()]
        results = zip(self.outputs, self.result_sizes, self.ties(), strict=True)
        return ranges + [(result, Bytes(0, size)) for result, size, tie in results if not tie]

    def overwritten_places(self) -> list[int]:
        return written_places(verified_export(self, self.entry_points), self.resource_operands)

    def passed_numbers(self) -> Sequence[Value]:
        return [each for each in self.resource_operands if not is_resource(each)]

    def kernels(self) -> list[Function]:
        bindings = len(self.resource_operand_sizes) + self.ties().count(None)
        return self.kernels_taking(bindings, len(self.passed_numbers()))

    def verify(self) -> None:
        super().verify()
        for operand in self.resource_operands:
            if not DISPATCH_OPERAND.accepts(operand.type):
                raise self.error(f"takes {DISPATCH_OPERAND.description}, not {operand.type}")
