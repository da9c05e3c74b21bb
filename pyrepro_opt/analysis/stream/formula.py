"""The peak of a call as a formula of its inputs' dimensions.

The host computes a layout with a long chain of sums and maxima. Multiplied out, that is the largest
of some polynomials, and most of those are never above another. Rounding up to an alignment is taken
out of them, and summed up apart.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Atom, Symbolic, unknown
from pyrepro_opt.ir.tuples import NamedTuple

_MOST_CASES = 24


class Formula(NamedTuple):
    """For a number from the largest of the cases up to `slack` more."""

    cases: list[Symbolic]
    slack: int


def largest_at(sums: Sequence[Symbolic], values: Mapping[Atom, int]) -> int:
    """`values` has one for each unknown."""
    done: dict[Atom, Symbolic | None] = {}
    return max([each.substitute(values, done).offset for each in sums])


def largest_of(sums: Sequence[Symbolic]) -> Formula | None:
    """It holds over the ranges of the unknowns. None if it would have too many cases."""
    try:
        return _Expansion(sums).largest(sums)
    except _TooManyCases:
        return None


class _TooManyCases(Exception):
    pass


class _Expansion:
    def __init__(self, sums: Sequence[Symbolic]) -> None:
        outermost = [atom for each in sums for atom in each.atoms]
        atoms = closure(outermost, lambda atom: [a for each in atom.arguments for a in each.atoms])
        # Counted from their least values, `n * n - n` has no negative factor left.
        self._shift = {a: unknown(low=0) + int(a.low) for a in atoms if a.kind == "unknown"}
        self._shifted: dict[Symbolic, Symbolic] = {}
        self._shifted_atoms: dict[Atom, Symbolic | None] = {}
        self._inside: dict[Atom, Formula] = {}
        """Of a maximum, or of what is divided."""
        for atom in sorted(atoms, key=lambda atom: atom.depth):
            if atom.kind in ("max", "div"):
                self._inside[atom] = self.largest(atom.arguments[: 1 + (atom.kind == "max")])

    def largest(self, values: Sequence[Symbolic]) -> Formula:
        found = [self._expanded(each) for each in values]
        cases = self._pruned([case for each in found for case in each.cases])
        return Formula(cases, max([each.slack for each in found]))

    def _expanded(self, value: Symbolic) -> Formula:
        cases, slack = [ZERO], 0
        for monomial, factor in value.terms.items():
            term = self._term(monomial, factor)
            cases = self._pruned([a + b for a in cases for b in term.cases])
            slack += term.slack
        return Formula(cases, slack)

    def _term(self, monomial: tuple[Atom, ...], factor: int) -> Formula:
        if len(monomial) == 1 and factor > 0 and (inner := self._inside.get(atom := monomial[0])):
            by = 1 if atom.kind == "max" else atom.arguments[1].constant
            if by and by > 0 and factor % by == 0:  # Rounding down takes at most `by - 1` off.
                cases = [(each - (by - 1)) * (factor // by) for each in inner.cases]
                return Formula(cases, (inner.slack + by - 1) * (factor // by))
        return Formula([Symbolic({monomial: factor})], 0)

    def _pruned(self, cases: Iterable[Symbolic]) -> list[Symbolic]:
        kept: list[Symbolic] = []
        for case in dict.fromkeys(cases):
            if not any(self._is_at_least(each, case) for each in kept):
                kept = [*[each for each in kept if not self._is_at_least(case, each)], case]
            if len(kept) > _MOST_CASES:
                raise _TooManyCases
        return kept

    def _is_at_least(self, one: Symbolic, other: Symbolic) -> bool:
        for each in (one, other):
            if each not in self._shifted:
                self._shifted[each] = each.substitute(self._shift, self._shifted_atoms)
        return (self._shifted[one] - self._shifted[other]).low >= 0
