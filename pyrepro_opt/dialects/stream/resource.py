"""Allocating, freeing, viewing and packing resources."""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.dialects.stream.async_ops import RESULT, SOURCE, HostLoad, element_at
from pyrepro_opt.dialects.stream.families import (
    ATTRIBUTES,
    AWAIT_ARROW,
    AWAIT_OR_COLON,
    ON,
    SIGNALS,
    Passthrough,
    Placed,
    Size,
    Sizes,
    Streamable,
    StreamOp,
    Timeline,
    fresh,
)
from pyrepro_opt.dialects.stream.types import (
    HOST_BUFFER,
    LOADABLE,
    ON_DEVICE,
    PERSISTENT,
    RESOURCE,
    STAGING,
    TIMEPOINT,
)
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.effects import (
    HOST,
    Allocate,
    Bytes,
    Effect,
    Free,
    Observable,
    Queue,
    View,
    Write,
)
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalOperand,
    Property,
    Result,
    Results,
    UnitProperty,
)
from pyrepro_opt.ir.formulas import N, Terms
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import ATTRIBUTE, ArrayOf, Int
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import I1, INDEX

_OPERAND = "util.sized($operand, $operand_size)"


class Allocation(Placed):
    storage_size = Size("result")
    result = Result(RESOURCE)

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Allocate(self.result, self.storage_size, on)


class ResourceAlloc(Allocation, name="stream.resource.alloc"):
    """Allocates memory at once, for as long as something refers to it."""

    uninitialized = UnitProperty()

    syntax = (
        f"(`uninitialized` $uninitialized^)? {ON} attr-dict `:` util.sized($result, $storage_size)"
    )

    def work(self, on: Queue) -> Iterable[Effect]:
        return super().work(on) if self.uninitialized else fresh(self.result, self.storage_size, on)


class ResourceAlloca(Timeline, Allocation, name="stream.resource.alloca"):
    """Allocates memory in queue order. It can be used once the timepoint is reached."""

    indeterminate_lifetime = UnitProperty()
    await_timepoint = OptionalOperand(TIMEPOINT)
    result = Result(RESOURCE, hint="result")
    result_timepoint = Result(TIMEPOINT, hint="result_timepoint")

    syntax = (
        f"`uninitialized` (`indeterminate` $indeterminate_lifetime^)? {ON} {AWAIT_OR_COLON}"
        f" attr-dict util.sized($result, $storage_size) {SIGNALS}"
    )


class ResourceDealloca(Timeline, Placed, name="stream.resource.dealloca"):
    """Frees memory in queue order, once the awaited timepoint is reached."""

    prefer_origin = UnitProperty()
    operand = Operand(RESOURCE)
    operand_size = Size("operand")
    await_timepoint = OptionalOperand(TIMEPOINT)
    result_timepoint = Result(TIMEPOINT)

    syntax = (
        f"(`origin` $prefer_origin^)? {ON} {AWAIT_ARROW} $operand `:` {_OPERAND} {SIGNALS}"
        " attr-dict"
    )

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Free(self.operand, on)


class Ownership(StreamOp):
    """Changes or asks for the count of a resource's owners."""

    operand = Operand(RESOURCE)
    operand_size = Size("operand")

    syntax = f"$operand attr-dict `:` {_OPERAND}"
    phase = "cmd"

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Observable()


class ResourceRetain(Ownership, name="stream.resource.retain"):
    """Adds an owner to a resource."""


class ResourceRelease(Ownership, name="stream.resource.release"):
    """Takes an owner from a resource, and says whether it was the last."""

    result = Result(I1, hint="is_terminal")


class ResourceIsTerminal(Ownership, name="stream.resource.is_terminal"):
    """Whether a resource has no other owner."""

    result = Result(I1, hint="is_terminal")


class ResourceSize(Placed, name="stream.resource.size"):
    """The size of a resource in bytes."""

    operand = Operand(RESOURCE)
    result = Result(INDEX)

    syntax = "$operand attr-dict `:` type($operand)"
    is_pure = True

    def sizes(self) -> dict[Value, Value]:
        return {self.operand: self.result}

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.dimension(value)


class ResourceTryMap(Placed, name="stream.resource.try_map"):
    """Lets the device use a host buffer in place, and says whether that could be done."""

    source = Operand(HOST_BUFFER)
    source_offset = Operand(INDEX)
    result_size = Size("result")
    did_map = Result(I1, hint="did_map")
    result = Result(ON_DEVICE, hint="result")

    syntax = (
        f"{ON} $source `[` $source_offset `]` `:` type($source)"
        f" `->` type($did_map) `,` {RESULT} {ATTRIBUTES}"
    )

    def work(self, on: Queue) -> Iterable[Effect]:
        yield View(self.result, self.source, Bytes(self.source_offset, self.result_size))


