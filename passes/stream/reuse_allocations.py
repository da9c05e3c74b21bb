from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.dialects.stream.regions import CmdExecute
from pyrepro_opt.dialects.stream.resource import Allocation, ResourceAlloca, ResourceDealloca
from pyrepro_opt.dialects.stream.timepoint import TimepointJoin
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import Call, Function
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.stream.allocation.timepoints import joined
from pyrepro_opt.pipeline import Pass, count


class ReuseAllocations(Pass, name="iree-stream-reuse-allocations", on=Function):
    """Hands a freed buffer to an allocation of the same size that waits for the free.

    Whatever waited for either op still waits for all that the op did. A buffer is not kept
    while another comes and goes, since that could raise the peak.
    """

    def run(self, function: Function) -> None:
        for block in dict.fromkeys([op.result.block for op in function.walk(ResourceAlloca)]):
            while _reuse_in(block):
                pass


def _reuse_in(block: Block) -> bool:
    freed: set[ResourceDealloca] = set()
    has_grown = changed = False
    for op in block.ops:
        if isinstance(op, ResourceDealloca):
            if has_grown:
                freed.clear()
            freed.add(op)
            has_grown = False
        elif isinstance(op, ResourceAlloca) and (free := next(_candidates(op, freed), None)):
            freed.remove(free)
            op.replace_with([free.operand, joined(Builder.before(op), op.awaited)])
            free.replace_with([joined(Builder.before(free), free.awaited)])
            count("reused")
            changed = True
        elif isinstance(op, Allocation):
            has_grown = True
        elif isinstance(op, Call) or (op.regions and not isinstance(op, CmdExecute)):
            freed.clear()
    return changed


def _candidates(alloca: ResourceAlloca, freed: set[ResourceDealloca]) -> Iterator[ResourceDealloca]:
    """The frees that it waits for, directly or through joins and other frees, and that suit it."""
    timepoints = list(alloca.awaited) if freed and not alloca.indeterminate_lifetime else []
    seen = set(timepoints)
    for timepoint in timepoints:
        op = timepoint.op
        if isinstance(op, ResourceDealloca) and op in freed:
            is_alike = op.operand.type is alloca.result.type and op.affinity is alloca.affinity
            if is_alike and _size(op.operand_size) == _size(alloca.storage_size):
                yield op
        elif not isinstance(op, TimepointJoin):
            continue
        timepoints += [each for each in op.awaited if each not in seen]
        seen.update(op.awaited)


def _size(size: Value) -> Value | int:
    return size if size.constant_int is None else size.constant_int
