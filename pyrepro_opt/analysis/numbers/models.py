"""A quick search for values of the unknowns at which some symbolic integers are all at least zero.

Most claims that the prover cannot refute at once are true for small, plain values. Finding those
costs far less than going through all cases in vain. A miss or a false find only costs a proof.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from math import inf, prod

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic

__all__ = ["has_model"]

_MOST_ATOMS = 200
_ROUNDS = 3
_LARGE = 1 << 12
_OPERATIONS: dict[str, Callable[..., int]] = {
    "div": operator.floordiv,
    "mod": operator.mod,
    "wrap": lambda value, by: (value + by // 2) % by - by // 2,
    "min": min,
    "max": max,
    "choose": lambda condition, yes, no: yes if condition else no,
    "nonnegative": lambda value: value >= 0,
    "zero": lambda value: value == 0,
}


def has_model(rows: Sequence[Symbolic]) -> bool:
    """It changes one unknown at a time, for as long as that brings the rows closer to holding."""
    outer = [atom for row in rows for atom in row.atoms]
    atoms = closure(outer, lambda atom: [a for each in atom.arguments for a in each.atoms])
    if len(atoms) > _MOST_ATOMS:
        return False
    unknowns = [each for each in atoms if not each.arguments]
    derived = sorted([each for each in atoms if each.arguments], key=lambda each: each.depth)

    def shortfall(values: dict[Atom, int]) -> tuple[float, float]:
        def at(number: Symbolic) -> int:
            return sum([c * prod([values[a] for a in m]) for m, c in number.terms.items()])

        try:
            for atom in derived:
                values[atom] = _OPERATIONS[atom.kind](*map(at, atom.arguments))
        except ZeroDivisionError:
            return inf, inf
        missed = [-value for value in map(at, rows) if value < 0]
        return len(missed), sum(missed)

    for start in (1, _LARGE):
        # What is never negative tends to be an index, and anything else a size.
        values = {each: _nearest(each, 0 if each.low == 0 else start) for each in unknowns}
        best = shortfall(values)
        for atom in unknowns * _ROUNDS:
            if not best[0]:
                return True
            for value in dict.fromkeys(_nearest(atom, n) for n in (0, 1, 2, -1, _LARGE)):
                if value != values[atom] and (now := shortfall({**values, atom: value})) < best:
                    best, values[atom] = now, value
    return False


def _nearest(atom: Atom, wish: int) -> int:
    value = int(min(max(wish * atom.divisor, atom.low), atom.high))
    return value - value % (atom.divisor or 1)
