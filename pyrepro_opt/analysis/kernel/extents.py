"""The bytes that a memref covers, and whether two such sets can meet."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from math import gcd, inf

from pyrepro_opt.analysis.numbers.prover import is_impossible
from pyrepro_opt.analysis.numbers.symbolic import ONE, ZERO, Atom, Symbolic, unknown
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.tuples import NamedTuple

__all__ = ["Axis", "Extent", "Memory", "later_unknowns", "may_meet", "span"]


class Memory(NamedTuple):
    """An argument or an allocation, or else all of an address space, reached by address."""

    space: str
    root: Value | None = None


class Axis(NamedTuple):
    """`size` neighbouring indices from `start`, out of `limit`. The stride is in bytes."""

    start: Symbolic
    size: Symbolic
    stride: Symbolic
    limit: Symbolic


class Extent:
    """A box of elements of `width` bytes, in a frame whose index 0 lies at `origin`.

    Without a memory it may be anywhere.
    """

    def __init__(
        self, memory: Memory | None, origin: Symbolic, axes: Iterable[Axis], width: int
    ) -> None:
        self.memory = memory
        self.origin = origin
        self.axes = tuple(axes)
        self.width = width

    def mapped(self, change: Callable[[Symbolic], Symbolic]) -> Extent:
        axes = [Axis(*map(change, axis)) for axis in self.axes]
        return Extent(self.memory, change(self.origin), axes, self.width)

    def substitute(self, values: Mapping[Atom, Symbolic | int]) -> Extent:
        return self.mapped(lambda each: each.substitute(values)) if values else self

    @cached_property
    def numbers(self) -> tuple[Symbolic, ...]:
        return self.origin, *[each for axis in self.axes for each in axis]

    @cached_property
    def _ends(self) -> tuple[Symbolic, Symbolic]:
        first = end = self.origin + sum([axis.start * axis.stride for axis in self.axes], ZERO)
        if any(axis.stride.low < 0 and axis.size != ONE for axis in self.axes):
            return unknown(), unknown()
        for axis in self.axes:
            end += (axis.size - 1) * axis.stride
        return first, end + self.width

    @property
    def first(self) -> Symbolic:
        return self._ends[0]

    @property
    def end(self) -> Symbolic:
        """Just past its last byte."""
        return self._ends[1]

    @cached_property
    def runs(self) -> tuple[float, int]:
        """It consists of runs of at most so many bytes, which start a multiple of so many apart.

        The second is 0 if there is just one run.
        """
        length: float = self.width
        pitch = 0
        for axis in sorted(self.axes, key=lambda axis: axis.stride.high):
            if axis.size.high > 1 and axis.stride.constant == length:
                length *= axis.size.high
            elif axis.size.high > 1:
                pitch = gcd(pitch, axis.stride.divisor)
        return length, pitch

    @cached_property
    def is_fixed(self) -> bool:
        return all(each.constant is not None for each in self.numbers)

    @property
    def is_solid(self) -> bool:
        """Whether it is every byte from `first` to `end`."""
        strides = [axis for axis in self.axes if axis.size != ONE]
        inner = [ONE * self.width, *[axis.size * axis.stride for axis in reversed(strides)]]
        return all(a.stride == b for a, b in zip(reversed(strides), inner, strict=False))

    @cached_property
    def frame(self) -> Extent | None:
        """All that its indices could reach. None if it is known to go beyond that on purpose."""
        if any(
            each.start.high < 0 or (each.limit - each.start - each.size).high < 0
            for each in self.axes
        ):
            return None
        axes = [axis._replace(start=ZERO, size=axis.limit) for axis in self.axes]
        return Extent(self.memory, self.origin, axes, self.width)

    def any_element(self) -> tuple[Symbolic, list[Symbolic]]:
        """The address of one at unknown indices, and numbers that are not negative if it exists."""
        address, inside = self.origin, []
        for start, size, stride, _ in self.axes:
            index = ZERO if size == ONE else unknown(None, 0, max(size.high - 1, 0))
            address += (start + index) * stride
            inside.append(size - 1 - index)
        return address, inside

    def later_in(self, loop: object, iteration: Symbolic) -> Extent:
        """The same extent in any later iteration of a loop."""
        return self.substitute(later_unknowns(self.numbers, loop, iteration))


def later_unknowns(
    numbers: Iterable[Symbolic], loop: object, iteration: Symbolic, distance: int | None = None
) -> dict[Atom, Symbolic]:
    """What those of the numbers become so many iterations later, or any number of them."""
    values = {}
    for atom in {each: None for number in numbers for each in number.unknowns}:
        if atom == iteration.atom:
            values[atom] = iteration + (distance or unknown(None, 1, iteration.high))
        elif loop in atom.loops:
            values[atom] = unknown(atom.subject, atom.low, atom.high, atom.divisor)
    return values


def span(memory: Memory | None, first: Symbolic, length: Symbolic) -> Extent:
    return Extent(memory, first, [Axis(ZERO, length, ONE, length)], 1)


def may_meet(a: Extent, b: Extent, given: Sequence[Symbolic] = ()) -> bool:
    """Whether they can share a byte. An unknown that both mention has one value in both.

    Each number that is `given` is known not to be negative.
    """
    if a.memory is None or b.memory is None:
        return True
    if a.memory != b.memory or a.end.high <= b.first.low or b.end.high <= a.first.low:
        return False
    if (b.first - a.end).low >= 0 or (a.first - b.end).low >= 0:
        return False
    if _interleave(a, b) or _are_apart_in_one_frame(a, b) or _have_frames_apart(a, b):
        return False
    if (a.is_fixed and b.is_fixed) or not (given or _is_intricate(a) or _is_intricate(b)):
        return True
    if _may_wrap_around(b.first - a.first):
        return True
    (mine, in_mine), (theirs, in_theirs) = a.any_element(), b.any_element()
    touching = [mine + a.width - 1 - theirs, theirs + b.width - 1 - mine]
    return not is_impossible([*touching, *in_mine, *in_theirs], given)


def _may_wrap_around(distance: Symbolic) -> bool:
    """Whether it went through a cast that can overflow. The prover would search long, in vain."""
    return any(each.kind == "mod" and each.high >= (1 << 32) - 1 for each in distance.atoms)


def _is_intricate(extent: Extent) -> bool:
    """Whether the prover could know more of it than ranges and residues tell."""
    terms = [monomial for number in extent.numbers for monomial in number.terms]
    return any(len(monomial) > 1 or (monomial and monomial[0].arguments) for monomial in terms)


def _have_frames_apart(a: Extent, b: Extent) -> bool:
    """A subview stays within the memref that it is taken from, or it is out of bounds."""
    mine, theirs = a.frame, b.frame
    if mine is None or theirs is None:
        return False
    return (theirs.first - mine.end).low >= 0 or (mine.first - theirs.end).low >= 0


def _interleave(a: Extent, b: Extent) -> bool:
    """Whether the runs of each fall in the gaps between those of the other."""
    (mine, my_pitch), (theirs, their_pitch) = a.runs, b.runs
    distance, pitch = b.first - a.first, gcd(my_pitch, their_pitch)
    for modulus in (pitch, gcd(pitch, distance.period)):
        if modulus and mine + theirs <= modulus:
            rest = distance.without_wraps(modulus)
            if -inf < rest.low and rest.high - rest.low < modulus:
                low = rest.low % modulus
                if mine <= low and low + rest.high - rest.low + theirs <= modulus:
                    return True
            rest %= modulus
            if mine <= rest.low and rest.high + theirs <= modulus:
                return True
    return False


def _are_apart_in_one_frame(a: Extent, b: Extent) -> bool:
    """Two boxes of one array are apart if they are so along any axis."""
    if (a.origin, a.width, [x[2:] for x in a.axes]) != (b.origin, b.width, [x[2:] for x in b.axes]):
        return False
    steps = [*[(axis.stride, axis.limit) for axis in a.axes], (ONE * a.width, ONE)]
    if any((outer - stride * limit).low < 0 for (outer, _), (stride, limit) in pairwise(steps)):
        return False  # Different indices may then name the same byte.
    return any(
        (y.start - x.start - x.size).low >= 0 or (x.start - y.start - y.size).low >= 0
        for x, y in zip(a.axes, b.axes, strict=True)
    )
