"""The ops of a block as tasks, each with the earlier tasks that it must follow."""

from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.analysis.kernel.conflicts import Conflicts
from pyrepro_opt.analysis.kernel.extents import Memory
from pyrepro_opt.analysis.kernel.outlined import vector_callee
from pyrepro_opt.analysis.kernel.program import Body, Compound, Node, Program, Step
from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.hivm.machine import GLOBAL, PIPE_ALL
from pyrepro_opt.ir.effects import Allocate, Place, Read, Signal, View, Wait, Write
from pyrepro_opt.ir.interfaces import Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.hivm.scheduling.costs import cost_of

_LONGEST_RUN = 64
"""Work moves within runs of at most so many tasks, which keeps the time linear."""


class Task:
    """An op that gives the pipes work, or a branch or loop of such ops."""

    def __init__(self, op: Op, nodes: list[Node], program: Program, conflicts: Conflicts) -> None:
        self.op = op
        steps = [node for node in nodes if isinstance(node, Step)]
        self.costs = [cost_of(step, program) for step in steps]
        self.in_order_pipes = program.chip.in_order_pipes
        self.is_unlikely = isinstance(nodes[0], Compound) and nodes[0].is_unlikely
        accesses = [access for step in steps for access in step.accesses]
        self._reads, self._writes, _, _ = conflicts.masks_of(accesses)
        self._global = {each.writes for each in accesses if _may_be_global(each.extent.memory)}
        self.awaits: list[Task] = []
        """The tasks that must be complete before it starts."""
        self.follows: list[Task] = []
        """Those, and the ones that need only come first in the text."""

    def conflicts_with(self, other: Task) -> bool:
        return bool(self._writes & (other._reads | other._writes) or self._reads & other._writes)

    def shares_global_memory_with(self, other: Task) -> bool:
        """Callers do pass one array as two arguments, and other cores watch what is stored."""
        return bool(self._global and other._global) and True in self._global | other._global


def runs_of(body: Body, program: Program, conflicts: Conflicts) -> Iterator[list[Task]]:
    """The tasks of a body, cut at each op that no work may cross."""
    first_nodes = {node.op: node.head for node in body}
    run: list[Task] = []
    needs: dict[Op, set[Task]] = {}
    for op in body.region.entry.ops if body.region.blocks else ():
        node = first_nodes.get(op)
        nodes = program.nodes[int(node.position) : int(node.tail.end_position) + 1] if node else []
        is_fence = _is_fence(op, nodes)
        if is_fence or len(run) == _LONGEST_RUN:
            yield run
            run, needs = [], {}
        if is_fence:
            continue
        needed = {task for each in producers(op) for task in needs.get(each, ())}
        if any(isinstance(each, Step) for each in nodes):
            task = Task(op, nodes, program, conflicts)
            task.awaits = [each for each in run if each in needed or task.conflicts_with(each)]
            task.follows = task.awaits + [e for e in run if task.shares_global_memory_with(e)]
            run.append(task)
            needed = {task}
        needs[op] = needed
    yield run


def producers(op: Op) -> list[Op]:
    """The ops of its own block whose results it uses, at any depth."""
    made = [value.op for inner in op.walk() for value in inner.operands]
    return [each for each in made if each and each.block is op.block]


def _may_be_global(memory: Memory | None) -> bool:
    return memory is None or memory.space in (GLOBAL, "")


def _is_fence(op: Op, nodes: list[Node]) -> bool:
    """Whether it does more than touch known bytes, as sync between cores or a mode switch does."""
    if any(isinstance(node, Step) and node.pipe == PIPE_ALL for node in nodes):
        return True
    plain = Read | Write | Allocate | Place | View | Wait | Signal
    return not all(
        isinstance(effect, plain)
        for inner in op.walk()
        if not (isinstance(inner, Mark | Structured) or vector_callee(inner))
        for effect in inner.effects()
    )
