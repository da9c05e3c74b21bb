"""The families that tensors and memrefs share: ops that ask for a shape, or change only that."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import ClassVar

from pyrepro_opt.dialects.tensor.slicing import INDICES, expect_list, merged, spell_shape
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.constraints import INTEGER_OR_INDEX, Where
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.effects import Index
from pyrepro_opt.ir.fields import Operand, Operands, Property, Result
from pyrepro_opt.ir.formulas import N, Terms
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import ArrayOf, Int
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, INDEX, ShapedType, UnrankedType, element_of

Folded = Sequence[Value | Attribute] | None


def ranked(value: Value) -> ShapedType:
    """The type of a value whose field only takes those of known rank."""
    assert isinstance(value.type, ShapedType)
    return value.type


def can_be_equal(first: Sequence[int], second: Sequence[int]) -> bool:
    """Whether two lists of sizes or strides agree wherever both are static."""
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(a == b or DYNAMIC in (a, b) for a, b in pairs)


def expect_same_element(op: Op, first: Value, second: Value) -> None:
    if element_of(first.type) is not element_of(second.type):
        raise op.error(f"needs {first.type} and {second.type} to have the same elements")


def expect_sizes(op: Op, shaped: Value, sizes: Sequence[Value]) -> None:
    """Raises unless there is one size for each dynamic axis."""
    if (wanted := ranked(shaped).dynamic_rank) != len(sizes):
        raise op.error(f"needs {counted(wanted, 'size')} for {shaped.type}, but has {len(sizes)}")


def expect_indices(op: Op, shaped: Value, count: int) -> None:
    if ranked(shaped).rank != count:
        raise op.error(f"needs one index for each axis of {shaped.type}, but has {count}")


def with_axes(container: Where) -> Where:
    return Where(
        f"{container.description} that has an axis",
        lambda type: container.accepts(type) and getattr(type, "rank", None) != 0,
    )


def shape_list(container: Where) -> Where:
    def accepts(type: Type) -> bool:
        is_list = isinstance(type, ShapedType) and container.accepts(type) and type.rank == 1
        return is_list and INTEGER_OR_INDEX.accepts(element_of(type))

    return Where(f"{container.description} of rank 1 that holds integers", accepts)


class GivesShape(Op):
    """An op whose operands say how large its one result is."""

    @property
    def extents(self) -> tuple[Index, ...]:
        """The size of each axis of the result."""
        raise NotImplementedError


class Retypes(Op):
    """Its result has its operand's elements at the same indices. Only the type may differ."""

    def keeps_places(self, operand: int) -> bool:
        return True


class Converts(Retypes):
    """Gives the same elements in the same shape another type."""

    source = Operand()
    dest = Result()

    syntax = "$source attr-dict `:` type($source) `to` type($dest)"

    def verify(self) -> None:
        source, dest = self.source.type, self.dest.type
        both_ranked = isinstance(source, ShapedType) and isinstance(dest, ShapedType)
        if both_ranked and not can_be_equal(ranked(self.source).shape, ranked(self.dest).shape):
            raise self.error(f"cannot cast {source} to {dest}, whose shape differs")

    def fold(self) -> Folded:
        return [self.source] if self.source.type is self.dest.type else None


def extent_of(value: Value, axis: int) -> Index | None:
    """The size of an axis, if a type or an operand says it."""
    while isinstance(type := value.type, ShapedType | UnrankedType):
        if isinstance(type, ShapedType):
            if not 0 <= axis < type.rank:
                return None
            if type.shape[axis] != DYNAMIC:
                return type.shape[axis]
        if not isinstance(value.op, Converts):
            break
        value = value.op.source
    return value.op.extents[axis] if isinstance(value.op, GivesShape) else None


class DimOf(Op):
    source: Operand
    index: Operand
    result = Result(INDEX, hint="dim")

    syntax = "attr-dict $source `,` $index `:` type($source)"
    is_pure = True

    def fold(self) -> Folded:
        axis = self.index.constant_int
        extent = None if axis is None else extent_of(self.source, axis)
        if isinstance(extent, int):
            return [IntegerAttr(extent, INDEX)]
        return None if extent is None else [extent]

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.dimension(value)


