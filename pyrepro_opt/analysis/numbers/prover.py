"""The one prover: whether a symbolic integer is at least zero, given that some others are.

It looks for a contradiction in the opposite claim. Atoms are taken apart from the outside in: a
quotient or remainder gives way to the inequalities that define it, and a minimum, maximum or choice
to its cases. What is left is linear but for products, and goes to `linear`. Each step keeps every
solution, so a contradiction in all cases is a proof. "No" only means that none was found.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, count
from math import gcd

from pyrepro_opt.analysis.numbers.linear import has_no_solution, ranges_of
from pyrepro_opt.analysis.numbers.models import has_model
from pyrepro_opt.analysis.numbers.symbolic import ONE, ZERO, Atom, Symbolic
from pyrepro_opt.ir.tuples import NamedTuple

__all__ = ["is_impossible", "is_nonnegative"]

_MOST_WORK = 8000
"""In terms looked at. So an answer is the same on every machine."""
_PRODUCT_COST = 10
_QUICK_STEPS = 2
_MOST_ROWS = 64
_MOST_SIGN_SPLITS = 3


def is_nonnegative(value: Symbolic, given: Iterable[Symbolic] = ()) -> bool:
    """Whether it is at least zero wherever all that is `given` is."""
    return value.low >= 0 or is_impossible([-value - 1], given)


def is_impossible(claims: Sequence[Symbolic], given: Iterable[Symbolic] = ()) -> bool:
    """Whether the claims cannot all be at least zero wherever all that is `given` is."""
    if any(each.high < 0 or _is_under_maximum(each) for each in claims):
        return True
    rows = [each for each in claims if each.low < 0]
    rows += _bearing_on(rows, given)
    if not rows or (len(rows) == 1 and _is_plain(rows[0])):
        return False
    pending, work = [_Case(rows)], 0
    for step in count():
        work += (case := pending.pop()).cost()
        if work > _MOST_WORK or (step == _QUICK_STEPS and has_model(rows)):
            break
        if (cases := case.refined()) is None:
            break
        if not (pending := pending + cases):
            return True
    return False


def _is_plain(value: Symbolic) -> bool:
    """Whether its range says all that there is to say."""
    return all(len(m) < 2 for m in value.terms) and not any(a.arguments for a in value.atoms)


def _bearing_on(rows: Sequence[Symbolic], given: Iterable[Symbolic]) -> list[Symbolic]:
    """The facts that are linked to the rows by common unknowns."""
    left, found = [each for each in given if each.low < 0], list[Symbolic]()
    linked = {atom for row in rows for atom in row.unknowns}
    while near := [each for each in left if not linked.isdisjoint(each.unknowns)]:
        found += near
        left = [each for each in left if each not in near]
        linked.update(*[each.unknowns for each in near])
    return found


class _Case(NamedTuple):
    rows: list[Symbolic]
    """Each is at least zero."""
    defined: frozenset[Atom] = frozenset()
    """The quotients and remainders whose definitions are among the rows."""
    signed: frozenset[Symbolic] = frozenset()
    """The sums whose sign has been split on."""

    def cost(self) -> int:
        terms = [monomial for row in self.rows for monomial in row.terms]
        return len(terms) * (_PRODUCT_COST if any(len(each) > 1 for each in terms) else 1)

    def refined(self) -> list[_Case] | None:
        """Simpler cases that cover it: none if it is contradictory. None if there is no way on."""
        if any(row.high < 0 for row in self.rows):
            return []
        rows = [row for row in dict.fromkeys(self.rows) if row.low < 0]
        if len(rows) > _MOST_ROWS:
            return None
        left = [a for row in rows for a in row.atoms if a.arguments and a not in self.defined]
        atom = max(left, key=lambda each: (each.depth, each), default=None)
        cases = list(self._replace(rows=rows).without(atom)) if atom else []
        if len(cases) != 1 and has_no_solution(_with_products(rows)):
            return []
        return cases or self._replace(rows=rows).by_sign()

    def without(self, atom: Atom) -> Iterator[_Case]:
        first, *others = atom.arguments
        if atom.kind == "div":
            (by,) = others
            rest = first - by * atom.value
            defined = self._replace(defined=self.defined | {atom})
            if by.high > 0:
                yield defined.also(by - 1, rest, by - 1 - rest)
            if by.low < 0 or by.high <= 0:
                yield defined.also(-by - 1, -rest, rest - by - 1)
        elif atom.kind in ("mod", "wrap"):
            (by,) = others
            start = by // 2 if atom.kind == "wrap" else ZERO
            rest = first - (first + start) // by * by
            if by.constant is not None:
                yield self.where(atom, rest)
            else:  # Put in its place, the product would blur those that are there.
                defined = self._replace(defined=self.defined | {atom})
                yield defined.also(rest - atom.value, atom.value - rest, by - 1 - atom.value)
        elif atom.kind in ("min", "max"):
            if all(_is_concave_in(row, atom) for row in self.rows):
                # The least of two is at least zero just if both are, so this needs no cases.
                both = [row.replaced({atom: each}) for row in self.rows for each in atom.arguments]
                yield self._replace(rows=both)
                return
            lead = (first - others[0]) * (1 if atom.kind == "max" else -1)
            yield self.where(atom, first).also(lead)
            yield self.where(atom, others[0]).also(-lead - 1)
        elif atom.kind == "choose":
            yield self.where(atom, others[0]).also(first - 1)
            yield self.where(atom, others[1]).also(-first)
        elif atom.kind == "nonnegative":
            yield self.where(atom, ONE).also(first)
            yield self.where(atom, ZERO).also(-first - 1)
        else:
            yield self.where(atom, ONE).also(first, -first)
            yield self.where(atom, ZERO).also(first - 1)
            yield self.where(atom, ZERO).also(-first - 1)

    def by_sign(self) -> list[_Case] | None:
        """In `rows * stride + column`, either the rows are none or the stride outweighs all. Two
        quotients by one unknown are such rows too."""
        counts = [_cofactor(row, stride) for row in self.rows for stride in row.atoms]
        quotients = sorted([a for a in self.defined if a.kind == "div" and a.arguments[1].unknowns])
        pairs = [(a, b) for a, b in combinations(quotients, 2) if a.arguments[1] == b.arguments[1]]
        for factor in [a.value - b.value for a, b in pairs] + counts:
            if factor and self.signed.isdisjoint((factor, -factor)):
                split = self._replace(signed=self.signed | {factor})
                cases = [
                    split.also(factor - 1),
                    split.also(-factor - 1),
                    split.also(factor, -factor),
                ]
                return cases if len(self.signed) < _MOST_SIGN_SPLITS else None
        return None

    def where(self, atom: Atom, value: Symbolic) -> _Case:
        return self._replace(rows=[row.replaced({atom: value}) for row in self.rows])

    def also(self, *rows: Symbolic) -> _Case:
        return self._replace(rows=[*self.rows, *rows])


def _is_concave_in(row: Symbolic, extreme: Atom) -> bool:
    return all(
        m == (extreme,) and extreme.is_concave(c) for m, c in row.terms.items() if extreme in m
    )


def _cofactor(row: Symbolic, atom: Atom) -> Symbolic | None:
    """What the atom is multiplied by in the row, if that is a sum of several unknown terms."""
    places = [(m, m.index(atom), c) for m, c in row.terms.items() if atom in m]
    if sum(len(m) > 1 for m, _, _ in places) < 2:
        return None
    common = gcd(*[c for _, _, c in places])
    return Symbolic({m[:at] + m[at + 1 :]: c // common for m, at, c in places})


def _with_products(rows: list[Symbolic]) -> list[Symbolic]:
    """Adds what multiplying a row by a nonnegative atom says of the products that are there."""
    products = {m for row in rows for m in row.terms if len(m) > 1}
    if not products:
        return rows
    products |= {part for m in products if len(m) == 3 for part in combinations(m, 2)}
    factors = sorted({atom for m in products for atom in m})
    scales = [
        atom.value - int(max(atom.low, 0))
        for atom in factors
        if atom.low >= 0 or has_no_solution([*rows, -atom.value - 1])
    ]
    found = dict.fromkeys([*rows, *ranges_of([(atom,) for atom in factors])])
    newest = list(found)
    for _ in range(max(map(len, products)) - 1):
        scaled = [row * scale for row in newest for scale in scales]
        newest = [row for row in scaled if products.issuperset(m for m in row.terms if len(m) > 1)]
        found.update(dict.fromkeys(newest))
    return list(found)


def _is_under_maximum(claim: Symbolic) -> bool:
    """Whether it is `x - max(...)` for an `x` less than something that the maximum rests on.

    A layout of dynamic sizes starts each slice at the greatest end of those below it. Going through
    such offsets case by case would take time exponential in the number of slices.
    """
    top = _deepest_maximum(claim, -1)
    if top is None or top.depth < 2:
        return False
    rest, floors = claim + top.value, _floors(top)
    near = floors.get(_deepest_maximum(rest, 1), ())
    return any(is_nonnegative(floor - rest - 1) for floor in near)


def _deepest_maximum(value: Symbolic, factor: int) -> Atom | None:
    found = [a for a in value.atoms if a.kind == "max" and value.terms.get((a,)) == factor]
    return max(found, key=lambda each: each.depth, default=None)


def _floors(top: Atom) -> dict[Atom | None, list[Symbolic]]:
    """Numbers that a maximum is at least, by the maximum that each itself starts from."""
    if top.floors is None:
        floors: dict[Atom | None, list[Symbolic]] = {}
        pending, seen = list(top.arguments), set(top.arguments)
        for floor in pending:
            base = _deepest_maximum(floor, 1)
            floors.setdefault(base, []).append(floor)
            if base and (floor - base.value).low >= 0:
                pending += [each for each in base.arguments if each not in seen]
                seen.update(base.arguments)
        top.floors = floors
    return top.floors
