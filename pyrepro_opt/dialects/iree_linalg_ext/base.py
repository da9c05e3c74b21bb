"""What the ops of the dialect share."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.linalg.destination import DestinationStyle, shape_of
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constraints import TENSOR
from pyrepro_opt.ir.declared import DeclaredAttr
from pyrepro_opt.ir.fields import Body, Operands, Property, Results
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import expect_types
from pyrepro_opt.ir.kinds import Int
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import element_of

ARROW = "(`->` type($result_tensors)^)?"


def clause(keyword: str, *fields: str) -> str:
    """The syntax of `ins(%a, %b : type, type)`. A field that ends with `?` is optional."""

    def listed(form: str) -> str:
        first, *rest = fields
        later = [f"(`,` {form % f[:-1]}^)?" if f[-1] == "?" else f"`,` {form % f}" for f in rest]
        return " ".join([form % first, *later])

    return f"`{keyword}` `(` {listed('$%s')} `:` {listed('type($%s)')} `)`"


def elements_of(*values: Value) -> list[Type]:
    return [element_of(value.type) for value in values]


class Extension(DestinationStyle):
    result_tensors = Results(TENSOR)

    def expect_same_elements(self, *values: Value) -> None:
        for value in values[1:]:
            if (found := element_of(value.type)) is not (wanted := element_of(values[0].type)):
                raise self.error(f"needs elements of {wanted} throughout, but has {found}")


class WithBody(Extension):
    body = Body(implicit="iree_linalg_ext.yield")

    def expect_body(self, arguments: Sequence[Type], yielded: Sequence[Type]) -> None:
        block = self.body.entry
        expect_types(self, "body argument", block.arguments, arguments)
        culprit = self if isinstance(self, AlongAxis) else block.terminator  # As IREE has it.
        expect_types(culprit, "yielded value", block.terminator.operands, yielded)


class AlongAxis(WithBody):
    """It works along one axis of its first operand."""

    dimension = Property(Int())

    LEAD = "attr-dict `dimension` `(` $dimension `)`"

    def verify(self) -> None:
        super().verify()
        self.expect_axes("dimension", [self.dimension], len(shape_of(self.operands[0])))

    def shape_with(self, *sizes: int) -> tuple[int, ...]:
        """The shape of the first operand, with these sizes in place of that of the axis."""
        shape = shape_of(self.operands[0])
        return (*shape[: self.dimension], *sizes, *shape[self.dimension + 1 :])


class Yield(Op, name="iree_linalg_ext.yield"):
    """Ends the body of an op of this dialect."""

    values = Operands()

    syntax = "attr-dict ($values^ `:` type($values))?"
    is_pure = is_terminator = True


class SplitReductionMapping(DeclaredAttr, name="#iree_linalg_ext.split_reduction_mapping"):
    """Marks a parallel loop as running over the parts of a split reduction."""

    dimension = Property(Int())

    syntax = "`<` $dimension `>`"
