"""Looks for a run that bears out what the proofs left in doubt.

The first run assumes nothing of an input that was not given. If it gets every core to its end all
the same, it stands for all runs, and what it does not find is not there.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, islice

from pyrepro_opt.analysis.kernel.places import Seat, is_place
from pyrepro_opt.analysis.kernel.program import Event, Node
from pyrepro_opt.analysis.kernel.whole import Kernel
from pyrepro_opt.analysis.kernel.witness.ledger import Ledger
from pyrepro_opt.analysis.kernel.witness.replay import Fault, Kind, Replay
from pyrepro_opt.analysis.kernel.witness.scenarios import Scenario, scenarios
from pyrepro_opt.analysis.kernel.witness.unrolling import Budget, Unrolling
from pyrepro_opt.analysis.numbers.integers import EarlierRuns
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic
from pyrepro_opt.dialects.hivm.launch import Grid
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

__all__ = ["Search", "Topic", "Witness", "blocks_of", "budget_for", "inputs_in"]

_MOST_SCENARIOS = 160
_SCENARIOS_ONCE_FAULTY = 24
_NODES, _NODES_FOR_EACH, _NODES_OF_A_LAUNCH = 60_000, 8, 300_000
_MOST_CORES_TOGETHER = 72
"""Each has a place in the clocks of all the others. A 910B has this many."""

Topic = tuple[bool, Op | None]
"""Whether a doubt is about an op's accesses rather than its sync, and the op."""


class Witness(NamedTuple):
    fault: Fault
    arguments: dict[int, int]


