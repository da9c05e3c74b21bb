"""Simpler forms of the async ops that move bytes.

None removes a copy that is used, since a pattern cannot see who else writes that memory. That is
left to `iree-stream-elide-async-copies`.
"""

from __future__ import annotations

from pyrepro_opt.dialects.arith.casts import Bitcast
from pyrepro_opt.dialects.stream.async_ops import (
    AsyncAlloca,
    AsyncCast,
    AsyncClone,
    AsyncCopy,
    AsyncFill,
    AsyncLoad,
    AsyncSlice,
    AsyncSplat,
    AsyncStore,
    AsyncTransfer,
    AsyncUpdate,
    element_at,
)
from pyrepro_opt.dialects.stream.families import writes_for_caller
from pyrepro_opt.dialects.stream.neighbours import is_known_at, sole_user
from pyrepro_opt.dialects.stream.types import LOADABLE, lifetime_of
from pyrepro_opt.ir.op import Op, pattern
from pyrepro_opt.ir.rewriter import Rewriter


@pattern(AsyncAlloca, AsyncSplat, AsyncClone, AsyncFill, AsyncUpdate, AsyncCopy)
def drop_unused(op: Op, rewriter: Rewriter) -> bool:
    if op.results[0].users or writes_for_caller(op):
        return False
    rewriter.erase(op)
    return True


@pattern(AsyncUpdate)
def update_of_all(op: AsyncUpdate, rewriter: Rewriter) -> bool:
    """Only where the target is made for it: any other may be memory that someone else holds."""
    if op.update_size is not op.target_size or op.update.type is not op.target.type:
        return False
    if op.update is op.target:
        rewriter.replace(op, [op.target])
        return True
    made = op.target.op
    if not isinstance(made, AsyncAlloca | AsyncSplat) or len(op.target.users) > 1:
        return False
    sizes = {"source_size": op.update_size, "result_size": op.target_size}
    return rewriter.become(
        op, AsyncClone, affinity=op.affinity, source=op.update, result=op.result, **sizes
    )


@pattern(AsyncCopy)
def copy_of_all_to_update(op: AsyncCopy, rewriter: Rewriter) -> bool:
    if op.length is not op.source_size:
        return False
    return rewriter.become(
        op,
        AsyncUpdate,
        affinity=op.affinity,
        **op.target_fields(),
        update=op.source,
        update_size=op.source_size,
    )


@pattern(AsyncTransfer)
def local_transfer_to_clone(op: AsyncTransfer, rewriter: Rewriter) -> bool:
    if op.source_affinity is not op.target_affinity or op.storage == "reuse":
        return False
    if "staging" in (lifetime_of(op.source), lifetime_of(op.result)):
        return False
    return rewriter.become(
        op,
        AsyncClone,
        affinity=op.affinity,
        source=op.source,
        source_size=op.source_size,
        result_size=op.result_size,
        result=op.result.type,
    )


@pattern(AsyncCast)
def simplify_cast(op: AsyncCast, rewriter: Rewriter) -> bool:
    if op.source.type is op.result.type:
        rewriter.replace(op, [op.source])
    elif isinstance(first := op.source.op, AsyncCast):
        op.source, op.source_size = first.source, first.source_size
    else:
        return False
    return True


@pattern(AsyncLoad)
def load_as_cast_type(op: AsyncLoad, rewriter: Rewriter) -> bool:
    if not isinstance(cast := sole_user(op.result), Bitcast):
        return False
    op.result.set_type(cast.results[0].type)
    rewriter.replace(cast, op.results)
    return True


@pattern(AsyncStore)
def store_without_cast(op: AsyncStore, rewriter: Rewriter) -> bool:
    cast = op.value.op
    if not isinstance(cast, Bitcast) or not LOADABLE.accepts(cast.operands[0].type):
        return False
    op.value = cast.operands[0]
    return True


@pattern(AsyncLoad)
def download_only_the_element(op: AsyncLoad, rewriter: Rewriter) -> bool:
    """A clone that is brought to the host for one load need only be a slice."""
    transfer = op.source.op
    if not isinstance(transfer, AsyncTransfer) or len(op.source.users) > 1:
        return False
    clone = transfer.source.op
    if not isinstance(clone, AsyncClone) or len(clone.result.users) > 1:
        return False
    length = element_at(op.source_offset, op.result.type).length
    if clone.block is not op.block or not isinstance(length, int):
        return False
    if not is_known_at(op.source_offset, clone):
        return False
    rewriter.anchor = clone  # Any later, its source might have been written.
    size = rewriter.index(length)
    part = rewriter.create(
        AsyncSlice,
        affinity=clone.affinity,
        source=clone.source,
        source_size=clone.source_size,
        source_offset=op.source_offset,
        source_end=rewriter.sum(op.source_offset, size),
        result_size=size,
    )
    staged = rewriter.insert(transfer.clone({clone.result: part.result}))
    staged.source_size = staged.result_size = size
    op.source, op.source_size, op.source_offset = staged.result, size, rewriter.index(0)
    return True
