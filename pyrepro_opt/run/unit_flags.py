"""Unit flags: a bit for each 512 bytes of L0C, which says that they hold a finished product.

An `mmadL1` that uses them writes a block only while its bit is clear, and a `fixpipe` reads one
only while it is set. With `ENABLED_WITH_UPDATE`, either then flips the bit. So each bit goes
through numbered states, clear in the even ones, and an op waits for the next state of its kind.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from pyrepro_opt.device import Buffer, Device, Fence, Region, Task
from pyrepro_opt.dialects.hivm.machine import UNIT_FLAG_BYTES

_Block = tuple[Buffer, int]


class Use(NamedTuple):
    accumulator: Region
    is_reader: bool
    flips: bool

    @property
    def blocks(self) -> list[_Block]:
        buffer, footprint = self.accumulator
        first = footprint.start - footprint.start % UNIT_FLAG_BYTES
        return [(buffer, start) for start in range(first, footprint.stop, UNIT_FLAG_BYTES)]


class UnitFlags:
    """Those of one cube core."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._states: dict[tuple[_Block, int], Fence] = {}
        self._flips: Counter[tuple[_Block, bool]] = Counter()
        """How often the readers, or the writers, of a block have been told to flip its bit."""
        self._setters: dict[_Block, Task] = {}

    def _awaited_state(self, block: _Block, use: Use) -> int:
        return 2 * self._flips[block, use.is_reader] + use.is_reader

    def _reached(self, block: _Block, state: int) -> Fence:
        if (block, state) not in self._states:
            change = "setting" if state % 2 else "clearing"
            name = f"the {change} of the unit flag at {block[1]} in {block[0].name}"
            self._states[block, state] = self._device.fence(name)
        return self._states[block, state]

    def awaited(self, use: Use) -> list[Task]:
        states = [(block, self._awaited_state(block, use)) for block in use.blocks]
        return [self._reached(block, state) for block, state in states if state]

    def note(self, use: Use, task: Task) -> None:
        """`task` makes the use, after all that `awaited` has just given."""
        for block in use.blocks if use.flips else ():
            state = self._awaited_state(block, use) + 1
            self._device.signal(self._reached(block, state), [task], task.span.origin)
            self._flips[block, use.is_reader] += 1
            if not use.is_reader:
                self._setters[block] = task

    def left_set_by(self) -> Task | None:
        """A task whose bit nothing clears, so that the next kernel's first product would hang."""
        flips, setters = self._flips, self._setters.items()
        return next((task for at, task in setters if flips[at, False] > flips[at, True]), None)
