"""Gives buffers offsets so that those alive at the same time share no bytes.

The problem is NP-hard. `pack` starts from IREE's own layout, tries a few greedy orders, then
searches. It stops as soon as it meets the peak of live bytes, which most real programs allow.
"""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from heapq import heapify, heapreplace
from typing import NamedTuple

from pyrepro_opt.analysis.packing.skyline import Block, Search, section_loads

__all__ = ["Effort", "LiveBuffer", "Packing", "lower_bound", "pack", "pack_in_order"]


class LiveBuffer(NamedTuple):
    """Bytes that are alive from `start` to `end`, both included."""

    start: int
    end: int
    size: int


class Packing(NamedTuple):
    """An offset for each buffer, and where the highest one ends."""

    offsets: list[int]
    height: int


class Effort(Enum):
    """How long to search: milliseconds or seconds, but counted in steps."""

    DEFAULT = "default"
    MAX = "max"


_STEPS = {Effort.DEFAULT: 12_000, Effort.MAX: 12_000_000}
_WASTEFUL, _STEPS_IF_WASTEFUL = 1.1, 240_000  # a tenth of the memory is worth a tenth of a second
_STEPS_PER_BLOCK = 32  # about what an attempt takes if it meets no dead end
_ATTEMPTS_PER_BLOCK = 10  # a small problem whose bound is out of reach ends early
_LARGEST_SEARCH = 10_000  # the search's bit masks grow with the square of this
_LARGEST_RETRY = 4_000  # beyond this, each greedy order takes as long as reading the program
_SECTIONS_PER_BUCKET = 16


def lower_bound(buffers: Sequence[LiveBuffer]) -> int:
    """The most bytes alive at once. No packing is lower."""
    return max(section_loads(_as_blocks(buffers)), default=0)


def pack_in_order(buffers: Sequence[LiveBuffer], alignment: int = 1) -> Packing:
    """IREE's layout: each buffer in turn takes the tightest gap, or else goes on top."""
    if alignment < 1:
        raise ValueError(f"the alignment must be positive, not {alignment}")
    return _greedy(_as_blocks(buffers), range(len(buffers)), alignment, _tightest_gap)


