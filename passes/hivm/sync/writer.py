"""Writes the solver's sync into the function."""

from __future__ import annotations

from pyrepro_opt.analysis.kernel.program import (
    BarrierNode,
    Body,
    Compound,
    Event,
    Node,
    Program,
    Vacancy,
)
from pyrepro_opt.analysis.numbers.symbolic import Symbolic
from pyrepro_opt.dialects.hivm.cube import MmadL1
from pyrepro_opt.dialects.hivm.sync import PipeBarrier, SetFlag, WaitFlag
from pyrepro_opt.dialects.scf.base import Yield
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.effects import Flag, Index
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import I64
from pyrepro_opt.passes.hivm.sync.links import FlagPair
from pyrepro_opt.passes.hivm.sync.turns import compute, pick
from pyrepro_opt.pipeline import count


class Constants:
    """`i64` constants at the top of a function, each made once."""

    def __init__(self, function: Op) -> None:
        block = function.regions[0].entry
        self._builder = Builder(block, block.first, function.location)
        self._made: dict[int, Value] = {}

    def of(self, number: Index) -> Value:
        if isinstance(number, Value):
            return number
        if number not in self._made:
            self._builder.anchor = self._builder.block.first
            self._made[number] = self._builder.constant(IntegerAttr(number, I64))
        return self._made[number]


class Writer:
    def __init__(self, program: Program, constants: Constants) -> None:
        self._program = program
        self._constants = constants
        self._ids: dict[FlagPair, Value] = {}
        self._turns: dict[Symbolic, Value] = {}

    def write(self, body: Body) -> None:
        last: Op | None = None  # The op that a set goes right after.
        for node in body:
            if isinstance(node, Compound):
                for inner in node.bodies:
                    self.write(inner)
            if node.op:
                last = node.op
            elif isinstance(node, Event | BarrierNode):
                last = self._place(node, last)

    def _place(self, node: Event | BarrierNode, last: Op | None) -> Op | None:
        before, after = (self._program.nodes[int(node.position) + step] for step in (0, 1))
        block = _block_of(node.body)
        if isinstance(node, Event) and after.op and before.op is after.op:
            if self._fill(node, after if node.sets else before):
                return last
            # The op has no operand left for it. Outside the op it orders no less.
            is_early = node.sets
        else:
            is_early = node.position % 1 < 0.5 and bool(last or before is node.body.begin)
        following = after.op or block.terminator
        anchor = (last.next if last else block.first) if is_early else following
        assert anchor is not None
        builder = Builder(block, anchor, (last if is_early and last else following).location)
        if isinstance(node, BarrierNode):
            made: Op = builder.create(PipeBarrier, pipe=node.pipe)
        else:
            flag = Flag(*node.pipes, self._id(node))
            made = builder.insert((SetFlag if node.sets else WaitFlag).of(flag, builder.location))
        count("barriers" if isinstance(node, BarrierNode) else "flag ops")
        return made if is_early else last

    def _fill(self, event: Event, vacancy: Node) -> bool:
        """Hands an id to the op that can set or wait for the flag itself, if it has room."""
        op = vacancy.op
        assert isinstance(vacancy, Vacancy) and isinstance(op, MmadL1)
        ids = list(op.sync_related_args) or [self._constants.of(-1)] * op.SYNC_ARG_COUNT
        if ids[vacancy.operand].constant_int != -1:
            return False
        ids[vacancy.operand] = self._constants.of(self._id(event))
        op.sync_related_args = ids
        return True

    def _id(self, event: Event) -> Index:
        link = event.owner
        assert isinstance(link, FlagPair)
        if event.id.constant is not None:
            return link.ids[event.id.constant]
        if link not in self._ids:
            if link.slot not in self._turns:
                loops = [each.op for each in link.body.loops]
                loop = [each for each in loops if link.slot.varies_in(each)][-1]
                block = loop.regions[-1].entry
                builder = Builder(block, block.first, loop.location)
                self._turns[link.slot] = compute(builder, link.slot, loops, self._program.integers)
            turn = self._turns[link.slot]
            ids = [self._constants.of(id) for id in link.ids]
            # In a loop with no more trips than ids, the turn is the loop's own index.
            builder = Builder.after(turn.op) if turn.op else Builder.before(turn.block.ops[0])
            self._ids[link] = pick(builder, turn, ids)
        return self._ids[link]


def _block_of(body: Body) -> Block:
    """It makes the `else` block of an `if` that has none."""
    if not body.region.blocks:
        assert body.region.parent is not None
        body.region.insert(Block())
        body.region.entry.append(Yield.build(body.region.parent.location))
    return body.region.entry
