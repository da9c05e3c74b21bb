"""The bytes of an extent whose numbers are all known."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, product

from pyrepro_opt.ir.tuples import NamedTuple

__all__ = ["Box", "box_of", "common_bytes"]

_MOST_RUNS = 4096


class Box(NamedTuple):
    """Runs of `length` bytes from `first`, repeated along axes of a size and a stride."""

    first: int
    end: int
    length: int
    axes: tuple[tuple[int, int], ...] = ()

    @property
    def is_listed(self) -> bool:
        """Whether `common_bytes` looks at all of its runs."""
        runs = 1
        for size, _ in self.axes:
            runs *= size
        return runs <= _MOST_RUNS

    def starts(self) -> list[int]:
        offsets = product(*[range(0, min(n, _MOST_RUNS) * by, by) for n, by in self.axes[::-1]])
        return sorted([self.first + sum(each) for each in islice(offsets, _MOST_RUNS)])


def box_of(numbers: Sequence[int], width: int) -> Box:
    """From the values of `Extent.numbers`. An empty one ends where it starts."""
    first, length, axes = numbers[0], width, []
    for start, size, stride in zip(numbers[1::4], numbers[2::4], numbers[3::4], strict=True):
        if size <= 0:
            return Box(0, 0, 0)
        first += start * stride + min((size - 1) * stride, 0)
        if size > 1 and stride:
            axes.append((size, abs(stride)))
    axes.sort(key=lambda axis: axis[1])
    while axes and axes[0][1] <= length:
        size, stride = axes.pop(0)
        length += (size - 1) * stride
    return Box(first, first + length + sum([(n - 1) * by for n, by in axes]), length, tuple(axes))


@lru_cache(maxsize=4096)
def common_bytes(a: Box, b: Box) -> tuple[int, int] | None:
    """The start and the end of the first run of bytes that is in both."""
    mine, theirs, i, j = a.starts(), b.starts(), 0, 0
    while i < len(mine) and j < len(theirs):
        my_end, their_end = mine[i] + a.length, theirs[j] + b.length
        if (first := max(mine[i], theirs[j])) < min(my_end, their_end):
            return first, min(my_end, their_end)
        i, j = (i + 1, j) if my_end <= their_end else (i, j + 1)
    return None
