"""The global memory that the blocks of a launch have touched, when nothing orders two blocks.

Blocks that never wait for one another can be played one at a time. Two of them race just if they
share a byte that one writes, and one pass over all runs of bytes, by address, finds that.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from pyrepro_opt.analysis.kernel.witness.replay import Fault, Task, race
from pyrepro_opt.analysis.kernel.witness.unrolling import Budget, PlacedTouch
from pyrepro_opt.ir.tuples import NamedTuple

__all__ = ["Ledger"]

_RUNS_FOR_A_NODE = 16
"""Sorting and passing so many costs as much as playing one node."""


class _Run(NamedTuple):
    end: int
    task: Task
    use: PlacedTouch


class Ledger:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._uses: dict[int, dict[Hashable, tuple[Task, PlacedTouch]]] = {}
        self.is_exhaustive = True
        """Whether it would have found any race."""

    def add(self, argument: int, task: Task, use: PlacedTouch) -> None:
        key = task.core.seat.block, task.at.node, use.touch.writes, use.box
        self._uses.setdefault(argument, {}).setdefault(key, (task, use))

    def faults(self) -> Iterator[Fault]:
        for uses in self._uses.values():
            if any(use.touch.writes for _, use in uses.values()):
                yield from self._swept(list(uses.values()))

    def _swept(self, uses: list[tuple[Task, PlacedTouch]]) -> Iterator[Fault]:
        # For each access of the text: the two runs so far, of different blocks, that end last.
        furthest: dict[Hashable, list[_Run]] = {}
        for first, index in self._starts(uses):
            task, use = uses[index]
            run, block = _Run(first + use.box.length, task, use), task.core.seat.block
            for other in [each for runs in furthest.values() for each in runs if each.end > first]:
                if other.task.core.seat.block == block or not use.touch.rivals(other.use.touch):
                    continue
                if use.is_exact and other.use.is_exact:
                    yield race(other.task, task, other.use, use, (first, min(run.end, other.end)))
                    return
                self.is_exhaustive = False
            key = task.at.node, use.touch.writes
            best, *rest = sorted([*furthest.get(key, ()), run], key=lambda each: -each.end)
            others = [e for e in rest if e.task.core.seat.block != best.task.core.seat.block]
            furthest[key] = [best, *others[:1]]

    def _starts(self, uses: list[tuple[Task, PlacedTouch]]) -> list[tuple[int, int]]:
        found: list[tuple[int, int]] = []
        room = self._budget.size * _RUNS_FOR_A_NODE
        for index, (_, use) in enumerate(uses):
            self.is_exhaustive &= use.box.is_listed and len(found) < room
            if use.box.length and len(found) < room:
                found += [(first, index) for first in use.box.starts()]
        return sorted(found)
