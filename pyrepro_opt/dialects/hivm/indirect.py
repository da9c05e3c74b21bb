"""Loads and stores of single elements of global memory, each at an offset of its own.

The 950's threads do them on the vector pipe. `hfusion` has most of these ops too, in the same
spelling, so each is a family first.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import ClassVar

from pyrepro_opt.dialects.arith.integers import MinSI
from pyrepro_opt.dialects.hivm.attributes import CACHE_MODIFIER, EVICTION_POLICY
from pyrepro_opt.dialects.hivm.machine import GLOBAL, PIPE_V
from pyrepro_opt.dialects.hivm.work import ARROW, BUFFER, INS_OUTS, Work, clause, shape_of
from pyrepro_opt.ir.constraints import MEMREF, TENSOR, one_of
from pyrepro_opt.ir.effects import Effect, Index, Part, Read, Somewhere, StridedElements, Write
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalOperand,
    OptionalProperty,
    Property,
    Result,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.kinds import BOOL
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I32, I64, MemRefType

_NUMBER = one_of(I32, I64)
_MASK = " (`,` $mask^ `:` type($mask))?"
_OUTS = clause("outs", "dst")


def _pairs(*fields: str) -> str:
    return " `,` ".join([f"${field} `:` type(${field})" for field in fields])


def _lists(*fields: str) -> str:
    return " `,` ".join([f"`[` {_pairs(field)} `]`" for field in fields])


class Indirect(Work):
    """It takes a memref as a pointer to its first element, and may reach its whole allocation."""

    dst: Operand
    stores: ClassVar[bool] = False

    @property
    def memory(self) -> Value:
        return self.dst if self.stores else self.operands[0]

    @property
    def part(self) -> Part:
        return Somewhere()

    def space_for(self, operand: Value, is_written: bool) -> str:
        return GLOBAL if operand is self.memory and operand.type.is_mutable else "ub"

    def reads(self, values: Iterable[Value]) -> list[Effect]:
        tiles = super().reads([each for each in values if each is not self.memory])
        return tiles if self.stores else [*tiles, Read(self.memory, self.part, self.pipe)]

    def writes(self) -> list[Effect]:
        is_pointer = self.stores and self.dst.type.is_mutable
        return [Write(self.dst, self.part, self.pipe)] if is_pointer else super().writes()

    def expect_one_each(self, tile: Value, *lists: Sequence[Value]) -> None:
        if {len(each) for each in lists} != {len(shape_of(tile))}:
            raise self.error(f"needs a number for each axis of {tile.type} in each of its lists")


class LoadsAtOffsets(Indirect):
    indices: Operand
    mask: OptionalOperand
    other: OptionalOperand

    @property
    def fills_outputs(self) -> bool:
        return self.other is not None or self.mask is None

    def verify(self) -> None:
        super().verify()
        self.expect_one_element([self.memory, self.dst, self.other])
        self.expect_one_shape(self.indices, self.dst, self.mask, self.other)


class StoresAtOffsets(Indirect):
    indices: Operand
    src: Operand
    mask: OptionalOperand

    stores = True

    def verify(self) -> None:
        super().verify()
        self.expect_one_element([self.src, self.dst])
        self.expect_one_shape(self.src, self.indices, self.mask)


class GathersElements(LoadsAtOffsets):
    base = Operand(MEMREF)
    indices = Operand(TENSOR)
    burst_len = Operand(_NUMBER)
    mask = OptionalOperand(TENSOR)
    other = OptionalOperand()
    dst = Operand(BUFFER)
    is_volatile = OptionalProperty(BOOL, key="isVolatile")

    has_even_operands = True
    syntax = (
        f"`ins` `(` {_pairs('base', 'indices', 'burst_len')}"
        " (`,` $mask^ `:` type($mask) `,` $other `:` type($other))? `)`"
        f"{_OUTS} attr-dict{ARROW}"
    )

    def verify(self) -> None:
        super().verify()
        self.expect_elements([self.indices], "i32 i64")


class ScattersElements(StoresAtOffsets):
    indices = Operand(TENSOR)
    src = Operand(TENSOR)
    burst_len = Operand(_NUMBER)
    mask = OptionalOperand(TENSOR)
    dst = Operand(BUFFER)

    syntax = f"`ins` `(` {_pairs('indices', 'src', 'burst_len')}{_MASK} `)`{_OUTS} attr-dict{ARROW}"
    elements = "i32 i64"


class LoadsIndirectly(LoadsAtOffsets):
    src = Operand(MEMREF)
    indices = Operand(BUFFER)
    dst = Operand(BUFFER)
    mask = OptionalOperand(BUFFER)
    other = OptionalOperand(BUFFER)
    is_volatile = Property(BOOL, default=True, key="isVolatile")

    syntax = (
        f"`ins` `(` {_pairs('src', 'indices')}"
        f" (`,` $mask^ `:` type($mask) (`,` $other^ `:` type($other))?)? `)`"
        f"{_OUTS} attr-dict{ARROW}"
    )

    def verify(self) -> None:
        super().verify()
        if self.other and not self.mask:
            raise self.error("needs a mask for its 'other'")


class StoresIndirectly(StoresAtOffsets):
    dst = Operand(MEMREF)
    indices = Operand(BUFFER)
    src = Operand(BUFFER)
    mask = OptionalOperand(BUFFER)

    syntax = f"`ins` `(` {_pairs('src', 'indices')}{_MASK} `)`{_OUTS} attr-dict"


class Strided(Indirect):
    """The first `counts` elements along each axis of a tile lie `strides` apart from `offset`."""

    src: Operand
    offset: Operand
    strides: Operands
    counts: Operands

    has_even_operands = True
    _OFFSET = clause("offset", "offset")
    _LISTS = f" `strides` `(` {_lists('strides')} `)` `numels` `(` {_lists('counts')} `)` attr-dict"

    @property
    def tile(self) -> Value:
        return self.src if self.stores else self.dst

    @property
    def part(self) -> Part:
        """Exact if the memory is an argument, the strides are positive and the counts fit."""
        memory, pairs = self.memory, zip(self.counts, shape_of(self.tile), strict=True)
        sizes = [size for count, most in pairs if (size := _capped(count, most)) is not None]
        is_argument = memory.op is None and isinstance(memory.block.parent, Function)
        is_whole = is_argument and isinstance(memory.type, MemRefType) and not memory.type.layout
        is_forwards = all((stride.constant_int or 0) > 0 for stride in self.strides)
        if is_whole and is_forwards and len(sizes) == len(self.counts):
            return StridedElements(self.offset, tuple(sizes), self.strides)
        return Somewhere()

    def verify(self) -> None:
        super().verify()
        self.expect_one_element([self.src, self.dst])
        self.expect_one_each(self.tile, self.strides, self.counts)


def _capped(count: Value, most: int) -> Index | None:
    """The lesser of the two, if the text has it. The Triton adapter takes that minimum itself."""
    if most >= 0 and count.constant_int is not None:
        return max(min(count.constant_int, most), 0)
    caps = [each.constant_int for each in count.op.operands] if isinstance(count.op, MinSI) else []
    return count if any(cap is not None and 0 <= cap <= most for cap in caps) else None


class LoadsStrided(Strided):
    src = Operand(MEMREF)
    dst = Operand(BUFFER)
    offset = Operand(_NUMBER)
    other = Operand()
    strides = Operands(_NUMBER)
    counts = Operands(_NUMBER)

    syntax = f"{INS_OUTS}{Strided._OFFSET}{clause('other', 'other')}{Strided._LISTS}{ARROW}"
    fills_outputs = True


class StoresStrided(Strided):
    dst = Operand(MEMREF)
    src = Operand(BUFFER)
    offset = Operand(_NUMBER)
    strides = Operands(_NUMBER)
    counts = Operands(_NUMBER)

    syntax = f"{INS_OUTS}{Strided._OFFSET}{Strided._LISTS}"
    stores = True


class Tiled(Indirect):
    """Its tile is the part of an array from `starts` up to `ends`, but along one axis an index
    gives the place. A negative one counts back from `bound`. One that is still outside is left out.
    """

    src: Operand
    indices: Operand
    bound: Operand
    starts: Operands
    ends: Operands

    has_even_operands = True

    @property
    def tile(self) -> Value:
        return self.src if self.stores else self.dst

    def verify(self) -> None:
        super().verify()
        self.expect_one_element([self.src, self.dst])
        self.expect_one_each(self.tile, self.starts, self.ends)


class GathersRows(Tiled):
    src = Operand(MEMREF)
    indices = Operand(BUFFER)
    dst = Operand(BUFFER)
    bound = Operand(_NUMBER)
    starts = Operands(_NUMBER)
    ends = Operands(_NUMBER)

    syntax = (
        f"`ins` `(` {_pairs('src', 'indices', 'bound')} `,` {_lists('starts', 'ends')} `)`"
        f"{_OUTS} attr-dict{ARROW}"
    )


class AlongAxis(Tiled):
    axis: Operand
    strides: Operands

    def verify(self) -> None:
        super().verify()
        self.expect_one_each(self.tile, self.strides)


class GathersAlongAxis(AlongAxis):
    src = Operand(MEMREF)
    indices = Operand(BUFFER)
    dst = Operand(BUFFER)
    bound = Operand(_NUMBER)
    axis = Operand(_NUMBER)
    strides = Operands(_NUMBER)
    ends = Operands(_NUMBER)
    starts = Operands(_NUMBER)

    syntax = (
        f"`ins` `(` {_pairs('src', 'indices', 'bound', 'axis')} `,`"
        f" {_lists('strides', 'ends', 'starts')} `)`{_OUTS} attr-dict{ARROW}"
    )


class ScattersAlongAxis(AlongAxis):
    dst = Operand(MEMREF)
    src = Operand(BUFFER)
    indices = Operand(BUFFER)
    bound = Operand(_NUMBER)
    axis = Operand(_NUMBER)
    strides = Operands(_NUMBER)
    ends = Operands(_NUMBER)
    starts = Operands(_NUMBER)

    syntax = (
        f"`ins` `(` {_pairs('dst', 'src', 'indices', 'bound', 'axis')} `,`"
        f" {_lists('strides', 'ends', 'starts')} `)` attr-dict"
    )
    has_even_operands = False
    stores = True


class PutsSlices(AlongAxis):
    dst = Operand(MEMREF)
    indices = Operand(BUFFER)
    src = Operand(BUFFER)
    axis = Operand(_NUMBER)
    bound = Operand(_NUMBER)
    ends = Operands(_NUMBER)
    starts = Operands(_NUMBER)
    strides = Operands(_NUMBER)

    syntax = (
        f"`ins` `(` {_pairs('dst', 'indices', 'src', 'axis', 'bound')} `,`"
        f" {_lists('ends', 'starts', 'strides')} `)` attr-dict"
    )
    stores = True


class _Cached(Op):
    cache = OptionalProperty(CACHE_MODIFIER)
    evict = OptionalProperty(EVICTION_POLICY)


class GatherLoad(GathersElements, _Cached, name="hivm.hir.gather_load"):
    """Loads the element of `base` at each index, or `other` where the mask is false."""


class ScatterStore(ScattersElements, _Cached, name="hivm.hir.scatter_store"):
    """Stores each element at its index in `dst`, where the mask is true."""


class IndirectLoad(LoadsIndirectly, name="hivm.hir.indirect_load"):
    """Loads the element of `src` at each index, or `other` where the mask is false."""


class IndirectStore(StoresIndirectly, name="hivm.hir.indirect_store"):
    """Stores each element at its index in `dst`, where the mask is true."""


class StrideLoad(LoadsStrided, name="hivm.hir.stride_load"):
    """Loads a strided box into a corner of its output, and fills the rest with `other`."""


class StrideStore(StoresStrided, name="hivm.hir.stride_store"):
    """Stores a corner of its input as a strided box."""


class EmbeddingGather(GathersRows, name="hivm.hir.embedding_gather"):
    """Loads a row of a table for each index. The last of `ends` is the length of the rows."""


class GatherT(GathersAlongAxis, name="hivm.hir.gatherT"):
    """Loads each element from the place along an axis that its index names."""


class ScatterT(ScattersAlongAxis, name="hivm.hir.scatterT"):
    """Stores each element at the place along an axis that its index names."""


class IndexPut(PutsSlices, name="hivm.hir.index_put"):
    """Stores each slice along an axis at the place that its index names."""


class LocalLoad(Op, name="hivm.hir.local_load"):
    """A copy of a buffer, as a tensor that the 950's threads hold."""

    memref = Operand(MEMREF)
    result = Result(TENSOR)

    syntax = f"{clause('ins', 'memref')} attr-dict `->` type($result)"

    def effects(self) -> Iterable[Effect]:
        yield Read(self.memref, on=PIPE_V)


class LocalStore(Op, name="hivm.hir.local_store"):
    """Writes a tensor that the 950's threads hold to a buffer."""

    memref = Operand(MEMREF)
    tensor = Operand(TENSOR)

    syntax = f"`ins` `(` {_pairs('memref', 'tensor')} `)` attr-dict"

    def effects(self) -> Iterable[Effect]:
        yield Write(self.memref, on=PIPE_V)
