"""Finds addresses for the buffers of one memory.

Bytes that two buffers share make one wait for the other. So the ways to share are tried from the
cheapest to the tightest, and the first that fits is taken.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import lcm
from random import Random

from pyrepro_opt.analysis.packing import layout as packing
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import aligned
from pyrepro_opt.passes.hivm.memory.buffers import OnChipBuffer
from pyrepro_opt.passes.hivm.memory.groups import Group, Joining, grouped
from pyrepro_opt.passes.hivm.memory.lifetimes import Lifetimes, members

Range = tuple[int, int]

_WAYS = (
    (Joining.FREE, True),
    (Joining.ONE_WAY, True),
    (Joining.FREE, False),
    (Joining.EQUAL, False),
    (Joining.EXACT, False),
)
"""What is joined, and whether a buffer between two pipes keeps its bytes all through its loop."""
_MOST_PLACINGS = 4000
"""How many times a buffer is placed in all, in the orders that are tried as a last resort."""


class AddressPlan(NamedTuple):
    """The addresses of the buffers of one memory, and whether any two of them share bytes."""

    addresses: dict[OnChipBuffer, list[int]]
    has_overlays: bool


class _Copy(NamedTuple):
    """One address that a group needs, and the points at which it does."""

    group: Group
    busy: int

    @property
    def start(self) -> int:
        return (self.busy & -self.busy).bit_length()


class _Stretch(NamedTuple):
    start: int
    end: int
    busy: int = 0
    occupant: _Copy | None = None
    """The last to be put there."""


def lay_out(
    buffers: Sequence[OnChipBuffer], free: list[Range], lifetimes: Lifetimes
) -> AddressPlan | None:
    """The layout within the free ranges that stalls the pipes least, as far as it can tell."""
    copies = _copies(grouped(buffers, lifetimes, Joining.NONE), holds=False)
    if (addresses := _side_by_side(copies, free)) is not None:
        return _plan(copies, addresses, has_overlays=False)
    for level, holds in _WAYS:
        copies = _copies(grouped(buffers, lifetimes, level), holds)
        if _peak(copies)[0] <= room_in(free) and (
            addresses := _overlaid(copies, free) or _packed(copies, free, packing.Effort.DEFAULT)
        ):
            return _plan(copies, addresses)
    return None


def squeeze(
    buffers: Sequence[OnChipBuffer], free: list[Range], lifetimes: Lifetimes
) -> AddressPlan | None:
    """Any layout that a longer search finds, whatever sync it takes."""
    levels = Joining.NARROWING, Joining.EXACT, Joining.EQUAL, Joining.NONE
    choices = [_copies(grouped(buffers, lifetimes, level), holds=False) for level in levels]
    choices = [copies for copies in choices if _peak(copies)[0] <= room_in(free)]
    for copies in choices:
        if addresses := _packed(copies, free, packing.Effort.DEFAULT) or _first_fit(copies, free):
            return _plan(copies, addresses)
    for copies in choices[:1]:
        if addresses := _packed(copies, free, packing.Effort.MAX):
            return _plan(copies, addresses)
    return None


def fullest(buffers: Sequence[OnChipBuffer], lifetimes: Lifetimes, level: Joining) -> list[Group]:
    """The groups that need their bytes when the most are needed."""
    copies = _copies(grouped(buffers, lifetimes, level), holds=False)
    _, point = _peak(copies)
    return list({each.group: None for each in copies if each.busy >> point & 1})


def room_in(free: list[Range]) -> int:
    return sum([end - start for start, end in free])


def _copies(groups: list[Group], holds: bool) -> list[_Copy]:
    return [_Copy(group, group.busy(holds)) for group in groups for _ in range(group.copies)]


def _plan(copies: list[_Copy], addresses: list[int], has_overlays: bool = True) -> AddressPlan:
    found: dict[OnChipBuffer, list[int]] = {}
    for copy, address in zip(copies, addresses, strict=True):
        for buffer in copy.group.buffers:
            found.setdefault(buffer, []).append(address)
    return AddressPlan(found, has_overlays)


def _peak(copies: list[_Copy]) -> tuple[int, int]:
    """The most bytes that are needed at once, and the point at which they are."""
    changes = [0] * (max([each.busy.bit_length() for each in copies], default=0) + 1)
    for group, busy in copies:
        for point in members(busy ^ busy << 1):
            changes[point] += group.size if busy >> point & 1 else -group.size
    return max((total, point) for point, total in enumerate(accumulate(changes)))


def _side_by_side(copies: list[_Copy], free: list[Range]) -> list[int] | None:
    left, addresses = list(free), []
    for group, _ in copies:
        for index, (start, end) in enumerate(left):
            if (address := aligned(start, group.alignment)) + group.size <= end:
                addresses.append(address)
                left[index] = address + group.size, end
                break
        else:
            return None
    return addresses


def _overlaid(copies: list[_Copy], free: list[Range]) -> list[int] | None:
    """In order of first use, each goes over dead ones if no pipe has to wait for that, or else on
    fresh bytes, or else over those that have been dead the longest."""
    stretches = [_Stretch(start, end) for start, end in free]
    addresses = [0] * len(copies)
    for index, copy in sorted(enumerate(copies), key=lambda pair: pair[1].start):
        best = min(_places(stretches, copy), default=None)
        if best is None:
            return None
        addresses[index] = start = best[-1]
        end = start + copy.group.size
        covered = [each for each in stretches if each.start < end and start < each.end]
        stretches = [
            *[each._replace(end=min(each.end, start)) for each in stretches if each.start < start],
            *[
                _Stretch(max(each.start, start), min(each.end, end), each.busy | copy.busy, copy)
                for each in covered
            ],
            *[each._replace(start=max(each.start, end)) for each in stretches if each.end > end],
        ]
    return addresses


def _places(stretches: list[_Stretch], copy: _Copy) -> Iterator[tuple[bool, int, int]]:
    """For each address at which it fits: whether that is more than a free overlay, the last point
    at which those bytes are used, and the address."""
    group = copy.group
    for index, first in enumerate(stretches):
        address, reached = aligned(first.start, group.alignment), first.start
        last, stalls = 0, False
        for at in range(index, len(stretches)):
            start, end, busy, occupant = stretches[at]
            if start > reached or busy & copy.busy:
                break
            reached, last = end, max(last, busy.bit_length())
            stalls = stalls or bool(occupant and group.stalls_for(occupant.group))
            if reached >= address + group.size:
                yield stalls or not last, last, address
                break


def _packed(copies: list[_Copy], free: list[Range], effort: packing.Effort) -> list[int] | None:
    """As tight as it gets if each keeps its bytes from its first use to its last."""
    lives = [
        packing.LiveBuffer(each.start, each.busy.bit_length(), each.group.size) for each in copies
    ]
    alignment = lcm(*[each.group.alignment for each in copies])
    start, end = max(free, key=lambda each: each[1] - each[0], default=(0, 0))
    base = aligned(start, alignment)
    if base + packing.lower_bound(lives) > end:
        return None
    packed = packing.pack(lives, alignment, effort)
    return [base + each for each in packed.offsets] if base + packed.height <= end else None


def _first_fit(copies: list[_Copy], free: list[Range]) -> list[int] | None:
    """Uses the gaps in a life, and every free range. What finds no room goes earlier next time."""
    order = sorted(range(len(copies)), key=lambda index: -copies[index].group.size)
    random = Random(0)
    for _ in range(max(_MOST_PLACINGS // len(copies), 1)):
        addresses: dict[int, int] = {}
        for turn, index in enumerate(order):
            group, busy = copies[index]
            taken = sorted(
                (address, address + copies[other].group.size)
                for other, address in addresses.items()
                if copies[other].busy & busy
            )
            if (address := _lowest_gap(group, taken, free)) is None:
                order.insert(random.randint(0, turn), order.pop(turn))
                break
            addresses[index] = address
        else:
            return [addresses[index] for index in range(len(copies))]
    return None


def _lowest_gap(group: Group, taken: list[Range], free: list[Range]) -> int | None:
    for start, end in free:
        address = aligned(start, group.alignment)
        for low, high in taken:
            if low >= address + group.size:
                break
            address = max(address, aligned(high, group.alignment))
        if address + group.size <= end:
            return address
    return None
