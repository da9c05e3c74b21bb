"""Waits that are already over, made twice, or better left to the device."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cmp_to_key

from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.neighbours import is_known_at
from pyrepro_opt.dialects.stream.parameter import Transfer
from pyrepro_opt.dialects.stream.regions import AsyncExecute, CmdExecute
from pyrepro_opt.dialects.stream.resource import ResourceAlloc, ResourceSubview
from pyrepro_opt.dialects.stream.tensor import TensorImport
from pyrepro_opt.dialects.stream.timepoint import (
    TimepointAwait,
    TimepointBarrier,
    TimepointChainExternal,
    TimepointExport,
    TimepointImmediate,
    TimepointImport,
    TimepointJoin,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import types_of
from pyrepro_opt.ir.op import Op, pattern
from pyrepro_opt.ir.rewriter import Rewriter

_WIDEST_SHARED_JOIN = 8
"""A wider join is only merged into its sole user, or a ladder of them would grow quadratic."""


def _is_immediate(timepoint: Value) -> bool:
    return isinstance(timepoint.op, TimepointImmediate)


@pattern(Timeline)
def drop_immediate_wait(op: Timeline, rewriter: Rewriter) -> bool:
    awaited = op.awaited
    if isinstance(op, TimepointJoin) or not awaited or not all(map(_is_immediate, awaited)):
        return False
    if isinstance(op, TimepointAwait):
        rewriter.replace(op, op.resource_operands)
    else:
        op.set_awaited(None)
    return True


@pattern(AsyncExecute, CmdExecute, Transfer, TimepointAwait)
def wait_for_operands_itself(op: Timeline, rewriter: Rewriter) -> bool:
    """An op that can wait for a timepoint needs no earlier host wait for its operands.

    IREE 3.14 merges a chain of host waits for one timepoint into an op that uses its own result.
    """
    waits = {v: v.op for v in op.operands if isinstance(v.op, TimepointAwait) and not v.op.sync}
    if not waits or not op.can_await:
        return False
    op.set_operands([waits[v].operands[v.index] if v in waits else v for v in op.operands])
    timepoints = [*op.awaited, *(wait.await_timepoint for wait in waits.values())]
    op.set_awaited(TimepointJoin.of(rewriter, timepoints))
    return True


@pattern(TimepointJoin)
def simplify_join(op: TimepointJoin, rewriter: Rewriter) -> bool:
    parts: dict[Value, None] = {}
    for each in op.operands:
        if isinstance(inner := each.op, TimepointJoin) and _is_worth_merging(inner, op):
            parts.update(dict.fromkeys(inner.operands))
        elif not _is_immediate(each):
            parts[each] = None
    if len(parts) < 2:
        rewriter.replace(op, list(parts) or rewriter.create(TimepointImmediate).results)
    elif tuple(parts) != op.operands:
        op.set_operands(list(parts))
    else:
        return False
    return True


def _is_worth_merging(inner: TimepointJoin, outer: TimepointJoin) -> bool:
    if len(inner.operands) <= _WIDEST_SHARED_JOIN:
        return True
    feeds_a_join = any(isinstance(user, TimepointJoin) for user in outer.result_timepoint.users)
    return len(inner.result_timepoint.users) == 1 and not feeds_a_join


@pattern(TimepointImport)
def import_of_export(op: TimepointImport, rewriter: Rewriter) -> bool:
    export = op.operands[0].op if op.operands else None
    if not isinstance(export, TimepointExport) or export.results != op.operands:
        return False
    rewriter.replace(op, export.operands)
    return True


@pattern(TimepointExport)
def export_of_import(op: TimepointExport, rewriter: Rewriter) -> bool:
    source = op.await_timepoint.op
    if not isinstance(source, TimepointImport) or types_of(source.operands) != types_of(op.results):
        return False
    rewriter.replace(op, source.operands)
    return True


@pattern(TimepointChainExternal)
def export_in_place_of_new_fence(op: TimepointChainExternal, rewriter: Rewriter) -> bool:
    """A fence that is made only to be signalled here is the timepoint's own."""
    fences = op.external_values
    made = fences[0].op if len(fences) == 1 else None
    if not made or made.name != "hal.fence.create" or made.block is not op.block:
        return False
    for user in fences[0].users:
        peer = user.ancestor_in(rewriter.block)
        if user is not op and (isinstance(user, type(op)) or (peer and peer.is_before(op))):
            return False
    export = rewriter.create(
        TimepointExport, affinity=op.affinity, await_timepoint=op.await_timepoint, outputs=fences
    )
    rewriter.erase(op)
    rewriter.replace(made, export.results)
    return True


