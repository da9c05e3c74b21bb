"""The symbolic integer that each SSA value holds, from the formulas that its ops declare.

Values are read as signed, and `i1` as 0 or 1. This is a kernel's view: sums and products of 32 bits
or more are taken not to overflow, while every cast is followed exactly. `host` wraps them all.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import inf

from pyrepro_opt.analysis.numbers.symbolic import (
    LARGEST_CYCLE,
    ZERO,
    Atom,
    Symbolic,
    at_least,
    balanced,
    choose,
    equal,
    maximum,
    minimum,
    number,
    unknown,
    wrapped,
)
from pyrepro_opt.ir.effects import Index
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import Loop, Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import IndexType, IntegerType, bit_width

__all__ = ["EarlierRuns", "Given", "Integers", "in_turn", "width_of"]

Given = Callable[[Value], Symbolic | None]

_MOST_TERMS, _HUGE = 256, 1 << 256  # Past these a polynomial says nothing useful, and costs time.
_HEAVIEST_IN_A_CYCLE = 24


class EarlierRuns(NamedTuple):
    """What the unknown of `Integers.earlier_iterations` stands for."""

    loop: Op


class Integers:
    """Answers for IR that does not change meanwhile. It is what an op's `integer_formula` is given.

    `given` supplies values that are known from elsewhere, such as a dispatch's operands. A value
    that is in no loop, and takes more than `heaviest` operations to spell out, is just an unknown
    in its range.
    """

    minimum, maximum = staticmethod(minimum), staticmethod(maximum)
    at_least, equal, choose = staticmethod(at_least), staticmethod(equal), staticmethod(choose)

    def __init__(self, given: Given = lambda _: None, heaviest: float = inf) -> None:
        self._given, self._heaviest = given, heaviest
        self._known: dict[Value, Symbolic] = {}
        self._heavy: dict[Symbolic, Symbolic] = {}
        self._iterations: dict[Op | EarlierRuns, Symbolic] = {}
        self._loops: dict[Block, tuple[Op, ...]] = {}
        self._carried: dict[Op, dict[Value, Symbolic]] = {}

    def of(self, value: Index) -> Symbolic:
        if isinstance(value, int):
            return number(value)
        known, pending = self._known, [value]
        while value not in known:  # A chain of sums can be longer than Python's stack is deep.
            last = pending[-1]
            if last in known:
                pending.pop()
            elif (given := self._given(last)) is not None:
                known[last] = given
            elif missing := [each for each in _inputs(last) if each not in known]:
                pending += missing
            else:
                known[last] = self._derive(last)
        return known[value]

    def signed(self, value: Value) -> Symbolic:
        return -self.of(value) if width_of(value) == 1 else self.of(value)

    def unsigned(self, value: Value) -> Symbolic:
        term = self.of(value)
        return term if term.low >= 0 else term % (1 << width_of(value))

    def truncated(self, term: Symbolic, result: Value) -> Symbolic:
        if (width := width_of(result)) == 1:
            return term % 2
        modulus = 1 << width
        # IREE passes a 64-bit number to a kernel in two halves, which must add up to it again.
        plain = term.rejoined().without_wraps(modulus).rejoined()
        return balanced(plain, modulus) if width >= 64 else wrapped(plain, modulus)

    def dimension(self, result: Value) -> Symbolic:
        return self.opaque(result, 0, inf)

    def assuming(
        self, value: Value, result: Value, low: int, high: int | None, divisor: int
    ) -> Symbolic:
        """A bare unknown gains the assumption. Anything else is worth more as what it is."""
        term = self.of(value)
        if term.atom is None or term.atom.subject is not value:
            return term
        if high is not None and high < 1 << width_of(result) - 1:
            return self.opaque(result, low, high, divisor)
        if term.low < 0:  # A negative number keeps only the powers of two among its divisors.
            return self.opaque(result, term.low, term.high, divisor & -divisor)
        return self.opaque(result, max(low, term.low), term.high, divisor)

    def iteration(self, loop: Op) -> Symbolic:
        """The number of the loop's running iteration, from 0."""
        if loop not in self._iterations:
            assert loop.block is not None
            trips = loop.trips(self) if isinstance(loop, Loop) else None
            last, most = (max(trips.high - 1, 0), trips.magnitude) if trips else (inf, inf)
            loops = (*self.loops_around(loop.block), loop)
            self._iterations[loop] = unknown(loop, 0, last, 1, loops, most) if last else ZERO
        return self._iterations[loop]

    def earlier_iterations(self, loop: Op) -> Symbolic:
        """How many iterations the loop made in all of its runs before this one."""
        if (subject := EarlierRuns(loop)) not in self._iterations:
            assert loop.block is not None
            self._iterations[subject] = unknown(subject, 0, inf, 1, self.loops_around(loop.block))
        return self._iterations[subject]

    def trip_count(self, loop: Loop) -> Symbolic:
        """How often a loop that counts runs its body. If it does not, this may be negative."""
        trips = loop.trips(self)
        assert trips is not None
        return trips

    def iterations_left(self, values: Iterable[Symbolic]) -> list[Symbolic]:
        """For each counting loop that the values vary in, a number that is not negative there."""
        atoms, found = [atom for value in values for atom in value.unknowns], {}
        for atom in atoms:
            loop = atom.subject
            if isinstance(loop, Loop) and atom not in found and (trips := loop.trips(self)):
                found[atom] = trips - 1 - atom.value
                atoms += trips.unknowns
        return list(found.values())

    def loops_around(self, block: Block) -> tuple[Op, ...]:
        """Outermost first."""
        if block not in self._loops:
            op = block.parent
            outer = self.loops_around(op.block) if op and op.block else ()
            self._loops[block] = (
                (*outer, op) if isinstance(op, Structured) and op.is_loop else outer
            )
        return self._loops[block]

    def opaque(self, value: Value, low: float = -inf, high: float = inf, by: int = 1) -> Symbolic:
        """A new unknown that can change whenever `value` does."""
        return unknown(value, low, high, by, self.loops_around(value.block))

    def _anything(self, value: Value) -> Symbolic:
        width = width_of(value)
        half = inf if width >= 64 or not width else 1 << width - 1
        return self.opaque(value, 0, 1) if width == 1 else self.opaque(value, -half, half - 1)

    def _fitted(self, term: Symbolic, result: Value) -> Symbolic:
        """What is left of a formula's term if it overflows."""
        if (width := width_of(result)) >= 32 and term.constant is None:
            return term
        return term % 2 if width == 1 else wrapped(term, 1 << width)

    def _derive(self, value: Value) -> Symbolic:
        op, term = value.op or value.block.parent, None
        if (constant := value.constant_int) is not None:
            return self._fitted(number(constant), value)
        if op and width_of(value):
            term = op.integer_formula(value, self)
            if term is None and isinstance(op, Loop) and value in op.carried:
                if op not in self._carried:
                    self._carried[op] = self._solve(op)
                return self._carried[op].get(value) or self._anything(value)
        if term is None:
            return self._anything(value)
        term = self._fitted(term, value) if value.op else term
        is_huge = any(_HUGE < abs(end) < inf for end in (*term.bounds, *term.terms.values()))
        if is_huge or len(term.terms) > _MOST_TERMS or max(map(len, term.terms), default=0) > 8:
            return self._anything(value)
        if self._heaviest < inf and term.weight > self._heaviest and not self._repeats(value):
            named = self.opaque(value, term.low, term.high, term.divisor or 1)
            return self._heavy.setdefault(term, named)
        return term

    def _repeats(self, value: Value) -> bool:
        return bool(self.loops_around(value.block))

    def _solve(self, loop: Loop) -> dict[Value, Symbolic]:
        """The carried values that grow by a fixed amount, or go round in a short cycle."""
        current: dict[Value, Symbolic] = {v: self._anything(v) for v in loop.carried if width_of(v)}

        def given(value: Value) -> Symbolic | None:
            is_outside = loop not in self.loops_around(value.block)
            return self.of(value) if is_outside else current.get(value)

        body, iteration = self._with(given), self.iteration(loop)
        solved: dict[Value, Symbolic] = {}
        first: dict[Atom, Symbolic] = {}
        following: dict[Atom, Symbolic] = {}
        for value, init, yielded in zip(loop.carried, loop.inits, loop.yielded, strict=True):
            if value not in current or not (atom := current[value].atom):
                continue
            first[atom], following[atom] = self.of(init), body.of(yielded)
            modulus = 1 << width_of(value)
            growth = balanced(following[atom].without_wraps(modulus) - atom.value, modulus)
            if not growth.varies_in(loop) and modulus > LARGEST_CYCLE:
                solved[value] = self._fitted(first[atom] + growth * iteration, value)
        for carried, now in current.items():
            if carried not in solved and (cycle := _cycle(now, first, following, loop)):
                solved[carried] = in_turn(iteration, cycle)
        return solved

    def _with(self, given: Given) -> Integers:
        """Another view of the same kind."""
        return Integers(given)


