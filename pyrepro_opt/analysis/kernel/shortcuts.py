"""Lets a walk back through a kernel jump over all that cannot change its answer.

Most nodes mean nothing to a given walk: steps on other bytes, flags between other pipes, and whole
loops of such. Indices by position find the nearest one that does, so a walk costs what it visits
and not how far it goes.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable, Iterable
from functools import reduce
from operator import attrgetter, or_

from pyrepro_opt.analysis.kernel.conflicts import Masks
from pyrepro_opt.analysis.kernel.program import BarrierNode, Event, Node, Step

__all__ = ["StepIndex", "SyncIndex", "last_in"]

_FAN_OUT = 8
_POSITION = attrgetter("position")


class _MaskTree:
    """Finds the last of a row of masks that shares a bit with a given one.

    Each level holds the unions of runs of the level below, so one test rules out a whole run.
    """

    def __init__(self, masks: list[int]) -> None:
        self._levels = [masks]
        while len(masks) > _FAN_OUT:
            runs = range(0, len(masks), _FAN_OUT)
            masks = [reduce(or_, masks[at : at + _FAN_OUT]) for at in runs]
            self._levels.append(masks)

    def last(self, bits: int, end: int) -> int:
        """Its index, which is below `end`, or -1."""
        level, at, top = 0, end - 1, len(self._levels) - 1
        while at >= 0:
            if self._levels[level][at] & bits:
                if not level:
                    return at
                level -= 1
                at = min((at + 1) * _FAN_OUT, len(self._levels[level])) - 1
            elif at % _FAN_OUT or level == top:
                at -= 1
            else:
                level, at = level + 1, at // _FAN_OUT - 1
        return -1


class StepIndex:
    """The steps of one pipe, by the stretches of memory that they touch."""

    def __init__(self, masks: dict[Step, Masks]) -> None:
        self._steps = list(masks)
        self._positions = [step.position for step in masks]
        self._reads = _MaskTree([each.reads for each in masks.values()])
        self._writes = _MaskTree([each.writes for each in masks.values()])
        self._sure = _MaskTree([each.surely_touches for each in masks.values()])

    def last_rival(self, reads: int, writes: int, position: float) -> Step | None:
        """The last, up to a position, that may read any of `reads` or write any of `writes`."""
        end = bisect_right(self._positions, position)
        return self._step(max(self._reads.last(reads, end), self._writes.last(writes, end)))

    def last_to_touch(self, bits: int, position: float) -> Step | None:
        """The last, up to a position, that is sure to touch any of these stretches."""
        return self._step(self._sure.last(bits, bisect_right(self._positions, position)))

    def _step(self, index: int) -> Step | None:
        return self._steps[index] if index >= 0 else None


class SyncIndex:
    """The sets, waits and barriers of a program, each kind in the order of the text."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.waits: dict[tuple[int, int], list[Node]] = {}
        """By the bits of the setting and the waiting pipe."""
        self.sets: dict[tuple[Hashable, int | None], list[Node]] = {}
        """By family and id, which is None if it is no constant."""
        self.barriers: dict[int, list[Node]] = {}
        """By the bit of the pipe."""
        self._leading: dict[tuple[int, int, int], int] = {}
        for node in nodes:
            if type(node) in (Event, BarrierNode):
                self.add(node)

    def add(self, node: Node) -> Node | None:
        """Gives the one of its kind that comes before it."""
        row = self._row(node)
        at = bisect_right(row, node.position, key=_POSITION)
        row.insert(at, node)
        return row[at - 1] if at else None

    def remove(self, node: Node) -> None:
        row = self._row(node)
        at = bisect_right(row, node.position, key=_POSITION) - 1
        while row[at] is not node:
            at -= 1
        del row[at]

    def _row(self, node: Node) -> list[Node]:
        if isinstance(node, BarrierNode):
            return self.barriers.setdefault(node.bit, [])
        assert isinstance(node, Event)
        if node.sets:
            return self.sets.setdefault((node.family, node.id.constant), [])
        return self.waits.setdefault((node.source, node.target), [])

    def leading_to(self, pipes: int, reached: int) -> int:
        """The pipes, and those not yet reached from which a chain of flags may lead to them."""
        key = pipes, reached, len(self.waits)  # A pair of pipes is never taken out again.
        if key not in self._leading:
            known = 0
            while known != pipes:
                known = pipes
                for source, target in self.waits:
                    if source & pipes:
                        pipes |= target & ~reached
            self._leading[key] = pipes
        return self._leading[key]


def last_in(row: list[Node], position: float) -> Node | None:
    """The last of a row of a `SyncIndex`, up to a position."""
    at = bisect_right(row, position, key=_POSITION)
    return row[at - 1] if at else None