class RankOf(Op):
    source: Operand

    syntax = "$source attr-dict `:` type($source)"
    is_pure = True

    def fold(self) -> Folded:
        type = self.source.type
        return [IntegerAttr(type.rank, INDEX)] if isinstance(type, ShapedType) else None


class Reshapes(Op):
    """Takes its new shape from the elements of an operand."""

    source: Operand
    shape: Operand
    result: Result

    syntax = "$source `(` $shape `)` attr-dict `:` functional-type($operands, $results)"

    def verify(self) -> None:
        expect_same_element(self, self.source, self.result)
        result = self.result.type
        if isinstance(result, ShapedType) and ranked(self.shape).shape != (result.rank,):
            raise self.error(f"needs a shape of {counted(result.rank, 'size')} for {result}")


class Regroups(Op):
    """Each group of axes of the expanded side is one axis of the collapsed side."""

    src: Operand
    result: Result
    reassociation = Property(ArrayOf(ArrayOf(Int())))

    expands: ClassVar[bool] = False
    syntax = "$src $reassociation attr-dict `:` type($src) `into` type($result)"

    def keeps_places(self, operand: int) -> bool:
        return True

    @property
    def sides(self) -> tuple[Value, Value]:
        """The collapsed and the expanded one."""
        return (self.src, self.result) if self.expands else (self.result, self.src)

    def verify(self) -> None:
        expect_same_element(self, self.src, self.result)
        collapsed, expanded = map(ranked, self.sides)
        groups = self.reassociation
        if len(groups) != collapsed.rank:
            wanted = counted(collapsed.rank, "group")
            raise self.error(f"needs {wanted} of axes for {collapsed}, but has {len(groups)}")
        if not groups and expanded.count != 1:
            raise self.error(f"needs all axes of {expanded} to have size 1, to match rank 0")
        axes = [axis for group in groups for axis in group]
        if groups and not (all(groups) and axes == [*range(expanded.rank)]):
            raise self.error(f"needs its groups to list each axis of {expanded}, in order")
        sizes = [[expanded.shape[axis] for axis in group] for group in groups]
        wanted_shape = tuple([DYNAMIC if DYNAMIC in each else prod(each) for each in sizes])
        if collapsed.shape != wanted_shape:
            raise self.error(f"needs {collapsed} to have the shape {spell_shape(wanted_shape)}")

    def fold(self) -> Folded:
        if self.src.type is self.result.type:
            return [self.src]
        inverse = self.src.op
        if not isinstance(inverse, Regroups) or inverse.src.type is not self.result.type:
            return None
        # Sizes that only operands give may differ, even where the types are the same.
        is_determined = ranked(self.result).dynamic_rank < 2 or (
            not self.expands and inverse.reassociation == self.reassociation
        )
        return [inverse.src] if is_determined else None


class Expands(Regroups, GivesShape):
    static_output_shape = Property(INDICES)
    output_shape: Operands

    expands = True
    syntax = (
        "$src $reassociation `output_shape` tensor.mixed($output_shape, $static_output_shape)"
        " attr-dict `:` type($src) `into` type($result)"
    )

    @property
    def extents(self) -> tuple[Index, ...]:
        """The older version of MLIR leaves stale sizes when it tiles, and goes by the type."""
        given = merged(self.static_output_shape, self.output_shape)
        pairs = zip(given, ranked(self.result).shape, strict=False)
        return tuple([n if isinstance(size, int) and n != DYNAMIC else size for size, n in pairs])

    def verify(self) -> None:
        rank = ranked(self.result).rank
        expect_list(self, "output sizes", self.static_output_shape, self.output_shape, rank)
        super().verify()

    def verify_newer(self) -> None:
        result, static = self.result.type, self.static_output_shape
        if isinstance(result, ShapedType) and not can_be_equal(static, result.shape):
            raise self.error(f"has the output shape {spell_shape(static)}, unlike {result}")
