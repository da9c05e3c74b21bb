"""What all loop nests share, and `linalg.generic`, which spells every part out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyrepro_opt.dialects.linalg.destination import DestinationStyle
from pyrepro_opt.ir.affine import AffineMap, Variable
from pyrepro_opt.ir.attributes import ArrayAttr, Attribute, DictionaryAttr, StringAttr, Type
from pyrepro_opt.ir.caches import attribute_cache
from pyrepro_opt.ir.constraints import MEMREF, TENSOR, one_of
from pyrepro_opt.ir.declared import Wrapped
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.fields import Body, Operands, OptionalProperty, Property, Result, Results
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import expect_types
from pyrepro_opt.ir.kinds import STRING, ArrayOf, Attr, Enum, Int
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, INDEX, MemRefType, TensorType
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

Maps = tuple[AffineMap, ...]
MAPS = ArrayOf(Attr(AffineMap, "an affine map"))
ARRAY = one_of(TENSOR, MEMREF)
_ITERATOR = Enum("parallel reduction gather")
"""Only Ascend's compilers have `gather`: a reduction that looks through a source."""
ITERATOR = Wrapped("#linalg.iterator_type", _ITERATOR)
INS = "(`ins` `(` $inputs^ `:` type($inputs) `)`)?"
OUTS = "(`outs` `(` $outputs^ `:` type($outputs) `)`)?"
ARROW = "(`->` result-types($result_tensors)^)?"


class LoopNest(DestinationStyle):
    """At each point of a box, it runs a scalar body on the elements that its maps pick."""

    def scalar_body(self) -> Block:
        """The body, with an argument for each operand. An implied one is built for the caller."""
        return self.regions[0].entry

    @property
    def loop_count(self) -> int:
        maps = self.loop_maps()
        return maps[-1].dims if maps else 0

    def element_types(self) -> tuple[Type, ...]:
        return tuple([scalar_type(value.type) for value in self.operands])

    def keeps_places(self, operand: int) -> bool:
        maps = self.loop_maps()
        loops = {index for index in maps[operand].results if isinstance(index, Variable)}
        # An input that lacks a loop is read again after a partial result has been written.
        is_read_once = len(loops) == self.loop_count or operand >= len(self.ins)
        is_plain = is_read_once and len(loops) == len(maps[operand].results)
        return is_plain and all(each is maps[operand] for each in maps[len(self.ins) :])

    def reads_out(self, index: int) -> bool:
        arguments = self.scalar_body().arguments[len(self.ins) + index :]
        return bool(arguments and arguments[0].users)

    def verify(self) -> None:
        super().verify()
        shapes, is_mutable = [], set()
        for value in self.operands:
            if isinstance(type := value.type, (TensorType, MemRefType)):
                shapes.append(type.shape)
                is_mutable.add(isinstance(type, MemRefType))
            else:
                shapes.append(())
        if len(is_mutable) > 1:
            raise self.error("mixes tensors and memrefs")
        if fault := _indexing_fault(self.loop_maps(), shapes, self.loop_count):
            raise self.error(fault)
        if blocks := self.regions[0].blocks:
            expect_types(self, "body argument", blocks[0].arguments, self.argument_types())

    def argument_types(self) -> Sequence[Type]:
        return self.element_types()


def scalar_type(type: Type) -> Type:
    """What a body sees of an operand. A vector is passed whole."""
    return type.element if isinstance(type, (TensorType, MemRefType)) else type


@attribute_cache
def loop_sources(maps: Maps) -> dict[int, tuple[int, int]]:
    """For each loop, the first operand and axis that it indexes plainly, and so has the size of."""
    sources: dict[int, tuple[int, int]] = {}
    for operand, map in enumerate(maps):
        for axis, index in enumerate(map.results):
            if isinstance(index, Variable):
                sources.setdefault(index.position, (operand, axis))
    return sources


def _indexing_fault(maps: Maps, shapes: Sequence[tuple[int, ...]], loops: int) -> str | None:
    if fault := _rank_fault(maps, tuple(map(len, shapes)), loops):
        return fault
    if (alike := _plain_sources(maps)) is not None:
        extents = sum(shapes, ())
        if tuple(map(extents.__getitem__, alike)) == extents:
            return None
    sources = loop_sources(maps)
    sizes = [shapes[sources[loop][0]][sources[loop][1]] for loop in range(loops)]
    return None if DYNAMIC in sizes else bounds_fault(maps, shapes, sizes)


@attribute_cache
def _rank_fault(maps: Maps, ranks: tuple[int, ...], loops: int) -> str | None:
    if len(maps) != len(ranks):
        return f"has {counted(len(ranks), 'operand')}, but {counted(len(maps), 'indexing map')}"
    for operand, (map, rank) in enumerate(zip(maps, ranks, strict=True)):
        if map.symbols or map.dims != loops:
            return f"needs indexing map #{operand} to take {counted(loops, 'loop')} and no symbols"
        if len(map.results) != rank:
            return f"indexes operand #{operand}, of rank {rank}, with {map}"
    if unsized := [loop for loop in range(loops) if loop not in loop_sources(maps)]:
        return f"has no operand that gives the size of loop d{unsized[0]}"
    return None


