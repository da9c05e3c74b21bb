"""The one symbolic integer: a polynomial over unknowns, with a range and residues.

It knows nothing of ops. `analysis.numbers.integers` gives the polynomial of an SSA value.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, reduce
from itertools import count
from math import gcd, inf, prod
from typing import Literal, TypeAlias

__all__ = [
    "ONE", "ZERO", "Atom", "Symbolic", "at_least", "choose", "equal", "maximum", "minimum",
    "number", "unknown",
]  # fmt: skip

Kind = Literal["unknown", "mod", "div", "min", "max", "choose", "nonnegative", "zero"]
Monomial: TypeAlias = "tuple[Atom, ...]"
Operand: TypeAlias = "Symbolic | int"

LARGEST_CYCLE = 8
"""Residues up to this modulus are few enough to go through case by case."""
_serial = count()


class Atom(str):
    """A factor that is not a polynomial. It is its own spelling, so equal atoms compare equal."""

    __slots__ = ("kind", "arguments", "low", "high", "divisor", "subject", "loops")
    kind: Kind
    arguments: tuple[Symbolic, ...]
    low: float
    high: float
    divisor: int
    subject: object
    """What an unknown stands for: a value, or the loop whose iterations it counts."""
    loops: tuple[object, ...]
    """The loops in which an unknown can change from one iteration to the next."""

    @property
    def value(self) -> Symbolic:
        return Symbolic({(self,): 1})

    @property
    def counts_iterations(self) -> bool:
        return bool(self.loops) and self.subject is self.loops[-1]


class Symbolic:
    """An integer without a width. `//` and `%` round down. `==` compares the polynomials."""

    def __init__(self, terms: dict[Monomial, int]) -> None:
        self.terms = terms
        self.constant: int | None = terms.get((), 0) if len(terms) == (() in terms) else None

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest that it can be; either may be infinite."""
        low: float = 0
        high: float = 0
        for monomial, factor in self.terms.items():
            ends: tuple[float, float] = factor, factor
            for atom in monomial:
                corners = [a * b if a and b else 0 for a in ends for b in (atom.low, atom.high)]
                ends = min(corners), max(corners)
            low, high = low + ends[0], high + ends[1]
        return low, high

    @property
    def low(self) -> float:
        return self.bounds[0]

    @property
    def high(self) -> float:
        return self.bounds[1]

    @property
    def offset(self) -> int:
        """Its constant term."""
        return self.terms.get((), 0)

    @property
    def period(self) -> int:
        """It is always `offset` plus a multiple of this, which is 0 for a constant."""
        return gcd(*[c * prod(a.divisor for a in m) for m, c in self.terms.items() if m])

    @property
    def divisor(self) -> int:
        """The largest number that is known to divide it."""
        return gcd(self.period, self.offset)

    @property
    def atom(self) -> Atom | None:
        """The atom that it consists of, if it is no more than that."""
        if len(self.terms) == 1:
            ((monomial, factor),) = self.terms.items()
            if factor == 1 and len(monomial) == 1:
                return monomial[0]
        return None

    @cached_property
    def unknowns(self) -> tuple[Atom, ...]:
        """All that it depends on, at any depth."""
        found: dict[Atom, None] = {}
        for atom in self._atoms():
            inner = [each for argument in atom.arguments for each in argument.unknowns]
            found.update(dict.fromkeys(inner or [atom]))
        return tuple(found)

    def varies_in(self, loop: object) -> bool:
        return any(loop in each.loops for each in self.unknowns)

    @cached_property
    def selectors(self) -> tuple[Atom, ...]:
        """The truth values and small residues in it. Each runs from 0 to its `high`."""
        return tuple({each: None for atom in self._atoms() for each in _selectors(atom)})

    def substitute(self, values: Mapping[Atom, Operand]) -> Symbolic:
        if self.constant is not None:
            return self
        total = ZERO
        for monomial, factor in self.terms.items():
            term = number(factor)
            for atom in monomial:
                term *= values[atom] if atom in values else _rebuilt(atom, values)
            total += term
        return total

    def __add__(self, other: Operand) -> Symbolic:
        other = number(other)
        if not (other.terms and self.terms):
            return self if self.terms else other
        if self.constant is not None and other.constant is not None:
            return _constant(self.constant + other.constant)
        return _collected([*self.terms.items(), *other.terms.items()])

    def __mul__(self, other: Operand) -> Symbolic:
        other = number(other)
        if other.constant == 1 or self.constant == 1:
            return self if other.constant == 1 else other
        return _collected(
            (tuple(sorted(m + n)), c * d)
            for m, c in self.terms.items()
            for n, d in other.terms.items()
        )

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Symbolic:
        return self * -1

    def __sub__(self, other: Operand) -> Symbolic:
        return self + -other

    def __rsub__(self, other: int) -> Symbolic:
        return -self + other

    def __floordiv__(self, other: Operand) -> Symbolic:
        other = number(other)
        by = other.constant
        if by is None or by == 0:
            if (exact := self._exact_quotient(other)) is not None:
                return exact
            if self.low >= 0 and other.low >= 0:
                return _atom("div", (self, other), 0, self.high)
            return _atom("div", (self, other), -inf, inf)
        if by < 0:
            return -self // -by
        whole = _collected((m, c // by) for m, c in self.terms.items() if c % by == 0 or not m)
        rest = self - whole * by
        low, high = (end if abs(end) == inf else end // by for end in rest.bounds)
        if low == high:
            return whole + int(low)
        return whole + _atom("div", (rest, other), low, high)

    def __mod__(self, other: Operand) -> Symbolic:
        other = number(other)
        by = other.constant
        if by is None or by <= 0:
            if other.low < 0 or by == 0:
                return self - self // other * other
            return _atom("mod", (self, other), 0, other.high - 1)
        plain = self.without_wraps(by)
        if plain.low >= 0 and plain.high < by:
            return plain
        rest = _collected((m, c % by) for m, c in plain.terms.items())
        if rest.period % by == 0:
            return number(rest.offset)
        if rest.low >= 0 and rest.high < by:
            return rest
        if (common := gcd(by, *[c for m, c in rest.terms.items() if m])) > 1:
            return rest // common % (by // common) * common + rest.offset % common
        # So `i mod 2` and `(i + 1) mod 2` share a selector.
        if rest.offset and by <= LARGEST_CYCLE:
            rest = (rest - rest.offset) % by + rest.offset
        return _atom("mod", (rest, other), 0, by - 1, gcd(by, rest.divisor))

    def ceildiv(self, other: Operand) -> Symbolic:
        other = number(other)
        return (self + other - 1) // other if other.low > 0 else -(-self // other)

    def without_wraps(self, modulus: int) -> Symbolic:
        """A number with the same residue, less the `mod`s that make no difference to it."""
        total = self
        for monomial, factor in self.terms.items():
            if len(monomial) == 1 and (atom := monomial[0]).kind == "mod":
                inner, by = atom.arguments
                if by.constant and factor * by.constant % modulus == 0:
                    total += (inner.without_wraps(by.constant) - atom.value) * factor
        return total

    def rejoined(self) -> Symbolic:
        """The same number, with each `x mod n + n * (x div n)` in it turned back into `x`."""
        total = self
        for monomial, factor in self.terms.items():
            if len(monomial) == 1 and (atom := monomial[0]).kind == "div":
                whole, by = atom.arguments
                if by.constant and factor % by.constant == 0:
                    joined = total + (whole - whole % by - by * atom.value) * (
                        factor // by.constant
                    )
                    total = min(total, joined, key=lambda each: len(str(each)))
        return total

    def _exact_quotient(self, other: Symbolic) -> Symbolic | None:
        if (atom := other.atom) is None or not all(atom in monomial for monomial in self.terms):
            return None
        places = [(m, m.index(atom), c) for m, c in self.terms.items()]
        return Symbolic({m[:at] + m[at + 1 :]: c for m, at, c in places})

    def _atoms(self) -> list[Atom]:
        return sorted({atom for monomial in self.terms for atom in monomial})

    @cached_property
    def _text(self) -> str:
        terms = sorted(self.terms.items())
        return " + ".join(["*".join([str(c), *m]) for m, c in terms]) or "0"

    def __repr__(self) -> str:
        return self._text

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Symbolic) and self.terms == other.terms)

    def __hash__(self) -> int:
        return hash(self._text)


@lru_cache(maxsize=4096)
def _constant(value: int) -> Symbolic:
    return Symbolic({(): value} if value else {})


def number(value: Operand) -> Symbolic:
    return value if isinstance(value, Symbolic) else _constant(value)


ZERO, ONE = number(0), number(1)


def unknown(
    subject: object = None,
    low: float = -inf,
    high: float = inf,
    divisor: int = 1,
    loops: tuple[object, ...] = (),
) -> Symbolic:
    """A new unknown, equal to no other."""
    atom = Atom(f"v{next(_serial):09}")
    atom.kind, atom.arguments, atom.subject, atom.loops = "unknown", (), subject, loops
    atom.low, atom.high, atom.divisor = low, high, divisor
    return atom.value


def minimum(*values: Symbolic) -> Symbolic:
    return reduce(lambda a, b: _extreme("min", a, b), values)


def maximum(*values: Symbolic) -> Symbolic:
    return reduce(lambda a, b: _extreme("max", a, b), values)


def choose(condition: Symbolic, yes: Symbolic, no: Symbolic) -> Symbolic:
    """`yes` where the condition is 1, and `no` where it is 0."""
    if condition.constant is not None or yes == no:
        return yes if condition.constant else no
    low, high = min(yes.low, no.low), max(yes.high, no.high)
    return _atom("choose", (condition, yes, no), low, high, gcd(yes.divisor, no.divisor))


def at_least(a: Operand, b: Operand) -> Symbolic:
    """1 where `a >= b`, and else 0."""
    gap = number(a) - b
    if gap.low >= 0 or gap.high < 0:
        return number(int(gap.low >= 0))
    if gap.terms[max(gap.terms)] < 0:
        return 1 - _atom("nonnegative", (-gap - 1,), 0, 1)
    return _atom("nonnegative", (gap,), 0, 1)


def equal(a: Operand, b: Operand) -> Symbolic:
    """1 where `a == b`, and else 0."""
    gap = number(a) - b
    if gap.constant is not None or gap.low > 0 or gap.high < 0 or gap.offset % gap.period:
        return number(int(gap.constant == 0))
    return _atom("zero", (-gap if gap.terms[max(gap.terms)] < 0 else gap,), 0, 1)


def _extreme(kind: Literal["min", "max"], a: Symbolic, b: Symbolic) -> Symbolic:
    if (ordered := at_least(a, b).constant) is not None or (a - b).high <= 0:
        return a if bool(ordered) == (kind == "max") else b
    pick = min if kind == "min" else max
    arguments = tuple(sorted((a, b), key=str))
    return _atom(
        kind, arguments, pick(a.low, b.low), pick(a.high, b.high), gcd(a.divisor, b.divisor)
    )


def _collected(terms: Iterable[tuple[Monomial, int]]) -> Symbolic:
    sums: dict[Monomial, int] = {}
    for monomial, factor in terms:
        sums[monomial] = sums.get(monomial, 0) + factor
    if len(sums) == 1 and () in sums:
        return _constant(sums[()])
    return Symbolic({monomial: factor for monomial, factor in sums.items() if factor})


def _atom(
    kind: Kind, arguments: tuple[Symbolic, ...], low: float, high: float, divisor: int = 1
) -> Symbolic:
    atom = Atom(f"{kind}({', '.join(map(str, arguments))})")
    atom.kind, atom.arguments, atom.subject, atom.loops = kind, arguments, None, ()
    atom.low, atom.high, atom.divisor = low, high, divisor
    return atom.value


_MAKERS: dict[Kind, Callable[..., Symbolic]] = {
    "mod": Symbolic.__mod__,
    "div": Symbolic.__floordiv__,
    "min": minimum,
    "max": maximum,
    "choose": choose,
    "nonnegative": lambda gap: at_least(gap, 0),
    "zero": lambda gap: equal(gap, 0),
}


def _rebuilt(atom: Atom, values: Mapping[Atom, Operand]) -> Symbolic:
    arguments = tuple([argument.substitute(values) for argument in atom.arguments])
    return atom.value if arguments == atom.arguments else _MAKERS[atom.kind](*arguments)


def _selectors(atom: Atom) -> Iterable[Atom]:
    inner = [each for argument in atom.arguments for each in argument.selectors]
    if inner and _rebuilt(atom, dict.fromkeys(inner, 0)).constant is not None:
        return inner
    is_small = atom.low == 0 and 0 < atom.high < (LARGEST_CYCLE if atom.kind == "mod" else 2)
    return [atom] if is_small else inner
