"""Ops that make a whole tensor, or give one another type or shape."""

from __future__ import annotations

from pyrepro_opt.dialects.tensor.shapes import (
    Converts,
    DimOf,
    Expands,
    Folded,
    GivesShape,
    RankOf,
    Regroups,
    Reshapes,
    can_be_equal,
    expect_same_element,
    expect_sizes,
    ranked,
    shape_list,
    with_axes,
)
from pyrepro_opt.dialects.tensor.slicing import INDICES, expect_list, merged, spell_shape
from pyrepro_opt.ir.constants import DenseAttr, FloatAttr, IntegerAttr
from pyrepro_opt.ir.constraints import ANY_TENSOR, TENSOR, Like, Where
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.effects import Index
from pyrepro_opt.ir.fields import Body, Operand, Operands, Property, Result, UnitProperty
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import expect_types
from pyrepro_opt.ir.kinds import Int
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, INDEX, TensorType, bit_width, element_of

STATIC_TENSOR = Where(
    "a tensor of static shape", lambda type: isinstance(type, TensorType) and type.count is not None
)


class Shaped(GivesShape):
    """Takes a size for each dynamic axis of its result."""

    dynamic_sizes: Operands
    result: Result

    @property
    def extents(self) -> tuple[Index, ...]:
        return merged(ranked(self.result).shape, self.dynamic_sizes)

    def verify(self) -> None:
        expect_sizes(self, self.result, self.dynamic_sizes)


class Empty(Shaped, name="tensor.empty"):
    """A tensor of a given shape whose elements are not defined."""

    dynamic_sizes = Operands(INDEX)
    result = Result(TENSOR)

    syntax = "`(` $dynamic_sizes `)` attr-dict `:` type($result)"
    is_pure = True


def _constant_of(result: Value, elements: tuple[Value, ...]) -> Folded:
    numbers = [c for each in elements if isinstance(c := each.constant, IntegerAttr | FloatAttr)]
    if len(numbers) < len(elements) or not ranked(result).count:
        return None
    return [DenseAttr.of(ranked(result), numbers)]


class Splat(Shaped, name="tensor.splat"):
    """A tensor whose elements are all the same scalar."""

    input = Operand(Like("result", element_of))
    dynamic_sizes = Operands(INDEX)
    result = Result(TENSOR, hint="splat")

    syntax = "$input (`[` $dynamic_sizes^ `]`)? attr-dict `:` type($result)"
    is_pure = True

    def fold(self) -> Folded:
        return _constant_of(self.result, (self.input,))


class FromElements(Op, name="tensor.from_elements"):
    """A tensor of the given scalars, in row-major order."""

    elements = Operands(Like("result", element_of))
    result = Result(STATIC_TENSOR, hint="from_elements")

    syntax = "$elements attr-dict `:` type($result)"
    is_pure = True

    def verify(self) -> None:
        if (count := ranked(self.result).count or 0) != len(self.elements):
            raise self.error(f"needs {counted(count, 'element')}, but has {len(self.elements)}")

    def fold(self) -> Folded:
        return _constant_of(self.result, self.elements)


class Yield(Op, name="tensor.yield"):
    """Gives the element that the body of a `tensor.generate` or `tensor.pad` computed."""

    value = Operand()

    syntax = "$value attr-dict `:` type($value)"
    is_terminator = True
    parents = ("tensor.generate", "tensor.pad")


class ComputesElements(Op):
    """Its body takes the indices of an element of the result, and yields that element."""

    result: Result
    body = Body(implicit="tensor.yield")

    def effects(self) -> tuple[()]:
        return ()

    def verify(self) -> None:
        type, block = ranked(self.result), self.body.entry
        expect_types(self, "index argument", block.arguments, [INDEX] * type.rank)
        expect_types(self, "yielded value", block.terminator.operands, [type.element])
        super().verify()


class Generate(ComputesElements, Shaped, name="tensor.generate"):
    """A tensor whose body computes each element from its indices."""

    dynamic_sizes = Operands(INDEX)
    result = Result(TENSOR, hint="generated")

    syntax = "$dynamic_sizes $body attr-dict `:` type($result)"


class Pad(ComputesElements, name="tensor.pad"):
    """Surrounds a tensor with elements that the body computes."""

    source = Operand(TENSOR)
    low = Operands(INDEX)
    high = Operands(INDEX)
    static_low = Property(INDICES)
    static_high = Property(INDICES)
    nofold = UnitProperty()
    result = Result(TENSOR, hint="padded")

    syntax = (
        "$source (`nofold` $nofold^)? `low` `` tensor.mixed($low, $static_low)"
        " `high` `` tensor.mixed($high, $static_high) $body attr-dict"
        " `:` type($source) `to` type($result)"
    )

    @property
    def padding(self) -> list[tuple[Index, Index]]:
        """How many elements come before and after, on each axis."""
        low, high = merged(self.static_low, self.low), merged(self.static_high, self.high)
        return list(zip(low, high, strict=True))

    def verify(self) -> None:
        source, result = ranked(self.source), ranked(self.result)
        expect_list(self, "low paddings", self.static_low, self.low, source.rank)
        expect_list(self, "high paddings", self.static_high, self.high, source.rank)
        expect_same_element(self, self.source, self.result)
        axes = zip(source.shape, self.static_low, self.static_high, strict=True)
        wanted = [DYNAMIC if DYNAMIC in parts else sum(parts) for parts in axes]
        pairs = zip(wanted, result.shape, strict=False)
        if result.rank != source.rank or any(size not in (DYNAMIC, has) for size, has in pairs):
            raise self.error(f"pads to the shape {spell_shape(wanted)}, not to {result}")
        super().verify()

    def fold(self) -> Folded:
        is_same = self.source.type is self.result.type and ranked(self.source).count is not None
        return [self.source] if is_same and not self.nofold else None


