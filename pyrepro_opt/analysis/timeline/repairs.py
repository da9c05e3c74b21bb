"""Chooses the wait that orders one task before another."""

from __future__ import annotations

from pyrepro_opt.analysis.timeline.findings import Await, Drain, HostWait, Repair
from pyrepro_opt.analysis.timeline.memory import Task
from pyrepro_opt.analysis.timeline.state import State
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.sizes import size_of
from pyrepro_opt.dialects.stream.types import TIMEPOINT, is_resource
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.dominance import Dominance
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op


def repair(earlier: Task, op: Op, used: Value, state: State, dominance: Dominance) -> Repair | None:
    """`op` uses the value `used`, and must come after `earlier`."""
    if not (isinstance(earlier.op, Timeline) and (own := earlier.op.signalled)):
        return None

    def timepoint_for(waiter: Op) -> Value | None:
        def serves(holder: object) -> bool:
            if not isinstance(holder, Value) or holder.type is not TIMEPOINT:
                return False
            covers = state.clocks.get(holder, 0) >> earlier.number & 1
            return bool(covers) and dominance.dominates(holder, waiter)

        found = own if serves(own) else next(filter(serves, state.clocks), None)
        return found if isinstance(found, Value) else None

    if isinstance(op, Timeline) and op.can_await and op.signalled:
        if timepoint := timepoint_for(op):
            return Await(op, timepoint)
    else:
        while not is_resource(used) and isinstance(export := used.op, Tied):
            op, used = export, export.tied_operand(used) or export.operands[0]
        size = size_of(used, op) if is_resource(used) and used in op.operands else None
        if size and dominance.dominates(size, op) and (timepoint := timepoint_for(op)):
            return HostWait(op, timepoint, used, size)
    return host_wait_after(earlier.op)


def host_wait_after(op: Op) -> Drain | None:
    if not (isinstance(op, Timeline) and op.signalled):
        return None
    sized = sorted(op.sizes().items(), key=lambda each: each[0].op is not op)
    return Drain(op, op.signalled, *sized[0]) if sized else None
