"""The ops that join a program on tensors to the buffers and fences of its caller."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pyrepro_opt.dialects.hal.syntax import END
from pyrepro_opt.dialects.hal.types import BUFFER_OR_VIEW, FENCE
from pyrepro_opt.dialects.util.shapes import dim_count, expect_dims
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constraints import ANY_TENSOR, Like
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.effects import Bytes, Effect, Read, Signal, Unknown, View, Wait, Write
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalOperand,
    OptionalProperty,
    Property,
    Result,
    Results,
    UnitProperty,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Forwarder
from pyrepro_opt.ir.kinds import ATTRIBUTE, STRING, TYPE
from pyrepro_opt.ir.op import Op, pattern
from pyrepro_opt.ir.rewriter import Rewriter
from pyrepro_opt.ir.types import INDEX, ShapedType
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

_ON = "(`on` `(` $affinity^ `)`)?"
_WAIT = "(`wait` `(` $wait_fence^ `)` `=` `` `>`)?"
_SOURCE = "$source `:` type($source) util.dims($source_dims)"


class _SeenAs(Directive, name="hal.seen-as"):
    """`T as U`, or one type for both. Its fields: the type that the caller sees, the tensor."""

    grammar = "TYPE (`as` TYPE)?"

    def read(self, draft: Draft, outside: Type, inside: Type | None) -> None:
        draft.set(self.fields[0], outside)
        draft.add_types(self.fields[1].name, [inside or outside])

    def show(self, op: Op, out: Printer) -> str:
        outside, inside = self.fields[0].get(op), self.fields[1].get(op).type
        return out.show(outside) + ("" if outside is inside else f" as {out.show(inside)}")


class Pinning(Op):
    """An op that meets a caller's buffer, so that its affinity fixes where its tensor lives."""

    affinity = OptionalProperty(ATTRIBUTE)


class Boundary(Pinning):
    """A tensor on one side, and a buffer on the other."""

    label = OptionalProperty(STRING, key="name")

    is_pure = True

    def expect_same_dims(self, outside: Type, inside: Value, dims: Sequence[Value]) -> None:
        expect_dims(self, "tensor", [inside], dims)
        if isinstance(outside, ShapedType):  # IREE does not look at any other type.
            self.verify_meaning()

    def expect_dims_outside(self, outside: Type, inside: Value) -> None:
        if dim_count(outside) != dim_count(inside.type):
            raise self.error(f"needs as many dynamic dims in {outside} as in {inside.type}")


class TensorImport(Boundary, name="hal.tensor.import"):
    """A caller's buffer as a tensor, once a fence is reached. `consume` takes it over."""

    source = Operand(BUFFER_OR_VIEW)
    target_dims = Operands(INDEX)
    wait_fence = OptionalOperand(FENCE)
    byte_offset = OptionalOperand(INDEX)
    target_encoding = Property(TYPE)
    consume = UnitProperty()
    target = Result(ANY_TENSOR)

    syntax = (
        f"{_ON} {_WAIT} (`consume` $consume^)? $source (`offset` `(` $byte_offset^ `)`)? ($label^)?"
        " `:` type($source) `->` hal.seen-as($target_encoding, $target) util.dims($target_dims)"
        " attr-dict"
    )

    def verify(self) -> None:
        self.expect_same_dims(self.target_encoding, self.target, self.target_dims)

    def verify_meaning(self) -> None:
        self.expect_dims_outside(self.target_encoding, self.target)

    def effects(self) -> Iterable[Effect]:
        if self.wait_fence:
            yield Wait(self.wait_fence)
        yield View(self.target, self.source, Bytes(self.byte_offset or 0))

    def undoes(self, export: TensorExport) -> bool:
        """Whether nothing at all happens between this op and that export of the same bytes."""
        return (
            not (self.wait_fence or self.byte_offset or self.consume)
            and self.source.type is export.target.type
            and self.target.type is export.source.type
            and self.target_encoding is export.source_encoding
            and self.affinity is export.affinity
            and not any(map(_may_write, self.source.users))
        )

    def fold(self) -> Sequence[Value] | None:
        export = self.source.op
        return [export.source] if isinstance(export, TensorExport) and self.undoes(export) else None


def _may_write(user: Op) -> bool:
    """A tensor keeps its value, whatever is stored in its buffer later."""
    return isinstance(user, Forwarder) or not {Write, Unknown}.isdisjoint(map(type, user.effects()))


class TensorExport(Boundary, name="hal.tensor.export"):
    """A tensor as a buffer for the caller."""

    source = Operand(ANY_TENSOR)
    source_dims = Operands(INDEX)
    source_encoding = Property(TYPE)
    target = Result(BUFFER_OR_VIEW)

    syntax = (
        f"{_ON} $source ($label^)? `:` hal.seen-as($source_encoding, $source)"
        " util.dims($source_dims) `->` type($target) attr-dict"
    )

    def verify(self) -> None:
        self.expect_same_dims(self.source_encoding, self.source, self.source_dims)

    def verify_meaning(self) -> None:
        self.expect_dims_outside(self.source_encoding, self.source)

    def effects(self) -> Iterable[Effect]:
        yield View(self.target, self.source)

    def fold(self) -> Sequence[Value] | None:
        origin = self.source.op
        return [origin.source] if isinstance(origin, TensorImport) and origin.undoes(self) else None


class WithStorage(Pinning, Tied):
    source = Operand(ANY_TENSOR)
    source_dims = Operands(INDEX)
    storage = Operand(BUFFER_OR_VIEW)
    result = Result(Like("source"))

    fixed_tie = "source"

    def verify(self) -> None:
        expect_dims(self, "source", [self.source], self.source_dims)


class TensorAlias(WithStorage, name="hal.tensor.alias"):
    """Has a tensor end up in a caller's buffer, which is free once a fence is reached."""

    wait_fence = OptionalOperand(FENCE)

    syntax = f"{_ON} {_WAIT} {_SOURCE} `to` $storage `:` type($storage) attr-dict"

    def effects(self) -> Iterable[Effect]:
        if self.wait_fence:
            yield Wait(self.wait_fence)
        yield Write(self.storage)


class TensorTransients(WithStorage, name="hal.tensor.transients"):
    """Has the work that makes a tensor keep its temporaries in a caller's buffer."""

    syntax = f"{_ON} {_SOURCE} `from` $storage `:` type($storage) attr-dict"
    is_pure = True


class TensorBarrier(Tied, name="hal.tensor.barrier"):
    """Signals a fence once these tensors are computed, and passes them on."""

    sources = Operands(ANY_TENSOR)
    signal_fence = Operand(FENCE)
    outputs = Results(Like("sources"))

    syntax = (
        "`join` `(` $sources `:` type($sources) `)` `=` `` `>` $signal_fence `:`"
        f" type($signal_fence) {END}"
    )
    fixed_tie = "sources"

    def effects(self) -> Iterable[Effect]:
        return [*map(Read, self.sources), Signal(self.signal_fence)]


@pattern(TensorBarrier)
def join_each_tensor_once(op: TensorBarrier, rewriter: Rewriter) -> bool:
    sources = list(dict.fromkeys(op.sources))
    if len(sources) == len(op.sources):
        return False
    barrier = rewriter.create(TensorBarrier, sources=sources, signal_fence=op.signal_fence)
    passed_on = dict(zip(sources, barrier.outputs, strict=True))
    rewriter.replace(op, [passed_on[source] for source in op.sources])
    return True
