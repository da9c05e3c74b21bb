"""The tensors that a dispatch is bound to, its workload, and ragged tensors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyrepro_opt.dialects.tensor.slicing import Sliced
from pyrepro_opt.dialects.util.shapes import HoldsTensor, ShapesResults, expect_dims
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constraints import SHAPED, TENSOR, Like, instance
from pyrepro_opt.ir.declared import DeclaredAttr
from pyrepro_opt.ir.effects import Effect, Read, Write
from pyrepro_opt.ir.fields import Operand, Operands, OptionalOperand, Property, Result
from pyrepro_opt.ir.formulas import N, Terms
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import TYPE, Int, IntArray, Keyword
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import (
    DYNAMIC,
    INDEX,
    FloatType,
    IntegerType,
    MemRefType,
    ShapedType,
    TensorType,
)


class DispatchTensorType(HoldsTensor, name="!iree_tensor_ext.dispatch.tensor"):
    """A tensor in a binding, and what a dispatch may do to it."""

    access = Property(Keyword("readonly", "readwrite", "writeonly"))
    bound = Property(TYPE)

    syntax = "`<` $access `` `:` `` $bound `>`"

    @property
    def is_mutable(self) -> bool:
        return True

    @property
    def tensor(self) -> TensorType:
        """What is bound. A scalar counts as a tensor of rank 0."""
        return self.bound if isinstance(self.bound, TensorType) else TensorType((), self.bound)

    @property
    def dynamic_rank(self) -> int:
        return self.tensor.dynamic_rank

    def verify(self) -> None:
        if not isinstance(self.bound, TensorType | IntegerType | FloatType):
            raise ValueError(
                f"a dispatch is bound to a ranked tensor or a scalar, not {self.bound}"
            )


def is_writable(value: Value) -> bool:
    return isinstance(value.type, DispatchTensorType) and value.type.access != "readonly"


DISPATCH_TENSOR = instance("a !iree_tensor_ext.dispatch.tensor", DispatchTensorType)
_BOX = (
    f"`offsets` `=` {Sliced.OFFSETS} `,` `sizes` `=` {Sliced.SIZES}"
    f" `,` `strides` `=` {Sliced.STRIDES}"
)


class DispatchTensorAccess(Sliced):
    """A load or a store."""

    def expect_access(self, binding: Value, dims: Sequence[Value]) -> None:
        type = binding.type
        assert isinstance(type, DispatchTensorType)
        expect_dims(self, "binding", [type], dims)
        self.expect_box(type.tensor.rank)


class DispatchTensorLoad(DispatchTensorAccess, name="iree_tensor_ext.dispatch.tensor.load"):
    """Reads a strided box of a bound tensor."""

    source = Operand(DISPATCH_TENSOR)
    source_dims = Operands(INDEX)
    result = Result(TENSOR)

    syntax = (
        f"$source `,` {_BOX} attr-dict `:` type($source) util.dims($source_dims) `->` type($result)"
    )

    def verify(self) -> None:
        self.expect_access(self.source, self.source_dims)

    def effects(self) -> Iterable[Effect]:
        yield Read(self.source, self.box)


class DispatchTensorStore(DispatchTensorAccess, name="iree_tensor_ext.dispatch.tensor.store"):
    """Writes a strided box of a bound tensor."""

    value = Operand(TENSOR)
    target = Operand(DISPATCH_TENSOR)
    target_dims = Operands(INDEX)

    syntax = (
        f"$value `,` $target `,` {_BOX} attr-dict"
        " `:` type($value) `->` type($target) util.dims($target_dims)"
    )

    def verify(self) -> None:
        self.expect_access(self.target, self.target_dims)
        assert isinstance(self.target.type, DispatchTensorType)
        if self.target.type.access == "readonly":
            raise self.error("cannot write to a readonly binding")

    def effects(self) -> Iterable[Effect]:
        yield Write(self.target, self.box)


class WorkloadOrdinal(Op, name="iree_tensor_ext.dispatch.workload.ordinal"):
    """Gives back a value, and says which part of the dispatch's workload it is."""

    operand = Operand(INDEX)
    ordinal = Property(Int(INDEX))
    result = Result(INDEX)

    syntax = "attr-dict $operand `,` $ordinal `:` type($operand)"
    is_pure = True

    def fold(self) -> Sequence[Value | Attribute] | None:
        inner = self.operand.op
        if isinstance(inner, WorkloadOrdinal) and inner.ordinal == self.ordinal:
            return (self.operand,)
        return (constant,) if (constant := self.operand.constant) else None

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.of(self.operand)


