"""Looks for a run that bears out what the proofs left in doubt."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from pyrepro_opt.analysis.kernel.program import Node
from pyrepro_opt.analysis.kernel.whole import BLOCK, BLOCKS, SUB_BLOCK, Kernel
from pyrepro_opt.analysis.kernel.witness.replay import Fault, Kind, Replay
from pyrepro_opt.analysis.kernel.witness.scenarios import scenarios
from pyrepro_opt.analysis.kernel.witness.unrolling import Budget, Unrolling
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic
from pyrepro_opt.ir.op import Op

__all__ = ["Search", "Topic", "Witness", "inputs_in"]

_MOST_SCENARIOS = 160
_SCENARIOS_ONCE_FAULTY = 24
_NODES, _NODES_FOR_EACH = 60_000, 8
"""The budget of a search is the first, and the second for each node of the kernel."""
_PLACE = BLOCK, BLOCKS, SUB_BLOCK


Topic = tuple[bool, Op | None]
"""Whether a doubt is about an op's accesses rather than its sync, and the op."""


class Witness(NamedTuple):
    fault: Fault
    arguments: dict[int, int]
    blocks: int


class Search:
    """Of one core, or with `is_grid` of all the cores of one or two blocks."""

    def __init__(self, halves: Sequence[Kernel], is_grid: bool) -> None:
        self._halves, self._is_grid = halves, is_grid
        self.witnesses: dict[tuple[Kind, Op | None], Witness] = {}
        self.obstacle: tuple[Node, str] | None = None
        """What kept a run from its end."""
        self.is_exhaustive = False
        """Whether it played the only run that there is."""

    def run(self, doubts: set[Topic], counts: Callable[[Fault], bool]) -> None:
        """Goes on until each doubt has a fault that counts, or the budget is spent."""
        budget = Budget(_NODES + _NODES_FOR_EACH * sum(len(each.nodes) for each in self._halves))
        has_grid = any(each.has_grid for each in self._halves)
        for index, scenario in enumerate(islice(scenarios(self._halves), _MOST_SCENARIOS)):
            blocks = 2 + index % 2 if has_grid else 1
            cores = [
                Unrolling(kernel, scenario, budget, block, sub_block, blocks)
                for kernel, block, sub_block in self._cores(index, blocks)
            ]
            replay = Replay(cores, is_alone=not self._is_grid)
            for fault in replay.faults():
                key = fault.kind, fault.task.at.node.op
                if not counts(fault):
                    replay.is_exhaustive = False
                elif key not in self.witnesses:
                    self.witnesses[key] = Witness(fault, dict(scenario.arguments), blocks)
                    doubts.discard((fault.uses is not None, key[1]))
            self.obstacle = self.obstacle or next((c.obstacle for c in cores if c.obstacle), None)
            has_variants = has_grid or (self._halves[0].sub_blocks > 1 and not self._is_grid)
            if scenario.is_the_only_one and not has_variants:
                self.is_exhaustive = replay.is_exhaustive
                return
            shown = {each.fault.uses is not None for each in self.witnesses.values()}
            is_settled = {topic for topic, _ in doubts} <= shown
            if budget.nodes < 0 or not doubts or (is_settled and index >= _SCENARIOS_ONCE_FAULTY):
                return

    def _cores(self, index: int, blocks: int) -> list[tuple[Kernel, int, int]]:
        cores = [
            (kernel, block, sub_block)
            for block in range(blocks)
            for kernel in self._halves
            for sub_block in range(kernel.sub_blocks)
        ]
        return cores if self._is_grid else [cores[index // 2 % len(cores)]]


def inputs_in(*numbers: Symbolic) -> list[Atom]:
    """What they depend on, but for the core's place in the grid and iteration numbers."""
    atoms = [atom for number in numbers for atom in number.unknowns]
    return [atom for atom in atoms if not (atom.counts_iterations or atom.value in _PLACE)]
