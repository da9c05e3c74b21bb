"""Turns partitions into execution regions, with the waits that join them and the host."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import heapify, heappop, heappush

from pyrepro_opt.dialects.stream.async_ops import AsyncBarrier, AsyncOp, AsyncTransfer, HostLoad
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.overwrites import is_writable, overwritten_by, passes_on
from pyrepro_opt.dialects.stream.regions import AsyncExecute
from pyrepro_opt.dialects.stream.resource import ResourceSize
from pyrepro_opt.dialects.stream.sizes import size_of
from pyrepro_opt.dialects.stream.timepoint import TimepointAwait, TimepointJoin
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.dominance import Dominance
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.stream.scheduling.dependences import Dependences, written_through
from pyrepro_opt.passes.stream.scheduling.enclosing import enclose, outside_users, redirect
from pyrepro_opt.passes.stream.scheduling.partitions import Partition

Unit = Op | Partition


class Submitter:
    """Rewrites one block."""

    def __init__(
        self, dependences: Dependences, partitions: Sequence[Partition], dominance: Dominance
    ) -> None:
        self.dependences = dependences
        self.block = dependences.block
        self.partitions = partitions
        self.dominance = dominance
        self.homes = {op: each for each in partitions for op in each.ops}
        self.executes: dict[Partition, AsyncExecute] = {}

    def run(self) -> None:
        needs = self.needs()
        order = list(self.in_order(needs))
        for unit in order:
            self.block.append(self.submit(unit) if isinstance(unit, Partition) else unit)
        executes = list(self.executes.values())
        names = {a: b for e in executes for a, b in zip(e.yielded, e.outputs, strict=True)}
        redirect(executes, names)
        submitted = set(executes)
        for each, execute in self.executes.items():
            # Producers come first, in the order of the captures.
            earlier = [value.op for value in execute.resource_operands if value.op in submitted]
            earlier += [self.executes[unit] for unit in needs[each] if isinstance(unit, Partition)]
            waits = [*_take_waits(each.ops), *(op.results[-1] for op in earlier if op)]
            execute.set_awaited(TimepointJoin.of(Builder.before(execute), waits))
        self.wait_for_results(executes)
        self.wait_for_readers()
        self.wait_before_leaving(executes)
        for op in self.homes:
            if isinstance(op, AsyncBarrier):
                op.replace_with([op.source])

    def needs(self) -> dict[Unit, dict[Unit, None]]:
        """What each partition and each op of the host must follow."""
        homes, before = self.homes, self.dependences.before
        needs: dict[Unit, dict[Unit, None]] = {}
        for op in dict.fromkeys([*self.block.ops, *homes]):
            unit = homes.get(op, op)
            earlier = needs.setdefault(unit, {})
            for other in before[op]:
                if (needed := homes.get(other, other)) is not unit:
                    earlier[needed] = None
        return needs

    def in_order(self, needs: dict[Unit, dict[Unit, None]]) -> Iterator[Unit]:
        """As in the block, but for what must wait for a partition that ends further down."""
        ops = self.dependences.ops
        at: dict[int, Unit] = {n: op for n, op in enumerate(ops) if op in needs}
        at.update({each.position: each for each in self.partitions})
        waiting: dict[Unit, list[int]] = {unit: [] for unit in needs}
        for position, unit in at.items():
            for needed in needs[unit]:
                waiting[needed].append(position)
        missing = {position: len(needs[unit]) for position, unit in at.items()}
        ready = [position for position, count in missing.items() if not count]
        heapify(ready)
        while ready:
            yield (unit := at[heappop(ready)])
            for position in waiting[unit]:
                missing[position] -= 1
                if not missing[position]:
                    heappush(ready, position)
        assert not any(missing.values()), "partitions depend on each other"

    def submit(self, partition: Partition) -> AsyncExecute:
        for op in partition.ops if partition.affinity else ():
            _drop_affinity(op, partition.affinity)
        execute = enclose(AsyncExecute, partition.ops, affinity=partition.affinity)
        self.executes[partition] = execute
        return execute

    def wait_for_results(self, executes: Sequence[AsyncExecute]) -> None:
        """Canonicalization moves these waits down to where the host needs a value."""
        positions = {op: position for position, op in enumerate(self.block.ops)}
        names: dict[Value, Value] = {}
        users: dict[Op, None] = {}
        for execute in executes:
            near: list[tuple[int, int]] = []
            groups: list[list[int]] = []
            yielded, outputs = execute.yielded, execute.outputs
            for index, inner in enumerate(yielded):
                outside = outside_users(inner)
                users.update(dict.fromkeys(outside))
                if uses := [positions[user] for user in outside if user in positions]:
                    near.append((min(uses), index))
                elif outside:
                    groups.append([index])
            builder = Builder.after(execute)
            for group in filter(None, [[index for _, index in sorted(near)], *groups]):
                ready = _awaited(builder, execute.result_timepoint, [outputs[i] for i in group])
                names.update(zip([yielded[i] for i in group], ready, strict=True))
        redirect(list(users), names)

    def wait_for_readers(self) -> None:
        """A loop or a call that writes a resource in place waits for the work that reads it."""
        for op, spoiled in self.dependences.spoils.items():
            readers = [self.homes[reader] for reader in spoiled if reader in self.homes]
            if readers and op not in self.homes:
                waits = [self.executes[each].result_timepoint for each in readers]
                for resource in written_through(op):
                    _guard(Builder.before(op), waits, resource, op.walk())

    def wait_before_leaving(self, executes: Sequence[AsyncExecute]) -> None:
        """So does a later block, or a later trip of a loop."""
        end, region = self.block.terminator, self.block.region
        readers: dict[Value, list[Value]] = {}
        for execute in executes:
            if _is_awaited_before(execute, end):
                continue
            for resource in filter(is_writable, execute.resource_operands):
                readers.setdefault(resource, []).append(execute.result_timepoint)
        for resource, waits in readers.items():
            if isinstance(resource.op, AsyncExecute):  # Later blocks know it by its awaited name.
                awaits = [user for user in resource.users if isinstance(user, TimepointAwait)]
                resource = next((a.outputs[a.operands.index(resource)] for a in awaits), resource)
            later = [end] * (end in resource.users)
            for user in resource.users if end.successors else ():
                holder = next(
                    (op for op in (user, *user.ancestors()) if op.parent is end.parent), None
                )
                block = holder and holder.block
                if block and block.region is region and block is not self.block:
                    later += [user] * self.dominance.block_dominates(self.block, block)
            if any(passes_on(op, resource) or resource in overwritten_by(op) for op in later):
                _guard(Builder.before(end), waits, resource, later)


def _is_awaited_before(execute: AsyncExecute, end: Op) -> bool:
    """Whether the host reads a result of it, which is a wait that no pass can move."""
    awaits = [user for user in execute.result_timepoint.users if isinstance(user, TimepointAwait)]
    users = (user for each in awaits for ready in each.outputs for user in ready.users)
    return any(isinstance(user, HostLoad) and user.block is end.block for user in users)


def _guard(builder: Builder, waits: list[Value], resource: Value, users: list[Op]) -> None:
    timepoint = TimepointJoin.of(builder, waits)
    assert timepoint is not None
    resource.replace_with(_awaited(builder, timepoint, [resource])[0], within=users)


def _awaited(builder: Builder, timepoint: Value, resources: list[Value]) -> Sequence[Value]:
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


def _take_waits(ops: Sequence[Op]) -> list[Value]:
    """Takes from the ops the timepoints that they wait for, as their region will."""
    waits: list[Value] = []
    for op in reversed(ops):
        if isinstance(op, Timeline) and op.awaited:
            waits += op.awaited
            op.set_awaited(None)
    return waits


def _drop_affinity(op: Op, around: Attribute | None) -> None:
    """Drops what the affinity of the region says already."""
    if isinstance(op, AsyncTransfer):
        runs_on = op.affinity
        for key in ("source_affinity", "target_affinity", "execution_affinity"):
            if op.properties.get(key) is around:
                op.set_property(key, None)
        if op.affinity not in (None, runs_on):
            op.affinity = runs_on
    elif isinstance(op, AsyncOp) and (op.affinity is around or op.prefers_cloning):
        op.affinity = None
