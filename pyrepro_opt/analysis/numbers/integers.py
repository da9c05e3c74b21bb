"""The symbolic integer that each SSA value holds.

Values are read as signed, and `i1` as 0 or 1. Sums and products of 32 bits or more are taken not
to overflow; every cast and unsigned op is followed exactly.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from math import inf
from typing import Any

from pyrepro_opt.analysis.numbers.symbolic import (
    LARGEST_CYCLE,
    ONE,
    ZERO,
    Atom,
    Symbolic,
    at_least,
    choose,
    equal,
    maximum,
    minimum,
    number,
    unknown,
)
from pyrepro_opt.dialects.scf.branches import If
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.ir.effects import Index
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import IndexType, IntegerType, bit_width

__all__ = ["Integers", "in_turn"]

_LONGEST = 600  # Past this many characters a polynomial says nothing useful, and costs time.


class Integers:
    """Answers for IR that does not change meanwhile.

    `given` supplies values that are known from elsewhere, such as a dispatch's operands.
    """

    def __init__(self, given: Callable[[Value], Symbolic | None] = lambda _: None) -> None:
        self._given = given
        self._known: dict[Value, Symbolic] = {}
        self._iterations: dict[Op, Symbolic] = {}
        self._loops: dict[Block, tuple[Op, ...]] = {}
        self._carried: dict[Op, dict[Value, Symbolic]] = {}

    def of(self, value: Index) -> Symbolic:
        if isinstance(value, int):
            return number(value)
        known, pending = self._known, [value]
        while value not in known:
            last = pending[-1]
            if last in known:
                pending.pop()
            elif (given := self._given(last)) is not None:
                known[last] = given
            elif missing := [each for each in _inputs(last) if each not in known]:
                pending += missing
            else:
                known[last] = self._checked(last, self._derive(last))
        return known[value]

    def iteration(self, loop: Op) -> Symbolic:
        """The number of the loop's running iteration, from 0."""
        if loop not in self._iterations:
            assert loop.block is not None
            last = max(self.trip_count(loop).high - 1, 0) if isinstance(loop, For) else inf
            loops = (*self.loops_around(loop.block), loop)
            self._iterations[loop] = unknown(loop, 0, last, loops=loops) if last else ZERO
        return self._iterations[loop]

    def trip_count(self, loop: For) -> Symbolic:
        """How often the body runs. If it does not, this may be negative."""
        lower, upper = self.of(loop.lower), self.of(loop.upper)
        if loop.is_unsigned:
            lower, upper = (_unsigned(bound, _width(loop.lower)) for bound in (lower, upper))
        return (upper - lower).ceildiv(self.step(loop))

    def step(self, loop: For) -> Symbolic:
        return maximum(self.of(loop.step), ONE)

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

    def _checked(self, value: Value, found: Symbolic | None) -> Symbolic:
        if found is None:
            width = _width(value)
            half = inf if width >= 64 or not width else 1 << width - 1
            return self.opaque(value, 0, 1) if width == 1 else self.opaque(value, -half, half - 1)
        if len(str(found)) > _LONGEST:
            return self.opaque(value, found.low, found.high, found.divisor or 1)
        return found

    def _derive(self, value: Value) -> Symbolic | None:
        op, width = value.op, _width(value)
        if not width:
            return None
        if op is None:
            return self._argument(value)
        if (constant := value.constant_int) is not None:
            return _signed(number(constant), width)
        inputs = [self._known[each] for each in _inputs(value)]
        if not inputs:
            return None
        if isinstance(op, If):
            return choose(*inputs)
        if op.name == "util.assume.int":
            return self._assumed(op, value, inputs[0])
        found = _RULES[op.name](op, _width(op.operands[-1]), *inputs)
        return found if found is None or width >= 32 else _signed(found, width)

    def _assumed(self, op: Any, result: Value, operand: Symbolic) -> Symbolic:
        """A bare unknown gains the assumption. Anything else is worth more as what it is."""
        if operand.atom is None or operand.atom.subject is not op.operands[result.index]:
            return operand
        known = op.assumed(result)
        if known.umax is None or known.umax >= 1 << _width(result) - 1:  # It may be negative.
            divisor = known.udiv or 1
            return self.opaque(result, operand.low, operand.high, divisor & -divisor)
        return self.opaque(result, known.umin or 0, known.umax, known.udiv or 1)

    def _argument(self, value: Value) -> Symbolic | None:
        loop = value.block.parent
        if isinstance(loop, For) and value is loop.counter:
            return self.of(loop.lower) + self.step(loop) * self.iteration(loop)
        if isinstance(loop, While) and value.block is loop.after.entry:
            return self.of(loop.test.values[value.index])
        if isinstance(loop, For | While):
            if loop not in self._carried:
                self._carried[loop] = self._solve(loop)
            return self._carried[loop].get(value)
        return None

    def _solve(self, loop: For | While) -> dict[Value, Symbolic]:
        """The carried values that grow by a fixed amount, or go round in a short cycle."""
        current: dict[Value, Symbolic] = {
            each: self._checked(each, None) for each in loop.carried if _width(each)
        }

        def given(value: Value) -> Symbolic | None:
            is_outside = loop not in self.loops_around(value.block)
            return self.of(value) if is_outside else current.get(value)

        body, iteration = Integers(given), self.iteration(loop)
        solved: dict[Value, Symbolic] = {}
        first: dict[Atom, Symbolic] = {}
        following: dict[Atom, Symbolic] = {}
        for value, init, yielded in zip(loop.carried, loop.inits, loop.yielded, strict=True):
            if value not in current:
                continue
            growth = body.of(yielded) - current[value]
            if growth.varies_in(loop):
                (atom,) = current[value].unknowns
                first[atom], following[atom] = self.of(init), body.of(yielded)
            else:
                solved[value] = self.of(init) + growth * iteration
        for carried, now in current.items():
            if carried not in solved and (cycle := _cycle(now, first, following, loop)):
                solved[carried] = in_turn(iteration, cycle)
        return solved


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
    for _ in range(LARGEST_CYCLE):
        values.append(state[needed[0]])
        state = {atom: following[atom].substitute(state) for atom in needed}
        if state == start:
            return values
        if any(len(str(each)) > _LONGEST // 4 for each in state.values()):
            break
    return None


def _width(value: Value) -> int:
    """0 for what is no integer."""
    return bit_width(value.type) or 0 if isinstance(value.type, IntegerType | IndexType) else 0


def _inputs(value: Value) -> Sequence[Value]:
    op = value.op
    if op is None or not _width(value):
        return ()
    if isinstance(op, If):
        return [op.condition, *[end.operands[value.index] for end in op.yields()]]
    if op.name == "util.assume.int":
        return [op.operands[value.index]]
    return op.operands if op.name in _RULES and all(map(_width, op.operands)) else ()


def _unsigned(x: Symbolic, width: int) -> Symbolic:
    return x if x.low >= 0 else x % (1 << width)


def _signed(x: Symbolic, width: int) -> Symbolic:
    """What `width` bits keep of it."""
    if width == 1:
        return x % 2
    half, plain = 1 << width - 1, x.without_wraps(1 << width)
    if width >= 64 and x.constant is None:
        # A residue has no negative factors, so `n - 2` comes back from one as `n + 2^64 - 2`.
        factors = {m: (c + half) % (2 * half) - half for m, c in plain.terms.items()}
        return Symbolic({m: c for m, c in factors.items() if c})
    if -half <= plain.low and plain.high < half:
        return plain
    return (x + half) % (2 * half) - half


def _extended(x: Symbolic, width: int) -> Symbolic:
    """The value as a signed op reads it, which differs for `i1`."""
    return -x if width == 1 else x


Arithmetic = Callable[..., Symbolic]
Rule = Callable[..., Symbolic | None]


def _as_signed(compute: Arithmetic) -> Rule:
    return lambda op, width, *inputs: compute(*[_extended(each, width) for each in inputs])


def _as_unsigned(compute: Arithmetic) -> Rule:
    def rule(op: Op, width: int, *inputs: Symbolic) -> Symbolic:
        found = compute(*[_unsigned(each, width) for each in inputs])
        is_narrow = all(each.low >= 0 for each in inputs) and _width(op.results[0]) >= width
        return found if is_narrow else _signed(found, _width(op.results[0]))

    return rule


def _cast(op: Op, width: int, x: Symbolic) -> Symbolic:
    to = _width(op.results[0])
    return _extended(x, width) if to >= width else _signed(x, to)


def _truncating(compute: Arithmetic) -> Rule:
    """Rounding toward zero is rounding down, if nothing is negative."""
    return lambda op, width, a, b: compute(a, b) if a.low >= 0 and b.low >= 0 else None


def _shift(compute: Arithmetic, reading: Callable[[Arithmetic], Rule]) -> Rule:
    def rule(op: Op, width: int, x: Symbolic, by: Symbolic) -> Symbolic | None:
        if (bits := by.constant) is None or not 0 <= bits < width:
            return None
        return reading(lambda value: compute(value, 1 << bits))(op, width, x)

    return rule


def _and(op: Op, width: int, a: Symbolic, b: Symbolic) -> Symbolic | None:
    if width == 1:
        return minimum(a, b)
    for x, mask in ((a, b.constant), (b, a.constant)):
        if mask is not None and mask >= 0 and mask & mask + 1 == 0:
            return x % (mask + 1)
        if mask is not None and mask < 0 and -mask & ~mask == 0:
            return x // -mask * -mask
    return None


def _or(op: Op, width: int, a: Symbolic, b: Symbolic) -> Symbolic | None:
    if width == 1:
        return maximum(a, b)
    for low, high in ((a, b), (b, a)):
        if high == ZERO or (low.low >= 0 and low.high < high.divisor & -high.divisor):
            return _signed(_signed((a + b).rejoined(), width).rejoined(), width)
    return None


def _xor(op: Op, width: int, a: Symbolic, b: Symbolic) -> Symbolic | None:
    for x, other in ((a, b), (b, a)):
        if other == ONE:
            return x + 1 - x % 2 * 2
    return (a + b) % 2 if width == 1 else None


def _compare(op: Any, width: int, a: Symbolic, b: Symbolic) -> Symbolic:
    predicate: str = op.predicate
    if predicate in ("eq", "ne"):
        return equal(a, b) if predicate == "eq" else 1 - equal(a, b)
    read = _unsigned if predicate[0] == "u" else _extended
    greater, less = (read(each, width) for each in ((a, b) if predicate[1] == "g" else (b, a)))
    return at_least(greater, less + (predicate[2] == "t"))


def _affine(combine: Arithmetic) -> Rule:
    return lambda op, width, *inputs: combine(*map(number, op.map.evaluate(inputs)))


_RULES: dict[str, Rule] = {
    "affine.apply": _affine(minimum),
    "affine.max": _affine(maximum),
    "affine.min": _affine(minimum),
    "arith.addi": _as_signed(operator.add),
    "arith.andi": _and,
    "arith.ceildivsi": _as_signed(Symbolic.ceildiv),
    "arith.ceildivui": _as_unsigned(Symbolic.ceildiv),
    "arith.cmpi": _compare,
    "arith.divsi": _truncating(operator.floordiv),
    "arith.divui": _as_unsigned(operator.floordiv),
    "arith.extsi": _cast,
    "arith.extui": _as_unsigned(number),
    "arith.floordivsi": _as_signed(operator.floordiv),
    "arith.index_cast": _cast,
    "arith.index_castui": _as_unsigned(number),
    "arith.maxsi": _as_signed(maximum),
    "arith.maxui": _as_unsigned(maximum),
    "arith.minsi": _as_signed(minimum),
    "arith.minui": _as_unsigned(minimum),
    "arith.muli": _as_signed(operator.mul),
    "arith.ori": _or,
    "arith.remsi": _truncating(operator.mod),
    "arith.remui": _as_unsigned(operator.mod),
    "arith.select": lambda op, width, *inputs: choose(*inputs),
    "arith.shli": _shift(operator.mul, _as_signed),
    "arith.shrsi": _shift(operator.floordiv, _as_signed),
    "arith.shrui": _shift(operator.floordiv, _as_unsigned),
    "arith.subi": _as_signed(operator.sub),
    "arith.trunci": _cast,
    "arith.xori": _xor,
    "iree_tensor_ext.dispatch.workload.ordinal": lambda op, width, value: value,
    "util.align": lambda op, width, value, unit: value.ceildiv(unit) * unit,
}
"""Each is called with the op, the width of its last operand, and what its operands hold."""
