from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cmp_to_key

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.sharing import Sharing
from pyrepro_opt.analysis.value_flow import Holder, ValueFlow, written_by
from pyrepro_opt.dialects.stream.async_ops import (
    AsyncAlloca,
    AsyncDispatch,
    AsyncOp,
    AsyncUpdate,
)
from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.dialects.util.ties import UNTIED
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder, O
from pyrepro_opt.pipeline import Pass, count


class EmplaceAllocations(Pass, name="iree-stream-emplace-allocations"):
    """Has a dispatch write a result straight into the resource that an update would copy it to.

    The write then happens earlier, so nothing in between may touch that resource, and the
    dispatch may not read what it now overwrites.
    """

    def run(self, op: Op) -> None:
        flow = ValueFlow(op)
        sharing = Sharing(flow)
        for dispatch in flow.ops():
            if isinstance(dispatch, AsyncDispatch):
                _emplace_results(dispatch, sharing)


def _emplace_results(dispatch: AsyncDispatch, sharing: Sharing) -> None:
    untied = [result for result in dispatch.results if dispatch.tied_operand(result) is None]
    updates = _in_order(filter(None, [_sole_update(result, dispatch) for result in untied]))
    placed = [update for update in updates if _emplace(dispatch, update, sharing)]
    if placed:
        count("emplaced results", len(placed))
        # An executable takes the operands and then the results, so all are tied, and in order.
        for result in untied:
            if dispatch.tied_operand(result) is None:
                _tie_to_fresh(dispatch, result)
        _sort_last_operands(dispatch, untied)


def _in_order(ops: Iterable[O]) -> list[O]:
    def compare(one: Op, other: Op) -> int:
        return -1 if one.is_before(other) else 1

    return sorted(ops, key=cmp_to_key(compare))


def _emplace(dispatch: AsyncDispatch, update: AsyncUpdate, sharing: Sharing) -> bool:
    is_own = update.target.op is dispatch
    target = dispatch.tied_operand(update.target) if is_own else update.target
    needed = _needed_first(dispatch, update, is_own)
    if target is None or needed is None or not _is_safe(dispatch, update, target, needed, sharing):
        return False
    for op in needed:
        op.move_before(dispatch)
    bounds = update.target_offset, update.target_end, update.update_size
    _tie(dispatch, update.update, target, update.target_size, *bounds)
    update.replace_with([update.update])
    return True


def _sole_update(result: Value, dispatch: AsyncDispatch) -> AsyncUpdate | None:
    user = next(iter(result.users)) if len(result.users) == 1 else None
    if not isinstance(user, AsyncUpdate) or user.target is result:
        return None
    is_beside = user.block is dispatch.block and user.affinity is dispatch.affinity
    return user if is_beside else None


def _needed_first(dispatch: AsyncDispatch, update: AsyncUpdate, is_own: bool) -> list[Op] | None:
    """The later ops that must come before the dispatch, in order. None if they cannot."""

    def late_makers(values: Iterable[Value]) -> list[Op]:
        makers = [value.op for value in values if value.op and value.op.block is dispatch.block]
        return [op for op in makers if not op.is_before(dispatch)]

    wanted = [update.target_size, update.target_offset, update.target_end, update.update_size]
    needed = closure(
        late_makers(wanted if is_own else [*wanted, update.target]),
        lambda op: late_makers(op.operands),
    )
    if dispatch in needed or not all(map(_can_move, needed)):
        return None
    return _in_order(needed)


def _can_move(op: Op) -> bool:
    is_work = isinstance(op, AsyncOp) and not op.involves_others
    return not op.regions and (op.is_pure or is_work)


def _is_safe(
    dispatch: AsyncDispatch, update: AsyncUpdate, target: Value, needed: list[Op], sharing: Sharing
) -> bool:
    """Whether the update and what it needs can move up, past the dispatch's own accesses too."""
    moved = {update, *needed}
    for op in (update, *needed):
        for operand in [update.target] if op is update else filter(is_resource, op.operands):
            is_write = operand in written_by(op)
            for name, peer in _users_between(dispatch, op, operand, sharing):
                if peer is dispatch and op is update:
                    if name is not target or not _is_clear(dispatch, update, target):
                        return False
                elif peer not in moved and (is_write or _may_write(peer, name)):
                    return False
    return True


def _users_between(
    start: Op, end: Op, value: Value, sharing: Sharing
) -> Iterator[tuple[Holder, Op]]:
    """The ops from `start` up to `end` that use the value's memory, each with its name for it."""
    assert start.block is not None
    flow = sharing.flow
    for name in sharing.names(value, end):
        for user in flow.with_calls(flow.loads[name]) if isinstance(name, Global) else name.users:
            peer = user.ancestor_in(start.block)
            if peer and not peer.is_before(start) and peer.is_before(end):
                yield name, peer


def _may_write(op: Op, name: Holder) -> bool:
    return not isinstance(op, StreamOp) or bool(op.regions) or name in written_by(op)


def _is_clear(dispatch: AsyncDispatch, update: AsyncUpdate, target: Value) -> bool:
    """Whether each range of the target that the dispatch has lies outside of the update's."""
    return all(
        _at_most(each.end, update.target_offset) or _at_most(update.target_end, each.offset)
        for each in dispatch.ranges()
        if each.resource is target
    )


def _at_most(one: Value, other: Value) -> bool:
    low, high = one.constant_int, other.constant_int
    return one is other or (low is not None and high is not None and low <= high)


def _tie_to_fresh(dispatch: AsyncDispatch, result: Value) -> None:
    builder, size = Builder.before(dispatch), dispatch.result_sizes[result.index]
    zeros = [offset for offset in dispatch.resource_operand_offsets if offset.constant_int == 0]
    zero = zeros[0] if zeros else builder.index(0)
    room = builder.create(
        AsyncAlloca, affinity=dispatch.affinity, storage_size=size, result=result.type
    )
    _tie(dispatch, result, room.result, size, zero, size, size)


def _sort_last_operands(dispatch: AsyncDispatch, results: list[Value]) -> None:
    """Puts the operands that these results are tied to, which are its last, in their order."""
    ties = list(dispatch.tied_operands or ())
    end, length = len(dispatch.resource_operands), len(results)
    order = [ties[result.index] - end for result in results]
    for part in ("s", "_sizes", "_offsets", "_ends", "_lengths"):
        values = getattr(dispatch, f"resource_operand{part}")
        moved = [values[place] for place in order]
        setattr(dispatch, f"resource_operand{part}", [*values[:-length], *moved])
    for place, result in enumerate(results, start=end - length):
        ties[result.index] = place
    dispatch.set_ties(ties)


def _tie(
    dispatch: AsyncDispatch,
    result: Value,
    target: Value,
    size: Value,
    offset: Value,
    end: Value,
    length: Value,
) -> None:
    ties = [*(dispatch.tied_operands or ()), *[UNTIED] * len(dispatch.results)]
    ties[result.index] = len(dispatch.resource_operands)
    sizes = list(dispatch.result_sizes)
    sizes[result.index] = size
    dispatch.resource_operands = [*dispatch.resource_operands, target]
    dispatch.resource_operand_sizes = [*dispatch.resource_operand_sizes, size]
    dispatch.resource_operand_offsets = [*dispatch.resource_operand_offsets, offset]
    dispatch.resource_operand_ends = [*dispatch.resource_operand_ends, end]
    dispatch.resource_operand_lengths = [*dispatch.resource_operand_lengths, length]
    dispatch.result_sizes = sizes
    dispatch.set_ties(ties[: len(dispatch.results)])
    result.set_type(target.type)
