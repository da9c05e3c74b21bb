from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.stream.attributes import IMMEDIATE
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.neighbours import stated_size
from pyrepro_opt.dialects.stream.resource import ResourceSize
from pyrepro_opt.dialects.stream.testing import TimelineOp
from pyrepro_opt.dialects.stream.timepoint import (
    TimepointAwait,
    TimepointBarrier,
    TimepointImmediate,
    TimepointJoin,
)
from pyrepro_opt.dialects.stream.types import TIMEPOINT, ResourceType, is_resource
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.stream.companions import Propagation
from pyrepro_opt.pipeline import Pass


class PropagateTimepoints(Pass, name="iree-stream-propagate-timepoints"):
    """Hands each resource on with its timepoint, so that the wait for it comes where it is used.

    That goes for private globals and functions, branches and `scf` ops. A resource that is
    followed by a timepoint already is left as it is. `canonicalize` drops the waits left unused.
    """

    def run(self, op: Op) -> None:
        (propagation := _Timepoints()).run(op)
        for wait in propagation.tentative:
            if isinstance(wait, TimepointAwait) and not wait.outputs[0].users:
                size = wait.resource_operand_sizes[0]
                wait.erase()
                if isinstance(size.op, ResourceSize) and not size.users:
                    size.op.erase()


class _Timepoints(Propagation):
    globals_come_first = True

    def companions(self, type: Type, following: Type | None) -> tuple[Type, ...]:
        return (TIMEPOINT,) if isinstance(type, ResourceType) and following is not TIMEPOINT else ()

    def add_globals(self, holder: Global) -> list[Global]:
        name = f"{holder.sym_name}__timepoint"
        if holder.block is None or name in holder.block.symbols:
            return []
        fields = {"sym_name": name, "sym_visibility": holder.sym_visibility, "is_mutable": True}
        return [
            Builder.before(holder).create(
                Global, global_type=TIMEPOINT, initial_value=IMMEDIATE, **fields
            )
        ]

    def join(self, builder: Builder, value: Value, companions: Sequence[Value]) -> Op:
        users = [user for user in value.users if not isinstance(user, ResourceSize)]
        assert builder.anchor is not None
        stated = None if isinstance(value.op, Structured) else stated_size(value, builder.anchor)
        size = stated or builder.create(ResourceSize, operand=value).result
        wait = TimepointAwait.of(builder, companions[0], value, size)
        value.replace_with(wait.outputs[0], within=users)
        return wait

    def parts(self, builder: Builder, value: Value) -> Sequence[Value]:
        if wait := _wait_for(value):
            return wait.operands[value.index], wait.await_timepoint
        return value, builder.create(TimepointImmediate).result_timepoint

    def send(self, op: Op) -> None:
        if isinstance(op, TimepointBarrier) and (wait := _wait_for(op.resource)):
            op.replace_with([wait.operands[op.resource.index], wait.await_timepoint])
        elif isinstance(op, Timeline) and op.can_await and op.signalled:
            _wait_on_the_device(Builder.before(op), op)
        else:
            super().send(op)


def _wait_for(resource: Value) -> TimepointAwait | None:
    wait = resource.op
    return wait if isinstance(wait, TimepointAwait) and not wait.sync else None


def _wait_on_the_device(builder: Builder, op: Timeline) -> None:
    operands, waits = list(op.operands), list(op.awaited)
    for index, operand in enumerate(op.operands):
        if wait := _wait_for(operand):
            operands[index] = wait.operands[operand.index]
            waits.append(wait.await_timepoint)
        elif is_resource(operand) and not op.awaited:
            waits.append(builder.create(TimepointImmediate).result_timepoint)
    if tuple(waits) != op.awaited:
        op.set_operands(operands)
        waits = list(dict.fromkeys(waits))
        if isinstance(op, TimelineOp) and len(waits) <= (op.await_limit or len(waits)):
            op.await_operands = tuple(waits)
        else:
            op.set_awaited(TimepointJoin.of(builder, waits))