class Concat(Op, name="tensor.concat"):
    """Joins tensors along an axis."""

    dim = Property(Int())
    inputs = Operands(TENSOR)
    result = Result(TENSOR, hint="concat")

    syntax = "`dim` `(` $dim `)` $inputs attr-dict `:` functional-type($inputs, $result)"
    is_pure = True

    def verify(self) -> None:
        result = ranked(self.result)
        if not self.inputs:
            raise self.error("needs at least one input")
        if not 0 <= self.dim < result.rank:
            raise self.error(f"joins along axis {self.dim}, which {result} does not have")
        for each in self.inputs:
            expect_same_element(self, each, self.result)
            if ranked(each).rank != result.rank:
                raise self.error(f"needs {each.type} to have the rank of {result}")
        wanted = []
        for axis, sizes in enumerate(zip(*[ranked(i).shape for i in self.inputs], strict=True)):
            if axis == self.dim:
                wanted.append(DYNAMIC if DYNAMIC in sizes else sum(sizes))
            elif len({*sizes} - {DYNAMIC}) > 1:
                raise self.error(f"has inputs whose sizes differ on axis {axis}")
            else:
                wanted.append(max(sizes))
        if not can_be_equal(wanted, result.shape):
            raise self.error(f"joins to the shape {spell_shape(wanted)}, not to {result}")

    def fold(self) -> Folded:
        is_same = len(self.inputs) == 1 and self.inputs[0].type is self.result.type
        return self.inputs if is_same else None


class Cast(Converts, name="tensor.cast"):
    """Adds to, or takes from, what the type says of a tensor's shape."""

    source = Operand(ANY_TENSOR)
    dest = Result(ANY_TENSOR, hint="cast")

    is_pure = True

    def verify(self) -> None:
        expect_same_element(self, self.source, self.dest)
        super().verify()

    def fold(self) -> Folded:
        inner, dest = self.source.op, self.dest.type
        if isinstance(inner, Cast) and inner.source.type is dest and STATIC_TENSOR.accepts(dest):
            return [inner.source]
        return super().fold()


class Bitcast(Converts, name="tensor.bitcast"):
    """Reads the bits of each element as another type of the same width."""

    source = Operand(ANY_TENSOR)
    dest = Result(ANY_TENSOR)

    is_pure = True

    def verify(self) -> None:
        source, dest = element_of(self.source.type), element_of(self.dest.type)
        if INDEX in (source, dest) or not bit_width(source) or bit_width(source) != bit_width(dest):
            raise self.error(f"needs integers or floats of one width, not {source} and {dest}")
        super().verify()


class Dim(DimOf, name="tensor.dim"):
    """The size of an axis."""

    source = Operand(with_axes(ANY_TENSOR))
    index = Operand(INDEX)


class Rank(RankOf, name="tensor.rank"):
    """The number of axes."""

    source = Operand(ANY_TENSOR)
    result = Result(INDEX, hint="rank")


class Reshape(Reshapes, name="tensor.reshape"):
    """The same elements in the shape that another tensor lists."""

    source = Operand(ANY_TENSOR)
    shape = Operand(shape_list(TENSOR))
    result = Result(ANY_TENSOR, hint="reshape")

    is_pure = True

    def verify(self) -> None:
        super().verify()
        source, result = self.source.type, self.result.type
        are_static = STATIC_TENSOR.accepts(source) and STATIC_TENSOR.accepts(result)
        if are_static and ranked(self.source).count != ranked(self.result).count:
            raise self.error(f"needs {source} and {result} to have as many elements")


class RegroupsTensor(Regroups):
    is_pure = True

    def fold(self) -> Folded:
        constant, result = self.src.constant, ranked(self.result)
        if isinstance(constant, DenseAttr) and result.count is not None:
            return [DenseAttr(result, constant.data)]
        return super().fold()


class CollapseShape(RegroupsTensor, name="tensor.collapse_shape"):
    """Merges each group of neighbouring axes into one."""

    src = Operand(TENSOR)
    result = Result(TENSOR, hint="collapsed")


class ExpandShape(Expands, RegroupsTensor, name="tensor.expand_shape"):
    """Splits each axis into a group of axes."""

    src = Operand(TENSOR)
    output_shape = Operands(INDEX)
    result = Result(TENSOR, hint="expanded")
