"""Patterns of the tensor phase, and of the tensors that enter and leave the program."""

from __future__ import annotations

from typing import Any

from pyrepro_opt.dialects.stream.async_ops import AsyncTransfer
from pyrepro_opt.dialects.stream.neighbours import is_known_at
from pyrepro_opt.dialects.stream.tensor import (
    TensorClone,
    TensorConstant,
    TensorEmpty,
    TensorExport,
    TensorImport,
    TensorLoad,
    TensorSizeOf,
    TensorSlice,
    TensorSplat,
    ToTensor,
)
from pyrepro_opt.ir.attributes import ArrayAttr
from pyrepro_opt.ir.constants import DenseAttr
from pyrepro_opt.ir.op import pattern
from pyrepro_opt.ir.rewriter import Rewriter
from pyrepro_opt.ir.types import I64, ComplexType, IntegerType, ShapedType, TensorType, bit_width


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


@pattern(TensorImport)
def import_of_export(op: TensorImport, rewriter: Rewriter) -> bool:
    export = op.source.op
    if not isinstance(export, TensorExport) or op.consume or len(op.source.users) > 1:
        return False
    before = export.source.type, export.source_size, export.affinity
    if before != (op.result.type, op.result_size, op.affinity):
        return False
    rewriter.replace(op, [export.source])
    return True


@pattern(TensorImport, TensorExport)
def cross_once(op: TensorImport | TensorExport, rewriter: Rewriter) -> bool:
    """Two equal imports are one memory, and so are two equal exports."""
    if not op.result.type.is_mutable:  # A tensor holds what was there at its own moment.
        return False
    for other in op.source.users:
        if type(other) is type(op) and other.operands == op.operands and other.block is op.block:
            is_equal = (other.properties, other.attributes) == (op.properties, op.attributes)
            if is_equal and other.results[0].type is op.result.type and other.is_before(op):
                rewriter.replace(op, other.results)
                return True
    return False


@pattern(TensorLoad)
def download_only_the_element(op: TensorLoad, rewriter: Rewriter) -> bool:
    """A clone that is brought to the host for one load need only be a slice."""
    transfer, type = op.source.op, op.source_encoding
    if not isinstance(transfer, AsyncTransfer) or len(op.source.users) > 1:
        return False
    clone = transfer.source.op
    if not isinstance(clone, TensorClone) or len(clone.result.users) > 1:
        return False
    if not isinstance(type, TensorType) or type.encoding or (bit_width(type.element) or 0) < 8:
        return False
    if clone.source_encoding is not type or clone.block is not op.block:
        return False
    if not all(is_known_at(index, clone) for index in op.indices):
        return False
    rewriter.anchor = clone  # Any later, its source might have been written.
    element = TensorType((1,) * type.rank, type.element)
    size = rewriter.create(TensorSizeOf, affinity=clone.affinity, encoding=element).storage_size
    source = ("affinity", "source", "source_encoding", "source_encoding_dims", "source_size")
    part = rewriter.create(
        TensorSlice,
        **{name: getattr(clone, name) for name in source},
        start_indices=op.indices,
        lengths=[rewriter.index(1)] * type.rank,
        result_encoding=element,
        result_size=size,
        result=clone.source.type,
    )
    staged = rewriter.insert(transfer.clone({clone.result: part.result}))
    staged.source_size = staged.result_size = size
    op.source, op.source_size, op.source_encoding = staged.result, size, element
    op.source_encoding_dims, op.indices = (), [rewriter.index(0)] * type.rank
    return True
