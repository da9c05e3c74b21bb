"""Looks for a run that bears out what the proofs left in doubt."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain, islice, product
from typing import NamedTuple

from pyrepro_opt.analysis.kernel.bounds import Reach, guards_around
from pyrepro_opt.analysis.kernel.program import Node
from pyrepro_opt.analysis.kernel.whole import BLOCK, BLOCKS, SUB_BLOCK, Kernel
from pyrepro_opt.analysis.kernel.witness.replay import Fault, Kind, Replay
from pyrepro_opt.analysis.kernel.witness.scenarios import growing, scenarios
from pyrepro_opt.analysis.kernel.witness.unrolling import Budget, Unrolling
from pyrepro_opt.analysis.kernel.witness.world import Lost, World
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.ir.op import Op

__all__ = ["Overrun", "Search", "Topic", "Witness", "always_overruns", "inputs_in", "overrun"]

_MOST_SCENARIOS = 160
_SCENARIOS_ONCE_FAULTY = 24
_NODES, _NODES_FOR_EACH = 60_000, 8
"""The budget of a search is the first, and the second for each node of the kernel."""
_CORNERS, _INPUTS_FOR_CORNERS = 256, 24
_FIRST_ITERATIONS = 9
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


class Overrun(NamedTuple):
    first: int
    end: int
    limit: int
    iterations: tuple[int, ...]
    arguments: dict[int, int]


def overrun(kernel: Kernel, reach: Reach) -> Overrun | None:
    """Values at which the access leaves its memref. It tries the ends of each loop."""
    guards, depth = guards_around(reach.step.body), len(reach.step.body.loops)
    for scenario in chain(islice(scenarios([kernel]), _INPUTS_FOR_CORNERS), growing()):
        for sub_block in range(kernel.sub_blocks):
            world = World(kernel, scenario, sub_block=sub_block)
            corners = sorted(
                product((0, -1, 1, 2, 3), repeat=min(depth, 4)), key=lambda c: sum(map(abs, c))
            )
            for corner in corners[:_CORNERS]:
                try:
                    iterations = _enter(kernel, world, reach, corner + (0,) * (depth - 4))
                    if iterations is None or not all(g and world.value(g) for g in guards[::-1]):
                        continue
                    first, end, limit = map(world.value, (reach.first, reach.end, reach.limit))
                    if (first < 0 or end > limit) and all(world.value(n) > 0 for n in reach.sizes):
                        return Overrun(first, end, limit, iterations, scenario.arguments)
                except Lost:
                    continue
        if scenario.is_the_only_one:
            break
    return None


def always_overruns(kernel: Kernel, reach: Reach) -> bool:
    """Whether the first core leaves the memref for every input, at an end of each of its loops."""
    guards, integers = guards_around(reach.step.body), kernel.integers
    loops = [each.op for each in reach.step.body.loops]
    if None in guards or not all(isinstance(each, For) for each in loops):
        return False
    for at_ends in islice(product((False, True), repeat=len(loops)), _CORNERS):
        values: dict[Atom, Symbolic | int] = {each.unknowns[0]: 0 for each in (BLOCK, SUB_BLOCK)}
        for loop, is_last in zip(loops, at_ends, strict=True):
            if isinstance(loop, For) and (counter := integers.iteration(loop).atom):
                values[counter] = integers.trip_count(loop).substitute(values) - 1 if is_last else 0
        first, margin = (each.substitute(values) for each in (reach.first, reach.limit - reach.end))
        needed = [each for each in (*guards, *reach.sizes) if each]
        if min(first.high, margin.high) < 0 and all(e.substitute(values).low > 0 for e in needed):
            return True
    return False


def _enter(
    kernel: Kernel, world: World, reach: Reach, corner: tuple[int, ...]
) -> tuple[int, ...] | None:
    """Goes to those iterations, where -1 is the last, if the loops have them."""
    iterations = []
    for loop, wanted in zip(reach.step.body.loops, corner, strict=True):
        if isinstance(loop.op, For):
            trips = world.value(kernel.integers.trip_count(loop.op))
        else:  # Only its own test can tell how far it goes.
            trips, test = 0, loop.bodies[-1].guard
            while test and trips < _FIRST_ITERATIONS:
                world.enter(loop.op, trips)
                if not world.value(test):
                    break
                trips += 1
        if not -trips <= wanted < trips:
            return None
        iterations.append(wanted % trips)
        world.enter(loop.op, iterations[-1])
    return tuple(iterations)


def inputs_in(*numbers: Symbolic) -> list[Atom]:
    """What they depend on, but for the core's place in the grid and iteration numbers."""
    atoms = [atom for number in numbers for atom in number.unknowns]
    return [atom for atom in atoms if not (atom.counts_iterations or atom.value in _PLACE)]
