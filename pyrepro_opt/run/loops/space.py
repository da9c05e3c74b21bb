"""Boxes of an iteration space, and operands as they look from inside one."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from pyrepro_opt.dialects.linalg.structured import Maps, bounds_fault, loop_sources
from pyrepro_opt.ir.affine import AffineExpr, AffineMap, Binary, Variable
from pyrepro_opt.ir.caches import attribute_cache
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.semantics.tensor import check_indices

Box = Sequence[range]
Loops = frozenset[int]
MOST_ELEMENTS = 1 << 21
"""A box is cut until no array that is made for it has more."""


def loop_sizes(maps: Maps, arrays: Sequence[Array]) -> tuple[int, ...]:
    """The trip counts. A nest of no loops gets one of a single trip, so that arrays stay arrays."""
    return _sizes(maps, tuple([array.shape for array in arrays]))


@attribute_cache
def _sizes(maps: Maps, shapes: tuple[tuple[int, ...], ...]) -> tuple[int, ...]:
    sources = loop_sources(maps)
    if len(sources) < maps[0].dims:
        raise ValueError("has a loop whose size no operand gives")
    sizes = tuple([shapes[operand][axis] for _, (operand, axis) in sorted(sources.items())])
    if fault := bounds_fault(maps, shapes, sizes):
        raise ValueError(fault)
    return sizes or (1,)


@attribute_cache
def loops_of(map: AffineMap) -> Loops:
    return frozenset(each.position for index in map.results for each in index.variables())


def boxes(
    sizes: Sequence[int], arrays: Collection[Loops], whole: Collection[int] = ()
) -> Iterator[Box]:
    """Cuts an iteration space into boxes in which no array has more than `MOST_ELEMENTS`.

    `arrays` gives the loops that each array spans. The loops in `whole` are never cut.
    """
    steps = [max(size, 1) for size in sizes]
    for loops in arrays:
        for loop in sorted(loops.difference(whole)):
            if (count := prod([steps[each] for each in loops])) > MOST_ELEMENTS:
                steps[loop] = max(steps[loop] * MOST_ELEMENTS // count, 1)
    cuts = [
        [range(start, min(start + step, size)) for start in range(0, size, step)]
        for size, step in zip(sizes, steps, strict=True)
    ]
    return product(*cuts)


def positions(box: Box, loop: int) -> Array:
    """The indices of one loop."""
    shape = [-1 if each == loop else 1 for each in range(len(box))]
    return np.arange(box[loop].start, box[loop].stop, dtype=np.int64).reshape(shape)


def is_linear(index: AffineExpr) -> bool:
    if not isinstance(index, Binary):
        return True
    return index.kind in ("+", "*") and is_linear(index.left) and is_linear(index.right)


@attribute_cache
def _slopes(map: AffineMap, count: int) -> list[list[int]] | None:
    """For each loop, how far one step moves each index. None if that varies."""
    if not all(is_linear(index) for index in map.results):
        return None
    origin, *moved = [
        map.evaluate([int(each == loop) for each in range(map.dims)]) for loop in range(-1, count)
    ]
    return [[to - start for to, start in zip(point, origin, strict=True)] for point in moved]


def _indices(array: Array, map: AffineMap, box: Box) -> tuple[Array, ...]:
    indices = map.evaluate([positions(box, loop) for loop in range(map.dims)])
    check_indices(indices, array.shape)
    return tuple([np.array(index, ndmin=len(box)) for index in indices])


@attribute_cache
def axis_loops(map: AffineMap) -> list[int] | None:
    """The loop of each axis, if the map does no more than to pick distinct loops."""
    loops = [index.position for index in map.results if isinstance(index, Variable)]
    return loops if len(set(loops)) == len(map.results) else None


def load(array: Array, map: AffineMap, box: Box) -> Array:
    """What the map picks: a view, if it is linear. A loop that it ignores gets an axis of 1."""
    if (loops := axis_loops(map)) is not None:
        cuts = [slice(t.start, t.stop) if loop in loops else None for loop, t in enumerate(box)]
        return array.transpose(sorted(range(len(loops)), key=loops.__getitem__))[tuple(cuts)]
    slopes = _slopes(map, len(box))
    if slopes is None:
        return array[_indices(array, map, box)]
    shape = [len(trips) if any(slope) else 1 for trips, slope in zip(box, slopes, strict=True)]
    first = map.evaluate([trips.start for trips in box[: map.dims]])
    moves = [[(n - 1) * step for step in slope] for n, slope in zip(shape, slopes, strict=True)]
    for side in (min, max):
        ends = [at + sum([side(move[axis], 0) for move in moves]) for axis, at in enumerate(first)]
        check_indices(ends, array.shape)
    strides = [sum([a * b for a, b in zip(s, array.strides, strict=True)]) for s in slopes]
    index: Any = (*[slice(start, None) for start in first], ...)
    corner = array[index]
    # The array interface, which `as_strided` goes through, cannot name the narrow floats.
    return as_strided(corner.view(f"V{array.itemsize}"), shape, strides).view(array.dtype)


def store(array: Array, map: AffineMap, box: Box, values: Any) -> None:
    if _slopes(map, len(box)) is None:
        array[_indices(array, map, box)] = values
    else:
        load(array, map, box)[...] = values
