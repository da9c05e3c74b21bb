"""Finds addresses for the buffers of one memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import lcm
from typing import NamedTuple

from pyrepro_opt.analysis.packing import layout as packing
from pyrepro_opt.ir.types import aligned
from pyrepro_opt.passes.hivm.memory.buffers import OnChipBuffer

Range = tuple[int, int]
IsOrdered = Callable[[OnChipBuffer, OnChipBuffer], bool]
"""Whether two buffers could share bytes with no more sync than they have apart."""

_MOST_TRIED = 8


class AddressPlan(NamedTuple):
    """The addresses of the buffers of one memory, and whether any two of them share bytes."""

    addresses: dict[OnChipBuffer, list[int]]
    has_overlays: bool


class _Stretch(NamedTuple):
    start: int
    end: int
    occupant: OnChipBuffer | None
    """The last buffer to be put there."""


def lay_out(
    buffers: Sequence[OnChipBuffer], free: list[Range], is_ordered: IsOrdered
) -> AddressPlan | None:
    """The layout within the free ranges that stalls the pipes least, as far as it can tell."""
    by_start = sorted(buffers, key=lambda buffer: buffer.start)
    return (
        _side_by_side(buffers, free)
        or _overlaid(by_start, free, is_ordered)
        or _packed(buffers, free)
    )


def _side_by_side(buffers: Sequence[OnChipBuffer], free: list[Range]) -> AddressPlan | None:
    left, addresses = list(free), {buffer: list[int]() for buffer in buffers}
    for buffer in buffers:
        for _ in range(buffer.copies):
            for index, (start, end) in enumerate(left):
                if (address := aligned(start, buffer.alignment)) + buffer.size <= end:
                    addresses[buffer].append(address)
                    left[index] = address + buffer.size, end
                    break
            else:
                return None
    return AddressPlan(addresses, False)


def _overlaid(
    buffers: Sequence[OnChipBuffer], free: list[Range], is_ordered: IsOrdered
) -> AddressPlan | None:
    """Each buffer goes over dead ones if that costs nothing, or else on fresh bytes, or else over
    those that have been dead the longest."""
    stretches = [_Stretch(start, end, None) for start, end in free]
    addresses = {buffer: list[int]() for buffer in buffers}
    for buffer in buffers:
        for _ in range(buffer.copies):
            places = sorted(
                _places(stretches, buffer),
                key=lambda place: max([each.end for each in place[1]], default=-2),
            )
            if not places:
                return None
            overlays = islice((place for place in places if place[1]), _MOST_TRIED)
            costless = (at for at, under in overlays if all(is_ordered(a, buffer) for a in under))
            start = next(costless, places[0][0])
            end = start + buffer.size
            addresses[buffer].append(start)
            below = [
                each._replace(end=min(each.end, start)) for each in stretches if each.start < start
            ]
            above = [
                each._replace(start=max(each.start, end)) for each in stretches if each.end > end
            ]
            stretches = [*below, _Stretch(start, end, buffer), *above]
    return AddressPlan(addresses, True)


def _places(
    stretches: list[_Stretch], buffer: OnChipBuffer
) -> Iterator[tuple[int, list[OnChipBuffer]]]:
    """Each address at which it covers only free bytes and dead buffers, with those buffers."""
    for index, first in enumerate(stretches):
        address, reached, under = aligned(first.start, buffer.alignment), first.start, []
        for at in range(index, len(stretches)):
            start, end, occupant = stretches[at]
            if start > reached or (occupant and occupant.end >= buffer.start):
                break
            reached = end
            under += [occupant] if occupant else []
            if reached >= address + buffer.size:
                yield address, under
                break


def _packed(buffers: Sequence[OnChipBuffer], free: list[Range]) -> AddressPlan | None:
    """As tight as lifetimes allow, whatever sync that takes."""
    copies = [buffer for buffer in buffers for _ in range(buffer.copies)]
    lives = [packing.LiveBuffer(int(each.start), int(each.end), each.size) for each in copies]
    alignment = lcm(*[buffer.alignment for buffer in buffers])
    start, end = max(free, key=lambda each: each[1] - each[0], default=(0, 0))
    base = aligned(start, alignment)
    if base + packing.lower_bound(lives) > end:
        return None
    for effort in packing.Effort:
        packed = packing.pack(lives, alignment, effort)
        if base + packed.height <= end:
            addresses = {buffer: list[int]() for buffer in buffers}
            for buffer, offset in zip(copies, packed.offsets, strict=True):
                addresses[buffer].append(base + offset)
            return AddressPlan(addresses, True)
    return None
