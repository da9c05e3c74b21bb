"""Which bytes of a buffer an access touches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]


class Footprint(NamedTuple):
    """Runs of `run` bytes within `[start, stop)`, repeated by `counts` at `strides`.

    A plain range has no counts. Strides are positive and descend.
    """

    start: int
    stop: int
    run: int
    counts: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()

    @classmethod
    def strided(
        cls, offset: int, sizes: Sequence[int], strides: Sequence[int], itemsize: int
    ) -> "Footprint":
        """The simplest footprint with the same bytes as a strided view."""
        axes = []
        start = offset
        for size, stride in zip(sizes, strides, strict=True):
            if size <= 0:
                return cls(offset, offset + size, size)
            if size > 1 and stride:
                start += min(0, (size - 1) * stride)
                axes.append((abs(stride), size))
        run = extent = itemsize
        counts: tuple[int, ...] = ()
        steps: tuple[int, ...] = ()
        for stride, size in sorted(axes):
            extent += (size - 1) * stride
            if not counts and stride <= run:
                run = extent
            else:
                counts, steps = (size, *counts), (stride, *steps)
        return cls(start, start + extent, run, counts, steps)

    def over(self, data: Bytes) -> Bytes:
        """These bytes of `data`, without a copy."""
        if not self.counts:
            return data[self.start : self.stop]
        shape, strides = (*self.counts, self.run), (*self.strides, 1)
        return np.ndarray(shape, np.uint8, data.data, self.start, strides)

    def covers(self, other: "Footprint") -> bool:
        """Whether every byte of `other` is one of ours. May miss it when we are strided."""
        if self.counts:
            return self == other
        return self.start <= other.start and other.stop <= self.stop

    def first_shared(self, other: "Footprint") -> range:
        """The first run of bytes that two overlapping footprints share."""
        if not self.counts and not other.counts:
            return range(max(self.start, other.start), min(self.stop, other.stop))
        ours, theirs = np.zeros((2, max(self.stop, other.stop) + 1), np.uint8)
        self.over(ours)[...] = 1
        other.over(theirs)[...] = 1
        shared = ours & theirs
        start = int(shared.argmax())
        return range(start, start + int(shared[start:].argmin()))
