"""Turns partitions into execution regions, with the waits that join them and the host."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import heapify, heappop, heappush

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.stream.splits import has_side_effects
from pyrepro_opt.dialects.stream.async_ops import AsyncBarrier, AsyncOp, AsyncTransfer
from pyrepro_opt.dialects.stream.families import Streamable, Timeline, writes_for_caller
from pyrepro_opt.dialects.stream.regions import AsyncExecute
from pyrepro_opt.dialects.stream.timepoint import TimepointChainExternal, TimepointJoin
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.globals import GlobalStore
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Return, is_public
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.stream.scheduling.dependences import Dependences
from pyrepro_opt.passes.stream.scheduling.enclosing import enclose, outside_users, redirect
from pyrepro_opt.passes.stream.scheduling.guards import (
    Guards,
    await_resources,
    block_until_done,
    guard,
)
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
        self.writes = guards.writes
        ops = dependences.ops
        self.is_last = isinstance(ops[-1], Return) and not any(map(_is_nest, ops))
        """Whether no block runs after this one has begun."""
        self.homes = {op: each for each in partitions for op in each.ops}
        self.executes: dict[Partition, AsyncExecute] = {}

    def run(self) -> None:
        needs = self.needs()
        unfinished = self.must_finish(needs)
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
        if self.dependences.anti or not self.is_last:
            self.writes.aliases.update(op for unit in self.block.ops for op in unit.walk())
        self.wait_for_readers()
        self.guards.before_leaving(self.block, executes)
        for each in unfinished:
            block_until_done(Builder.before(self.block.terminator), self.executes[each])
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

    def must_finish(self, needs: dict[Unit, dict[Unit, None]]) -> list[Partition]:
        """Those that nothing in the block waits for, although code after it counts on them.

        The caller does on a write to its memory, and an op that overwrites does on a read.
        """
        end = self.block.terminator
        host = [op for op in self.block.ops if not (isinstance(op, Streamable) or op.regions)]
        effects = [op for op in host if isinstance(op, GlobalStore) or has_side_effects(op)]
        # IREE removes a wait whose result turns out to be unused, and then the work too.
        firm: list[Op] = [op for op in host if isinstance(op, TimepointChainExternal)]
        firm += [end] * (not isinstance(end, Return) or is_public(end.parent or end))

        def done_before(waiting: Sequence[Unit]) -> set[Unit]:
            return set(closure(waiting, lambda each: () if _is_nest(each) else needs[each]))

        def may_be_overwritten(op: Op) -> bool:
            return any(map(self.writes.under_other_names, filter(is_resource, op.operands)))

        written, read = done_before(firm), done_before([*effects, end])
        return [
            each
            for each in self.partitions
            if (each not in written and any(map(writes_for_caller, each.ops)))
            or (each not in read and not self.is_last and any(map(may_be_overwritten, each.ops)))
        ]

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
        for op, others in self.dependences.anti.items():
            homes = dict.fromkeys(self.homes[each] for each in others if each in self.homes)
            if homes and op not in self.homes:
                executes, builder = [self.executes[each] for each in homes], Builder.before(op)
                for name in self.writes.through(op):
                    if isinstance(name, Value) and is_resource(name):
                        guard(
                            builder, [each.result_timepoint for each in executes], name, op.walk()
                        )
                    else:
                        while executes:
                            block_until_done(builder, executes.pop())


def _is_nest(unit: Unit) -> bool:
    """What an op with regions uses, it may use only on some of its paths."""
    return isinstance(unit, Op) and bool(unit.regions)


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