class ResourceLoad(HostLoad, name="stream.resource.load"):
    """Reads an element of staging memory on the host."""


class ResourceStore(StreamOp, name="stream.resource.store"):
    """Writes an element of staging memory on the host."""

    target = Operand(STAGING)
    target_size = Size("target")
    target_offset = Operand(INDEX)
    value = Operand(LOADABLE)

    syntax = (
        "$value `,` $target `[` $target_offset `]` `:` type($value)"
        f" `->` util.sized($target, $target_size) {ATTRIBUTES}"
    )

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Write(self.target, element_at(self.target_offset, self.value.type), HOST)


class Slice(NamedTuple):
    """Bytes that are live from `start` to `end`, both included."""

    start: int
    end: int
    size: Value
    offset: Value


class ResourcePack(Placed, name="stream.resource.pack"):
    """Lays slices out in one range. Those that are never live together may share bytes.

    `offset` is added to each slice's offset, but not to the total length.
    """

    lifetime_intervals = Property(ArrayOf(Int(INDEX)))
    offset = OptionalOperand(INDEX)
    dynamic_slice_sizes = Operands(INDEX)
    total_length = Result(INDEX)
    packed_offsets = Results(INDEX)

    syntax = (
        f"{ON} (`offset` `(` $offset^ `)`)? `slices` `(` `{{`"
        " stream.slices($lifetime_intervals, $dynamic_slice_sizes, $packed_offsets) `}` `)`"
        f" `:` type($total_length) {ATTRIBUTES}"
    )
    is_pure = True

    def slices(self) -> list[Slice]:
        starts, ends = self.lifetime_intervals[::2], self.lifetime_intervals[1::2]
        return list(map(Slice, starts, ends, self.dynamic_slice_sizes, self.packed_offsets))

    def verify(self) -> None:
        count = len(self.packed_offsets)
        self.expect_each(count, "slice", "dynamic_slice_sizes")
        if len(self.lifetime_intervals) != 2 * count:
            raise self.error("needs a start and an end for each slice")


class ResourceConstants(Timeline, Placed, name="stream.resource.constants"):
    """Uploads constants. They are ready once the timepoint is reached."""

    values = Property(ArrayOf(ATTRIBUTE))
    result_sizes = Sizes("outputs")
    outputs = Results(PERSISTENT, hint="results")
    result_timepoint = Result(TIMEPOINT, hint="result_timepoint")

    syntax = f"{ON} attr-dict `:` stream.constants($outputs, $result_sizes, $values) {SIGNALS}"
    is_pure = True

    def verify(self) -> None:
        super().verify()
        self.expect_each(len(self.outputs), "resource", "values")

    def fits_syntax(self) -> bool:
        return bool(self.outputs)

    def work(self, on: Queue) -> Iterable[Effect]:
        return [effect for each in self.sizes().items() for effect in fresh(*each, on)]


class ResourceSubview(Streamable, Tied, name="stream.resource.subview"):
    """A range of a resource, as a resource. Nothing is copied."""

    source = Operand(RESOURCE)
    source_size = Size("source")
    source_offset = Operand(INDEX)
    result_size = Size("result")
    result = Result(Like("source"))

    syntax = f"$source `[` $source_offset `]` `:` {SOURCE} `->` {RESULT} {ATTRIBUTES}"
    fixed_tie = "source"
    is_metadata = is_pure = True

    def work(self, on: Queue) -> Iterable[Effect]:
        yield View(self.result, self.source, Bytes(self.source_offset, self.result_size))


class ResourceTransients(Timeline, Placed, Passthrough, name="stream.resource.transients"):
    """Asks that the transient memory behind a resource come out of the given storage."""

    resource = Operand(ON_DEVICE)
    resource_size = Size("resource", "result")
    storage = Operand(RESOURCE)
    storage_size = Size("storage")
    await_timepoint = OptionalOperand(TIMEPOINT)
    result = Result(Like("resource"), hint="result")
    result_timepoint = Result(TIMEPOINT, hint="result_timepoint")

    syntax = (
        f"{ON} {AWAIT_ARROW} $resource `:` util.sized($resource, $resource_size)"
        f" `from` $storage `:` util.sized($storage, $storage_size) {SIGNALS} {ATTRIBUTES}"
    )
    fixed_tie = "resource"
    is_pure = pins_affinity = True
