"""The one symbolic integer: a polynomial over unknowns, with a range and residues.

It knows nothing of ops. `integers` gives the polynomial of an SSA value, and `prover` settles
what its range alone does not.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, reduce
from itertools import count
from math import gcd, inf, prod
from typing import Literal, TypeAlias

__all__ = [
    "ONE", "ZERO", "Atom", "Symbolic", "at_least", "choose", "equal", "maximum", "minimum",
    "number", "unknown", "wrapped",
]  # fmt: skip

Kind = Literal["unknown", "mod", "div", "wrap", "min", "max", "choose", "nonnegative", "zero"]
Monomial: TypeAlias = "tuple[Atom, ...]"
Operand: TypeAlias = "Symbolic | int"
Rebuilt: TypeAlias = "dict[Atom, Symbolic | None]"
"""What a substitution makes of each atom. None if it leaves the atom alone."""

LARGEST_CYCLE = 8
"""Residues up to this modulus are few enough to go through case by case."""
_LONGEST_NAME = 96
_FEW_ATOMS = 6
_serial = count()


class Atom(str):
    """A factor that is not a polynomial. It is its own spelling, so equal atoms compare equal.

    A long spelling is replaced by its digest, and what is asked of an atom is worked out when it
    is made. So a chain of any depth costs no more for each link than a short one.
    """

    __slots__ = (
        "kind", "arguments", "low", "high", "divisor", "subject", "loops", "depth", "weight",
        "magnitude", "unknowns", "selectors", "floors",
    )  # fmt: skip
    kind: Kind
    arguments: tuple[Symbolic, ...]
    low: float
    high: float
    divisor: int
    subject: object
    """What an unknown stands for: a value, or the loop whose iterations it counts."""
    loops: tuple[object, ...]
    """The loops in which an unknown can change from one iteration to the next."""
    depth: int
    weight: int
    """How many operations it takes to spell it out."""
    magnitude: float
    """How far from zero it gets, as long as no dimension of a buffer is huge."""
    unknowns: tuple[Atom, ...]
    """Those inside it."""
    selectors: tuple[Atom, ...] | None
    """Those inside it. None if it is one itself."""
    floors: dict[Atom | None, list[Symbolic]] | None
    """The prover's notes on a maximum."""

    @property
    def value(self) -> Symbolic:
        return Symbolic({(self,): 1})

    @property
    def counts_iterations(self) -> bool:
        return bool(self.loops) and self.subject is self.loops[-1]

    def is_concave(self, factor: int) -> bool:
        """For a minimum or maximum times a factor: whether that is the least of its cases."""
        return (self.kind == "min") == (factor > 0)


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
        if len(self.terms) > 1 and (extreme := self._cancelling_extreme()):
            factor = self.terms[extreme,]
            cases = [self.replaced({extreme: each}).bounds for each in extreme.arguments]
            lows, highs = zip(*cases, strict=True)
            pick = min if extreme.is_concave(factor) else max
            return max(low, pick(lows)), min(high, pick(highs))
        return low, high

    def _cancelling_extreme(self) -> Atom | None:
        """A minimum or maximum that has an unknown in common with another term, as the one in
        `min(i + 8, n) - i` has. Its range alone would lose what cancels."""
        extremes = [atom for atom in self.atoms if atom.kind in ("min", "max")]
        if extremes and sum(atom.weight for atom in extremes) <= _FEW_ATOMS:
            for extreme in extremes:
                others = [atom for atom in self.atoms if atom != extreme]
                is_term = [m for m in self.terms if extreme in m] == [(extreme,)]
                if is_term and not set(extreme.unknowns).isdisjoint(_unknowns_of(others)):
                    return extreme
        return None

    @property
    def weight(self) -> int:
        """How many operations it takes to spell it out."""
        return sum([1 + sum([1 + a.weight for a in m]) for m in self.terms])

    @property
    def magnitude(self) -> float:
        """How far from zero it gets, as long as no dimension of a buffer is huge."""
        return sum(abs(c) * prod(a.magnitude or 1 for a in m) for m, c in self.terms.items())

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
        return _unknowns_of(self.atoms)

    def varies_in(self, loop: object) -> bool:
        return any(loop in each.loops for each in self.unknowns)

    @cached_property
    def selectors(self) -> tuple[Atom, ...]:
        """The truth values and small residues in it. Each runs from 0 to its `high`."""
        inner = [(atom,) if atom.selectors is None else atom.selectors for atom in self.atoms]
        return tuple({each: None for found in inner for each in found})

    def substitute(self, values: Mapping[Atom, Operand], done: Rebuilt | None = None) -> Symbolic:
        """At any depth. Calls with the same `values` may share one `done`."""
        if self.constant is not None or not values:
            return self
        done = {} if done is None else done
        pending = list(self.atoms)
        while pending:
            if (atom := pending[-1]) in done:
                pending.pop()
            elif atom in values:
                done[atom] = number(values[atom])
            elif missing := [a for each in atom.arguments for a in each.atoms if a not in done]:
                pending += missing
            else:
                arguments = tuple([each.replaced(done) for each in atom.arguments])
                done[atom] = None if arguments == atom.arguments else _MAKERS[atom.kind](*arguments)
        return self.replaced(done)

    def replaced(self, values: Mapping[Atom, Symbolic | None]) -> Symbolic:
        """As `substitute`, but it does not look inside atoms."""
        if all(values.get(atom) is None for atom in self.atoms):
            return self
        terms: list[tuple[Monomial, int]] = []
        for monomial, factor in self.terms.items():
            term = number(factor)
            for atom in monomial:
                term *= values.get(atom) or atom.value
            terms += term.terms.items()
        return _collected(terms)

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
        other = number(other)
        if self.constant is not None and other.constant is not None:
            return _constant(self.constant - other.constant)
        return _collected([*self.terms.items(), *[(m, -c) for m, c in other.terms.items()]])

    def __rsub__(self, other: int) -> Symbolic:
        return -self + other

    def __floordiv__(self, other: Operand) -> Symbolic:
        other = number(other)
        by = other.constant
        if by is None or by == 0:
            if (exact := self._exact_quotient(other)) is not None:
                return exact
            if self.low >= 0 and self.high < other.low:
                return ZERO
            reach = max(-self.low, self.high)
            is_natural = self.low >= 0 and other.low >= 0
            return _atom("div", (self, other), 0 if is_natural else -reach, reach)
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
            high = min(other.high - 1, self.high if self.low >= 0 else inf)
            return _atom("mod", (self, other), 0, high) if high > 0 else ZERO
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
            if len(monomial) == 1 and (atom := monomial[0]).kind in ("mod", "wrap"):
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
                    total = min(total, joined, key=lambda each: each.weight)
        return total

    def _exact_quotient(self, other: Symbolic) -> Symbolic | None:
        if (atom := other.atom) is None or not all(atom in monomial for monomial in self.terms):
            return None
        places = [(m, m.index(atom), c) for m, c in self.terms.items()]
        return Symbolic({m[:at] + m[at + 1 :]: c for m, at, c in places})

    @cached_property
    def atoms(self) -> list[Atom]:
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
    magnitude: float = inf,
) -> Symbolic:
    """A new unknown, equal to no other."""
    atom = Atom(f"v{next(_serial):09}")
    atom.kind, atom.arguments, atom.subject, atom.loops = "unknown", (), subject, loops
    atom.low, atom.high, atom.divisor = low, high, divisor
    atom.depth = atom.weight = 0
    atom.magnitude = min(magnitude, max(-low, high))
    atom.unknowns, atom.selectors = (), None if (low, high) == (0, 1) else ()
    return atom.value


