"""What execution regions and waves capture and yield."""

from __future__ import annotations

from pyrepro_opt.dialects.stream.regions import (
    AsyncExecute,
    AsyncRegion,
    Output,
)
from pyrepro_opt.dialects.stream.resource import ResourceSubview
from pyrepro_opt.dialects.stream.timepoint import TimepointImmediate
from pyrepro_opt.dialects.util.ties import UNTIED, tied_base
from pyrepro_opt.ir.graph import Value, replace_values
from pyrepro_opt.ir.op import pattern
from pyrepro_opt.ir.rewriter import Rewriter


@pattern(AsyncRegion)
def tie_results(op: AsyncRegion, rewriter: Rewriter) -> bool:
    """Allocation would give an untied result memory of its own, and the write would be lost."""
    return op.tie_results()


@pattern(AsyncRegion)
def drop_empty_region(op: AsyncRegion, rewriter: Rewriter) -> bool:
    if op.body.entry.first is not op.body.entry.last:
        return False
    results = [op.capture_of(argument).resource for argument in op.yielded]
    if isinstance(op, AsyncExecute):
        results += op.awaited or rewriter.create(TimepointImmediate).results
    rewriter.replace(op, results)
    return True


@pattern(AsyncExecute)
def capture_whole_resource(op: AsyncExecute, rewriter: Rewriter) -> bool:
    """A view is taken inside, unless the region gives it back."""
    views = {
        i: v.op for i, v in enumerate(op.resource_operands) if isinstance(v.op, ResourceSubview)
    }
    for inner in op.yielded if views else ():
        if (base := tied_base(inner)).op is None:
            views.pop(base.index, None)
    if not views:
        return False
    block, operands = op.body.entry, list(op.operands)
    for index, view in views.items():
        operands[index], operands[op.bounds[1] + index] = view.source, view.source_size
        argument = block.arguments[index]
        users = list(argument.users)
        block.insert(inside := view.clone({view.source: argument}), before=block.first)
        argument.replace_with(inside.result, within=users)
    op.set_operands(operands)
    return True


@pattern(AsyncRegion)
def trim_captures_and_results(op: AsyncRegion, rewriter: Rewriter) -> bool:
    """Keeps one of each that is used."""
    block, resources = op.body.entry, op.resource_operands
    yielded, outputs, ties = op.yielded, op.outputs, op.ties()
    kept: dict[Value, Value] = {}
    for inner, outer in zip(yielded, outputs, strict=True):
        if outer.users:
            kept.setdefault(inner, outer)
    tied = {ties[outer.index] for outer in kept.values()}
    arguments: dict[Value, Value] = {}
    for resource, argument in zip(resources, block.arguments, strict=True):
        if argument.users or resource in tied:
            arguments.setdefault(resource, argument)
    if len(kept) == len(outputs) and len(arguments) == len(resources):
        return False
    places: dict[Value | None, int] = {resource: i for i, resource in enumerate(arguments)}
    sizes = op.result_sizes
    waits = {"await_timepoint": op.await_timepoint} if isinstance(op, AsyncExecute) else {}
    trimmed = type(op).producing(
        op.location,
        [op.capture_of(argument) for argument in arguments.values()],
        [Output(v.type, sizes[v.index], places.get(ties[v.index], UNTIED)) for v in kept.values()],
        affinity=op.affinity,
        **waits,
    )
    trimmed.attributes = op.attributes
    body = trimmed.body.entry
    for inner_op in op.contents():
        body.append(inner_op)
    trimmed.finish(list(kept))
    pairs = zip(resources, block.arguments, strict=True)
    replace_values({old: body.arguments[places[outer]] for outer, old in pairs if outer in places})
    results = dict(zip(kept, rewriter.insert(trimmed).outputs, strict=True))
    renamed = [results.get(inner, outer) for inner, outer in zip(yielded, outputs, strict=True)]
    rewriter.replace(op, [*renamed, *trimmed.results[len(kept) :]])
    return True
