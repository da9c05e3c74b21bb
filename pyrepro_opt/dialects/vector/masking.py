"""A mask around another op, as the vectorizer writes it before `lower-vector-mask`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Self

from pyrepro_opt.dialects.vector.registers import MASK, Reduces, lanes_of
from pyrepro_opt.ir.diagnostics import Location
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.effects import Effect
from pyrepro_opt.ir.fields import Body, Operand, Operands, OptionalOperand, Results
from pyrepro_opt.ir.foreign import ForeignOp
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import expect_types
from pyrepro_opt.ir.op import Op
from pyrepro_opt.text import Directive, Printer


class Masked(Directive, name="vector.masked"):
    """`{ vector.transfer_read ... }`, on one line and with no name for its result."""

    grammar = "REGION"

    def read(self, draft: Draft, region: Any) -> None:
        draft.regions[self.fields[0].name] = [region]

    def show(self, op: Mask, out: Printer) -> str:
        inner, end = op.body.entry.first, op.body.entry.terminator
        if inner is None or inner is end or inner.results != end.operands:
            return out.region(op.body)
        text = out.op(inner)
        return f"{{ {text.partition(' = ')[2] if inner.results else text} }}"


class Mask(Op, name="vector.mask"):
    """Does the op inside it only on the lanes where the mask is true."""

    mask = Operand(MASK)
    passthru = OptionalOperand()
    outputs = Results()
    body = Body(implicit="vector.yield")

    syntax = (
        "$mask (`,` $passthru^)? vector.masked($body) attr-dict `:` type($mask)"
        " (`->` result-types($outputs)^)?"
    )

    @classmethod
    def complete(cls, draft: Draft) -> None:
        if draft.values.get("passthru"):
            draft.types["passthru"] = draft.types.get("outputs", [])[:1]

    def effects(self) -> Iterable[Effect]:
        return [effect for op in self.body.entry.ops for effect in op.effects()]

    def verify(self) -> None:
        *inner, end = self.body.entry.ops
        if len(inner) > 1:
            raise self.error("can mask just one op")
        # The text does not say how many results an op has that is not declared.
        if not any(isinstance(op, ForeignOp) for op in inner):
            expect_types(end, "operand", end.operands, [each.type for each in self.outputs])
        if self.passthru:
            expect_types(self, "result", self.results, [self.passthru.type])
        for op in inner:
            if isinstance(op, Reduces) and lanes_of(op.source) != lanes_of(self.mask):
                raise self.error(f"needs a mask of the shape of {op.source.type}")


class Yield(Op, name="vector.yield"):
    """Ends a `vector.mask` with its results."""

    values = Operands()

    syntax = "attr-dict ($values^ `:` type($values))?"
    is_pure = is_terminator = True

    @classmethod
    def implied(cls, block: Block, location: Location) -> Self:
        return cls.build(location, values=block.last.results if block.last else ())


def mask_around(op: Op) -> Value | None:
    return op.parent.mask if isinstance(op.parent, Mask) else None
