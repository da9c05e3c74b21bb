"""Patterns of allocations, views and packs."""

from __future__ import annotations

from pyrepro_opt.dialects.arith.casts import IndexCast
from pyrepro_opt.dialects.arith.comparisons import Select
from pyrepro_opt.dialects.arith.integers import AddI
from pyrepro_opt.dialects.builtin import UnrealizedCast
from pyrepro_opt.dialects.stream.neighbours import is_known_at, sole_user, stated_size
from pyrepro_opt.dialects.stream.parameter import AsyncParameterLoad
from pyrepro_opt.dialects.stream.resource import (
    ResourceAlloc,
    ResourceAlloca,
    ResourceDealloca,
    ResourcePack,
    ResourceSize,
    ResourceSubview,
    ResourceTransients,
)
from pyrepro_opt.dialects.stream.sizes import size_of
from pyrepro_opt.dialects.stream.timepoint import TimepointAwait, TimepointImmediate, TimepointJoin
from pyrepro_opt.ir.interfaces import types_of
from pyrepro_opt.ir.op import pattern
from pyrepro_opt.ir.rewriter import Rewriter
from pyrepro_opt.ir.types import I64, INDEX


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


@pattern(ResourceAlloca, ResourceDealloca)
def batch_chain(op: ResourceAlloca | ResourceDealloca, rewriter: Rewriter) -> bool:
    """Allocations, or frees, that wait only for each other can all go at once."""
    chain = [op]
    while (
        isinstance(following := sole_user(chain[-1].result_timepoint), type(op))
        and following.block is op.block
        and following.affinity is op.affinity
    ):
        chain.append(following)
    if len(chain) == 1:
        return False
    for each in chain[1:]:
        each.set_awaited(op.await_timepoint)
    last, rewriter.anchor = chain[-1].result_timepoint, chain[-1].next
    users = list(last.users)
    join = rewriter.create(TimepointJoin, await_timepoints=[o.result_timepoint for o in chain])
    last.replace_with(join.result_timepoint, users)
    return True


@pattern(ResourceSize)
def known_size(op: ResourceSize, rewriter: Rewriter) -> bool:
    size = size_of(op.operand) or stated_size(op.operand, op)
    if size is None or size is op.result:
        return False
    rewriter.replace(op, [size])
    return True


@pattern(ResourceSize)
def size_of_choice(op: ResourceSize, rewriter: Rewriter) -> bool:
    if not isinstance(choice := op.operand.op, Select):
        return False
    a, b = (rewriter.create(ResourceSize, operand=each).result for each in choice.operands[1:])
    return rewriter.become(
        op, Select, condition=choice.condition, true_value=a, false_value=b, result=a
    )


@pattern(ResourceSize)
def size_in_cast(op: ResourceSize, rewriter: Rewriter) -> bool:
    """A conversion leaves such a cast where a resource and its size stand for one value."""
    cast = op.operand.op
    if not isinstance(cast, UnrealizedCast) or len(cast.results) > 1:
        return False
    if types_of(cast.operands) != (op.operand.type, INDEX):
        return False
    rewriter.replace(op, cast.operands[1:])
    rewriter.replace(cast, cast.operands[:1])
    return True


@pattern(ResourceSubview)
def view_of_all(op: ResourceSubview, rewriter: Rewriter) -> bool:
    if op.source_size is not op.result_size:
        return False
    rewriter.replace(op, [op.source])
    return True


@pattern(ResourceSubview)
def view_at_chosen_offset(op: ResourceSubview, rewriter: Rewriter) -> bool:
    for choice in op.result.users:
        if not isinstance(choice, Select):
            continue
        a, b = choice.true_value.op, choice.false_value.op
        if not (isinstance(a, ResourceSubview) and isinstance(b, ResourceSubview)):
            continue
        if (a.source, a.result_size) == (b.source, b.result_size):
            rewriter.stand_before(choice)
            offsets = {"true_value": a.source_offset, "false_value": b.source_offset}
            offset = rewriter.create(Select, condition=choice.condition, result=INDEX, **offsets)
            view = rewriter.insert(a.clone())
            view.source_offset = offset.result
            rewriter.replace(choice, view.results)
            return True
    return False


@pattern(ResourceSubview)
def load_only_the_view(op: ResourceSubview, rewriter: Rewriter) -> bool:
    """Of a parameter, no more need be loaded than is looked at."""
    wait = op.source.op
    if not isinstance(wait, TimepointAwait) or len(wait.outputs) > 1:
        return False
    load = wait.resource_operands[0].op
    if not isinstance(load, AsyncParameterLoad) or load.block is not op.block:
        return False
    if sole_user(load.result) is not wait or sole_user(op.source) is not op:
        return False
    if not (is_known_at(op.source_offset, load) and is_known_at(op.result_size, load)):
        return False
    rewriter.anchor = load
    skipped = rewriter.compute(IndexCast, source=op.source_offset, result=I64)
    load.source_offset = rewriter.compute(AddI, lhs=load.source_offset, rhs=skipped, result=I64)
    load.result_size, wait.resource_operand_sizes = op.result_size, [op.result_size]
    rewriter.replace(op, [op.source])
    return True


@pattern(ResourceTransients)
def later_storage_wins(op: ResourceTransients, rewriter: Rewriter) -> bool:
    first = op.resource.op
    if not isinstance(first, ResourceTransients) or first.result_users() != [op]:
        return False
    others = [each for each in op.awaited if each is not first.result_timepoint]
    op.resource = first.resource
    op.set_awaited(TimepointJoin.of(rewriter, [*first.awaited, *others]))
    return True


@pattern(ResourcePack)
def simplify_pack(op: ResourcePack, rewriter: Rewriter) -> bool:
    """A pack starts at zero, has several slices, and lists them by when they are live."""
    slices = op.slices()
    ordered = sorted(slices, key=lambda each: (each.start, each.end))
    if len(slices) < 2:
        zero = rewriter.index(0)
        total, offsets = (slices[0].size, [zero]) if slices else (zero, [])
    elif op.offset or ordered != slices:
        plain = rewriter.create(
            ResourcePack,
            affinity=op.affinity,
            lifetime_intervals=tuple([end for each in ordered for end in each[:2]]),
            dynamic_slice_sizes=[each.size for each in ordered],
            packed_offsets=op.packed_offsets,
        )
        plain.attributes = op.attributes
        moved = dict(zip(ordered, plain.packed_offsets, strict=True))
        total, offsets = plain.total_length, [moved[each] for each in slices]
    else:
        return False
    rewriter.replace(op, [total, *[rewriter.sum(op.offset, each) for each in offsets]])
    return True
