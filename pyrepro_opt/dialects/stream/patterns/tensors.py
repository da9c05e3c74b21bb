"""Constant tensors that need no data."""

from __future__ import annotations

from typing import Any

from pyrepro_opt.dialects.stream.tensor import (
    TensorConstant,
    TensorEmpty,
    TensorSizeOf,
    TensorSplat,
    ToTensor,
)
from pyrepro_opt.ir.attributes import ArrayAttr
from pyrepro_opt.ir.constants import DenseAttr
from pyrepro_opt.ir.op import pattern
from pyrepro_opt.ir.rewriter import Rewriter
from pyrepro_opt.ir.types import I64, ComplexType, IntegerType, ShapedType, bit_width


def _become(op: TensorConstant, kind: type[ToTensor], rewriter: Rewriter, **fields: Any) -> bool:
    type, dims = op.result_encoding, op.result_encoding_dims
    size = rewriter.create(TensorSizeOf, affinity=op.affinity, encoding=type, encoding_dims=dims)
    return rewriter.become(
        op,
        kind,
        affinity=op.affinity,
        result=op.result,
        result_encoding=type,
        result_encoding_dims=dims,
        result_size=size.storage_size,
        **fields,
    )


@pattern(TensorConstant)
def constant_without_elements(op: TensorConstant, rewriter: Rewriter) -> bool:
    shape = op.result_encoding.shape if isinstance(op.result_encoding, ShapedType) else ()
    is_empty = 0 in shape or any(dim.constant_int == 0 for dim in op.result_encoding_dims)
    return is_empty and _become(op, TensorEmpty, rewriter)


@pattern(TensorConstant)
def constant_to_splat(op: TensorConstant, rewriter: Rewriter) -> bool:
    if not isinstance(value := op.value, DenseAttr) or not value.is_splat:
        return False
    element = value.type.element
    has_sign = isinstance(element, IntegerType) and element is not IntegerType(element.width)
    if has_sign or (bit_width(element) or 0) > I64.width:
        return False
    parts = value.scalars()
    scalar = ArrayAttr(tuple(parts)) if isinstance(element, ComplexType) else parts[0]
    return _become(op, TensorSplat, rewriter, value=rewriter.constant(scalar, element))
