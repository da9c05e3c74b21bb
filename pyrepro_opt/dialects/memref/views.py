"""Ops that name the same memory in another way, or ask how it is laid out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from math import prod

from pyrepro_opt.dialects.tensor.parts import TakesSlice
from pyrepro_opt.dialects.tensor.shapes import (
    Converts,
    DimOf,
    Expands,
    Folded,
    GivesShape,
    RankOf,
    Regroups,
    Reshapes,
    Retypes,
    can_be_equal,
    expect_same_element,
    expect_sizes,
    shape_list,
    with_axes,
)
from pyrepro_opt.dialects.tensor.slicing import Sliced, merged, spell_shape
from pyrepro_opt.ir import effects
from pyrepro_opt.ir.affine import AffineMap, Variable
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.constants import storage_size
from pyrepro_opt.ir.constraints import ANY_MEMREF, MEMREF, Like
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.effects import HOST, Bytes, Effect, Index, Part, Read, StridedElements, known
from pyrepro_opt.ir.fields import Operand, Operands, OptionalResult, Property, Result, Results
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import expect_types
from pyrepro_opt.ir.kinds import Attr, Int
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import (
    DYNAMIC,
    I8,
    I32,
    I64,
    INDEX,
    IntegerType,
    MemRefType,
    StridedLayout,
    UnrankedType,
    bit_width,
)
from pyrepro_opt.text import Directive, Printer


class Alignment(Int):
    def __init__(self, type: IntegerType) -> None:
        super().__init__(type)
        self.description = f"a power of two of type {type}"

    def accepts(self, attribute: Attribute) -> bool:
        is_integer = super().accepts(attribute)
        return is_integer and (value := self.decode(attribute)) > 0 and value.bit_count() == 1


ALIGNMENT = Alignment(I64)


def memref_type(value: Value) -> MemRefType:
    """The type of a value whose field only takes ranked memrefs."""
    assert isinstance(value.type, MemRefType)
    return value.type


def _space(value: Value) -> Attribute | None:
    assert isinstance(value.type, MemRefType | UnrankedType)
    return value.type.space


def expect_same_space(op: Op, first: Value, second: Value) -> None:
    if _space(first) is not _space(second):
        raise op.error(f"needs {first.type} and {second.type} to be in the same memory space")


def _has_layout(value: Value) -> bool:
    """Of the strided layouts, MLIR takes only these two for none."""
    plain = None, StridedLayout(()), StridedLayout((1,))
    return isinstance(value.type, MemRefType) and value.type.layout not in plain


def expect_plain(op: Op, value: Value) -> None:
    if _has_layout(value):
        raise op.error(f"needs a memref without a layout, not {value.type}")


def _strided(value: Value) -> StridedLayout | None:
    """The layout, where there is one to check. The strides of no elements mean nothing."""
    type = value.type
    return type.strided if isinstance(type, MemRefType) and 0 not in type.shape else None


def _times(a: int, b: int) -> int:
    return DYNAMIC if a and b and DYNAMIC in (a, b) else a * b


def _dense_strides(shape: Sequence[int], innermost: int) -> list[int]:
    return [*accumulate(shape[:0:-1], _times, initial=innermost)][::-1]


def can_merge(memref: Value, groups: Sequence[Sequence[int]]) -> bool:
    """Whether its type shows that the axes of each group are contiguous."""
    shape, layout = memref_type(memref).shape, _strided(memref)
    if not (_has_layout(memref) and layout):
        return layout is not None
    strides = layout.strides
    return all(
        DYNAMIC != strides[outer] == _times(strides[inner], shape[inner])
        for group in groups
        for outer, inner in pairwise([axis for axis in group if shape[axis] != 1])
    )


class Viewing(Op):
    """Its first result names memory of its first operand."""

    @property
    def part(self) -> Part:
        return None

    def effects(self) -> Iterable[Effect]:
        yield effects.View(self.results[0], self.operands[0], self.part)

    def verify(self) -> None:
        expect_same_space(self, self.operands[0], self.results[0])
        super().verify()


class Subview(Viewing, TakesSlice, name="memref.subview"):
    """A strided box of a memref. The result may leave out axes of size 1."""

    source = Operand(MEMREF)
    result = Result(MEMREF, hint="subview")

    @property
    def part(self) -> Part:
        return self.box

    def full_layout(self, source: StridedLayout) -> StridedLayout:
        """That of the result, before it drops any axis."""
        terms = [source.offset, *map(_times, self.static_offsets, source.strides)]
        strides = tuple(map(_times, self.static_strides, source.strides))
        return StridedLayout(strides, DYNAMIC if DYNAMIC in terms else sum(terms))

    def _dropped_by_stride(self, full: StridedLayout, result: StridedLayout) -> list[int] | None:
        kept = list(zip(memref_type(self.result).shape, result.strides, strict=True))[::-1]
        dropped = []
        for axis, (size, stride) in enumerate(zip(self.static_sizes, full.strides, strict=True)):
            if kept and kept[-1] == (size, stride):
                kept.pop()
            elif size == 1:
                dropped.append(axis)
            else:
                return None
        return None if kept else dropped

    @property
    def dropped_axes(self) -> list[int]:
        source, result = _strided(self.source), _strided(self.result)
        dropped = (
            self._dropped_by_stride(self.full_layout(source), result) if source and result else []
        )
        return dropped or super().dropped_axes

    def verify(self) -> None:
        super().verify()
        if (source := _strided(self.source)) and (result := _strided(self.result)):
            full = self.full_layout(source)
            if full.offset != result.offset or self._dropped_by_stride(full, result) is None:
                raise self.error(f"gives the layout {full}, which does not fit {self.result.type}")


class View(Viewing, GivesShape, name="memref.view"):
    """A dense memref over the bytes of another, from a given byte on."""

    source = Operand(MEMREF)
    byte_shift = Operand(INDEX)
    sizes = Operands(INDEX)
    result = Result(MEMREF, hint="view")

    syntax = (
        "$source `[` $byte_shift `]` `` `[` $sizes `]` attr-dict"
        " `:` type($source) `to` type($result)"
    )

    @property
    def extents(self) -> tuple[Index, ...]:
        return merged(memref_type(self.result).shape, self.sizes)

    @property
    def part(self) -> Part:
        sizes, element = [*map(known, self.extents)], memref_type(self.result).element
        if None in sizes or not bit_width(element):
            return Bytes(self.byte_shift)
        return Bytes(self.byte_shift, prod([size or 0 for size in sizes]) * storage_size(element))

    def verify(self) -> None:
        source = memref_type(self.source)
        if source.rank != 1 or source.element is not I8:
            raise self.error(f"needs a memref of i8 and of rank 1, not {source}")
        expect_plain(self, self.source)
        expect_plain(self, self.result)
        expect_sizes(self, self.result, self.sizes)
        super().verify()


class ReinterpretCast(Viewing, Sliced, GivesShape, name="memref.reinterpret_cast"):
    """Lays a new offset, sizes and strides over the allocation that a memref lies in."""

    source = Operand(ANY_MEMREF)
    result = Result(MEMREF, hint="reinterpret_cast")

    syntax = (
        f"$source `to` `offset` `` `:` {Sliced.OFFSETS} `` `,` `sizes` `` `:` {Sliced.SIZES}"
        f" `` `,` `strides` `` `:` {Sliced.STRIDES} attr-dict `:` type($source) `to` type($result)"
    )

    @property
    def extents(self) -> tuple[Index, ...]:
        return self.box.sizes

    @property
    def part(self) -> Part:
        offsets, sizes, strides = self.box
        return StridedElements(offsets[0], sizes, strides)

    def verify(self) -> None:
        result = memref_type(self.result)
        self.expect_box(result.rank, offset_count=1)
        expect_same_element(self, self.source, self.result)
        lists = [("sizes", self.static_sizes, result.shape)]
        if layout := _strided(self.result):
            lists.append(("offset", self.static_offsets, (layout.offset,)))
            lists.append(("strides", self.static_strides, layout.strides))
        for noun, given, typed in lists:
            if not can_be_equal(given, typed):
                raise self.error(f"has the {noun} {spell_shape(given)}, unlike {result}")
        super().verify()


class Cast(Viewing, Converts, name="memref.cast"):
    """Adds to, or takes from, what the type says of a memref's shape and layout."""

    source = Operand(ANY_MEMREF)
    dest = Result(ANY_MEMREF, hint="cast")

    def verify(self) -> None:
        expect_same_element(self, self.source, self.dest)
        super().verify()
        types = self.source.type, self.dest.type
        if all(isinstance(type, UnrankedType) for type in types):
            raise self.error("needs its source or its result to have a rank")
        if (source := _strided(self.source)) and (dest := _strided(self.dest)):
            shapes = memref_type(self.source).shape, memref_type(self.dest).shape
            axes = [axis for axis, sizes in enumerate(zip(*shapes, strict=True)) if 1 not in sizes]
            numbers = [[each.offset, *[each.strides[a] for a in axes]] for each in (source, dest)]
            if not can_be_equal(*numbers):
                raise self.error(f"cannot cast {types[0]} to {types[1]}, whose layout differs")


