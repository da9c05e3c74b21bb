"""What an allocation holds over time, as the commands on it show.

After layout nothing names the slices of an allocation. But a write starts a buffer, and that is
alive until the last read that sees it. No layout gives two buffers the same bytes at the same time,
so those that meet in both are one: a tensor and its padding, or the slices of one tensor.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from pyrepro_opt.ir.interfaces import FillsRange
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple


class Use(NamedTuple):
    moment: int
    op: Op
    writes: bool
    is_placed: bool
    """Whether its range is known. If not, it was taken to touch all that it could."""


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
    uses: list[Use]
    """By moment."""
    is_read: bool = False

    @property
    def is_padding(self) -> bool:
        """A fill that nothing has read yet is there for what later writes leave out."""
        return isinstance(self.maker, FillsRange) and not self.is_read

    def add(self, use: Use) -> None:
        self.end, self.is_read = use.moment, self.is_read or not use.writes
        if self.uses[-1] != use:
            self.uses.append(use)

    def absorb(self, later: Tenant) -> None:
        high = max(self.offset + self.size, later.offset + later.size)
        self.offset = min(self.offset, later.offset)
        self.size, self.end = high - self.offset, max(self.end, later.end)
        self.uses += later.uses


class _Stretch(NamedTuple):
    low: int
    high: int
    buffer: Tenant


class _Owners:
    """Which buffer had each byte last."""

    def __init__(self) -> None:
        self.stretches: list[_Stretch] = []

    def within(self, low: int, high: int) -> list[_Stretch]:
        return self.stretches[self._meeting(low, high)]

    def assign(self, low: int, high: int, buffer: Tenant) -> None:
        meeting = self._meeting(low, high)
        old = self.stretches[meeting]
        below = [stretch._replace(high=low) for stretch in old[:1] if stretch.low < low]
        above = [stretch._replace(low=high) for stretch in old[-1:] if stretch.high > high]
        self.stretches[meeting] = [*below, _Stretch(low, high, buffer), *above]

    def _meeting(self, low: int, high: int) -> slice:
        first = bisect_right(self.stretches, low, key=lambda stretch: stretch.high)
        return slice(first, bisect_left(self.stretches, high, key=lambda stretch: stretch.low))


class Occupancy:
    def __init__(self) -> None:
        self._written: dict[Tenant, int] = {}
        """How many bytes the first write of each spans."""
        self._owners = _Owners()

    def read(self, low: int, high: int, use: Use) -> None:
        for stretch in self._owners.within(low, high):
            stretch.buffer.add(use)

    def write(self, low: int, high: int, use: Use, tensor: range) -> None:
        """`tensor` has the bytes of which these are a part. A write to what is read at the same
        moment is one in place, as is one to padding."""
        met = self._owners.within(low, high)
        is_inside = len(met) == 1 and met[0].low <= low and high <= met[0].high
        if is_inside and (met[0].buffer.end == use.moment or met[0].buffer.is_padding):
            met[0].buffer.add(use)
            return
        size = tensor.stop - tensor.start
        buffer = Tenant(use.op, tensor.start, size, use.moment, use.moment, [use])
        self._written[buffer] = high - low
        self._owners.assign(low, high, buffer)

    def keep_until(self, last: int) -> None:
        """For memory that is not freed: what it still holds is needed. Where a buffer was read
        and then partly overwritten, the rest of it is only left over."""
        for low, high, buffer in self._owners.stretches:
            if high - low == self._written[buffer] or not buffer.is_read:
                buffer.end = last

    def buffers(self) -> list[Tenant]:
        """In the order of their first writes. Ask once, when all commands are in."""
        owners, kept = _Owners(), dict[Tenant, None]()
        for buffer in self._written:
            met = [
                each.buffer for each in owners.within(buffer.offset, buffer.offset + buffer.size)
            ]
            alive = dict.fromkeys([each for each in met if each.end >= buffer.start])
            first, *others = sorted([*alive, buffer], key=lambda each: each.start)
            for other in others:
                first.absorb(other)
                kept.pop(other, None)
            kept[first] = None
            owners.assign(first.offset, first.offset + first.size, first)
        for buffer in kept:
            buffer.uses.sort(key=lambda use: use.moment)
        return list(kept)
