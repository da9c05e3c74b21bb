"""Tells two addresses apart digit by digit.

If `0 <= column < stride` on both sides, then `row * stride + column` is equal only where the rows
and the columns are. That leaves the prover small linear questions in place of one with products.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from math import gcd

from pyrepro_opt.analysis.numbers.prover import is_impossible, is_nonnegative
from pyrepro_opt.analysis.numbers.symbolic import Monomial, Symbolic

__all__ = ["differ"]


def differ(
    a: Symbolic, b: Symbolic, strides: Sequence[Symbolic], given: Sequence[Symbolic]
) -> bool:
    """Whether they are never equal where all that is `given` is at least zero.

    `strides` are worth trying as the weights of digits, besides the unknowns that multiply others.
    """
    gaps = _gaps(a, b, strides, given)
    return len(gaps) > 1 and any(is_impossible([gap, -gap], given) for gap in gaps)


def _gaps(
    a: Symbolic, b: Symbolic, strides: Sequence[Symbolic], given: Sequence[Symbolic]
) -> list[Symbolic]:
    """Numbers that are all zero if the two are equal."""
    for stride in dict.fromkeys([*strides, *_factors(a, b)]):
        if len(stride.terms) != 1 or stride.constant in (1, -1):
            continue
        (my_row, mine), (their_row, theirs) = _split(a, stride), _split(b, stride)
        margins = mine, theirs, stride - 1 - mine, stride - 1 - theirs
        if (my_row.unknowns or their_row.unknowns) and all(
            is_nonnegative(m, given) for m in margins
        ):
            rest = [_split(each, stride)[0] for each in strides]
            return [*_gaps(mine, theirs, [], given), *_gaps(my_row, their_row, rest, given)]
    return [a - b]


def _factors(*numbers: Symbolic) -> Iterator[Symbolic]:
    """Each unknown that multiplies another, times what all of its terms have in common."""
    terms = [term for each in numbers for term in each.terms.items()]
    for atom in sorted({atom for monomial, _ in terms if len(monomial) > 1 for atom in monomial}):
        if not atom.loops:
            yield atom.value * gcd(*[factor for monomial, factor in terms if atom in monomial])


def _split(value: Symbolic, stride: Symbolic) -> tuple[Symbolic, Symbolic]:
    """A row and a column such that `row * stride + column` is the value."""
    ((atoms, scale),) = stride.terms.items()
    row: dict[Monomial, int] = {}
    for monomial, factor in value.terms.items():
        is_multiple = factor % scale == 0 or monomial == atoms
        if Counter(atoms) <= Counter(monomial) and is_multiple and factor // scale:
            row[tuple(sorted((Counter(monomial) - Counter(atoms)).elements()))] = factor // scale
    return Symbolic(row), value - Symbolic(row) * stride
