"""Canonicalizations of HAL that edit or make ops."""

from __future__ import annotations

from pyrepro_opt.dialects.hal.fences import FenceAwait, FenceJoin, is_null
from pyrepro_opt.dialects.hal.tensors import TensorImport, WithStorage
from pyrepro_opt.dialects.hal.types import FENCE
from pyrepro_opt.dialects.util.values import Null
from pyrepro_opt.ir.op import pattern
from pyrepro_opt.ir.rewriter import Rewriter


@pattern(FenceJoin, FenceAwait)
def drop_needless_fences(op: FenceJoin | FenceAwait, rewriter: Rewriter) -> bool:
    needed = [fence for fence in dict.fromkeys(op.fences) if not is_null(fence)]
    if len(needed) == len(op.fences):
        return False
    op.fences = needed
    return True


@pattern(FenceJoin)
def join_of_nothing_is_null(op: FenceJoin, rewriter: Rewriter) -> bool:
    if op.fences:
        return False
    return rewriter.become(op, Null, result=FENCE)


@pattern(TensorImport)
def import_with_stated_dims(op: TensorImport, rewriter: Rewriter) -> bool:
    """A dim that a user states as a constant is one here too, so the view is checked against it."""
    for user in op.target.users if op.target_dims else ():
        if isinstance(user, WithStorage) and user.block is op.block:
            pairs = list(zip(op.target_dims, user.source_dims, strict=True))
            if any(own.constant is None and stated.constant for own, stated in pairs):
                op.target_dims = [
                    own
                    if own.constant or not stated.constant
                    else rewriter.constant(stated.constant)
                    for own, stated in pairs
                ]
                return True
    return False