class MemorySpaceCast(Viewing, Converts, name="memref.memory_space_cast"):
    """The same memory, as another memory space sees it."""

    source = Operand(ANY_MEMREF)
    dest = Result(ANY_MEMREF, hint="memspacecast")

    def verify(self) -> None:
        source, dest = self.source.type, self.dest.type
        if source.parameters()[:-1] != dest.parameters()[:-1]:
            raise self.error(f"needs {source} and {dest} to differ in their memory space only")


class RegroupsMemRef(Viewing, Regroups):
    def strides_from(self, source: Sequence[int]) -> list[int]:
        """The strides of the result, for those of the source."""
        raise NotImplementedError

    def result_layout(self) -> StridedLayout | None:
        if not (_has_layout(self.src) and (source := _strided(self.src))):
            return None
        return StridedLayout(tuple(self.strides_from(source.strides)), source.offset)

    def verify(self) -> None:
        super().verify()
        if not (_strided(self.src) and _strided(self.result)):
            return
        if memref_type(self.result).layout is not (wanted := self.result_layout()):
            layout = f"the layout {wanted}" if wanted else "no layout"
            raise self.error(f"needs a result with {layout}, not {self.result.type}")


class CollapseShape(RegroupsMemRef, name="memref.collapse_shape"):
    """Merges each group of neighbouring, contiguous axes into one."""

    src = Operand(MEMREF)
    result = Result(MEMREF, hint="collapse_shape")

    def strides_from(self, source: Sequence[int]) -> list[int]:
        shape, strides, typed = memref_type(self.src).shape, [], _strided(self.result)
        for group, given in zip(self.reassociation, typed.strides if typed else (), strict=True):
            axes = [axis for axis in group if shape[axis] != 1] or [group[0]]
            # An axis of dynamic size may turn out to be 1, and then its stride means nothing.
            # If it is the only one that is not 1, the two versions of MLIR disagree.
            is_alone = axes[-1] == group[0] or (len(axes) == 1 and given != DYNAMIC)
            strides.append(source[axes[-1]] if is_alone or shape[axes[-1]] != DYNAMIC else DYNAMIC)
            dense = _dense_strides([shape[axis] for axis in axes], strides[-1])
            if not can_be_equal(dense, [source[axis] for axis in axes]):
                raise self.error(f"cannot merge the axes {[*group]}, which are not contiguous")
        return strides


