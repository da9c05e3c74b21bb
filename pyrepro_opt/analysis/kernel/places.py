"""Where in the grid a core is: as unknowns for the proofs, and as numbers for a run."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from pyrepro_opt.analysis.numbers.symbolic import ONE, ZERO, Atom, number, unknown
from pyrepro_opt.dialects.hivm.launch import MOST_BLOCKS, Grid
from pyrepro_opt.dialects.hivm.machine import SUB_BLOCKS_PER_BLOCK
from pyrepro_opt.ir.tuples import NamedTuple

__all__ = ["SUB_BLOCK", "Place", "Seat", "is_place"]

_PLACE = "a place in the grid"
SUB_BLOCK = unknown(_PLACE, 0, SUB_BLOCKS_PER_BLOCK - 1)


def is_place(atom: Atom) -> bool:
    """Whether it is a program id, a size of the grid or the sub-block index."""
    return atom.subject is _PLACE


class Seat(NamedTuple):
    """One core of one launch."""

    grid: Grid = Grid()
    block: int = 0
    sub_block: int = 0


class Place:
    """The program ids of any block. The halves of a kernel share one.

    A size of None is left to the caller. A kernel that is not Triton's has only the first axis.
    """

    def __init__(self, sizes: Sequence[int | None]) -> None:
        self.sizes = [unknown(_PLACE, 1, MOST_BLOCKS) if n is None else number(n) for n in sizes]
        self.ids = [ZERO if n == ONE else unknown(_PLACE, 0, n.high - 1) for n in self.sizes]
        self.axes = [axis for axis, size in enumerate(self.sizes) if size != ONE]
        """Those along which blocks can differ."""
        self.is_fixed = None not in sizes
        x, y, z = self.ids
        self.block = (x * self.sizes[1] + y) * self.sizes[2] + z
        self.blocks = prod(self.sizes, start=ONE)
        self.facts = [n - 1 - id for n, id in zip(self.sizes, self.ids, strict=True) if n.unknowns]
        """Numbers that are not negative."""

    def grid(self, size: int) -> Grid:
        """With that many blocks along each axis that is left to the caller."""
        return Grid(*[each.constant or size for each in self.sizes])

    def at(self, seat: Seat) -> dict[Atom, int]:
        numbers = *seat.grid, *seat.grid.program_ids(seat.block), seat.sub_block
        pairs = zip((*self.sizes, *self.ids, SUB_BLOCK), numbers, strict=True)
        return {each.atom: value for each, value in pairs if each.atom}
