"""What an allocation holds over time, as the commands on it show.

After layout nothing names the slices of an allocation. But a write starts a buffer, and that is
alive until the last read that sees it.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import NamedTuple

from pyrepro_opt.dialects.stream.cmd import CmdFill
from pyrepro_opt.ir.op import Op


@dataclass(eq=False)
class Tenant:
    """One buffer's stay in some bytes of an allocation."""

    maker: Op
    """The first op that writes it."""
    offset: int
    size: int
    start: int
    end: int
    """It is alive from the moment `start` to the moment `end`, both included."""
    is_read: bool = False

    @property
    def is_padding(self) -> bool:
        """A fill that nothing has read yet is there for what later writes leave out."""
        return isinstance(self.maker, CmdFill) and not self.is_read


class _Stretch(NamedTuple):
    low: int
    high: int
    buffer: Tenant


class Occupancy:
    def __init__(self) -> None:
        self._buffers: dict[Tenant, None] = {}
        self._stretches: list[_Stretch] = []
        """Whose contents each byte has, by offset."""

    @property
    def buffers(self) -> list[Tenant]:
        return list(self._buffers)

    def remaining(self) -> list[Tenant]:
        """Those whose contents are still there."""
        return [
            stretch.buffer
            for stretch in self._stretches
            if stretch.high - stretch.low == stretch.buffer.size
        ]

    def read(self, low: int, high: int, now: int) -> None:
        """Buffers that overlap and are read as one are one, as a tensor and its padding are."""
        seen = dict.fromkeys(
            [stretch.buffer for stretch in self._stretches[self._meeting(low, high)]]
        )
        whole: Tenant | None = None
        for buffer in sorted(seen, key=lambda each: (each.offset, -each.size)):
            buffer.end, buffer.is_read = now, True
            if whole and buffer.offset + buffer.size <= whole.offset + whole.size <= high:
                if whole.start <= buffer.start:
                    self._buffers.pop(buffer, None)
                    self._assign(buffer.offset, buffer.offset + buffer.size, whole)
            elif buffer.offset >= low:
                whole = buffer

    def write(self, low: int, high: int, now: int, op: Op) -> None:
        """A write to what is read at the same moment is one in place, as is one to padding."""
        stretches = self._stretches[self._meeting(low, high)]
        is_inside = len(stretches) == 1 and stretches[0].low <= low and high <= stretches[0].high
        if is_inside and (stretches[0].buffer.end == now or stretches[0].buffer.is_padding):
            stretches[0].buffer.end = now
            return
        buffer = Tenant(op, low, high - low, now, now)
        self._buffers[buffer] = None
        self._assign(low, high, buffer)

    def _meeting(self, low: int, high: int) -> slice:
        first = bisect_right(self._stretches, low, key=lambda stretch: stretch.high)
        return slice(first, bisect_left(self._stretches, high, key=lambda stretch: stretch.low))

    def _assign(self, low: int, high: int, buffer: Tenant) -> None:
        meeting = self._meeting(low, high)
        old = self._stretches[meeting]
        below = [stretch._replace(high=low) for stretch in old[:1] if stretch.low < low]
        above = [stretch._replace(low=high) for stretch in old[-1:] if stretch.high > high]
        self._stretches[meeting] = [*below, _Stretch(low, high, buffer), *above]
