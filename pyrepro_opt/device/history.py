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
from pyrepro_opt.device.footprint import Footprint
from pyrepro_opt.device.tasks import Ancestry, Span


class Mode(Enum):
    """How bytes are touched. Two reads never race, and nor do two atomic updates."""

    READ = "reads"
    WRITE = "writes"
    ATOMIC = "atomically updates"


class TaskAccess(NamedTuple):
    """One read or write of some bytes, by a task or by the host."""

    span: Span
    origin: object
    mode: Mode
    footprint: Footprint

    @property
    def party(self) -> Party:
        return self.span.party(self.origin)


class _Frontier:
    """Accesses that something must follow, with one bit a task so that all are tested at once."""

    __slots__ = ("accesses", "bits", "low")

    def __init__(self) -> None:
        self.accesses: dict[int, TaskAccess] = {}
        self.low = self.bits = 0

    def unordered(self, ancestry: Ancestry) -> TaskAccess | None:
        """The latest access that does not happen before `ancestry`."""
        shift = ancestry.floor - self.low
        if shift >= 0:
            base, missing = ancestry.floor, self.bits >> shift & ~ancestry.bits
        else:
            base, missing = self.low, self.bits & ~(ancestry.bits >> -shift)
        return self.accesses[base + missing.bit_length() - 1] if missing else None

    def include(self, access: TaskAccess) -> None:
        number = access.span.number
        if not self.bits:
            self.low = number
        elif number < self.low:
            self.bits <<= self.low - number
            self.low = number
        self.bits |= 1 << (number - self.low)
        self.accesses[number] = access

    def advance(self, access: TaskAccess, ancestry: Ancestry) -> None:
        """Adds an access, which stands for the rest if it follows them all."""
        if self.bits and self.unordered(ancestry) is None:
            self.accesses.clear()
            self.bits = 0
        self.include(access)


class _Index:
    """Frontiers by footprint. Those of like extent share a sorted list, which bounds a search."""

    __slots__ = ("by_extent", "frontiers")

    def __init__(self) -> None:
        self.frontiers: dict[Footprint, _Frontier] = {}
        self.by_extent: dict[int, list[Footprint]] = {}

    def frontier(self, footprint: Footprint) -> _Frontier:
        found = self.frontiers.get(footprint)
        if found is None:
            found = self.frontiers[footprint] = _Frontier()
            insort(self.by_extent.setdefault(_extent_class(footprint), []), footprint)
        return found

    def remove(self, footprint: Footprint) -> None:
        del self.frontiers[footprint]
        row = self.by_extent[_extent_class(footprint)]
        del row[bisect_left(row, footprint)]

    def overlapping(
        self, footprint: Footprint, share: Callable[[Footprint, Footprint], bool]
    ) -> list[Footprint]:
        start, stop = footprint.start, footprint.stop
        return [
            other
            for width, row in self.by_extent.items()
            for other in row[bisect_left(row, (start - (1 << width),)) : bisect_left(row, (stop,))]
            if other.stop > start
            and (
                not (footprint.counts or other.counts)
                or other == footprint
                or share(footprint, other)
            )
        ]


def _extent_class(footprint: Footprint) -> int:
    return (footprint.stop - footprint.start).bit_length()


class History:
    """The live accesses to one buffer."""

    __slots__ = ("_atomics", "_reads", "_sources", "_writes")

    def __init__(self) -> None:
        self._reads, self._writes, self._atomics = _Index(), _Index(), _Index()
        # For each footprint read, the changes to it, so that reading it again needs no search.
        self._sources: dict[Footprint, _Frontier] = {}

    def record(
        self, access: TaskAccess, ancestry: Ancestry, share: Callable[[Footprint, Footprint], bool]
    ) -> TaskAccess | None:
        """Remembers `access`, or returns an earlier one that it races with.

        `share` says whether two footprints have a byte in common.
        """
        footprint = access.footprint
        if access.mode is Mode.READ:
            sources = self._sources.get(footprint) or self._changes_to(footprint, share)
            if rival := sources.unordered(ancestry):
                return rival
            self._sources[footprint] = sources
            self._reads.frontier(footprint).advance(access, ancestry)
            return None

        overwrites = access.mode is Mode.WRITE
        rivals = [self._reads, self._writes]
        if overwrites:
            rivals.append(self._atomics)
        met = [(index, other) for index in rivals for other in index.overlapping(footprint, share)]
        for index, other in met:
            if rival := index.frontiers[other].unordered(ancestry):
                return rival
        for index, other in met:
            if overwrites and footprint.covers(other):
                index.remove(other)
                if index is self._reads:
                    del self._sources[other]
            elif index is self._reads:
                self._sources[other].advance(access, ancestry)
        (self._writes if overwrites else self._atomics).frontier(footprint).advance(
            access, ancestry
        )
        return None

    def unordered(self, ancestry: Ancestry) -> TaskAccess | None:
        """Any access, to any bytes, that does not happen before `ancestry`."""
        for index in (self._writes, self._atomics, self._reads):
            for frontier in index.frontiers.values():
                if access := frontier.unordered(ancestry):
                    return access
        return None

    def is_changed_since(
        self, footprint: Footprint, then: Ancestry, share: Callable[[Footprint, Footprint], bool]
    ) -> bool:
        """Whether some write to these bytes does not happen before `then`."""
        return self._changes_to(footprint, share).unordered(then) is not None

    def _changes_to(
        self, footprint: Footprint, share: Callable[[Footprint, Footprint], bool]
    ) -> _Frontier:
        changes = _Frontier()
        for index in (self._writes, self._atomics):
            for other in index.overlapping(footprint, share):
                for access in index.frontiers[other].accesses.values():
                    changes.include(access)
        return changes