def pack(
    buffers: Sequence[LiveBuffer], alignment: int = 1, effort: Effort = Effort.DEFAULT
) -> Packing:
    """The lowest packing found, which is `pack_in_order` unless another is strictly lower.

    Offsets are multiples of `alignment`. The height is not rounded up.
    """
    baseline = pack_in_order(buffers, alignment)
    # In units of the alignment every offset is aligned, so nothing below need care.
    blocks = _as_blocks([(start, end, -(-size // alignment)) for start, end, size in buffers])
    bound = max(section_loads(blocks), default=0)
    if baseline.height <= bound * alignment:
        return baseline
    units = _lowest_greedy(blocks, bound)
    steps = max(_STEPS[effort], _STEPS_IF_WASTEFUL * (units.height > bound * _WASTEFUL))
    if units.height > bound and len(blocks) * _STEPS_PER_BLOCK <= steps:
        units = min(units, _search(blocks, bound, steps), key=lambda found: found.height)
    found = _measured(buffers, [offset * alignment for offset in units.offsets])
    return found if found.height < baseline.height else baseline


def _as_blocks(buffers: Sequence[tuple[int, int, int]]) -> list[Block]:
    """Renumbers time as the fewest sections that keep the same buffers overlapping."""
    for start, end, size in buffers:
        if end < start or size < 0:
            raise ValueError(f"cannot pack {size} bytes alive from {start} to {end}")
    starts = sorted({start for start, _, _ in buffers})
    # Only the last start before each end matters: that is when the most is alive.
    moments = sorted({starts[bisect_right(starts, end) - 1] for _, end, _ in buffers})
    return [
        (bisect_left(moments, start), bisect_right(moments, end), size)
        for start, end, size in buffers
    ]


def _measured(buffers: Sequence[tuple[int, int, int]], offsets: list[int]) -> Packing:
    tops = (offset + size for offset, (_, _, size) in zip(offsets, buffers, strict=True))
    return Packing(offsets, max(tops, default=0))


_Taken = tuple[int, int, int, int, int]
"""A placed block: offset, age (the newest sorts first), top, first section, stop section."""

_Fit = Callable[[list[_Taken], int, int], int]


def _greedy(blocks: Sequence[Block], order: Iterable[int], alignment: int, fit: _Fit) -> Packing:
    """Places blocks one at a time, each where `fit` says, given its neighbours by offset."""
    # Buckets of time keep a block from looking at those far from it.
    buckets = range(max((stop for _, stop, _ in blocks), default=0) // _SECTIONS_PER_BUCKET + 1)
    alive_in: list[list[_Taken]] = [[] for _ in buckets]
    starting_in: list[list[_Taken]] = [[] for _ in buckets]
    offsets = [0] * len(blocks)
    for turn, index in enumerate(order):
        first, stop, size = blocks[index]
        low, high = first // _SECTIONS_PER_BUCKET, (stop - 1) // _SECTIONS_PER_BUCKET + 1
        nearby = alive_in[low].copy()
        for bucket in starting_in[low + 1 : high]:
            nearby += bucket
        neighbours = [other for other in nearby if other[4] > first and other[3] < stop]
        neighbours.sort()
        offsets[index] = offset = fit(neighbours, size, alignment)
        taken = offset, -turn, offset + size, first, stop
        starting_in[low].append(taken)
        for bucket in alive_in[low:high]:
            insort(bucket, taken)
    return _measured(blocks, offsets)


def _tightest_gap(neighbours: list[_Taken], size: int, alignment: int) -> int:
    best, tightest = 0, None
    free = aligned = 0
    for offset, _, top, _, _ in neighbours:
        room = offset - aligned
        if room >= size and (tightest is None or room < tightest):
            # As in IREE, a gap once chosen counts its padding too, which favours later ones.
            best, tightest = aligned, offset - free
        if top > free:
            free, aligned = top, top + -top % alignment
    return aligned if tightest is None else best


def _lowest_gap(neighbours: list[_Taken], size: int, alignment: int) -> int:
    free = 0
    for offset, _, top, _, _ in neighbours:
        if offset - free >= size:
            break
        if top > free:
            free = top + -top % alignment
    return free


def _greedy_orders(blocks: Sequence[Block]) -> Iterator[list[int]]:
    """Largest first; then blocks that live through the fullest moments, by size or by length."""

    def descending(keys: list[tuple[int, int]]) -> list[int]:
        return sorted(range(len(keys)), key=keys.__getitem__, reverse=True)

    yield descending([(size, stop - first) for first, stop, size in blocks])
    loads = section_loads(blocks)
    pressed = [(max(loads[first:stop]), stop - first, size) for first, stop, size in blocks]
    yield descending([(pressure, length) for pressure, length, _ in pressed])
    yield descending([(pressure, size) for pressure, _, size in pressed])


def _lowest_greedy(blocks: Sequence[Block], bound: int) -> Packing:
    tried = []
    for order in _greedy_orders(blocks):
        tried.append(_greedy(blocks, order, 1, _lowest_gap))
        if tried[-1].height <= bound or len(blocks) > _LARGEST_RETRY:
            break
    return min(tried, key=lambda packing: packing.height)


class _Part:
    """Blocks that can be packed on their own above `base`, and their best packing so far."""

    def __init__(self, blocks: Sequence[Block], members: list[int], base: int, bound: int) -> None:
        own = [blocks[i] for i in members]
        self.blocks = _as_blocks([(first, stop - 1, size) for first, stop, size in own])
        self.members = members
        self.base = base
        self.bound = bound - base
        self.best = _lowest_greedy(self.blocks, self.bound)
        self.search: Search | None = None
        self.attempts = 0

    def is_worth_an_attempt(self, steps: int) -> bool:
        count = len(self.blocks)
        affordable = min(_LARGEST_SEARCH, steps // _STEPS_PER_BLOCK)
        return count <= affordable and self.attempts < count * _ATTEMPTS_PER_BLOCK

    def improve(self, steps: int) -> int:
        """Makes one attempt at a lower packing, and returns the steps spent."""
        self.search = self.search or Search(self.blocks)
        # How far to go towards the bound. That prunes best, so it is often easiest to meet.
        percent = (100, 30, 15, 100, 1, 5)[self.attempts % 6]
        self.attempts += 1
        gain = max(1, (self.best.height - self.bound) * percent // 100)
        offsets, spent = self.search.attempt(self.best.height - gain, steps)
        if offsets is not None:
            self.best = _measured(self.blocks, offsets)
        return spent


def _search(blocks: Sequence[Block], bound: int, steps: int) -> Packing:
    """Spends the steps on whichever independent part is the tallest."""
    offsets = [0] * len(blocks)
    parts = [_Part(blocks, members, base, bound) for members, base in _split(blocks, offsets)]
    tallest = [(-part.base - part.best.height, index) for index, part in enumerate(parts)]
    heapify(tallest)
    while tallest and -tallest[0][0] > bound:
        index = tallest[0][1]
        part = parts[index]
        if not part.is_worth_an_attempt(steps):
            break
        steps -= part.improve(steps)
        heapreplace(tallest, (-part.base - part.best.height, index))
    for part in parts:
        for member, offset in zip(part.members, part.best.offsets, strict=True):
            offsets[member] = part.base + offset
    return _measured(blocks, offsets)


def _split(blocks: Sequence[Block], offsets: list[int]) -> Iterator[tuple[list[int], int]]:
    """Yields groups that overlap no other, each with the offset at which it may start.

    A block that lives as long as its whole group loses nothing by lying at the bottom. Those
    get their `offsets` here, and what remains of the group may fall apart further.
    """
    by_start = sorted((i for i, block in enumerate(blocks) if block[2]), key=blocks.__getitem__)
    pending = [(by_start, 0)]
    while pending:
        members, base = pending.pop()
        for group in _overlapping_runs(blocks, members):
            whole = blocks[group[0]][0], max(blocks[i][1] for i in group)
            rest, top = [], base
            for index in group:
                if blocks[index][:2] == whole:
                    offsets[index] = top
                    top += blocks[index][2]
                else:
                    rest.append(index)
            if top == base:
                yield group, base
            else:
                pending.append((rest, top))


def _overlapping_runs(blocks: Sequence[Block], by_start: list[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    reach = 0
    for index in by_start:
        first, stop, _ = blocks[index]
        if first >= reach:
            runs.append([])
        runs[-1].append(index)
        reach = max(reach, stop)
    return runs