def wrapped(value: Symbolic, modulus: Operand) -> Symbolic:
    """What a signed integer with so many values keeps of it.

    A size is taken not to overflow 64 bits if only huge dimensions could make it.
    """
    whole = number(modulus).offset
    half, plain = whole // 2, value.without_wraps(whole)
    if -half <= plain.low and plain.high < half:
        return plain
    if whole < 1 << 64 or plain.constant is not None:
        return (value + half) % whole - half
    plain = balanced(plain, whole)
    if plain.magnitude < half:
        return plain
    # The low bits that no unknown reaches stay outside, where they show its alignment.
    unit = gcd(half, plain.period)
    low_bits = plain.offset % unit
    return _atom("wrap", (plain - low_bits, number(whole)), -half, half - unit, unit) + low_bits


def balanced(value: Symbolic, modulus: int) -> Symbolic:
    """The same residue with the smallest factors. `%` leaves none negative, so `n - 2` comes back
    from it as `n + 2^64 - 2`."""
    half = modulus // 2
    return _collected((m, (c + half) % modulus - half) for m, c in value.terms.items())


def minimum(*values: Symbolic) -> Symbolic:
    return reduce(lambda a, b: _extreme("min", a, b), values)


def maximum(*values: Symbolic) -> Symbolic:
    return reduce(lambda a, b: _extreme("max", a, b), values)


