"""Async ops that move bytes for nothing, or in two steps where one will do."""

from __future__ import annotations

from pyrepro_opt.dialects.arith.casts import Bitcast
from pyrepro_opt.dialects.arith.integers import AddI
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
from pyrepro_opt.dialects.stream.overwrites import may_change
from pyrepro_opt.dialects.stream.types import LOADABLE, lifetime_of
from pyrepro_opt.dialects.util.ties import Tied, tied_base
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op, pattern
from pyrepro_opt.ir.rewriter import Rewriter
from pyrepro_opt.ir.types import INDEX


@pattern(AsyncAlloca, AsyncSplat, AsyncClone, AsyncFill, AsyncUpdate, AsyncCopy)
def drop_unused(op: Op, rewriter: Rewriter) -> bool:
    if op.results[0].users:
        return False
    rewriter.erase(op)
    return True


def _share(op: Op, source: Value, rewriter: Rewriter, reader: Op | None = None) -> bool:
    """Replaces a copy with its source, unless a write to either could show in the other."""
    is_moved = source.op is not None and source.op.block is op.block and len(source.users) == 1
    if may_change(source, ignoring=reader or op) or (may_change(op.results[0]) and not is_moved):
        return False
    rewriter.replace(op, [source])
    return True


@pattern(AsyncSlice)
def slice_of_all(op: AsyncSlice, rewriter: Rewriter) -> bool:
    return op.source_size is op.result_size and _share(op, op.source, rewriter)


@pattern(AsyncClone)
def clone_of_clone(op: AsyncClone, rewriter: Rewriter) -> bool:
    first = op.source.op
    if not isinstance(first, AsyncClone) or op.result.type is not op.source.type:
        return False
    if first.affinity is not op.affinity or may_change(first.source) or may_change(op.source):
        return False
    op.source = first.source
    return True


@pattern(AsyncUpdate)
def update_of_all(op: AsyncUpdate, rewriter: Rewriter) -> bool:
    if op.update_size is not op.target_size or op.update.type is not op.target.type:
        return False
    source = op.update.op
    is_in_place = isinstance(source, Tied) and source.tied_operand(op.update) is op.target
    if op.update is op.target or (is_in_place and not may_change(op.update)):
        rewriter.replace(op, [op.update])
        return True
    is_scratch = isinstance(op.target.op, AsyncAlloca | AsyncSplat) and len(op.target.users) == 1
    return is_scratch and _share(op, op.update, rewriter)


@pattern(AsyncUpdate)
def update_from_slice_to_copy(op: AsyncUpdate, rewriter: Rewriter) -> bool:
    part = op.update.op
    if not isinstance(part, AsyncSlice) or part.block is not op.block:
        return False
    if may_change(part.source) or tied_base(part.source) is tied_base(op.target):
        return False
    return rewriter.become(
        op,
        AsyncCopy,
        affinity=op.affinity,
        **op.target_fields(),
        source=part.source,
        source_size=part.source_size,
        source_offset=part.source_offset,
        source_end=part.source_end,
        length=part.result_size,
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
def transfer_of_transfer(op: AsyncTransfer, rewriter: Rewriter) -> bool:
    first = op.source.op
    if not isinstance(first, AsyncTransfer) or may_change(first.source) or may_change(op.source):
        return False
    returns = first.source.type is op.result.type and first.source_affinity is op.target_affinity
    if returns and _share(op, first.source, rewriter, reader=first):
        return True
    op.source, op.source_size = first.source, first.source_size
    op.source_affinity = first.source_affinity
    return True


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
    if len(op.result.users) != 1 or not isinstance(cast := next(iter(op.result.users)), Bitcast):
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
    if not isinstance(clone, AsyncClone) or len(clone.result.users) > 1 or may_change(clone.source):
        return False
    length = element_at(op.source_offset, op.result.type).length
    if clone.block is not op.block or not isinstance(length, int):
        return False
    size = rewriter.index(length)
    part = rewriter.create(
        AsyncSlice,
        affinity=clone.affinity,
        source=clone.source,
        source_size=clone.source_size,
        source_offset=op.source_offset,
        source_end=rewriter.create(AddI, lhs=op.source_offset, rhs=size, result=INDEX).results[0],
        result_size=size,
    )
    staged = rewriter.insert(transfer.clone({clone.result: part.result}))
    staged.source_size = staged.result_size = size
    op.source, op.source_size, op.source_offset = staged.result, size, rewriter.index(0)
    return True
