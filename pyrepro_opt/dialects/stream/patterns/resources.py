"""Patterns of allocations, views and packs."""

from __future__ import annotations

from pyrepro_opt.dialects.stream.resource import (
    ResourceAlloc,
    ResourceAlloca,
    ResourceDealloca,
    ResourcePack,
    ResourceSize,
    ResourceSubview,
)
from pyrepro_opt.dialects.stream.sizes import size_of
from pyrepro_opt.dialects.stream.timepoint import TimepointImmediate
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import pattern
from pyrepro_opt.ir.rewriter import Rewriter


@pattern(ResourceAlloc)
def drop_unused_alloc(op: ResourceAlloc, rewriter: Rewriter) -> bool:
    if op.result.users:
        return False
    rewriter.erase(op)
    return True


@pattern(ResourceAlloca)
def drop_alloca_that_is_only_freed(op: ResourceAlloca, rewriter: Rewriter) -> bool:
    frees = [user for user in op.result.users if isinstance(user, ResourceDealloca)]
    if len(frees) != len(op.result.users):
        return False
    leaving: list[ResourceAlloca | ResourceDealloca] = [*frees, op]
    for each in leaving:
        awaited = each.await_timepoint or rewriter.create(TimepointImmediate).result_timepoint
        each.result_timepoint.replace_with(awaited)
        rewriter.erase(each)
    return True


@pattern(ResourceSize)
def known_size(op: ResourceSize, rewriter: Rewriter) -> bool:
    size: Value | None = size_of(op.operand)
    if size is None or size is op.result:
        return False
    rewriter.replace(op, [size])
    return True


@pattern(ResourceSubview)
def view_of_all(op: ResourceSubview, rewriter: Rewriter) -> bool:
    if op.source_size is not op.result_size:
        return False
    rewriter.replace(op, [op.source])
    return True


@pattern(ResourcePack)
def pack_of_at_most_one(op: ResourcePack, rewriter: Rewriter) -> bool:
    if len(sizes := op.dynamic_slice_sizes) > 1:
        return False
    start = op.offset or rewriter.index(0)
    rewriter.replace(op, [rewriter.sum(start, *sizes), start] if sizes else [start])
    return True
