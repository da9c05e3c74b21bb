"""Sorting, selecting and scanning along one axis."""

from __future__ import annotations

from pyrepro_opt.dialects.iree_linalg_ext.base import ARROW, AlongAxis, clause, elements_of
from pyrepro_opt.dialects.linalg.destination import shape_of
from pyrepro_opt.dialects.linalg.structured import INS
from pyrepro_opt.ir.constraints import SHAPED
from pyrepro_opt.ir.fields import Operand, Operands, OptionalOperand, Property, UnitProperty
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import BOOL
from pyrepro_opt.ir.types import DYNAMIC, I1, INDEX


class Sort(AlongAxis, name="iree_linalg_ext.sort"):
    """Sorts arrays together. The body takes two elements of each, and says if they are in order.

    Without inputs, it sorts what the outputs hold.
    """

    inputs = Operands(SHAPED)
    outputs = Operands(SHAPED)
    is_stable = Property(BOOL, default=False)

    syntax = (
        f"{AlongAxis.LEAD} (`is_stable` `(` $is_stable^ `)`)? {INS}"
        f" {clause('outs', 'outputs')} $body {ARROW}"
    )

    @property
    def outs(self) -> tuple[Value, ...]:
        return self.outputs

    def verify(self) -> None:
        if not self.outputs or len(self.inputs) not in (0, len(self.outputs)):
            raise self.error("needs an output for each input, and at least one")
        super().verify()
        for index, value in enumerate(self.operands):
            self.expect_shape(f"operand #{index}", value, shape_of(self.operands[0]))
        for pair in zip(self.inputs, self.outputs, strict=False):
            self.expect_same_elements(*pair)
        self.expect_body([type for type in elements_of(*self.outputs) for _ in range(2)], [I1])


class Scan(AlongAxis, name="iree_linalg_ext.scan"):
    """Running results of the body. An exclusive scan starts from the accumulator."""

    input = Operand(SHAPED)
    output = Operand(SHAPED)
    accumulator = Operand(SHAPED)
    inclusive = Property(BOOL)

    syntax = (
        f"{AlongAxis.LEAD} `inclusive` `(` $inclusive `)` {clause('ins', 'input')}"
        f" {clause('outs', 'output', 'accumulator')} $body {ARROW}"
    )

    @property
    def outs(self) -> tuple[Value, ...]:
        return self.operands[1:]

    def verify(self) -> None:
        super().verify()
        self.expect_same_elements(*self.operands)
        self.expect_shape("its output", self.output, shape_of(self.input))
        self.expect_shape("its accumulator", self.accumulator, self.shape_with())

    def verify_meaning(self) -> None:
        self.expect_body(elements_of(self.output, self.input), elements_of(self.output))


class Selection(AlongAxis):
    """Picks elements, and their indices. The body says whether one element beats another."""

    values = Operand(SHAPED)
    indices = OptionalOperand(SHAPED)
    output_values = Operand(SHAPED)

    INPUTS = clause("ins", "values", "indices?")
    OUTPUTS = clause("outs", "output_values", "output_indices")

    @property
    def outs(self) -> tuple[Value, ...]:
        start = 2 if self.indices else 1
        return self.operands[start : start + 2]

    @property
    def ins(self) -> tuple[Value, ...]:
        return self.operands[: 2 if self.indices else 1]

    def verify(self) -> None:
        super().verify()
        self.expect_same_elements(self.values, self.output_values)
        if self.indices:
            if len(self.outs) == 1:
                raise self.error("takes indices, so it needs an output for them")
            self.expect_same_elements(self.indices, self.outs[1])
            self.expect_shape("its input indices", self.indices, shape_of(self.values))
        self.expect_shape("its output", self.output_values, self.output_shape())
        self.expect_shape("its output indices", self.outs[-1], shape_of(self.output_values))
        self.expect_body(elements_of(self.values, self.values), [I1])

    def output_shape(self) -> tuple[int, ...]:
        return self.shape_with(DYNAMIC)


class Topk(Selection, name="iree_linalg_ext.topk"):
    """The best k, in order, among the input and what the outputs hold."""

    output_indices = Operand(SHAPED)

    syntax = f"{AlongAxis.LEAD} {Selection.INPUTS} {Selection.OUTPUTS} $body {ARROW}"


class TopkV2(Selection, name="iree_linalg_ext.topk_v2"):
    """A top-k whose indices are optional, and whose result is in order only if `is_sorted`."""

    output_indices = OptionalOperand(SHAPED)
    is_sorted = UnitProperty()

    syntax = (
        f"{AlongAxis.LEAD} (`is_sorted` $is_sorted^)? {Selection.INPUTS}"
        f" {clause('outs', 'output_values', 'output_indices?')} $body {ARROW}"
    )


class ArgCompare(Selection, name="iree_linalg_ext.arg_compare"):
    """The best element and its index, counted from `index_base`: an argmax or the like."""

    output_indices = Operand(SHAPED)
    index_base = OptionalOperand(INDEX)

    syntax = (
        f"{AlongAxis.LEAD} {Selection.INPUTS} {Selection.OUTPUTS}"
        f" (`index_base` `(` $index_base^ `:` type($index_base) `)`)? $body {ARROW}"
    )

    def output_shape(self) -> tuple[int, ...]:
        return self.shape_with()

    def verify(self) -> None:
        super().verify()
        if self.indices and self.index_base:
            raise self.error("takes indices or an index base, not both")
