"""Ops on whole tensors. Each dynamic dim of a type is an operand."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pyrepro_opt.dialects.iree_tensor_ext import Recast, Reinterpretation
from pyrepro_opt.dialects.util.shapes import (
    Names,
    ShapedTypes,
    ShapesResults,
    expect_dims,
    fits_list,
)
from pyrepro_opt.dialects.util.signature import type_of
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.dialects.util.types import BUFFER, PRIMITIVE, TYPED
from pyrepro_opt.dialects.util.values import constant_type
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constants import DenseAttr
from pyrepro_opt.ir.constraints import ANY_TENSOR, TENSOR, Like
from pyrepro_opt.ir.declared import DeclaredAttr
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.effects import Allocate, Effect, Observable
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalOperand,
    OptionalProperty,
    Property,
    Result,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import ATTRIBUTE, DICTIONARY, STRING
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I64, INDEX, TensorType, bit_width, element_of

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer


class NamedParameter(DeclaredAttr, name="#flow.parameter.named"):
    """A constant that is read from a parameter file when the module is loaded."""

    scope = OptionalProperty(STRING)
    key = Property(STRING)
    config = OptionalProperty(DICTIONARY)

    syntax = "`<` util.parameter-name($scope, $key) (`,` $config^)? `>`"


def tensor_type(value: Value) -> TensorType:
    assert isinstance(value.type, TensorType)
    return value.type


class TensorConstant(Op, name="flow.tensor.constant"):
    """A constant tensor."""

    value = Property(TYPED)
    result = Result(TENSOR)

    syntax = "attr-dict $value"
    is_pure = True

    @classmethod
    def complete(cls, draft: Draft) -> None:
        draft.add_types("result", [constant_type(draft)])

    def verify(self) -> None:
        if type_of(self.value) is not self.result.type:
            raise self.error(f"needs a value of type {self.result.type}")

    def constant(self) -> Attribute:
        return self.value


class TensorDynamicConstant(Op, name="flow.tensor.dynamic_constant"):
    """A constant tensor whose shape is hidden from the compiler."""

    value = Property(TYPED)
    result = Result(ANY_TENSOR)

    syntax = "attr-dict $value `->` type($result)"

    def verify_meaning(self) -> None:
        if not TENSOR.accepts(self.result.type):
            raise self.error(f"needs a ranked tensor, not {self.result.type}")

    def effects(self) -> Iterable[Effect]:
        yield Observable()


class OnTensor(ShapesResults):
    """An op that gives a tensor with the contents of its operand."""

    operand = Operand(TENSOR)
    operand_dims = Operands(INDEX)
    result = Result(Like("operand"))

    dims_field = "operand_dims"
    is_pure = True

    def verify(self) -> None:
        expect_dims(self, "operand", [self.operand], self.operand_dims)


_OPERAND = "`:` type($operand) util.dims($operand_dims)"


class TensorTieShape(OnTensor, name="flow.tensor.tie_shape"):
    """Gives back a tensor, and says what its dynamic dims are."""

    syntax = f"$operand attr-dict {_OPERAND}"

    def fold(self) -> Sequence[Value] | None:
        return None if self.operand_dims else (self.operand,)


class TensorClone(OnTensor, name="flow.tensor.clone"):
    """A copy of a tensor."""

    syntax = f"$operand {_OPERAND} attr-dict-with-keyword"

    def fold(self) -> Sequence[Attribute] | None:
        return (constant,) if isinstance(constant := self.operand.constant, DenseAttr) else None


class Targeted(OnTensor):
    """An op whose result is on the device that it names."""

    target = Property(ATTRIBUTE)


class TensorBarrier(Targeted, name="flow.tensor.barrier"):
    """Says that a tensor must be ready on a device."""

    syntax = f"$operand {_OPERAND} `on` $target attr-dict-with-keyword"


class TensorTransfer(Targeted, name="flow.tensor.transfer"):
    """A copy of a tensor on another device."""

    syntax = f"$operand {_OPERAND} `to` $target attr-dict-with-keyword"

    def fold(self) -> Sequence[Value] | None:
        earlier = self.operand.op
        is_there = isinstance(earlier, TensorTransfer) and earlier.target is self.target
        return (self.operand,) if is_there else None


class TensorReshape(Reinterpretation, name="flow.tensor.reshape"):
    """The same elements in another shape."""

    def verify(self) -> None:
        super().verify()
        source, result = (element_of(value.type) for value in (self.source, self.result))
        if bit_width(source) != bit_width(result):
            raise self.error(f"cannot change the width of elements, as from {source} to {result}")


class TensorBitcast(Reinterpretation, name="flow.tensor.bitcast"):
    """The same bits in another shape and element type."""


class TensorEncode(Recast, name="flow.tensor.encode"):
    """The same tensor in another encoding."""

    def verify(self) -> None:
        super().verify()
        source, result = tensor_type(self.source), tensor_type(self.result)
        if source.rank != result.rank or source.element is not result.element:
            raise self.error(f"cannot change the rank or elements, as from {source} to {result}")


_INDICES = "(`[` $indices^ `]`)?"


class TensorLoad(Op, name="flow.tensor.load"):
    """One element of a tensor."""

    source = Operand(TENSOR)
    source_dims = Operands(INDEX)
    indices = Operands(INDEX)
    result = Result(Like("source", element_of))

    syntax = f"$source {_INDICES} `:` type($source) util.dims($source_dims) attr-dict-with-keyword"
    is_pure = True

    def verify(self) -> None:
        expect_dims(self, "source", [self.source], self.source_dims)

    def fold(self) -> Sequence[Value | Attribute] | None:
        if isinstance(self.source.op, TensorSplat):
            return (self.source.op.value,)
        dense, type = self.source.constant, tensor_type(self.source)
        if not isinstance(dense, DenseAttr) or not PRIMITIVE.accepts(type.element):
            return None
        place = 0
        for index, size in zip(self.indices, type.shape, strict=False):
            if (number := index.constant_int) is None or not 0 <= number < size:
                return None
            place = place * size + number
        if len(self.indices) != type.rank:
            return None
        return (dense.scalars()[0 if dense.is_splat else place],)


class TensorStore(Op, name="flow.tensor.store"):
    """A tensor with one element replaced."""

    value = Operand(Like("target", element_of))
    target = Operand(TENSOR)
    target_dims = Operands(INDEX)
    indices = Operands(INDEX)
    result = Result(Like("target"))

    syntax = (
        f"$value `,` $target {_INDICES} `:` type($target) util.dims($target_dims)"
        " attr-dict-with-keyword"
    )
    is_pure = True

    def verify(self) -> None:
        expect_dims(self, "target", [self.target], self.target_dims)


class _NewTensor(ShapesResults):
    result_dims = Operands(INDEX)
    result = Result(TENSOR)

    syntax = "`:` type($result) util.dims($result_dims) attr-dict-with-keyword"

    def verify(self) -> None:
        expect_dims(self, "result", [self.result], self.result_dims)


class TensorAlloca(_NewTensor, name="flow.tensor.alloca"):
    """A tensor in storage of its own, whose contents are not defined."""

    def effects(self) -> Iterable[Effect]:
        yield Allocate(self.result)


class TensorEmpty(_NewTensor, name="flow.tensor.empty"):
    """A tensor whose contents are not defined."""

    is_pure = True


class TensorSplat(_NewTensor, name="flow.tensor.splat"):
    """A tensor with one value in every place."""

    value = Operand(Like("result", element_of))
    result_dims = Operands(INDEX)

    syntax = f"$value {_NewTensor.syntax}"
    is_pure = True


def _expect_same_kind(op: Op, whole: Value, part: Value) -> None:
    if tensor_type(whole).rank != tensor_type(part).rank:
        raise op.error(f"needs {whole.type} and {part.type} to have one rank")
    if element_of(whole.type) is not element_of(part.type):
        raise op.error(f"needs {whole.type} and {part.type} to have one element type")


class TensorSlice(Recast, name="flow.tensor.slice"):
    """A copy of a box of a tensor."""

    start_indices = Operands(INDEX)
    lengths = Operands(INDEX)
    result_dims = Operands(INDEX)

    syntax = (
        "$source `[` $start_indices `for` $lengths `]` `:` type($source) util.dims($source_dims)"
        " `->` type($result) util.dims($result_dims) attr-dict-with-keyword"
    )

    def verify(self) -> None:
        super().verify()
        _expect_same_kind(self, self.source, self.result)

    def fold(self) -> Sequence[Value] | None:
        is_whole = self.source.type is self.result.type and self.source_dims == self.result_dims
        return (self.source,) if is_whole else None


class TensorUpdate(Tied, ShapesResults, name="flow.tensor.update"):
    """A tensor with a box replaced."""

    target = Operand(TENSOR)
    target_dims = Operands(INDEX)
    start_indices = Operands(INDEX)
    update = Operand(TENSOR)
    update_dims = Operands(INDEX)
    result = Result(Like("target"))

    syntax = (
        "$update `,` $target `[` $start_indices `]` `:` type($update) util.dims($update_dims)"
        " `->` util.tied-result($target, $result, $target_dims) attr-dict-with-keyword"
    )
    is_pure = True
    fixed_tie = "target"
    dims_field = "target_dims"

    def verify(self) -> None:
        _expect_same_kind(self, self.target, self.update)
        expect_dims(self, "target", [self.target], self.target_dims)
        expect_dims(self, "update", [self.update], self.update_dims)

    def fold(self) -> Sequence[Value] | None:
        if 0 in tensor_type(self.update).shape:
            return (self.target,)
        is_whole = self.update.type is self.target.type and not self.target_dims
        return (self.update,) if is_whole else None


class TracedValues(ShapedTypes, name="flow.traced"):
    """`%a : tensor<?xf32>{%n}, %b : tensor<4xf32>`, for the fields: values, dims."""

    grammar = "(VALUE `:` TYPE DIMS?),*"

    def read(self, draft: Draft, listed: list[tuple[Name, Type, Names]]) -> None:  # type: ignore[override]
        draft.add_values(self.fields[0].name, [name for name, _, _ in listed])
        super().read(draft, [(type, dims) for _, type, dims in listed])

    def show(self, op: Op, out: Printer) -> str:
        each = zip(self.fields[0].all(op), self.items(op, out), strict=True)
        return ", ".join([f"{out.names[value]} : {type}" for value, type in each])


class TensorTrace(Op, name="flow.tensor.trace"):
    """Writes tensors to the runtime's trace."""

    key = Property(STRING)
    values = Operands(TENSOR)
    value_dims = Operands(INDEX)

    syntax = "$key `=` `[` flow.traced($values, $value_dims) `]` attr-dict-with-keyword"

    def verify(self) -> None:
        expect_dims(self, "values", self.values, self.value_dims)

    def fits_syntax(self) -> bool:
        return fits_list([each.type for each in self.values])

    def effects(self) -> Iterable[Effect]:
        yield Observable()


