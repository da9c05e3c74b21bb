"""The ops that are not loop nests: packing into tiles, softmax and the Winograd transforms."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.linalg.destination import DestinationStyle, shape_of
from pyrepro_opt.dialects.linalg.structured import ARRAY
from pyrepro_opt.ir.affine import AffineMap
from pyrepro_opt.ir.constants import DenseArrayAttr
from pyrepro_opt.ir.constraints import TENSOR
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalOperand,
    OptionalProperty,
    OptionalResult,
    Property,
    Result,
    Results,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import Enum, Int, IntArray
from pyrepro_opt.ir.types import DYNAMIC, I32, INDEX, element_of

_TILING = (
    "(`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos"
    " `inner_tiles` `=` tensor.mixed($inner_tiles, $static_inner_tiles) `into` $dest"
    " linalg.attributes($outer_dims_perm, $inner_dims_pos, $static_inner_tiles)"
    " `:` type($source) `->` type($dest)"
)


class Relayout(DestinationStyle):
    """Between a plain array and one whose inner axes are tiles of the axes `inner_dims_pos`."""

    source = Operand(ARRAY)
    dest = Operand(ARRAY)
    outer_dims_perm = OptionalProperty(IntArray())
    inner_dims_pos = Property(IntArray())
    static_inner_tiles = Property(IntArray())
    inner_tiles = Operands(INDEX)

    @property
    def ins(self) -> tuple[Value, ...]:
        return (self.source,)

    @property
    def outs(self) -> tuple[Value, ...]:
        return (self.dest,)

    def reads_out(self, index: int) -> bool:
        return False

    @classmethod
    def complete(cls, draft: Draft) -> None:
        draft.types["result"] = [type for type in draft.types["dest"] if not type.is_mutable]

    def verify_tiling(self, plain: Value, packed: Value) -> None:
        shape, tiles, axes = [*shape_of(plain)], self.static_inner_tiles, self.inner_dims_pos
        if element_of(plain.type) is not element_of(packed.type):
            raise self.error("needs the same element type on both sides")
        if plain.type.is_mutable != packed.type.is_mutable:
            raise self.error("mixes tensors and memrefs")
        self.expect_axes("inner_dims_pos", axes, len(shape))
        order = self.outer_dims_perm or range(len(shape))
        self.expect_permutation("outer_dims_perm", order, len(shape))
        if len(tiles) != len(axes) or tiles.count(DYNAMIC) != len(self.inner_tiles):
            raise self.error("needs one tile size for each of 'inner_dims_pos'")
        for axis, tile in zip(axes, tiles, strict=True):
            if DYNAMIC != tile <= 0:
                raise self.error(f"cannot make tiles of size {tile}")
            shape[axis] = DYNAMIC if DYNAMIC in (tile, shape[axis]) else -(-shape[axis] // tile)
        self.expect_shape("the packed side", packed, [*[shape[axis] for axis in order], *tiles])


class Pack(Relayout, name="linalg.pack"):
    """Cuts some axes into tiles, which become the inner axes. `padding_value` fills them up."""

    padding_value = OptionalOperand()
    inner_tiles = Operands(INDEX)
    result = OptionalResult(TENSOR, hint="pack")

    syntax = (
        f"$source (`padding_value` `(` $padding_value^ `:` type($padding_value) `)`)? {_TILING}"
    )

    def verify(self) -> None:
        super().verify()
        self.verify_tiling(self.source, self.dest)
        if padding := self.padding_value:
            if padding.type is not (element := element_of(self.source.type)):
                raise self.error(f"must pad with {element}, not with {padding.type}")
            return
        for axis, tile in zip(self.inner_dims_pos, self.static_inner_tiles, strict=True):
            if DYNAMIC not in (size := shape_of(self.source)[axis], tile) and size % tile:
                raise self.error(f"needs a padding value, since {tile} does not divide {size}")


class Unpack(Relayout, name="linalg.unpack"):
    """Joins tiles into plain axes again, and drops the padding."""

    result = OptionalResult(TENSOR, hint="unpack")

    syntax = f"$source {_TILING}"

    @classmethod
    def complete(cls, draft: Draft) -> None:
        super().complete(draft)
        # MLIR's parser gives it the groups of a pack, and the generic form shows them.
        groups = (1, 1, 0, len(draft.values.get("inner_tiles", ())))
        draft.attributes["operandSegmentSizes"] = DenseArrayAttr(I32, groups)

    def verify(self) -> None:
        super().verify()
        self.verify_tiling(self.dest, self.source)


_IN_OUT = "`ins` `(` $input `:` type($input) `)` `outs` `(` $output `:` type($output) `)`"


class Softmax(DestinationStyle, name="linalg.softmax"):
    """Exponentials that are scaled to sum to one along an axis."""

    input = Operand(ARRAY)
    output = Operand(ARRAY)
    dimension = Property(Int())
    result = Results(TENSOR)

    syntax = f"attr-dict `dimension` `(` $dimension `)` {_IN_OUT} (`->` type($result)^)?"

    def reads_out(self, index: int) -> bool:
        return False

    def loop_maps(self) -> tuple[AffineMap, ...]:
        rank = len(shape_of(self.input))
        return (AffineMap.picking(rank, range(rank)),) * 2

    @property
    def coupled_loops(self) -> Sequence[int]:
        return (self.dimension,)

    def verify(self) -> None:
        super().verify()
        self.expect_shape("its output", self.output, shape_of(self.input))
        self.expect_axes("dimension", [self.dimension], len(shape_of(self.input)))


class Winograd(DestinationStyle):
    """A step of the convolution F(m x m, r x r)."""

    input = Operand(TENSOR)
    output = Operand(TENSOR)
    fmr = OptionalProperty(Enum("F_2_3 F_4_3 F_2_5"), only="newer")
    m = OptionalProperty(Int(), only="older")
    r = OptionalProperty(Int(), only="older")
    result = Result(TENSOR)

    syntax = f"attr-dict `fmr` `(` $fmr `)` {_IN_OUT} `->` type($result)"
    older_syntax = f"attr-dict `m` `(` $m `)` `r` `(` $r `)` {_IN_OUT} `->` type($result)"

    def verify(self) -> None:
        super().verify()
        if self.fmr is None and None in (self.m, self.r):
            raise self.error("needs 'fmr', or 'm' and 'r'")


class WinogradFilterTransform(Winograd, name="linalg.winograd_filter_transform"):
    """Takes a filter into the Winograd domain."""


class WinogradInputTransform(Winograd, name="linalg.winograd_input_transform"):
    """Takes the tiles of an image into the Winograd domain."""


class WinogradOutputTransform(Winograd, name="linalg.winograd_output_transform"):
    """Takes tiles of products back from the Winograd domain."""