@attribute_cache
def _plain_sources(maps: Maps) -> list[int] | None:
    """For each axis of each operand in turn, the place of the first axis that its loop indexes.
    None unless each index is just a loop."""
    indices = [index for map in maps for index in map.results]
    is_plain = all(isinstance(index, Variable) for index in indices)
    return [indices.index(index) for index in indices] if is_plain else None


def bounds_fault(maps: Maps, shapes: Sequence[Sequence[int]], sizes: Sequence[int]) -> str | None:
    """What is wrong with running loops of these sizes over operands of these shapes."""
    corners = [0] * len(sizes), [size - 1 for size in sizes]
    for operand, (map, shape) in enumerate(zip(maps, shapes, strict=True)):
        for axis, (index, size) in enumerate(zip(map.results, shape, strict=True)):
            if isinstance(index, Variable) and sizes[index.position] == size:
                continue
            if size in (DYNAMIC, 0) or any(not sizes[v.position] for v in index.variables()):
                continue
            where = f"axis {axis} of operand #{operand}"
            try:
                low, high = sorted([index.evaluate(corner) for corner in corners])
            except ZeroDivisionError:
                return f"divides by zero to index {where}"
            if low < 0:
                return f"indexes {where} at {low}"
            if high >= size or (isinstance(index, Variable) and high + 1 != size):
                return f"needs {where} to have the size {high + 1}, but it has {size}"
    return None


class InsAndOuts(LoopNest):
    inputs = Operands()
    outputs = Operands(ARRAY)
    result_tensors = Results(TENSOR)

    @property
    def outs(self) -> tuple[Value, ...]:
        return self.outputs


@attribute_cache
def _as_enums(words: Attribute) -> Attribute:
    if not isinstance(words, ArrayAttr):
        return words
    return ArrayAttr(
        tuple([
            ITERATOR.encode(_ITERATOR.read(word.value)) if isinstance(word, StringAttr) else word
            for word in words.items
        ])
    )  # fmt: skip


@attribute_cache
def _as_strings(enums: Any) -> Attribute:
    return ArrayAttr(tuple([StringAttr(ITERATOR.decode(each)) for each in enums.items]))


class Traits(Directive, name="linalg.traits"):
    """The leading dictionary of a generic: its properties, with the iterator types as strings."""

    grammar = "ATTRIBUTE DICTIONARY?"

    def read(self, draft: Draft, traits: Attribute, more: DictionaryAttr | None) -> None:
        if not isinstance(traits, DictionaryAttr):
            raise ValueError(
                f"must start with a dictionary of its maps and loops, not with {traits}"
            )
        draft.attributes.update(traits.entries + (more.entries if more else ()))
        if words := draft.attributes.get("iterator_types"):
            draft.attributes["iterator_types"] = _as_enums(words)

    def show(self, op: Op, out: Printer) -> str:
        words = _as_strings(op.properties["iterator_types"])
        return out.dictionary(sorted({**op.properties, "iterator_types": words}.items()))


class ExtraAttributes(Directive, name="linalg.attrs"):
    """`attrs = {...}`"""

    grammar = "(`attrs` `=` DICTIONARY)?"
    is_glued = True

    def read(self, draft: Draft, extra: DictionaryAttr | None) -> None:
        draft.attributes.update(extra.entries if extra else ())

    def show(self, op: Op, out: Printer) -> str:
        return f" attrs =  {out.dictionary(sorted(op.attributes.items()))}" if op.attributes else ""


class Generic(InsAndOuts, name="linalg.generic"):
    """Runs its body at each point of a loop nest, on the elements that its maps pick."""

    indexing_maps = Property(MAPS)
    iterator_types = Property(ArrayOf(ITERATOR))
    doc = OptionalProperty(STRING)
    library_call = OptionalProperty(STRING)
    body = Body(ends_with="linalg.yield")

    syntax = f"linalg.traits {INS} {OUTS} linalg.attrs $body {ARROW}"

    def loop_maps(self) -> Maps:
        return self.indexing_maps

    @property
    def loop_count(self) -> int:
        return len(self.iterator_types)

    @property
    def is_atomic(self) -> bool:
        """The Triton adapter writes an atomic update as a generic with this mark."""
        return "GenericAtomicRMW" in self.attributes

    def argument_names(self, region: Region) -> Sequence[str]:
        return ["in"] * len(self.inputs) + ["out"] * len(self.outputs)


class InBody(Op):
    @property
    def nest(self) -> LoopNest:
        if not isinstance(nest := self.parent, LoopNest):
            raise self.error("must stand directly in the body of a linalg op")
        return nest


class Yield(InBody, name="linalg.yield"):
    """Ends a body with the new element of each output."""

    values = Operands()

    syntax = "($values^ attr-dict `:` type($values) | attr-dict)"
    is_pure = is_terminator = True

    def verify(self) -> None:
        wanted = [scalar_type(value.type) for value in self.nest.outs]
        expect_types(self, "operand", self.operands, wanted)


class Index(InBody, name="linalg.index"):
    """The position in one of the loops around a body."""

    dim = Property(Int())
    result = Result(INDEX)

    syntax = "$dim attr-dict `:` type($result)"
    is_pure = True

    def verify(self) -> None:
        count = self.nest.loop_count
        if not 0 <= self.dim < count:
            raise self.error(
                f"asks for loop {self.dim}, but has only {counted(count, 'loop')} around it"
            )