def in_turn(turn: Symbolic, values: Sequence[Symbolic]) -> Symbolic:
    """`values[turn mod len(values)]`."""
    chosen, slot = values[0], turn % len(values)
    for index, value in enumerate(values[1:], start=1):
        chosen = choose(equal(slot, index), value, chosen)
    return chosen


def _cycle(
    value: Symbolic, first: dict[Atom, Symbolic], following: dict[Atom, Symbolic], loop: Op
) -> list[Symbolic] | None:
    """What a carried value goes through before it, and all that it depends on, starts again."""
    needed = list(value.unknowns)
    for atom in needed:
        if atom not in following:
            return None
        needed += [e for e in following[atom].unknowns if loop in e.loops and e not in needed]
    start = state = {atom: first[atom] for atom in needed}
    values = []
    for _ in range(LARGEST_CYCLE if needed else 0):
        values.append(state[needed[0]])
        state = {atom: following[atom].substitute(state) for atom in needed}
        if state == start:
            return values
        if any(each.weight > _HEAVIEST_IN_A_CYCLE for each in state.values()):
            break
    return None


def width_of(value: Value) -> int:
    """0 for what is no integer."""
    return bit_width(value.type) or 0 if isinstance(value.type, IntegerType | IndexType) else 0


def _inputs(value: Value) -> list[Value]:
    """What the formula of a result is likely to ask for."""
    op = value.op
    if op is None or type(op).integer_formula is Op.integer_formula:
        return []
    ends = [block.terminator for region in op.regions for block in region.blocks]
    yielded = [each for end in ends for each in end.operands[value.index : value.index + 1]]
    operands = op.operands if len(op.results) == 1 else op.operands[value.index : value.index + 1]
    return (
        [] if isinstance(op, Loop) else [each for each in (*operands, *yielded) if width_of(each)]
    )
