"""Loop nests that count, gather, or reduce with an index."""

from __future__ import annotations

from functools import reduce

from pyrepro_opt.dialects.arith.comparisons import CmpF, CmpI
from pyrepro_opt.dialects.hfusion.elementwise import Nest, enum
from pyrepro_opt.dialects.linalg.destination import shape_of
from pyrepro_opt.dialects.linalg.scalars import Scalars
from pyrepro_opt.dialects.linalg.structured import ARRAY, Index, Maps, Yield
from pyrepro_opt.ir.affine import AffineMap
from pyrepro_opt.ir.constraints import TENSOR
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalOperand,
    OptionalProperty,
    Property,
    Results,
)
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.kinds import BOOL, Int, IntArray
from pyrepro_opt.ir.types import INDEX, FloatType, IntegerType, element_of

_KIND = enum("reduce_with_index_kind", "min max minui maxui")
_INIT = "`outs` `(` $init `:` type($init) `)`"
_ARROW = "(`->` type($result)^)?"


class Arange(Nest, name="hfusion.arange"):
    """Gives each element the offset plus its indices times the strides."""

    offset = OptionalOperand(INDEX)
    strides = Operands(INDEX)
    init = Operand(ARRAY)
    result = Results(TENSOR)

    syntax = f"(`offset` `[` $offset^ `]`)? `strides` `[` $strides `]` attr-dict {_INIT} {_ARROW}"

    def loop_maps(self) -> Maps:
        rank = len(shape_of(self.init))
        scalars = (AffineMap.picking(rank, ()),) * len(self.ins)
        return (*scalars, AffineMap.picking(rank, range(rank)))

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        first = int(self.offset is not None)
        terms = [
            scalars.emit("arith.muli", [stride, scalars.create(Index, dim=axis).result])
            for axis, stride in enumerate(elements[first:-1])
        ]
        total = reduce(lambda *two: scalars.emit("arith.addi", two), [*terms, *elements[:first]])
        return scalars.cast(total, elements[-1].type)

    def verify(self) -> None:
        if not 0 < len(self.strides) == len(shape_of(self.init)):
            raise self.error(f"needs a stride for each axis of {self.init.type}, and at least one")
        super().verify()


class Gather(Nest, name="hfusion.gather"):
    """Takes each element from the place along `axis` that its index names."""

    src = Operand(ARRAY)
    index = Operand(ARRAY)
    init = Operand(ARRAY)
    axis = Property(Int())
    result = Results(TENSOR)

    syntax = (
        "attr-dict `ins` `(` $src `,` $index `:` type($src) `,` type($index) `)`"
        f" {_INIT} `axis` `=` $axis {_ARROW}"
    )

    def loop_maps(self) -> Maps:
        """One more loop, just inside that of `axis`, looks through the source."""
        rank = len(shape_of(self.init))
        source, output = (
            AffineMap.picking(rank + 1, [loop for loop in range(rank + 1) if loop != skipped])
            for skipped in (self.axis, self.axis + 1)
        )
        return source, output, output

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        candidate, index, old = elements
        place = scalars.cast(scalars.create(Index, dim=self.axis + 1).result, index.type)
        is_named = scalars.create(CmpI, predicate="eq", lhs=place, rhs=index).results[0]
        return scalars.apply("select", is_named, candidate, old)

    def verify(self) -> None:
        self.expect_axes("axis", [self.axis], len(shape_of(self.init)))
        super().verify()


class ReduceWithIndex(Nest, name="hfusion.reduce_with_index"):
    """The greatest or least element along an axis, and its index.

    A second input gives the indices. As in `hivm.hir.vreduce`, the outputs are overwritten.
    """

    inputs = Operands(ARRAY)
    init = Operands(ARRAY)
    reduce_kind = Property(_KIND)
    tie_break_left = OptionalProperty(BOOL)
    dimensions = Property(IntArray())
    result = Results(TENSOR)

    syntax = (
        "attr-dict $reduce_kind `ins` `(` $inputs `:` type($inputs) `)`"
        f" {_INIT} `dimensions` `=` $dimensions (` ` ` ` `->` type($result)^)?"
    )
    variant_properties = ("unsigned_src",)

    @property
    def outs(self) -> tuple[Value, ...]:
        return self.init

    @property
    def is_max(self) -> bool:
        return self.reduce_kind.startswith("max")

    @property
    def is_unsigned(self) -> bool:
        is_marked = self.attributes.get("unsigned_src") is BOOL.encode(True)
        return is_marked or self.reduce_kind.endswith("ui")

    def loop_maps(self) -> Maps:
        rank = len(shape_of(self.inputs[0]))
        kept = [axis for axis in range(rank) if axis not in self.dimensions]
        whole, reduced = AffineMap.picking(rank, range(rank)), AffineMap.picking(rank, kept)
        return (whole,) * len(self.inputs) + (reduced,) * 2

    def implied_body(self) -> Block:
        block = Block(self.element_types(), self.location)
        scalars = Scalars(block, None, self.location)
        value, *given, old, old_index = block.arguments
        sign = "unsigned" if self.is_unsigned else "signed"
        best = scalars.apply(f"{self.reduce_kind[:3]}_{sign}", value, old)
        differs = (
            scalars.create(CmpF, predicate="une", lhs=best, rhs=old)
            if isinstance(old.type, FloatType)
            else scalars.create(CmpI, predicate="ne", lhs=best, rhs=old)
        )
        place = given[0] if given else scalars.create(Index, dim=self.dimensions[0]).result
        place = scalars.cast(place, old_index.type)
        index = scalars.apply("select", differs.results[0], place, old_index)
        scalars.create(Yield, values=[best, index])
        return block

    def verify(self) -> None:
        if len(self.inputs) not in (1, 2) or len(self.init) != 2 or len(self.dimensions) != 1:
            raise self.error("needs one or two inputs, two outputs and one dimension")
        if not isinstance(element_of(self.init[1].type), IntegerType):
            raise self.error(f"needs integers for its indices, not {self.init[1].type}")
        self.expect_axes("dimensions", self.dimensions, len(shape_of(self.inputs[0])))
        super().verify()