class ExpandShape(Expands, RegroupsMemRef, name="memref.expand_shape"):
    """Splits each axis into a group of axes."""

    src = Operand(MEMREF)
    output_shape = Operands(INDEX)
    result = Result(MEMREF, hint="expand_shape")

    def strides_from(self, source: Sequence[int]) -> list[int]:
        shape, strides = memref_type(self.result).shape, []
        for group, stride in zip(self.reassociation, source, strict=True):
            strides += _dense_strides([shape[axis] for axis in group], stride)
        return strides or [1] * len(shape)


class Reshape(Viewing, Reshapes, name="memref.reshape"):
    """The same dense elements in the shape that another memref lists."""

    source = Operand(ANY_MEMREF)
    shape = Operand(shape_list(MEMREF))
    result = Result(ANY_MEMREF, hint="reshape")

    def effects(self) -> Iterable[Effect]:
        yield Read(self.shape, on=HOST)
        yield from super().effects()

    def verify(self) -> None:
        expect_plain(self, self.source)
        expect_plain(self, self.result)
        Reshapes.verify(self)


class Permutation(Directive, name="memref.permutation"):
    """`(i, j) -> (j, i)`."""

    grammar = "`(` WORD,* `)` `->` `(` WORD,* `)`"

    def read(self, draft: Draft, inputs: list[str], outputs: list[str]) -> None:
        if sorted(outputs) != sorted({*inputs}) or len(inputs) != len(outputs):
            raise ValueError("needs a map that permutes its inputs")
        draft.set(self.fields[0], AffineMap.picking(len(inputs), [*map(inputs.index, outputs)]))

    def show(self, op: Transpose, out: Printer) -> str:
        return str(op.permutation).removeprefix("affine_map<").removesuffix(">")


