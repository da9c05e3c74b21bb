"""Canonicalizations of HAL that edit or make ops."""

from __future__ import annotations

from pyrepro_opt.dialects.hal.fences import FenceAwait, FenceJoin, FenceSignal, is_null
from pyrepro_opt.dialects.hal.queues import QueueBarrier
from pyrepro_opt.dialects.hal.tensors import TensorBarrier
from pyrepro_opt.dialects.hal.types import FENCE
from pyrepro_opt.dialects.util.values import Null
from pyrepro_opt.ir.op import pattern
from pyrepro_opt.ir.rewriter import Rewriter


@pattern(FenceJoin, FenceAwait)
def drop_needless_fences(op: FenceJoin | FenceAwait, rewriter: Rewriter) -> bool:
    needed = [fence for fence in dict.fromkeys(op.fences) if not is_null(fence)]
    if len(needed) == len(op.fences):
        return False
    rewriter.changed(op)
    op.fences = needed
    return True


@pattern(FenceJoin)
def join_of_nothing_is_null(op: FenceJoin, rewriter: Rewriter) -> bool:
    if op.fences:
        return False
    rewriter.replace(op, rewriter.create(Null, result=FENCE).results)
    return True


@pattern(QueueBarrier)
def signal_at_once(op: QueueBarrier, rewriter: Rewriter) -> bool:
    """A barrier that waits for nothing need not go through a queue."""
    if not is_null(op.wait_fence):
        return False
    if not is_null(op.signal_fence):
        rewriter.create(FenceSignal, fence=op.signal_fence)
    rewriter.erase(op)
    return True


@pattern(TensorBarrier)
def join_each_tensor_once(op: TensorBarrier, rewriter: Rewriter) -> bool:
    sources = list(dict.fromkeys(op.sources))
    if len(sources) == len(op.sources):
        return False
    barrier = rewriter.create(TensorBarrier, sources=sources, signal_fence=op.signal_fence)
    passed_on = dict(zip(sources, barrier.outputs, strict=True))
    rewriter.replace(op, [passed_on[source] for source in op.sources])
    return True