class Search:
    """Plays the cores of some kernels. With `is_alone`, no core hears from another.

    With `blocks`, those of a fixed grid stand for all, and races between blocks are not sought.
    """

    def __init__(
        self, halves: Sequence[Kernel], is_alone: bool, blocks: Sequence[int] | None = None
    ) -> None:
        self._halves, self._is_alone, self._blocks = halves, is_alone, blocks
        self.witnesses: dict[tuple[Kind, Op | None], Witness] = {}
        self.hints: dict[Op | None, Witness] = {}
        """Faults that are not sure: they need inputs that the caller may never give."""
        self._reported: set[Hashable] = set()
        self.obstacle: tuple[Node, str] | None = None
        """What kept a run from its end."""
        self.is_exhaustive = False
        """Whether it played the only run that there is."""

    def run(
        self,
        doubts: set[Topic],
        is_wanted: Callable[[Fault], bool],
        is_sure: Callable[[Fault], bool],
    ) -> None:
        """Goes on until each doubt has a fault that is sure, or the budget is spent."""
        place, budget = self._halves[0].place, budget_for(self._halves)
        tried = chain([Scenario()] * place.is_fixed, scenarios(self._halves))
        for index, scenario in enumerate(islice(tried, _MOST_SCENARIOS)):
            self.is_exhaustive = place.is_fixed and scenario.assumes_nothing
            grid = place.grid(2 + index % 2 * (len(place.axes) == 1))
            for fault in filter(is_wanted, self._faults(scenario, grid, budget, index)):
                witness = Witness(fault, dict(scenario.arguments))
                if is_sure(fault):
                    self._add(witness, doubts)
                else:
                    self.is_exhaustive = False
                    self.hints.setdefault(fault.op, witness)
            if self.is_exhaustive or (place.is_fixed and not scenario.was_asked):
                return
            shown = [*self.witnesses.values(), *self.hints.values()]
            is_settled = {topic for topic, _ in doubts} <= {e.fault.uses is not None for e in shown}
            if budget.nodes < 0 or not doubts or (is_settled and index >= _SCENARIOS_ONCE_FAULTY):
                return

    def _add(self, witness: Witness, doubts: set[Topic]) -> None:
        """A flag that is out of step fails at each later use, and two ops can race both ways."""
        fault, node = witness.fault, witness.fault.task.at.node
        doubts.discard((fault.uses is not None, fault.op))
        causes: set[Hashable] = set()
        if fault.kind in ("set twice", "left set", "past its count", "deadlock"):
            pipes = node.pipes if isinstance(node, Event) else None
            flag = fault.task.core.kernel, pipes, fault.task.at.id
            causes = {(each, fault.kind == "deadlock") for each in (node, flag)}
        elif fault.kind == "race between cores" and fault.other:
            causes = {frozenset([node, fault.other.at.node])}
        if self._reported.isdisjoint(causes):
            self.witnesses.setdefault((fault.kind, fault.op), witness)
        self._reported |= causes

    def _faults(
        self, scenario: Scenario, grid: Grid, budget: Budget, index: int
    ) -> Iterator[Fault]:
        ledger = Ledger(budget)
        for group in self._groups(grid, None if scenario.assumes_nothing else index):
            if budget.nodes < 0 or len(group) > _MOST_CORES_TOGETHER:
                self.is_exhaustive = False
                why = f"it was played only as far as {budget.size:,} ops take it"
                if budget.nodes >= 0:
                    why = f"at most {_MOST_CORES_TOGETHER} cores that wait for all are played"
                self.obstacle = self._halves[0].body.begin, f"this launch is too large: {why}"
                break
            cores = [Unrolling(kernel, scenario, budget, seat) for kernel, seat in group]
            replay = Replay(cores, self._is_alone)
            yield from replay.faults()
            self.is_exhaustive &= replay.is_exhaustive
            if not scenario.assumes_nothing or self._halves[0].is_launched:
                self.obstacle = self.obstacle or next(
                    filter(None, [c.obstacle for c in cores]), None
                )
            if not (self._is_alone or self._blocks) and group[0][1].block == group[-1][1].block:
                for argument, task, use in replay.shared_uses():
                    ledger.add(argument, task, use)
        yield from ledger.faults()
        self.is_exhaustive &= ledger.is_exhaustive

    def _groups(self, grid: Grid, index: int | None) -> Iterator[list[tuple[Kernel, Seat]]]:
        """The cores that are played together. With an `index`, one that is alone stands for all."""
        cores = [(kernel, sub) for kernel in self._halves for sub in range(kernel.sub_blocks)]
        chosen = self._blocks or blocks_of(grid)
        blocks = ([(k, Seat(grid, block, sub)) for k, sub in cores] for block in chosen)
        if self._is_alone and index is not None:
            block, core = divmod(index // 2 % (grid.blocks * len(cores)), len(cores))
            yield [(cores[core][0], Seat(grid, block, cores[core][1]))]
        elif self._is_alone:
            yield from ([core] for block in blocks for core in block)
        elif any(kernel.meets_other_blocks for kernel in self._halves):
            yield sorted(chain.from_iterable(blocks), key=lambda core: core[1].block)
        else:
            yield from blocks


def budget_for(halves: Sequence[Kernel]) -> Budget:
    """A launch that the user has asked about is worth more time than a guess."""
    nodes = _NODES_OF_A_LAUNCH if halves[0].is_launched else _NODES
    return Budget(nodes + _NODES_FOR_EACH * sum(len(each.nodes) for each in halves))


def blocks_of(grid: Grid) -> list[int]:
    """All of them. Neighbours and the tail come first, since the budget may not reach the rest."""
    first = [0, 1, grid.z, grid.y * grid.z, grid.blocks - 1]
    return list({block: None for block in (*first, *range(grid.blocks)) if block < grid.blocks})


def inputs_in(*numbers: Symbolic) -> list[Atom]:
    """What they depend on, but for the core's place in the grid and iteration numbers."""
    atoms = [atom for number in numbers for atom in number.unknowns]
    atoms = [each for each in atoms if not isinstance(each.subject, EarlierRuns)]
    return [atom for atom in atoms if not (atom.counts_iterations or is_place(atom))]