class ParameterLoad(_NewTensor, name="flow.parameter.load"):
    """A tensor from a parameter file."""

    source_scope = OptionalOperand(BUFFER)
    source_key = Operand(BUFFER)
    source_offset = Operand(I64)
    result_dims = Operands(INDEX)

    syntax = (
        f"util.parameter-key($source_scope, $source_key) `[` $source_offset `]` {_NewTensor.syntax}"
    )
    is_pure = True

    def verify(self) -> None:
        """IREE does not count its sizes."""

    def verify_meaning(self) -> None:
        super().verify()


class ParameterWrite(Tied, name="flow.parameter.write"):
    """Writes a tensor to a parameter file, and gives it back."""

    source = Operand(TENSOR)
    source_dims = Operands(INDEX)
    target_scope = OptionalOperand(BUFFER)
    target_key = Operand(BUFFER)
    target_offset = Operand(I64)
    result = Result(Like("source"))

    syntax = (
        "$source `->` util.parameter-key($target_scope, $target_key) `[` $target_offset `]`"
        " `:` type($source) util.dims($source_dims) attr-dict-with-keyword"
    )
    fixed_tie = "source"

    def verify_meaning(self) -> None:
        expect_dims(self, "source", [self.source], self.source_dims)

    def effects(self) -> Iterable[Effect]:
        yield Observable()
