from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from itertools import groupby

from pyrepro_opt.analysis.kernel.conflicts import Conflicts
from pyrepro_opt.analysis.kernel.program import (
    Compound,
    Program,
    is_kernel,
)
from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.arith.integers import OrI
from pyrepro_opt.dialects.hivm.attributes import UNLIKELY
from pyrepro_opt.dialects.scf.base import Yield
from pyrepro_opt.dialects.scf.branches import If
from pyrepro_opt.ir.graph import Block, Region, order_key
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.hivm.chips import CHIP_HELP, working_for
from pyrepro_opt.passes.hivm.scheduling.ordering import best_order
from pyrepro_opt.passes.hivm.scheduling.room import fitting_copies
from pyrepro_opt.passes.hivm.scheduling.tasks import Task, producers, runs_of
from pyrepro_opt.passes.hivm.sync.provisional import has_sync
from pyrepro_opt.pipeline import Pass, count, option


class OverlapPipes(Pass, name="hivm-overlap-pipes", on=Function):
    """Moves independent work ahead of the work that has to wait.

    Each op still follows all that it conflicts with, so every number stays the same. A kernel with
    flags or barriers keeps its order, as does one whose buffers would no longer fit.
    """

    chip: str | None = option(None, CHIP_HELP)

    def run(self, function: Function) -> None:
        with working_for(self.chip, function, self.name):
            self._run(function)

    def _run(self, function: Function) -> None:
        if not is_kernel(function) or has_sync(function):
            return
        runs = _orders(function)
        while any(order is not run for run, order in runs):
            if not self._reorder(function, runs):
                return
            # A loop or branch may now start on another pipe, which can change the order around it.
            runs = _orders(function)
        for _, order in runs:
            for pipe, tasks in groupby(order, _padding_pipe):
                if pipe:
                    _gather([task.op for task in tasks if isinstance(task.op, If)])

    def _reorder(self, function: Function, runs: list[tuple[list[Task], list[Task]]]) -> bool:
        """Work that starts earlier holds its buffers longer. If they fit worse, this undoes it."""
        if (fitting := fitting_copies(function)) is None:
            return False
        blocks = {block: block.ops for run, _ in runs if (block := run[0].op.block)}
        for run, order in runs:
            _rearrange(run, order)
        now = fitting_copies(function)
        if now is not None and all(now[each] >= fitting[each] for each in fitting):
            count("ops moved", sum(a is not b for each in runs for a, b in zip(*each, strict=True)))
            return True
        for block, ops in blocks.items():
            for op in ops:
                block.append(op)
        return False


def _orders(function: Function) -> list[tuple[list[Task], list[Task]]]:
    """Each run of tasks, and the order that it should have."""
    program = Program(function)
    return [] if program.events else [(run, best_order(run)) for run in _runs(program)]


def _runs(program: Program) -> Iterator[list[Task]]:
    conflicts = Conflicts(program)
    inner = [body for node in program.nodes if isinstance(node, Compound) for body in node.bodies]
    for body in (program.body, *inner):
        if not (body.owner and body.owner.is_unlikely):
            yield from [run for run in runs_of(body, program, conflicts) if len(run) > 1]


def _rearrange(run: list[Task], order: list[Task]) -> None:
    left = dict.fromkeys(run)
    for task in order:
        if task is not (first := next(iter(left))):
            _hoist([task.op], first.op)
        del left[task]


def _hoist(ops: list[Op], anchor: Op) -> None:
    """Moves them before the anchor, with the scalars, views and allocations that they use."""
    moving = dict.fromkeys(ops)
    for op in ops:
        marks = [u for each in op.results for u in each.users if isinstance(u, Mark)]
        bare = [mark for mark in marks if mark.block is op.block and not mark.values]
        new = [e for e in producers(op) + bare if e not in moving and anchor.is_before(e)]
        ops += dict.fromkeys(new)
        moving.update(dict.fromkeys(new))
    for op in sorted(moving, key=order_key):
        op.move_before(anchor)


def _padding_pipe(task: Task) -> str | None:
    """The pipe of an unlikely branch that waits for nothing, as one that pads a tile."""
    op = task.op
    is_plain = isinstance(op, If) and not (op.else_block or task.awaits)
    return task.costs[0].pipe if task.is_unlikely and is_plain else None


def _gather(branches: list[If]) -> None:
    """Puts neighbouring branches into one, at whose end one flag or barrier covers them all."""
    first, *others = branches
    if not others:
        return
    inputs = [e for each in others for e in producers(each) if first.is_before(e)]
    _hoist(list(dict.fromkeys(inputs)), first)
    builder, conditions = Builder.before(first), dict.fromkeys(each.condition for each in branches)
    either = reduce(lambda a, b: builder.create(OrI, lhs=a, rhs=b).result, conditions)
    (block := Block()).append(Yield.build(first.location))
    joint = builder.create(If, condition=either, then_region=Region([block]), else_region=Region())
    joint.set_attribute(UNLIKELY, first.attributes[UNLIKELY])
    for branch in branches:
        for op in [branch] if len(conditions) > 1 else branch.then_block.ops[:-1]:
            op.move_before(block.terminator)
        if len(conditions) == 1:
            branch.erase()
