"""Sizes as products: a number times some of the host's values, such as dynamic dimensions."""

from __future__ import annotations

from collections import Counter
from math import gcd

from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.rewriter import Builder


class Products(Integers):
    """Any value that is no such product is a factor itself, so each size can be computed again."""

    def _derive(self, value: Value) -> Symbolic:
        term = super()._derive(value)
        is_own = all(isinstance(atom.subject, Value) for atom in term.atoms)
        return (
            term
            if is_own and is_product(term) and not _has_cast(term, value)
            else self.opaque(value)
        )


def _has_cast(term: Symbolic, value: Value) -> bool:
    return any(
        isinstance(a.subject, Value) and a.subject.type is not value.type for a in term.atoms
    )


def is_product(size: Symbolic) -> bool:
    return len(size.terms) <= 1 and all(factor > 0 for factor in size.terms.values())


def quotient(size: Symbolic, by: Symbolic) -> Symbolic | None:
    """None unless it is exact."""
    if not (size.terms and by.terms):
        return ZERO if by.terms else None
    ((above, factor),), ((below, divisor),) = size.terms.items(), by.terms.items()
    left = Counter(above)
    left.subtract(below)
    if factor % divisor or min(left.values(), default=0) < 0:
        return None
    return Symbolic({tuple(sorted(left.elements())): factor // divisor})


def common_factor(a: Symbolic, b: Symbolic) -> Symbolic:
    ((mine, x),), ((theirs, y),) = a.terms.items(), b.terms.items()
    return Symbolic({tuple(sorted((Counter(mine) & Counter(theirs)).elements())): gcd(x, y)})


def nominal(size: Symbolic, dim: int) -> int:
    """What it comes to if each of the host's values is `dim`."""
    return sum([factor * dim ** len(values) for values, factor in size.terms.items()])


def computed(size: Symbolic, builder: Builder) -> Value:
    ((atoms, factor),) = size.terms.items() or [((), 0)]
    return builder.product(*[a.subject for a in atoms if isinstance(a.subject, Value)], factor)
