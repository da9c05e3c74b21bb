"""Byte ranges with symbolic ends, and what can be proved or shown of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import islice, product
from typing import NamedTuple

from pyrepro_opt.analysis.numbers.symbolic import ZERO, Atom, Symbolic, number

LAST_BYTE = 1 << 62
_TRIES = 2000
_DEPTH = 3


class Truth(Enum):
    NO = 0
    MAYBE = 1
    YES = 2


class Span(NamedTuple):
    start: Symbolic
    end: Symbolic
    is_exact: bool = True
    """Whether all of it is touched. If not, it is only an upper bound."""

    @property
    def limits(self) -> tuple[int, int]:
        """The bytes that it stays within, whatever its unknowns are."""
        return int(max(self.start.low, 0)), int(min(self.end.high, LAST_BYTE))

    @property
    def unknowns(self) -> tuple[Atom, ...]:
        return (*self.start.unknowns, *self.end.unknowns)

    def is_far_from(self, other: Span) -> bool:
        """Whether their bounds alone keep them apart, which needs no arithmetic on polynomials."""
        return self.end.high <= other.start.low or other.end.high <= self.start.low

    def moved(self, by: Symbolic) -> Span:
        return Span(self.start + by, self.end + by, self.is_exact)

    def substitute(self, values: dict[Atom, Symbolic]) -> Span:
        return Span(self.start.substitute(values), self.end.substitute(values), self.is_exact)

    def widened(self) -> Span:
        low, high = self.limits
        return Span(number(low), number(high), is_exact=False)


EVERYTHING = Span(ZERO, number(LAST_BYTE))


def overlap(a: Span, b: Span) -> Truth:
    """YES also where they meet unless a dynamic size is zero."""
    if a.is_far_from(b):
        return Truth.NO
    gaps = [a.end - b.start, b.end - a.start, a.end - a.start, b.end - b.start]
    if _some_is_not_positive(gaps):
        return Truth.NO
    is_sure = a.is_exact and b.is_exact and all(_is_positive(gap, a, b) for gap in gaps)
    return Truth.YES if is_sure else Truth.MAYBE


def exceeds(span: Span, end: Symbolic) -> Truth:
    if span.end is end or never_negative(end - span.end):
        return Truth.NO
    return Truth.YES if _is_positive(span.end - end, span) else Truth.MAYBE


def never_negative(value: Symbolic, depth: int = _DEPTH) -> bool:
    if value.low >= 0:
        return True
    if value.high < 0 or not depth:
        return False
    return any(
        all(never_negative(case, depth - 1) for case in cases) for cases in _reductions(value)
    )


def _reductions(value: Symbolic) -> Iterator[list[Symbolic]]:
    """Lists of simpler numbers. If none in a list is negative, neither is `value`."""
    for monomial, factor in value.terms.items():
        if len(monomial) != 1:
            continue
        (atom,) = monomial
        rest = value - atom.value * factor
        if atom.kind == "div" and (by := atom.arguments[1].constant):
            yield [rest * by + (atom.arguments[0] - (by - 1) * (factor > 0)) * factor]
        elif atom.kind in ("min", "max"):
            cases = [rest + each * factor for each in atom.arguments]
            either_will_do = (atom.kind == "max") == (factor > 0)
            yield from [[case] for case in cases] if either_will_do else [cases]
    for selector in value.selectors[:1]:
        yield [value.substitute({selector: case}) for case in range(int(selector.high) + 1)]


def _some_is_not_positive(gaps: list[Symbolic], depth: int = _DEPTH) -> bool:
    if any(gap.high <= 0 for gap in gaps):
        return True
    selector = next((each for gap in gaps for each in gap.selectors), None)
    if selector is None or not depth:
        return any(never_negative(-gap) for gap in gaps)
    return all(
        _some_is_not_positive([gap.substitute({selector: case}) for gap in gaps], depth - 1)
        for case in range(int(selector.high) + 1)
    )


def _is_positive(value: Symbolic, *spans: Span) -> bool:
    """As long as no dynamic size of the spans is zero."""
    if value.low > 0:
        return True
    lengths = [span.end - span.start for span in spans]
    sizes = [atom for each in lengths for atom in each.unknowns if atom.low == 0 and atom.high > 1]
    return never_negative(value.substitute({e: e.value + e.divisor for e in sizes}) - 1)


def least(value: Symbolic) -> int:
    """Its value for the smallest dynamic sizes that are not zero."""
    smallest = {atom: int(min(max(atom.low, atom.divisor), atom.high)) for atom in value.unknowns}
    return value.substitute(smallest).offset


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
