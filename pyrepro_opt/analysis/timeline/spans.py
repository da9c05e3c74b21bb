"""Byte ranges with symbolic ends, and what can be proved or shown of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import islice, product

from pyrepro_opt.analysis.numbers.prover import is_impossible, is_nonnegative
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Atom, Symbolic, number
from pyrepro_opt.ir.tuples import NamedTuple

LAST_BYTE = 1 << 62
_TRIES = 2000


class Truth(Enum):
    NO = 0
    MAYBE = 1
    YES = 2


class ByteRange(NamedTuple):
    start: Symbolic
    end: Symbolic
    is_exact: bool = True
    """Whether all of it is touched. If not, it is only an upper bound."""
    counts: tuple[Symbolic, ...] = ()
    """The sizes of the box that it holds. If one of them is zero, nothing is touched."""

    @property
    def limits(self) -> tuple[int, int]:
        """The bytes that it stays within, whatever its unknowns are."""
        return int(max(self.start.low, 0)), int(min(self.end.high, LAST_BYTE))

    @property
    def unknowns(self) -> tuple[Atom, ...]:
        return tuple([a for each in (self.start, self.end, *self.counts) for a in each.unknowns])

    @property
    def if_touched(self) -> list[Symbolic]:
        """Numbers that are not negative if anything is."""
        return [each - 1 for each in self.counts]

    def is_far_from(self, other: ByteRange) -> bool:
        """Whether their bounds alone keep them apart, which needs no arithmetic on polynomials."""
        return self.end.high <= other.start.low or other.end.high <= self.start.low

    def moved(self, by: Symbolic) -> ByteRange:
        return ByteRange(self.start + by, self.end + by, self.is_exact, self.counts)

    def substitute(self, values: dict[Atom, Symbolic]) -> ByteRange:
        start, end, *counts = (each.substitute(values) for each in (*self[:2], *self.counts))
        return ByteRange(start, end, self.is_exact, tuple(counts))

    def widened(self) -> ByteRange:
        low, high = self.limits
        return ByteRange(number(low), number(high), is_exact=False)


EVERYTHING = ByteRange(ZERO, number(LAST_BYTE))


def overlap(a: ByteRange, b: ByteRange, given: Sequence[Symbolic] = ()) -> Truth:
    """YES also where they meet unless a dynamic size is zero. Each `given` is not negative."""
    if a.is_far_from(b):
        return Truth.NO
    gaps = [_distance(x.start, y.end) for x, y in ((b, a), (a, b), (a, a), (b, b))]
    if is_impossible([gap - 1 for gap in gaps], [*given, *a.if_touched, *b.if_touched]):
        return Truth.NO
    is_sure = a.is_exact and b.is_exact and all(_is_positive(gap, a, b) for gap in gaps)
    return Truth.YES if is_sure else Truth.MAYBE


def _distance(start: Symbolic, end: Symbolic) -> Symbolic:
    """Between two bytes of a buffer it cannot overflow, even if the way to each of them may."""
    gap = end - start
    plain = gap.without_wraps(1 << 64)
    return plain if plain.magnitude < LAST_BYTE else gap


def exceeds(span: ByteRange, end: Symbolic, given: Sequence[Symbolic] = ()) -> Truth:
    if span.end is end or is_nonnegative(end - span.end, [*given, *span.if_touched]):
        return Truth.NO
    return Truth.YES if _is_positive(span.end - end, span) else Truth.MAYBE


def _is_positive(value: Symbolic, *spans: ByteRange) -> bool:
    """As long as no dynamic size of the spans is zero."""
    if value.low > 0:
        return True
    lengths = [each for span in spans for each in (span.end - span.start, *span.counts)]
    sizes = [atom for each in lengths for atom in each.unknowns if atom.low == 0 and atom.high > 1]
    return is_nonnegative(value.substitute({e: e.value + e.divisor for e in sizes}) - 1)


def can_all_hold(conditions: Sequence[Symbolic]) -> bool:
    """Whether a short search finds unknowns for which no condition is zero."""
    groups: list[tuple[dict[Atom, None], list[Symbolic]]] = []
    for condition in dict.fromkeys(conditions):
        unknowns, members = dict.fromkeys(condition.unknowns), [condition]
        for group in [each for each in groups if not unknowns.keys().isdisjoint(each[0])]:
            groups.remove(group)
            unknowns.update(group[0])
            members += group[1]
        groups.append((unknowns, members))
    return all(_has_example(list(unknowns), members) for unknowns, members in groups)


def _has_example(unknowns: list[Atom], conditions: list[Symbolic]) -> bool:
    marks = {mark for each in conditions for mark in _numbers_in(each)} | {0, 1}
    near = {mark * times + step for mark in marks for times in range(-1, 5) for step in (-1, 0, 1)}
    ordered = sorted(near, key=lambda each: (abs(each), each))
    choices = [
        [n for n in ordered if atom.low <= n <= atom.high and n % atom.divisor == 0]
        for atom in unknowns
    ]
    examples = (dict(zip(unknowns, each, strict=True)) for each in product(*choices))
    return any(
        all(condition.substitute(example).constant for condition in conditions)
        for example in islice(examples, _TRIES)
    )


def _numbers_in(value: Symbolic) -> Iterator[int]:
    for monomial, factor in value.terms.items():
        yield abs(factor)
        for atom in monomial:
            for argument in atom.arguments:
                yield from _numbers_in(argument)
