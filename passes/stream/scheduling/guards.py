"""Waits that keep the host from overwriting what submitted work still reads.

The writer is given the awaited resource, so no later pass can take the wait away from it.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.stream.async_ops import HostLoad
from pyrepro_opt.dialects.stream.regions import AsyncExecute
from pyrepro_opt.dialects.stream.resource import ResourceSize
from pyrepro_opt.dialects.stream.sizes import size_of
from pyrepro_opt.dialects.stream.timepoint import TimepointAwait, TimepointJoin
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.dominance import Dominance
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import Return
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.stream.scheduling.writes import Writes


class Guards:
    """For one function, whose blocks are scheduled each before those that it dominates."""

    def __init__(self, writes: Writes) -> None:
        self.writes = writes
        self.dominance = Dominance()
        self.writers: dict[Value, dict[Op, Value]] = {}
        """The ops that may write a resource, each with the awaited name it has for it by now."""

    def before_leaving(self, block: Block, executes: Sequence[AsyncExecute]) -> None:
        """Guards what a later block, or a later trip of a loop, may write."""
        end = block.terminator
        if isinstance(end, Return):
            return
        readers: dict[Value, list[Value]] = {}
        for execute in executes:
            if not _is_loaded_from(execute):
                for resource in execute.resource_operands:
                    if self.writes.aliases.set_of(resource).writers:
                        readers.setdefault(resource, []).append(execute.result_timepoint)
        awaited = {
            resource: ready
            for execute in executes
            for wait in _awaits(execute)
            for resource, ready in zip(wait.resource_operands, wait.outputs, strict=True)
        }
        for captured, waits in readers.items() if end.successors else ():
            self.guard_later_blocks(end, waits, awaited.get(captured, captured))
        by_origin: dict[Value, list[Value]] = {}
        for captured, waits in readers.items():
            by_origin.setdefault(_unawaited(captured), []).extend(waits)
        for operand in dict.fromkeys(end.operands):
            guard(Builder.before(end), by_origin.get(_unawaited(operand), []), operand, [end])

    def guard_later_blocks(self, end: Op, waits: list[Value], resource: Value) -> None:
        if resource not in self.writers:
            users = [each for each in resource.users if self.writes.may_change(each, resource)]
            self.writers[resource] = dict.fromkeys(users, resource)
        names, builder = self.writers[resource], Builder.before(end)
        for op, name in names.items():
            if op in name.users and self.follows(op, builder.block):
                names[op] = guard(builder, waits, name, [op])

    def follows(self, op: Op, block: Block) -> bool:
        homes = (each.block for each in (op, *op.ancestors()))
        home = next((each for each in homes if each and each.region is block.region), block)
        return home is not block and self.dominance.block_dominates(block, home)


def guard(builder: Builder, waits: list[Value], resource: Value, users: list[Op]) -> Value:
    """Makes the users get the resource only once the timepoints are reached."""
    if isinstance(resource.op, TimepointAwait):
        waits = [each for each in waits if each is not resource.op.await_timepoint]
    if not (timepoint := TimepointJoin.of(builder, waits)):
        return resource
    (ready,) = await_resources(builder, timepoint, [resource])
    resource.replace_with(ready, within=users)
    return ready


def block_until_done(builder: Builder, execute: AsyncExecute) -> None:
    """A wait for when no op takes a resource from it. The barrier keeps it from being removed."""
    ready = await_resources(builder, execute.result_timepoint, [execute.resource_operands[0]])
    builder.create(OptimizationBarrier, inputs=ready)


def await_resources(builder: Builder, timepoint: Value, resources: list[Value]) -> Sequence[Value]:
    sizes = [
        size_of(each, builder.anchor) or builder.create(ResourceSize, operand=each).result
        for each in resources
    ]
    return builder.create(
        TimepointAwait,
        await_timepoint=timepoint,
        resource_operands=resources,
        resource_operand_sizes=sizes,
    ).outputs


def _unawaited(resource: Value) -> Value:
    while isinstance(resource.op, TimepointAwait):
        resource = resource.op.operands[resource.index]
    return resource


def _awaits(execute: AsyncExecute) -> list[TimepointAwait]:
    return [user for user in execute.result_timepoint.users if isinstance(user, TimepointAwait)]


def _is_loaded_from(execute: AsyncExecute) -> bool:
    """Whether the host reads a result in the same block, which is a wait that nothing moves."""
    users = (user for wait in _awaits(execute) for user in wait.result_users())
    return any(isinstance(user, HostLoad) and user.block is execute.block for user in users)
