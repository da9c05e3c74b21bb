"""Canonicalizations of `flow`."""

from __future__ import annotations

from pyrepro_opt.dialects.flow.dispatch import Dispatch
from pyrepro_opt.dialects.flow.tensors import (
    OnTensor,
    TensorBarrier,
    TensorBitcast,
    TensorClone,
    TensorConstant,
    TensorDynamicConstant,
    TensorEmpty,
    TensorReshape,
    TensorSlice,
    TensorSplat,
    TensorTieShape,
    TensorTransfer,
    tensor_type,
)
from pyrepro_opt.dialects.util.shapes import ShapesResults
from pyrepro_opt.dialects.util.signature import type_of
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.op import Op, pattern
from pyrepro_opt.ir.rewriter import Rewriter
from pyrepro_opt.ir.types import DYNAMIC, TensorType


@pattern(ShapesResults)
def answer_dim_queries(op: ShapesResults, rewriter: Rewriter) -> bool:
    changed = False
    for result, dims in zip(op.results, op.result_shapes(), strict=True):
        for user in list(result.users) if dims and isinstance(result.type, TensorType) else ():
            axis = user.operands[1].constant_int if user.name == "tensor.dim" else None
            shape = tensor_type(result).shape
            if axis is not None and 0 <= axis < len(shape) and shape[axis] == DYNAMIC:
                rewriter.replace(user, [dims[shape[:axis].count(DYNAMIC)]])
                changed = True
    return changed


def _replace_by_empty(op: ShapesResults, rewriter: Rewriter) -> bool:
    dims = op.result_shapes()[0]
    return rewriter.become(op, TensorEmpty, result=op.results[0], result_dims=dims)


@pattern(TensorTieShape, TensorReshape, TensorBitcast, TensorSplat, TensorClone, TensorSlice)
def drop_work_on_no_elements(op: ShapesResults, rewriter: Rewriter) -> bool:
    types = [value.type for value in op.operands + op.results]
    has_none = any(isinstance(type, TensorType) and 0 in type.shape for type in types)
    return has_none and _replace_by_empty(op, rewriter)


@pattern(TensorReshape, TensorBitcast, TensorSlice)
def drop_work_on_undefined(op: ShapesResults, rewriter: Rewriter) -> bool:
    return isinstance(op.operands[0].op, TensorEmpty) and _replace_by_empty(op, rewriter)


@pattern(TensorReshape, TensorBitcast)
def join_casts(op: TensorReshape | TensorBitcast, rewriter: Rewriter) -> bool:
    first = op.source.op
    origin = first if isinstance(first, TensorReshape | TensorBitcast) else op
    keeps_elements = tensor_type(origin.source).element is tensor_type(op.result).element
    kind: type[Op] = TensorReshape if keeps_elements else TensorBitcast
    if origin is op and isinstance(op, kind):
        return False
    return rewriter.become(
        op,
        kind,
        source=origin.source,
        source_dims=origin.source_dims,
        result=op.result,
        result_dims=op.result_dims,
    )


@pattern(TensorReshape)
def reshape_splat(op: TensorReshape, rewriter: Rewriter) -> bool:
    splat = op.source.op
    if not isinstance(splat, TensorSplat) or len(splat.result.users) > 1:
        return False
    if splat.value.type is not tensor_type(op.result).element:
        return False
    return rewriter.become(
        op, TensorSplat, value=splat.value, result=op.result, result_dims=op.result_dims
    )


@pattern(TensorTransfer)
def skip_stopover(op: TensorTransfer, rewriter: Rewriter) -> bool:
    if not isinstance(earlier := op.operand.op, TensorTransfer):
        return False
    op.operand = earlier.operand
    return True


@pattern(TensorTransfer, TensorBarrier)
def sink_cast(op: OnTensor, rewriter: Rewriter) -> bool:
    """A cast costs nothing, and after the op it may meet its inverse."""
    cast = op.operand.op
    if not isinstance(cast, TensorReshape | TensorBitcast) or len(cast.result.users) > 1:
        return False
    operands = [cast.source, *cast.source_dims]
    moved = type(op)(
        operands, [cast.source.type], op.properties, op.attributes, location=op.location
    )
    rewriter.insert(moved)
    rewriter.replace(op, rewriter.insert(cast.clone({cast.source: moved.result})).results)
    return True


@pattern(TensorDynamicConstant)
def hide_dims_behind_barriers(op: TensorDynamicConstant, rewriter: Rewriter) -> bool:
    op.verify_meaning()
    static, shape = type_of(op.value), tensor_type(op.result).shape
    if not isinstance(static, TensorType) or static.dynamic_rank or static.rank != len(shape):
        return False
    constant = rewriter.create(TensorConstant, value=op.value, result=static)
    dims = [
        rewriter.create(OptimizationBarrier, inputs=[rewriter.index(size)]).outputs[0]
        for size, shown in zip(static.shape, shape, strict=True)
        if shown == DYNAMIC
    ]
    return rewriter.become(
        op, TensorBitcast, source=constant.result, result=op.result, result_dims=dims
    )


@pattern(Dispatch)
def drop_repeated_entry_points(op: Dispatch, rewriter: Rewriter) -> bool:
    distinct = tuple(dict.fromkeys(op.entry_points))
    if distinct == op.entry_points:
        return False
    op.entry_points = distinct
    return True