def choose(condition: Symbolic, yes: Symbolic, no: Symbolic) -> Symbolic:
    """`yes` where the condition is 1, and `no` where it is 0."""
    if condition.constant is not None or yes == no:
        return yes if condition.constant else no
    for test, greater, less in ((condition, yes, no), (1 - condition, no, yes)):
        if (atom := test.atom) and atom.kind == "nonnegative":
            for sign, extreme in ((1, maximum), (-1, minimum)):
                if ((greater - less) * sign - atom.arguments[0]).constant in (0, 1):
                    return extreme(yes, no)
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
    name = f"{kind}({', '.join(map(str, arguments))})"
    if len(name) > _LONGEST_NAME:
        from hashlib import blake2b  # Most programs never get here, and it is slow to import.

        name = f"{kind}#{blake2b(name.encode(), digest_size=16).hexdigest()}"
    atom, inner = Atom(name), [each for argument in arguments for each in argument.atoms]
    atom.kind, atom.arguments, atom.subject, atom.loops = kind, arguments, None, ()
    atom.low, atom.high, atom.divisor, atom.floors = low, high, divisor, None
    atom.depth = 1 + max([each.depth for each in inner], default=0)
    atom.weight = 1 + sum([each.weight for each in inner])
    sizes = [each.magnitude for each in (arguments[:1] if kind == "div" else arguments)]
    shrunk = sizes[0] // (arguments[1].constant or 1) + 1 if kind == "div" else max(sizes)
    is_bounded = kind not in ("wrap", "nonnegative", "zero") and inf not in sizes
    atom.magnitude = min(shrunk if is_bounded else inf, max(-low, high))
    atom.unknowns, atom.selectors = _unknowns_of(inner), _selectors_in(atom)
    return atom.value


def _unknowns_of(atoms: Iterable[Atom]) -> tuple[Atom, ...]:
    return tuple({each: None for atom in atoms for each in atom.unknowns or (atom,)})


def _selectors_in(atom: Atom) -> tuple[Atom, ...] | None:
    inner = tuple({each: None for argument in atom.arguments for each in argument.selectors})
    values = {"mod": LARGEST_CYCLE, "min": 0, "max": 0}.get(atom.kind, 2)
    if not (atom.low == 0 and 0 < atom.high < values):
        return inner
    settled = [each.substitute(dict.fromkeys(inner, 0)) for each in atom.arguments]
    has_more = not inner or _MAKERS[atom.kind](*settled).constant is None
    return None if has_more else inner


_MAKERS: dict[Kind, Callable[..., Symbolic]] = {
    "mod": Symbolic.__mod__,
    "div": Symbolic.__floordiv__,
    "wrap": wrapped,
    "min": minimum,
    "max": maximum,
    "choose": choose,
    "nonnegative": lambda gap: at_least(gap, 0),
    "zero": lambda gap: equal(gap, 0),
}
