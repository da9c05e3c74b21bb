"""The race detector: the accesses to one buffer that a later access could still race with.

Accesses arrive in an order that happens-before allows. So once a write is found to follow an
earlier access and covers its bytes, whatever races with that access races with the write too,
and the access is forgotten.
"""

from bisect import bisect_left, insort
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from pyrepro_opt.device.errors import Party
from pyrepro_opt.device.layout import Layout
from pyrepro_opt.device.tasks import Ancestry, Span


class Mode(Enum):
    """How bytes are touched. Two reads never race, and nor do two atomic updates."""

    READ = "reads"
    WRITE = "writes"
    ATOMIC = "atomically updates"


class Access(NamedTuple):
    span: Span
    origin: object
    mode: Mode
    layout: Layout

    @property
    def party(self) -> Party:
        return self.span.party(self.origin)


class _Frontier:
    """Accesses that something must follow, with one bit a task so that all are tested at once."""

    __slots__ = ("accesses", "bits", "low")

    def __init__(self) -> None:
        self.accesses: dict[int, Access] = {}
        self.low = self.bits = 0

    def unordered(self, ancestry: Ancestry) -> Access | None:
        """The latest access that does not happen before `ancestry`."""
        shift = ancestry.floor - self.low
        if shift >= 0:
            base, missing = ancestry.floor, self.bits >> shift & ~ancestry.bits
        else:
            base, missing = self.low, self.bits & ~(ancestry.bits >> -shift)
        return self.accesses[base + missing.bit_length() - 1] if missing else None

    def include(self, access: Access) -> None:
        number = access.span.number
        if not self.bits:
            self.low = number
        elif number < self.low:
            self.bits <<= self.low - number
            self.low = number
        self.bits |= 1 << (number - self.low)
        self.accesses[number] = access

    def advance(self, access: Access, ancestry: Ancestry) -> None:
        """Adds an access, which stands for the rest if it follows them all."""
        if self.bits and self.unordered(ancestry) is None:
            self.accesses.clear()
            self.bits = 0
        self.include(access)


class _Index:
    """Frontiers by layout. Layouts of like extent share a sorted list, which bounds a search."""

    __slots__ = ("by_extent", "frontiers")

    def __init__(self) -> None:
        self.frontiers: dict[Layout, _Frontier] = {}
        self.by_extent: dict[int, list[Layout]] = {}

    def frontier(self, layout: Layout) -> _Frontier:
        found = self.frontiers.get(layout)
        if found is None:
            found = self.frontiers[layout] = _Frontier()
            insort(self.by_extent.setdefault(_extent_class(layout), []), layout)
        return found

    def remove(self, layout: Layout) -> None:
        del self.frontiers[layout]
        row = self.by_extent[_extent_class(layout)]
        del row[bisect_left(row, layout)]

    def overlapping(self, layout: Layout, share: Callable[[Layout, Layout], bool]) -> list[Layout]:
        start, stop = layout.start, layout.stop
        return [
            other
            for width, row in self.by_extent.items()
            for other in row[bisect_left(row, (start - (1 << width),)) : bisect_left(row, (stop,))]
            if other.stop > start
            and (not (layout.counts or other.counts) or other == layout or share(layout, other))
        ]


def _extent_class(layout: Layout) -> int:
    return (layout.stop - layout.start).bit_length()


class History:
    """The live accesses to one buffer."""

    __slots__ = ("_atomics", "_reads", "_sources", "_writes")

    def __init__(self) -> None:
        self._reads, self._writes, self._atomics = _Index(), _Index(), _Index()
        # For each layout read, the changes to it, so that reading it again needs no search.
        self._sources: dict[Layout, _Frontier] = {}

    def record(
        self, access: Access, ancestry: Ancestry, share: Callable[[Layout, Layout], bool]
    ) -> Access | None:
        """Remembers `access`, or returns an earlier one that it races with.

        `share` says whether two layouts have a byte in common.
        """
        layout = access.layout
        if access.mode is Mode.READ:
            sources = self._sources.get(layout) or self._changes_to(layout, share)
            if rival := sources.unordered(ancestry):
                return rival
            self._sources[layout] = sources
            self._reads.frontier(layout).advance(access, ancestry)
            return None

        overwrites = access.mode is Mode.WRITE
        rivals = [self._reads, self._writes]
        if overwrites:
            rivals.append(self._atomics)
        met = [(index, other) for index in rivals for other in index.overlapping(layout, share)]
        for index, other in met:
            if rival := index.frontiers[other].unordered(ancestry):
                return rival
        for index, other in met:
            if overwrites and layout.covers(other):
                index.remove(other)
                if index is self._reads:
                    del self._sources[other]
            elif index is self._reads:
                self._sources[other].advance(access, ancestry)
        (self._writes if overwrites else self._atomics).frontier(layout).advance(access, ancestry)
        return None

    def unordered(self, ancestry: Ancestry) -> Access | None:
        """Any access, to any bytes, that does not happen before `ancestry`."""
        for index in (self._writes, self._atomics, self._reads):
            for frontier in index.frontiers.values():
                if access := frontier.unordered(ancestry):
                    return access
        return None

    def _changes_to(self, layout: Layout, share: Callable[[Layout, Layout], bool]) -> _Frontier:
        changes = _Frontier()
        for index in (self._writes, self._atomics):
            for other in index.overlapping(layout, share):
                for access in index.frontiers[other].accesses.values():
                    changes.include(access)
        return changes
