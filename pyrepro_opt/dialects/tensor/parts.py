"""Ops that take or replace a part of a tensor: an element, a slice, or slices at many places."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyrepro_opt.dialects.tensor.shapes import (
    Folded,
    GivesShape,
    expect_indices,
    expect_same_element,
    ranked,
)
from pyrepro_opt.dialects.tensor.slicing import INDICES, Sliced, dropped_axes, spell_shape
from pyrepro_opt.dialects.tensor.whole import FromElements, Splat
from pyrepro_opt.ir.constants import DenseAttr, storage_size
from pyrepro_opt.ir.constraints import INTEGER_OR_INDEX, TENSOR, Like, Where
from pyrepro_opt.ir.effects import Effect, Index, Observable
from pyrepro_opt.ir.fields import Operand, Operands, Property, Result, UnitProperty
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import INDEX, ComplexType, TensorType, element_of

COORDINATES = Where(
    "a ranked tensor of integers",
    lambda type: isinstance(type, TensorType) and INTEGER_OR_INDEX.accepts(type.element),
)


class Extract(Op, name="tensor.extract"):
    """One element of a tensor."""

    tensor = Operand(TENSOR)
    indices = Operands(INDEX)
    result = Result(Like("tensor", element_of), hint="extracted")

    syntax = "$tensor `[` $indices `]` attr-dict `:` type($tensor)"
    is_pure = True

    def verify(self) -> None:
        expect_indices(self, self.tensor, len(self.indices))

    def _position(self) -> int | None:
        """Which element it is in row-major order, if that is known and inside."""
        position = 0
        for size, value in zip(ranked(self.tensor).shape, self.indices, strict=True):
            index = value.constant_int
            if index is None or not 0 <= index < size:
                return None
            position = position * size + index
        return position

    def fold(self) -> Folded:
        maker, dense = self.tensor.op, self.tensor.constant
        if isinstance(maker, Splat):
            return [maker.input]
        if isinstance(maker, Insert) and maker.indices == self.indices:
            return [maker.scalar]
        if isinstance(maker, FromElements) and (position := self._position()) is not None:
            return [maker.elements[position]]
        if isinstance(dense, DenseAttr) and not isinstance(dense.type.element, ComplexType):
            position, size = (
                0 if dense.is_splat else self._position(),
                storage_size(self.result.type),
            )
            if position is not None:
                data = dense.data[position * size : (position + 1) * size]
                return DenseAttr(TensorType((), self.result.type), data).scalars()
        return None


class Insert(Op, name="tensor.insert"):
    """A tensor with one element replaced."""

    scalar = Operand(Like("dest", element_of))
    dest = Operand(TENSOR)
    indices = Operands(INDEX)
    result = Result(Like("dest"), hint="inserted")

    syntax = "$scalar `into` $dest `[` $indices `]` attr-dict `:` type($dest)"
    is_pure = True

    def verify(self) -> None:
        expect_indices(self, self.dest, len(self.indices))


class TakesSlice(Sliced, GivesShape):
    """Its result is a box of its source, less some axes of size 1."""

    source: Operand
    result: Result

    syntax = f"$source {Sliced.BOX} attr-dict `:` type($source) `to` type($result)"

    @property
    def dropped_axes(self) -> list[int]:
        return dropped_axes(self.static_sizes, ranked(self.result).shape) or []

    @property
    def extents(self) -> tuple[Index, ...]:
        dropped = self.dropped_axes
        return tuple([size for axis, size in enumerate(self.box.sizes) if axis not in dropped])

    def verify(self) -> None:
        self.expect_slice(ranked(self.source), ranked(self.result))
        self.expect_inside(ranked(self.source))

    def fold(self) -> Folded:
        source = ranked(self.source)
        is_same = source is self.result.type and self.takes_all_of(source.shape)
        return [self.source] if is_same else None


class ExtractSlice(TakesSlice, name="tensor.extract_slice"):
    """A strided box of a tensor. The result may leave out axes of size 1."""

    source = Operand(TENSOR)
    result = Result(TENSOR, hint="extracted_slice")

    is_pure = True

    def fold(self) -> Folded:
        maker, dense, result = self.source.op, self.source.constant, ranked(self.result)
        if isinstance(dense, DenseAttr) and dense.is_splat and result.count:
            return [DenseAttr(result, dense.data)]
        if isinstance(maker, InsertSlice) and maker.source.type is result and maker.box == self.box:
            return [maker.source]
        return super().fold()


class InsertsSlice(Sliced):
    source = Operand(TENSOR)
    dest = Operand(TENSOR)

    syntax = f"$source `into` $dest {Sliced.BOX} attr-dict `:` type($source) `into` type($dest)"

    def verify(self) -> None:
        self.expect_slice(ranked(self.dest), ranked(self.source))
        self.expect_inside(ranked(self.dest))


class InsertSlice(InsertsSlice, name="tensor.insert_slice"):
    """A tensor with a strided box replaced."""

    result = Result(Like("dest"), hint="inserted_slice")

    is_pure = True

    def fold(self) -> Folded:
        maker, dest = self.source.op, ranked(self.dest)
        if self.source.type is dest and self.takes_all_of(dest.shape):
            return [self.source]
        puts_back = isinstance(maker, ExtractSlice) and (maker.source, maker.box) == (
            self.dest,
            self.box,
        )
        return [self.dest] if puts_back or 0 in self.static_sizes else None


class ParallelInsertSlice(InsertsSlice, name="tensor.parallel_insert_slice"):
    """Contributes a slice to a result of the parallel loop around it."""

    parents = ("scf.forall.in_parallel",)

    def effects(self) -> Iterable[Effect]:
        # It has no result, and yet the loop's result depends on it.
        yield Observable()


class AtCoordinates(Op):
    """The last axis of `indices` holds coordinates along some axes. Each gives one slice."""

    indices: Operand
    unique = UnitProperty()

    is_pure = True

    def expect_slices(self, whole: Value, axes: Sequence[int], slices: Value) -> None:
        shape, indices = ranked(whole).shape, ranked(self.indices).shape
        if not axes or [*axes] != sorted({*axes} & {*range(len(shape))}):
            raise self.error(f"needs some axes of {whole.type}, in increasing order")
        if indices[-1:] != (len(axes),):
            raise self.error(f"needs the last axis of its indices to have size {len(axes)}")
        expect_same_element(self, whole, slices)
        full = (*indices[:-1], *[1 if axis in axes else n for axis, n in enumerate(shape)])
        reduced = (*indices[:-1], *[n for axis, n in enumerate(shape) if axis not in axes])
        if ranked(slices).shape not in (full, reduced):
            wanted = f"{spell_shape(full)} or {spell_shape(reduced)}"
            raise self.error(f"needs slices of the shape {wanted}, not {slices.type}")


class Gather(AtCoordinates, name="tensor.gather"):
    """Collects the slices of a tensor that lie at the given coordinates."""

    source = Operand(TENSOR)
    indices = Operand(COORDINATES)
    gather_dims = Property(INDICES)
    result = Result(TENSOR, hint="gather")

    syntax = (
        "$source `[` $indices `]` `gather_dims` `(` $gather_dims `)` (`unique` $unique^)?"
        " attr-dict `:` functional-type($operands, $results)"
    )

    def verify(self) -> None:
        self.expect_slices(self.source, self.gather_dims, self.result)


class Scatter(AtCoordinates, name="tensor.scatter"):
    """A tensor with the slices at the given coordinates replaced."""

    source = Operand(TENSOR)
    dest = Operand(TENSOR)
    indices = Operand(COORDINATES)
    scatter_dims = Property(INDICES)
    result = Result(Like("dest"), hint="scatter")

    syntax = (
        "$source `into` $dest `[` $indices `]` `scatter_dims` `(` $scatter_dims `)`"
        " (`unique` $unique^)? attr-dict `:` functional-type($operands, $results)"
    )

    def verify(self) -> None:
        if not self.unique:
            raise self.error("must promise that its coordinates are 'unique'")
        self.expect_slices(self.dest, self.scatter_dims, self.source)
