"""Lays out slices of unknown size by saying which lies on which, so that any sizes are right.

The order comes from packing likely sizes. A slice then starts at the highest end among the
earlier ones that are alive with it, which the host computes when it knows the sizes.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence

from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.packing.layout import Effort, LiveBuffer, pack
from pyrepro_opt.dialects.stream.resource import Slice
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import aligned

_PACKED_AT = (1, 16, 1024)
_COMPARED_AT = (1, 2, 3, 4, 6, 8, 16, 64, 256, 1024, 4096)
_VARIED_ALONE = 4


class Stack(NamedTuple):
    supports: dict[int, list[int]]
    """For each slice, from the bottom up, those that it lies directly on."""
    summit: list[int]
    """The slices that none lies on."""

    def height(self, sizes: Sequence[int]) -> int:
        ends: dict[int, int] = {}
        for index, below in self.supports.items():
            ends[index] = max([ends[each] for each in below], default=0) + sizes[index]
        return max(ends.values())


def lower_stack(
    slices: Sequence[Slice], alignment: int, effort: Effort, rival: Callable[[Sequence[int]], int]
) -> Stack | None:
    """A stack that is lower than the `rival` layout for some likely sizes, and higher for none."""
    likely = _LikelySizes(slices, alignment)
    samples = list(likely.samples())
    bars = [rival(sizes) for sizes in samples]
    best, lowest = None, float(len(samples))
    for scale in _PACKED_AT:
        stack = _stacked(slices, likely.at(scale), effort)
        ratios = [stack.height(sizes) / bar for sizes, bar in zip(samples, bars, strict=True)]
        if max(ratios) <= 1 and sum(ratios) < lowest:
            best, lowest = stack, sum(ratios)
    return best


class _LikelySizes:
    def __init__(self, slices: Sequence[Slice], alignment: int) -> None:
        integers = Integers()
        self.alignment = alignment
        self.sizes = [integers.of(each.size) for each in slices]
        self.distinct = list(dict.fromkeys(self.sizes))
        self.unknowns = list(dict.fromkeys([u for size in self.distinct for u in size.unknowns]))

    def at(self, scale: int, only: object = None) -> list[int]:
        """The sizes if each unknown, or `only` one of them, is `scale` times its least value."""
        values = {
            each: each.divisor * (scale if only in (None, each) else 1) for each in self.unknowns
        }
        known = {size: max(size.substitute(values).constant or 0, 1) for size in self.distinct}
        return [aligned(known[size], self.alignment) for size in self.sizes]

    def samples(self) -> Iterator[list[int]]:
        yield from map(self.at, _COMPARED_AT)
        for unknown in self.unknowns[:_VARIED_ALONE]:
            yield self.at(_COMPARED_AT[-1], unknown)


def _stacked(slices: Sequence[Slice], sizes: Sequence[int], effort: Effort) -> Stack:
    buffers = [LiveBuffer(each.start, each.end, n) for each, n in zip(slices, sizes, strict=True)]
    offsets, _ = pack(buffers, effort=effort)
    moments = sorted({each.start for each in slices})
    uppermost: list[int | None] = [None] * len(moments)
    supports = {}
    for index in sorted(range(len(slices)), key=offsets.__getitem__):
        first = bisect_left(moments, slices[index].start)
        stop = bisect_right(moments, slices[index].end)
        supports[index] = [
            each for each in dict.fromkeys(uppermost[first:stop]) if each is not None
        ]
        uppermost[first:stop] = [index] * (stop - first)
    covered = {each for below in supports.values() for each in below}
    return Stack(supports, [index for index in supports if index not in covered])