class WorkgroupCountFromSlice(Op, name="iree_tensor_ext.dispatch.workgroup_count_from_slice"):
    """Stands for the number of workgroups, until a code generator has tiled the dispatch."""

    workload = Operands(INDEX)
    x = Result(INDEX, hint="x")
    y = Result(INDEX, hint="y")
    z = Result(INDEX, hint="z")

    syntax = "attr-dict `` `(` $workload `)`"
    is_pure = True


class SplitReductionModifier(
    Op, name="iree_tensor_ext.dispatch.workgroup_count_split_reduction_modifier"
):
    """Stands for the number of workgroups once a reduction is split among them."""

    workgroup_x = Operand(INDEX)
    workgroup_y = Operand(INDEX)
    workgroup_z = Operand(INDEX)
    workload = Operands(INDEX)
    x = Result(INDEX, hint="result_x")
    y = Result(INDEX, hint="result_y")
    z = Result(INDEX, hint="result_z")

    syntax = (
        "attr-dict `workgroups` `(` $workgroup_x `,` $workgroup_y `,` $workgroup_z `)`"
        " `workload` `(` $workload `)`"
    )
    is_pure = True


class Recast(ShapesResults):
    """An op that makes of one tensor another of a new type, each with its dynamic dims."""

    source = Operand(TENSOR)
    source_dims = Operands(INDEX)
    result_dims = Operands(INDEX)
    result = Result(TENSOR)

    syntax = (
        "$source `:` type($source) util.dims($source_dims)"
        " `->` type($result) util.dims($result_dims) attr-dict-with-keyword"
    )
    is_pure = True

    def verify(self) -> None:
        expect_dims(self, "source", [self.source], self.source_dims)
        expect_dims(self, "result", [self.result], self.result_dims)

    def fold(self) -> Sequence[Value | Attribute] | None:
        # The number of elements settles a lone dynamic dim, unless there are none.
        is_settled = len(self.result_dims) == 1 and 0 not in _shape(self.result)
        is_same_shape = is_settled or self.source_dims == self.result_dims
        return (self.source,) if self.source.type is self.result.type and is_same_shape else None


class Reinterpretation(Recast, Tied):
    """An op that takes the bits of a tensor as they are."""

    fixed_tie = "source"


class Bitcast(Reinterpretation, name="iree_tensor_ext.bitcast"):
    """Takes the bits of a tensor as another shape and element type."""


class ComputeBarrier(Op):
    value = Operand(TENSOR)
    value_dims = Operands(INDEX)
    result = Result(Like("value"))

    syntax = (
        "$value `:` type($value) util.dims($value_dims) `->` type($result) attr-dict-with-keyword"
    )
    is_pure = True

    def verify(self) -> None:
        expect_dims(self, "value", [self.value], self.value_dims)

    def fold(self) -> Sequence[Value] | None:
        return (self.value,) if type(self.value.op) is type(self) else None


class ComputeBarrierStart(ComputeBarrier, name="iree_tensor_ext.compute_barrier.start"):
    """Gives back a tensor, and marks where the computation on it starts."""


class ComputeBarrierEnd(ComputeBarrier, name="iree_tensor_ext.compute_barrier.end"):
    """Gives back a tensor, and marks where the computation of it ends."""


class RaggedShape(DeclaredAttr, name="#iree_tensor_ext.ragged_shape"):
    """Says that along an axis, each row has a length of its own on the next axis."""

    axis = Property(Int())

    syntax = "`<` $axis `>`"


