"""Turns partitions into execution regions, with the waits that join them and the host."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import heapify, heappop, heappush

from pyrepro_opt.dialects.stream.async_ops import AsyncBarrier, AsyncOp, AsyncTransfer
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.regions import AsyncExecute
from pyrepro_opt.dialects.stream.timepoint import TimepointJoin
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.stream.scheduling.dependences import Dependences, written_through
from pyrepro_opt.passes.stream.scheduling.enclosing import enclose, outside_users, redirect
from pyrepro_opt.passes.stream.scheduling.guards import Guards, await_resources, guard
from pyrepro_opt.passes.stream.scheduling.partitions import Partition

Unit = Op | Partition


class Submitter:
    """Rewrites one block."""

    def __init__(
        self, dependences: Dependences, partitions: Sequence[Partition], guards: Guards
    ) -> None:
        self.dependences = dependences
        self.block = dependences.block
        self.partitions = partitions
        self.guards = guards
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
        self.guards.before_leaving(self.block, executes)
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
                ready = await_resources(
                    builder, execute.result_timepoint, [outputs[i] for i in group]
                )
                names.update(zip([yielded[i] for i in group], ready, strict=True))
        redirect(list(users), names)

    def wait_for_readers(self) -> None:
        """A loop or a call that writes a resource in place waits for the work that touches it."""
        for op, spoiled in self.dependences.spoils.items():
            earlier = [self.homes[each] for each in spoiled if each in self.homes]
            if earlier and op not in self.homes:
                waits = [self.executes[each].result_timepoint for each in earlier]
                for resource in written_through(op):
                    guard(Builder.before(op), waits, resource, op.walk())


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
