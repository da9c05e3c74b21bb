"""Canonicalizations of `iree_tensor_ext`."""

from __future__ import annotations

from pyrepro_opt.dialects.iree_tensor_ext import Bitcast, DispatchTensorAccess
from pyrepro_opt.ir.effects import Index, known
from pyrepro_opt.ir.op import pattern
from pyrepro_opt.ir.rewriter import Rewriter


def _static_where_known(items: tuple[Index, ...]) -> tuple[Index, ...]:
    numbers = [known(item) for item in items]
    return tuple([i if n is None or n < 0 else n for i, n in zip(items, numbers, strict=True)])


@pattern(DispatchTensorAccess)
def inline_constant_offsets(op: DispatchTensorAccess, rewriter: Rewriter) -> bool:
    """Sizes stay as they are, since the tensor's type follows them."""
    box = op.box
    folded = box._replace(
        offsets=_static_where_known(box.offsets), strides=_static_where_known(box.strides)
    )
    if folded == box:
        return False
    for field, value in op.box_fields(folded).items():
        setattr(op, field, value)
    return True


@pattern(Bitcast)
def join_bitcasts(op: Bitcast, rewriter: Rewriter) -> bool:
    if not isinstance(first := op.source.op, Bitcast):
        return False
    op.source, op.source_dims = first.source, first.source_dims
    return True