class Transpose(Viewing, name="memref.transpose"):
    """The same elements, with the axes in another order."""

    source = Operand(MEMREF)
    permutation = Property(Attr(AffineMap, "an affine map"))
    result = Result(MEMREF, hint="transpose")

    syntax = (
        "$source memref.permutation($permutation) attr-dict `:` type($source) `to` type($result)"
    )

    @property
    def axes(self) -> list[int]:
        """The axis of the source that each axis of the result is."""
        return [each.position for each in self.permutation.results if isinstance(each, Variable)]

    def verify(self) -> None:
        source, result, axes = memref_type(self.source), memref_type(self.result), self.axes
        is_plain = self.permutation is AffineMap.picking(source.rank, axes)
        if not is_plain or sorted(axes) != [*range(source.rank)]:
            raise self.error(f"needs a map that permutes the axes of {source}")
        expect_same_element(self, self.source, self.result)
        fits = result.shape == tuple([source.shape[axis] for axis in axes])
        if (before := _strided(self.source)) and (after := _strided(self.result)):
            fits &= after is StridedLayout(tuple([before.strides[a] for a in axes]), before.offset)
        if not fits:
            raise self.error(f"does not turn {source} into {result}")
        super().verify()

    def fold(self) -> Folded:
        is_same = self.permutation.is_identity and self.source.type is self.result.type
        return [self.source] if is_same else None


class AssumeAlignment(Retypes, name="memref.assume_alignment"):
    """Promises that a memref is aligned. Only the newer version of MLIR gives it a result."""

    memref = Operand(MEMREF)
    alignment = Property(Alignment(I32))
    result = OptionalResult(Like("memref"), hint="assume_align")

    syntax = "$memref `,` $alignment attr-dict `:` type($memref)"

    @classmethod
    def complete(cls, draft: Draft) -> None:
        if draft.values["memref"][0].ordinal:  # A result was named before it.
            draft.add_types("result", draft.types["memref"])

    def effects(self) -> Iterable[Effect]:
        yield effects.View(self.result, self.memref) if self.result else effects.Observable()

    def convert(self, older: bool) -> None:
        if older == bool(self.results):
            types = [] if older else [self.memref.type]
            other = AssumeAlignment(
                self.operands, types, self.properties, self.attributes, location=self.location
            )
            Builder.before(self).insert(other)
            self.replace_with([self.memref] if older else [])


class DistinctObjects(Op, name="memref.distinct_objects"):
    """Promises that the memrefs do not overlap."""

    sources = Operands(MEMREF)
    outputs = Results(Like("sources"))

    syntax = "$sources attr-dict `:` type($sources)"

    def effects(self) -> Iterable[Effect]:
        return map(effects.View, self.outputs, self.sources)

    def verify(self) -> None:
        if not self.sources:
            raise self.error("needs at least one memref")


class ExtractStridedMetadata(Viewing, name="memref.extract_strided_metadata"):
    """Takes a memref apart: the start of its allocation, its offset, sizes and strides."""

    source = Operand(MEMREF)
    base_buffer = Result(MEMREF, hint="base_buffer")
    offset = Result(INDEX, hint="offset")
    sizes = Results(INDEX, hint="sizes")
    strides = Results(INDEX, hint="strides")

    syntax = "$source `:` type($source) `->` type($results) attr-dict"

    @property
    def part(self) -> Part:
        return StridedElements(0, (), ())

    def verify(self) -> None:
        source = memref_type(self.source)
        base = MemRefType((), source.element, None, source.space)
        expect_types(self, "result", self.results, [base, *[INDEX] * (1 + 2 * source.rank)])


class ExtractAlignedPointerAsIndex(Op, name="memref.extract_aligned_pointer_as_index"):
    """The address of the allocation that a memref lies in."""

    source = Operand(ANY_MEMREF)
    result = Result(INDEX, hint="intptr")

    syntax = "$source `:` type($source) `->` type($result) attr-dict"
    is_pure = True


class Dim(DimOf, name="memref.dim"):
    """The size of an axis."""

    source = Operand(with_axes(ANY_MEMREF))
    index = Operand(INDEX)


class Rank(RankOf, name="memref.rank"):
    """The number of axes."""

    source = Operand(ANY_MEMREF)
    result = Result(INDEX)
