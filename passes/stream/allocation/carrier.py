"""Passes through conditionals, loops and branches what a later free needs to know.

Each such op hands on a timepoint at which all of its work so far is done. With each resource that
may have been allocated inside, it hands on a flag that says whether it was, and so must be freed.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from pyrepro_opt.analysis.memory.timepoints import implied
from pyrepro_opt.dialects.scf.base import Construct, Yield
from pyrepro_opt.dialects.scf.branches import Selection
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.resource import ResourceDealloca
from pyrepro_opt.dialects.stream.timepoint import TimepointAwait
from pyrepro_opt.dialects.stream.types import TIMEPOINT
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.constants import IntegerAttr, wrap
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import Branch
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import I1
from pyrepro_opt.passes.stream.allocation.routes import CfgEdge
from pyrepro_opt.passes.stream.allocation.timepoints import joined, pin


def can_carry(op: Op | None) -> bool:
    """Whether more values can be handed through it."""
    return isinstance(op, Selection | For | While) and all(
        block.terminator.dialect == "scf" for region in op.regions for block in region.blocks
    )


def construct_of(received: Value) -> Construct:
    construct = received.op or received.block.parent
    assert isinstance(construct, Construct)
    return construct


class Carrier:
    """Adds the timepoint to `constructs`, and a flag for each value in `received`.

    `leaving` maps a terminator and a place among its operands to the owner that leaves there.
    """

    def __init__(
        self,
        function: Op,
        constructs: set[Op],
        received: Sequence[Value],
        leaving: Mapping[tuple[Op, int], Value],
    ) -> None:
        self.renamed: dict[Value, Value] = {}
        """An op gets new results when it gets more."""
        self.flags: dict[Value, Value] = {}
        """By the values as they were."""
        self.done: dict[Op | Block, Value] = {}
        """After a construct, or at the start of a block: its work so far is done."""
        self._at_end: dict[Block, Value] = {}
        flagged: dict[Op, list[Value]] = {}
        for value in received:
            flagged.setdefault(construct_of(value), []).append(value)
        inner_first = [op for op in reversed(function.walk(Construct)) if op in constructs]
        extended = [
            (self._extend(op, flagged.get(op, [])), flagged.get(op, [])) for op in inner_first
        ]
        for op, values in extended:
            self._pass_timepoint(op, len(values))
            self._pass_flags(op, values, leaving)

    def _extend(self, op: Construct, flagged: Sequence[Value]) -> Construct:
        before = Builder.before(op)
        added = [joined(before, ()), *[_truth(before, False) for _ in flagged]]
        new: Construct
        if isinstance(op, Selection):
            for region in op.regions:
                if not region.blocks:
                    region.insert(Block())
                    region.entry.append(Yield.build(op.location))
            new = op.add_results(*[added] * len(op.yields()))
        else:
            assert isinstance(op, For | While)
            new = op.add_carried(added)
            blocks = [region.entry for region in new.regions]
            self.done.update({block: block.arguments[-len(added)] for block in blocks})
        self.done[new] = new.results[-len(added)]
        self.renamed.update(zip(op.results, new.results, strict=False))
        for slot, value in enumerate(flagged, start=-len(flagged)):
            self.flags[value] = (new.results if value.op else value.block.arguments)[slot]
        return new

    def between_blocks(
        self,
        region: Region,
        blocks: Iterable[Block],
        received: Iterable[Value],
        leaving: Mapping[tuple[CfgEdge, Value], Value],
    ) -> None:
        """Adds the timepoint to `blocks`, and a flag for each of their arguments in `received`.

        `leaving` maps an edge and an argument at its end to the owner that is handed over there.
        """
        flagged: dict[Block, list[Value]] = {block: [] for block in blocks}
        for block in flagged:
            self.done[block] = block.add_argument(TIMEPOINT, block.terminator.location)
        for value in received:
            flagged[value.block].append(value)
            self.flags[value] = value.block.add_argument(I1, value.location)
        for source in region.blocks:
            branch = source.terminator
            for index, target in enumerate(source.successors):
                if target in flagged:
                    assert isinstance(branch, Branch)
                    owners = [
                        leaving.get((CfgEdge(source, index), each)) for each in flagged[target]
                    ]
                    added = [self.at_end(source), *[self._flag(each, branch) for each in owners]]
                    branch.set_forwarded(index, [*list(branch.edges())[index].sources, *added])

    def at_end(self, block: Block) -> Value:
        """A timepoint for the block's work, and for all that was handed to it."""
        if block not in self._at_end:
            pending: dict[Value, None] = {}
            holders: list[Op | Block] = [block, *block.ops]
            for each in holders:
                if each in self.done:
                    pending[self.done[each]] = None
                elif isinstance(each, TimepointAwait):
                    _drop_reached(pending, each)
                elif isinstance(each, ResourceDealloca):
                    continue
                elif isinstance(each, Timeline) and each.signalled:
                    for earlier in each.awaited:
                        pending.pop(earlier, None)
                    pending[each.signalled] = None
            self._at_end[block] = joined(Builder.before(block.terminator), pending)
        return self._at_end[block]

    def _pass_timepoint(self, op: Construct, flags: int) -> None:
        for block in [region.entry for region in op.regions]:
            end = block.terminator
            end.set_operand(len(end.operands) - flags - 1, self.at_end(block))

    def _flag(self, owner: Value | None, end: Op) -> Value:
        flag = self.flags.get(owner) if owner else None
        return flag or _truth(Builder.before(end), owner is not None)

    def _pass_flags(
        self, op: Construct, flagged: Sequence[Value], leaving: Mapping[tuple[Op, int], Value]
    ) -> None:
        slots = {self.renamed.get(v, v): slot for slot, v in enumerate(flagged, -len(flagged))}
        for end, span, targets in [edge for edge in op.edges() if edge.op is not op]:
            for place, target in enumerate(targets, span.start):
                if target in slots:
                    flag = self._flag(leaving.get((end, place)), end)
                    end.set_operand(len(end.operands) + slots[target], flag)


def _drop_reached(pending: dict[Value, None], wait: TimepointAwait) -> None:
    """Leaves out what the host waits for, or else a loop's join would grow with each iteration.

    A wait whose results fall out of use would be removed, so a barrier keeps it.
    """
    needed = [each for each in wait.outputs if not all(isinstance(u, Timeline) for u in each.users)]
    reached = [each for each in implied(wait.awaited) if each in pending] if needed else []
    for timepoint in reached:
        del pending[timepoint]
    users = [user for user in wait.result_users() if user.block is wait.block]
    if reached and not any(isinstance(user, OptimizationBarrier) for user in users):
        pin(needed[0], [user for user in needed[0].users if not isinstance(user, Timeline)])


def _truth(builder: Builder, holds: bool) -> Value:
    return builder.constant(IntegerAttr(wrap(holds, I1), I1))
