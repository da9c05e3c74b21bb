"""Whether linear inequalities have no solution in the integers, by Fourier-Motzkin elimination.

Eliminating a variable adds each of its lower bounds to each of its upper bounds, so every new
inequality follows from the old ones. After each step the factors are divided by their greatest
common divisor and the constant is rounded down, which holds for integers only and is what settles
questions of alignment. A product of atoms counts as one more variable.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from math import gcd, inf, prod

from pyrepro_opt.analysis.numbers.symbolic import Monomial, Symbolic

__all__ = ["has_no_solution", "ranges_of"]

_MOST_ROWS = 400
"""Elimination can square the number of inequalities. Past this many it gives up."""

_Form = tuple[tuple[Monomial, int], ...]
_System = dict[_Form, int]
"""Each entry says that `form + constant >= 0`."""


def has_no_solution(rows: Iterable[Symbolic]) -> bool:
    """True only if they cannot all be at least zero."""
    rows = list(rows)
    system: _System = {}
    for row in (*ranges_of({m for each in rows for m in each.terms if m}), *rows):
        # A variable counts in multiples of what is known to divide it.
        factors = {m: c * prod([a.divisor for a in m]) for m, c in row.terms.items() if m}
        if not _add(system, factors, row.offset):
            return True
    while 0 < len(system) <= _MOST_ROWS:
        variable, equation = _solved(system) or (_cheapest(system), None)
        uppers, lowers = sides = list[_Form](), list[_Form]()
        for form in system:
            if factor := dict(form).get(variable):
                sides[factor > 0].append(form)
        constants = {form: system.pop(form) for form in (*uppers, *lowers)}
        for upper, lower in product(uppers, lowers):
            if equation is None or upper in equation or lower in equation:
                above, below = dict(upper), dict(lower)
                a, b = below[variable], -above[variable]
                summed = {m: a * above.get(m, 0) + b * below.get(m, 0) for m in above | below}
                if not _add(system, summed, a * constants[upper] + b * constants[lower]):
                    return True
    return False


def _solved(system: _System) -> tuple[Monomial, tuple[_Form, _Form]] | None:
    """A variable that two opposite inequalities settle. Putting that in is all its elimination."""
    for form, constant in system.items():
        opposite = tuple([(m, -c) for m, c in form])
        if opposite in system and system[opposite] + constant <= 0:
            for monomial, factor in form:
                if abs(factor) == 1:
                    return monomial, (form, opposite)
    return None


def ranges_of(monomials: Iterable[Monomial]) -> Iterator[Symbolic]:
    """Their finite bounds, each as a number that is never negative."""
    for monomial in sorted(monomials):
        value = Symbolic({monomial: 1})
        if value.low > -inf:
            yield value - int(value.low)
        if value.high < inf:
            yield int(value.high) - value


def _add(system: _System, factors: dict[Monomial, int], constant: int) -> bool:
    """False if the inequality can never hold."""
    if not (common := gcd(*factors.values())):
        return constant >= 0
    form = tuple(sorted([(m, c // common) for m, c in factors.items() if c]))
    constant //= common
    if _extreme(system, form, -1) + constant < 0:
        return False
    if _extreme(system, form, 1) < -constant:  # Else the bounds of its variables imply it.
        system[form] = min(constant, system.get(form, constant))
    return True


def _extreme(system: _System, form: _Form, sign: int) -> float:
    """The least that the form is within its variables' bounds, or for a sign of -1 the most."""
    bounds = [(abs(c), system.get(((m, 1 if c * sign > 0 else -1),))) for m, c in form]
    total = [factor * bound for factor, bound in bounds if bound is not None]
    return -sign * (sum(total) if len(total) == len(form) else inf)


def _cheapest(system: _System) -> Monomial:
    """A variable whose factors on one side are all 1 loses no integer facts when it goes."""
    uses: dict[Monomial, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for form in system:
        for monomial, factor in form:
            uses[monomial][factor > 0].append(abs(factor))

    def cost(monomial: Monomial) -> tuple[int, int]:
        upper, lower = uses[monomial]
        return min(max(upper, default=0), max(lower, default=0)), len(upper) * len(lower)

    return min(uses, key=cost)
