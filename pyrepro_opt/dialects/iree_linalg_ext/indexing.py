"""Moving elements to and from computed positions."""

from __future__ import annotations

from pyrepro_opt.dialects.iree_linalg_ext.base import (
    ARROW,
    Extension,
    WithBody,
    clause,
    elements_of,
)
from pyrepro_opt.dialects.linalg.destination import shape_of
from pyrepro_opt.dialects.linalg.structured import ARRAY
from pyrepro_opt.ir.constraints import SHAPED
from pyrepro_opt.ir.fields import Operand, OptionalOperand, Property
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import BOOL, IntArray
from pyrepro_opt.ir.types import DYNAMIC, I1, I8, INDEX, IntegerType, element_of


class Indexed(Extension):
    """A batch of slices, each at the leading indices that one row of `indices` gives."""

    indices = Operand(ARRAY)
    mask = OptionalOperand(ARRAY)
    dimension_map = Property(IntArray())

    def verify_slices(self, batch: Value, whole: Value) -> None:
        depth, rank = len(self.dimension_map), len(shape_of(whole))
        self.expect_permutation("dimension_map", self.dimension_map, depth)
        leading = len(shape_of(batch)) - rank + depth
        if not 0 < depth <= rank or leading < 0:
            raise self.error(
                f"cannot take {batch.type} from {whole.type} with {depth} indices each"
            )
        if (
            not isinstance(index := element_of(self.indices.type), IntegerType)
            and index is not INDEX
        ):
            raise self.error(f"needs integer indices, not {index}")
        shape = shape_of(batch)[:leading]
        is_flat = depth == 1 and len(shape_of(self.indices)) == leading
        self.expect_shape("its indices", self.indices, shape if is_flat else (*shape, depth))
        if self.mask:
            self.expect_shape("its mask", self.mask, shape)
            if element_of(self.mask.type) not in (I1, I8):
                raise self.error(f"needs a mask of i1 or i8, not {self.mask.type}")
        for size, room in zip(shape_of(batch)[leading:], shape_of(whole)[depth:], strict=True):
            if DYNAMIC != room < size:
                raise self.error(f"has slices of size {size} on an axis of size {room}")


class Scatter(Indexed, WithBody, name="iree_linalg_ext.scatter"):
    """Merges slices into the output. The body takes the update and the old element."""

    updates = Operand(ARRAY)
    indices = Operand(ARRAY)
    mask = OptionalOperand(ARRAY)
    original = Operand(ARRAY)
    unique_indices = Property(BOOL, default=True)

    syntax = (
        "attr-dict `dimension_map` `=` $dimension_map `unique_indices` `(` $unique_indices `)`"
        f" {clause('ins', 'updates', 'indices', 'mask?')} {clause('outs', 'original')}"
        f" $body {ARROW}"
    )

    def verify(self) -> None:
        super().verify()
        self.expect_same_elements(self.original, self.updates)
        self.verify_slices(self.updates, self.original)
        self.expect_body(elements_of(self.updates, self.original), elements_of(self.original))


class Gather(Indexed, name="iree_linalg_ext.gather"):
    """Collects slices of the source."""

    source = Operand(ARRAY)
    indices = Operand(ARRAY)
    mask = OptionalOperand(ARRAY)
    output = Operand(ARRAY)

    syntax = (
        "attr-dict `dimension_map` `=` $dimension_map"
        f" {clause('ins', 'source', 'indices', 'mask?')} {clause('outs', 'output')} {ARROW}"
    )

    def verify(self) -> None:
        super().verify()
        self.expect_permutation("dimension_map", self.dimension_map, len(self.dimension_map))
        # IREE takes indices without an axis for the depth at any rank.
        if shape_of(self.indices)[-1:] == (len(self.dimension_map),):
            self.verify_slices(self.output, self.source)

    def verify_meaning(self) -> None:
        self.expect_same_elements(self.source, self.output)
        self.verify_slices(self.output, self.source)


class Remapping(WithBody):
    input = Operand(SHAPED)
    output = Operand(ARRAY)

    syntax = f"attr-dict $input `into` $output $body `:` type($input) `into` type($output) {ARROW}"

    def verify(self) -> None:
        super().verify()
        self.expect_same_elements(self.input, self.output)


class MapLoad(Remapping, name="iree_linalg_ext.map_load"):
    """For each output position, the body gives an input position and a value for a miss."""

    def verify(self) -> None:
        super().verify()
        inner, outer = ([INDEX] * len(shape_of(value)) for value in self.operands)
        self.expect_body(outer, [*inner, *elements_of(self.input)])


class MapStore(Remapping, name="iree_linalg_ext.map_store"):
    """For each input position, the body gives an output position and whether to store there."""

    def verify(self) -> None:
        super().verify()
        inner, outer = ([INDEX] * len(shape_of(value)) for value in self.operands)
        self.expect_body(inner, [*outer, I1])