@pattern(TimepointBarrier)
def barrier_with_known_timepoint(op: TimepointBarrier, rewriter: Rewriter) -> bool:
    source = op.resource.op
    if isinstance(source, TimepointAwait) and not source.sync:
        rewriter.replace(op, [source.operands[op.resource.index], source.await_timepoint])
    elif isinstance(source, ResourceAlloc | TensorImport) and len(op.resource.users) == 1:
        rewriter.replace(op, [op.resource, rewriter.create(TimepointImmediate).result_timepoint])
    else:
        return False
    return True


@pattern(TimepointAwait)
def await_whole_resource(op: TimepointAwait, rewriter: Rewriter) -> bool:
    """A view is taken after the wait, where its users can fold it."""
    resources, sizes = list(op.resource_operands), list(op.resource_operand_sizes)
    views = {i: v.op for i, v in enumerate(resources) if isinstance(v.op, ResourceSubview)}
    if not views:
        return False
    for index, view in views.items():
        resources[index], sizes[index] = view.source, view.source_size
    ready = list(_like(op, rewriter, resources, sizes).outputs)
    for index, view in views.items():
        ready[index] = rewriter.insert(view.clone({view.source: ready[index]})).result
    rewriter.replace(op, ready)
    return True


@pattern(TimepointAwait)
def await_each_used_resource_once(op: TimepointAwait, rewriter: Rewriter) -> bool:
    each = zip(op.resource_operands, op.resource_operand_sizes, op.outputs, strict=True)
    needed = {resource: size for resource, size, ready in each if ready.users or op.sync}
    return 0 < len(needed) < len(op.outputs) and _merge([op], needed, rewriter)


@pattern(TimepointAwait)
def group_awaits(op: TimepointAwait, rewriter: Rewriter) -> bool:
    """The first wait for a timepoint also gives what later ones in its block would."""
    group = [
        other
        for other in op.await_timepoint.users
        if isinstance(other, TimepointAwait) and other.block is op.block and not other.sync
    ]
    if len(group) < 2 or op.sync:
        return False
    group.sort(key=cmp_to_key(lambda a, b: -1 if a.is_before(b) else 1))
    first, *rest = group
    group = [first, *(other for other in rest if _could_stand_at(other, first))]
    if len(group) < 2:
        return False
    sizes: dict[Value, Value] = {}
    for each in group:
        sizes.update(zip(each.resource_operands, each.resource_operand_sizes, strict=True))
    rewriter.anchor = first
    return _merge(group, sizes, rewriter)


def _could_stand_at(op: Op, place: Op) -> bool:
    return all(is_known_at(operand, place) for operand in op.operands)


def _merge(group: Sequence[TimepointAwait], sizes: dict[Value, Value], rewriter: Rewriter) -> bool:
    merged = _like(group[0], rewriter, list(sizes), list(sizes.values()))
    ready = dict(zip(sizes, merged.outputs, strict=True))
    for each in group:
        rewriter.replace(each, [ready.get(value, value) for value in each.resource_operands])
    return True


def _like(
    op: TimepointAwait, rewriter: Rewriter, resources: list[Value], sizes: list[Value]
) -> TimepointAwait:
    return rewriter.insert(
        TimepointAwait.build(
            op.location,
            op.attributes,
            sync=op.sync,
            await_timepoint=op.await_timepoint,
            resource_operands=resources,
            resource_operand_sizes=sizes,
        )
    )
