"""Where tensors meet memrefs."""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.dialects.tensor.shapes import (
    can_be_equal,
    expect_same_element,
    expect_sizes,
)
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constraints import ANY_MEMREF, ANY_TENSOR, TENSOR, one_of
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.effects import HOST, Allocate, Effect, Free, Observable, Read, Unknown, Write
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalOperand,
    OptionalProperty,
    OptionalResult,
    Result,
    Results,
    UnitProperty,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import expect_types
from pyrepro_opt.ir.kinds import ATTRIBUTE
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I1, INDEX, MemRefType, ShapedType, TensorType

_PROMISES = "(`restrict` $restrict^)? (`writable` $writable^)?"


def _tensor_like(type: Type) -> TensorType:
    if not isinstance(type, MemRefType):
        raise ValueError(f"needs a ranked memref, not {type}")
    return TensorType(type.shape, type.element)


def _expect_alike(op: Op, first: Value, second: Value) -> None:
    expect_same_element(op, first, second)
    shapes = [each.type.shape for each in (first, second) if isinstance(each.type, ShapedType)]
    if len(shapes) == 2 and not can_be_equal(*shapes):
        raise op.error(f"needs {first.type} and {second.type} to have the same shape")


class ToTensor(Op, name="bufferization.to_tensor"):
    """A memref's contents as a tensor. Once tensors have buffers, it is that very memory."""

    memref = Operand(ANY_MEMREF)
    restrict = UnitProperty()
    writable = UnitProperty()
    result = Result(ANY_TENSOR)

    older_syntax = f"$memref {_PROMISES} attr-dict `:` type($memref)"
    syntax = f"{older_syntax} `to` type($result)"

    @classmethod
    def complete(cls, draft: Draft) -> None:
        if not draft.types.get("result"):
            draft.types["result"] = [_tensor_like(draft.types["memref"][0])]

    def effects(self) -> Iterable[Effect]:
        yield Read(self.memref, on=HOST)

    def verify(self) -> None:
        _expect_alike(self, self.memref, self.result)


class BufferOf(Op):
    tensor = Operand(ANY_TENSOR)
    read_only = UnitProperty()
    memref = Result(ANY_MEMREF)

    def effects(self) -> Iterable[Effect]:
        # Which memory it is, and who else sees that, is settled only by bufferization.
        yield Unknown()

    def verify(self) -> None:
        _expect_alike(self, self.tensor, self.memref)


class ToMemref(BufferOf, name="bufferization.to_memref"):
    """The buffer that a tensor will have. The newer version of MLIR calls it `to_buffer`."""

    syntax = "$tensor (`read_only` $read_only^)? attr-dict `:` type($memref)"
    is_only_older = True

    @classmethod
    def complete(cls, draft: Draft) -> None:
        draft.types["tensor"] = [_tensor_like(draft.types["memref"][0])]


class ToBuffer(BufferOf, name="bufferization.to_buffer"):
    """The buffer that a tensor will have."""

    syntax = "$tensor (`read_only` $read_only^)? attr-dict `:` type($tensor) `to` type($memref)"


class MaterializeInDestination(Op, name="bufferization.materialize_in_destination"):
    """Writes a tensor to a memref, or asks that it get the buffer of another tensor."""

    source = Operand(ANY_TENSOR)
    dest = Operand(one_of(ANY_TENSOR, ANY_MEMREF))
    restrict = UnitProperty()
    writable = UnitProperty()
    result = OptionalResult(ANY_TENSOR)

    syntax = f"$source `in` {_PROMISES} $dest attr-dict `:` functional-type($operands, $results)"

    def effects(self) -> Iterable[Effect]:
        if ANY_MEMREF.accepts(self.dest.type):
            yield Write(self.dest, on=HOST)

    def verify(self) -> None:
        is_memref = ANY_MEMREF.accepts(self.dest.type)
        expect_types(self, "result", self.results, [] if is_memref else [self.dest.type])
        if self.writable != is_memref:
            raise self.error("needs 'writable' if, and only if, its destination is a memref")
        if self.restrict and not is_memref:
            raise self.error("can have 'restrict' only if its destination is a memref")
        _expect_alike(self, self.source, self.dest)


class AllocTensor(Op, name="bufferization.alloc_tensor"):
    """A tensor that gets a buffer of its own. Without `copy`, its contents are undefined."""

    dynamic_sizes = Operands(INDEX)
    copy = OptionalOperand(TENSOR)
    size_hint = OptionalOperand(INDEX)
    memory_space = OptionalProperty(ATTRIBUTE)
    result = Result(TENSOR)

    _HEAD = "`(` $dynamic_sizes `)` (`copy` `(` $copy^ `)`)? (`size_hint` `` `=` `` $size_hint^)?"
    syntax = (
        f"{_HEAD} (` ` `<` `{{` `memory_space` `=` $memory_space^ `}}` `>`)? attr-dict"
        " `:` type($result)"
    )
    older_syntax = f"{_HEAD} attr-dict `:` type($result)"

    @classmethod
    def complete(cls, draft: Draft) -> None:
        draft.types["copy"] = draft.types["result"] * len(draft.values.get("copy", ()))

    def effects(self) -> Iterable[Effect]:
        # Two that are alike must stay two.
        yield Allocate(self.result, on=HOST)

    def verify(self) -> None:
        if self.copy is None:
            expect_sizes(self, self.result, self.dynamic_sizes)
        elif self.dynamic_sizes or self.copy.type is not self.result.type:
            raise self.error("needs the type of the tensor that it copies, and no sizes")


class DeallocTensor(Op, name="bufferization.dealloc_tensor"):
    """Frees the buffer that a tensor will have."""

    tensor = Operand(ANY_TENSOR)

    syntax = "$tensor attr-dict `:` type($tensor)"

    def effects(self) -> Iterable[Effect]:
        yield Observable()


class Clone(Op, name="bufferization.clone"):
    """A copy of a memref, in fresh memory."""

    input = Operand(ANY_MEMREF)
    output = Result(ANY_MEMREF)

    syntax = "$input attr-dict `:` type($input) `to` type($output)"

    def effects(self) -> Iterable[Effect]:
        yield Allocate(self.output, on=HOST)
        yield Read(self.input, on=HOST)
        yield Write(self.output, on=HOST)


class Dealloc(Op, name="bufferization.dealloc"):
    """Frees each memref whose condition holds, unless a retained one is the same memory."""

    memrefs = Operands(ANY_MEMREF)
    conditions = Operands(I1)
    retained = Operands(ANY_MEMREF)
    updated_conditions = Results(I1)

    syntax = (
        "(` ` `(` $memrefs^ `:` type($memrefs) `)` `if` ` ` `(` $conditions `)`)?"
        " (`retain` ` ` `(` $retained^ `:` type($retained) `)`)? attr-dict"
    )

    @classmethod
    def complete(cls, draft: Draft) -> None:
        draft.types["updated_conditions"] = [I1] * len(draft.types.get("retained", ()))

    def effects(self) -> Iterable[Effect]:
        """It is sure to free only a lone memref, since any two may be the same memory."""
        pairs = zip(self.memrefs, self.conditions, strict=False)
        freed = [(memref, test) for memref, test in pairs if test.constant_int != 0]
        if len(freed) == 1 and freed[0][1].constant_int and not self.retained:
            return [Free(freed[0][0], on=HOST)]
        return [Unknown()] if freed else []

    def verify(self) -> None:
        if len(self.memrefs) != len(self.conditions) or len(self.retained) != len(self.results):
            raise self.error("needs a condition for each memref, and a result for each retained")