class SparseIterationDims(DeclaredAttr, name="#iree_tensor_ext.sparse_iteration_dims"):
    """The axes of a loop nest that run over a ragged shape."""

    axes = Property(IntArray())

    syntax = "`<` $axes `>`"


def _encoding(type: Type) -> Attribute | None:
    if isinstance(type, MemRefType):
        return type.layout or type.space
    return type.encoding if isinstance(type, TensorType) else None


def _shape(value: Value) -> tuple[int, ...]:
    assert isinstance(value.type, ShapedType)
    return value.type.shape


def _expect_ragged(op: Op, ragged: Value, flat: Value) -> int:
    """Raises unless the shapes differ only in one axis that became two. Returns that axis."""
    encoding, rows, plain = _encoding(ragged.type), _shape(ragged), _shape(flat)
    if not isinstance(encoding, RaggedShape):
        raise op.error(f"needs {ragged.type} to have a {RaggedShape.name}")
    axis = encoding.axis
    if not 0 <= axis < len(rows) - 1:
        raise op.error(f"needs the axes {axis} and {axis + 1} in {ragged.type}")
    if len(rows) != len(plain) + 1:
        raise op.error(f"needs {ragged.type} to have one axis more than {flat.type}")
    others = zip(rows[:axis] + rows[axis + 2 :], plain[:axis] + plain[axis + 1 :], strict=True)
    if not all(a == b or (b == DYNAMIC and flat.op is op) for a, b in others):
        raise op.error(f"needs {ragged.type} and {flat.type} to agree on the other axes")
    return axis


class CastToRaggedShape(Op, name="iree_tensor_ext.cast_to_ragged_shape"):
    """Splits an axis into rows of different lengths."""

    source = Operand(SHAPED)
    ragged_dim = Property(Int(INDEX), key="raggedDim")
    column_lengths = Operand(SHAPED)
    row_count = OptionalOperand(INDEX)
    source_dims = Operands(INDEX)
    result = Result(SHAPED)

    syntax = (
        "$source `ragged_dim` `(` $ragged_dim `)` `column_lengths` `(` $column_lengths `)`"
        " (`num_ragged_rows` `(` $row_count^ `)`)? attr-dict"
        " `:` `(` type($source) util.dims($source_dims) `,` type($column_lengths) `)`"
        " `->` type($result)"
    )
    is_pure = True

    def verify(self) -> None:
        if len(lengths := _shape(self.column_lengths)) != 1:
            raise self.error("needs 'column_lengths' of rank 1")
        axis = _expect_ragged(self, self.result, self.source)
        if axis != self.ragged_dim:
            raise self.error(f"splits axis {self.ragged_dim}, but its result is ragged on {axis}")
        rows, columns = _shape(self.result)[axis : axis + 2]
        if self.row_count:
            if (lengths[0], rows) != (DYNAMIC, DYNAMIC):
                raise self.error("has 'num_ragged_rows', so rows and lengths must be dynamic")
        elif lengths[0] < 2 or rows != lengths[0] - 1:
            raise self.error("needs 'num_ragged_rows', or one static length more than it has rows")
        if columns != DYNAMIC:
            raise self.error(f"needs axis {axis + 1} of its result to be dynamic")
        expect_dims(self, "source", [self.source], self.source_dims)


class LinearizeRaggedDims(Op, name="iree_tensor_ext.linearize_ragged_dims"):
    """Joins rows of different lengths into one axis."""

    source = Operand(SHAPED)
    result_dims = Operands(INDEX)
    result = Result(SHAPED)

    syntax = "$source attr-dict `:` type($source) `->` type($result) util.dims($result_dims)"
    is_pure = True

    def verify(self) -> None:
        _expect_ragged(self, self.source, self.result)
        if _encoding(self.result.type):
            raise self.error("needs a result with no encoding or layout")
        expect_dims(self, "result", [self.result], self.result_dims)
