"""The unit flags of one cube core in a run: a bit for each block of L0C.

A matmul waits until its bits are clear, and a `fixpipe` until they are set. Either may then flip
them, and whoever waits for that next comes after it.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Generic, TypeVar

from pyrepro_opt.analysis.kernel.witness.unrolling import PlacedTouch
from pyrepro_opt.dialects.hivm.machine import UNIT_FLAG_BYTES

__all__ = ["UnitFlags"]

Flip = TypeVar("Flip")


class UnitFlags(Generic[Flip]):
    def __init__(self) -> None:
        self._set: dict[Hashable, Flip] = {}
        self._cleared: dict[Hashable, Flip] = {}
        """For each block whose bit is set, or has been cleared, the flip that made it so."""

    def awaited(self, use: PlacedTouch) -> list[Flip] | None:
        """The flips that let the access go ahead, or None if one is still to come."""
        writes, blocks = use.touch.writes, _blocks(use)
        if any((block in self._set) == writes for block in blocks):
            return None
        flips = self._cleared if writes else self._set
        return [flips[block] for block in blocks if block in flips]

    def flip(self, use: PlacedTouch, flip: Flip) -> None:
        for block in _blocks(use):
            if use.touch.writes:
                self._cleared.pop(block, None)
                self._set[block] = flip
            else:
                del self._set[block]
                self._cleared[block] = flip

    def left_set(self) -> list[Flip]:
        return list(self._set.values())


def _blocks(use: PlacedTouch) -> list[Hashable]:
    first = use.box.first - use.box.first % UNIT_FLAG_BYTES
    return [(use.memory, use.life, at) for at in range(first, use.box.end, UNIT_FLAG_BYTES)]
