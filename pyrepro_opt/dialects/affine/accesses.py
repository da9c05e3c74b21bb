"""Ops that touch a memref at subscripts that are affine expressions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyrepro_opt.dialects.affine.control import expect_affine, spell_over
from pyrepro_opt.dialects.affine.indices import MAP, plain_results
from pyrepro_opt.dialects.memref.accesses import Prefetches, StartsTransfer, Transfer
from pyrepro_opt.dialects.memref.views import ALIGNMENT, memref_type
from pyrepro_opt.dialects.tensor.shapes import expect_indices, expect_same_element, ranked
from pyrepro_opt.ir.affine import AffineMap
from pyrepro_opt.ir.constraints import MEMREF, VECTOR, Like
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.effects import HOST, Effect, Elements, Read, Write
from pyrepro_opt.ir.fields import Operand, Operands, OptionalProperty, Property, Result
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, INDEX, MemRefType, element_of
from pyrepro_opt.text import Directive, Printer
from pyrepro_opt.text.actions import Applied


class Subscripts(Directive, name="affine.subscripts"):
    """`[%i + 1, symbol(%n)]`, for the fields: map, operands."""

    grammar = "SUBSCRIPTS"
    is_glued = True

    def read(self, draft: Draft, subscripts: Applied) -> None:
        draft.set(self.fields[0], subscripts.map)
        draft.add_values(self.fields[1].name, subscripts.operands)

    def show(self, op: Subscripted, out: Printer) -> str:
        return f"[{spell_over(op.map.results, op.map.dims, op.indices, out)}]"


class Subscripted(Op):
    memref: Operand
    indices: Operands
    map = Property(MAP)

    PLACE = "$memref affine.subscripts($map, $indices)"

    def reach(self, block: tuple[int, ...] = ()) -> Elements | None:
        """What a block of this shape covers. A computed subscript may be anywhere on its axis."""
        shape, starts = memref_type(self.memref).shape, plain_results(self.map, self.indices)
        ones = (1,) * len(shape)
        lengths = (*ones, *block)[len(block) :]
        offsets = tuple([0 if start is None else start for start in starts])
        axes = zip(starts, shape, lengths, strict=True)
        sizes = tuple([extent if start is None else length for start, extent, length in axes])
        return None if DYNAMIC in sizes else Elements(offsets, sizes, ones)

    def verify(self) -> None:
        expect_indices(self, self.memref, len(self.map.results))
        expect_affine(self, self.map, self.indices)


class Aligned(Subscripted):
    alignment = OptionalProperty(ALIGNMENT, only="newer")


class Load(Aligned, name="affine.load"):
    """Reads one element."""

    memref = Operand(MEMREF)
    indices = Operands(INDEX)
    result = Result(Like("memref", element_of))

    syntax = f"{Subscripted.PLACE} attr-dict `:` type($memref)"

    def effects(self) -> Iterable[Effect]:
        yield Read(self.memref, self.reach(), HOST)


class Store(Aligned, name="affine.store"):
    """Writes one element."""

    value = Operand(Like("memref", element_of))
    memref = Operand(MEMREF)
    indices = Operands(INDEX)

    syntax = f"$value `,` {Load.syntax}"

    def effects(self) -> Iterable[Effect]:
        yield Write(self.memref, self.reach(), HOST)


class VectorLoad(Aligned, name="affine.vector_load"):
    """Reads a block of elements as a vector."""

    memref = Operand(MEMREF)
    indices = Operands(INDEX)
    result = Result(VECTOR)

    syntax = f"{Load.syntax} `,` type($result)"

    def effects(self) -> Iterable[Effect]:
        yield Read(self.memref, self.reach(ranked(self.result).shape), HOST)

    def verify(self) -> None:
        super().verify()
        expect_same_element(self, self.memref, self.result)


class VectorStore(Aligned, name="affine.vector_store"):
    """Writes a vector to a block of elements."""

    value = Operand(VECTOR)
    memref = Operand(MEMREF)
    indices = Operands(INDEX)

    syntax = f"{Store.syntax} `,` type($value)"

    def effects(self) -> Iterable[Effect]:
        yield Write(self.memref, self.reach(ranked(self.value).shape), HOST)

    def verify(self) -> None:
        super().verify()
        expect_same_element(self, self.memref, self.value)


class Prefetch(Prefetches, Subscripted, name="affine.prefetch"):
    """Hints that an element will soon be used."""

    memref = Operand(MEMREF)
    indices = Operands(INDEX)

    syntax = f"{Subscripted.PLACE} {Prefetches.ADVICE}"


class AffineTransfer(Transfer, name="affine.transfer"):
    """The same with subscripts, for the fields: the maps of source, target and tag."""

    grammar = Transfer.grammar.replace("`[` VALUE,* `]`", "SUBSCRIPTS")

    def read_indices(self, draft: Draft, place: int, captured: Applied) -> list[Name]:
        draft.set(self.fields[place], captured.map)
        return captured.operands

    def show_indices(self, op: Op, place: int, indices: Sequence[Value], out: Printer) -> str:
        map = self.fields[place].get(op)
        return spell_over(map.results, map.dims, indices, out)


class DmaStart(StartsTransfer, name="affine.dma_start"):
    """Starts to copy elements in the background."""

    src_map = Property(MAP)
    dst_map = Property(MAP)
    tag_map = Property(MAP)

    syntax = "affine.transfer($src_map, $dst_map, $tag_map)"
    roles = ("source", "target", "tag", "count")

    @property
    def maps(self) -> tuple[AffineMap, ...]:
        return self.src_map, self.dst_map, self.tag_map

    def index_count(self, role: str, memref: MemRefType) -> int:
        return len(self.maps[self.roles.index(role)].inputs)

    def verify(self) -> None:
        super().verify()
        for map, (_, indices) in zip(self.maps, self.items(), strict=False):
            expect_affine(self, map, indices or ())


class DmaWait(Subscripted, name="affine.dma_wait"):
    """Waits for the `affine.dma_start` with the same tag."""

    memref = Operand(MEMREF)
    indices = Operands(INDEX)
    count = Operand(INDEX)
    map = Property(MAP, key="tag_map")

    syntax = f"{Subscripted.PLACE} `,` $count attr-dict `:` type($memref)"
