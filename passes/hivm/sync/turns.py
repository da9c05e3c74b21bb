"""Ops that compute whose turn it is in a loop: a buffer's, or an event id's."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from pyrepro_opt.analysis.kernel.turns import is_plain_nest, place_in_nest, running_count
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic
from pyrepro_opt.dialects.affine.indices import Apply
from pyrepro_opt.dialects.arith.casts import IndexCast, IndexCastUI
from pyrepro_opt.dialects.arith.comparisons import CmpI, Select
from pyrepro_opt.dialects.arith.integers import MaxSI, MinSI
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.ir.affine import AffineExpr, AffineMap, Literal, Variable, combine
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import I1, INDEX, IndexType, IntegerType
from pyrepro_opt.passes.hivm.sync.counters import read_counter

_LARGEST_FACTOR = 1 << 31
"""Larger ones come from the wrapping of unsigned numbers, which an affine map cannot follow."""


def can_compute(number: Symbolic, loops: Sequence[Op], integers: Integers) -> bool:
    """Whether `compute` can build it at the start of the body of the innermost of these loops
    that it varies in."""
    return _is_affine(number, loops) or any(
        found(number, loops, integers) for found in (_counted_nest, _counted_loop)
    )


def _counted_nest(number: Symbolic, loops: Sequence[Op], integers: Integers) -> list[For]:
    """The loops through which it counts the iterations, modulo its range, if it does."""
    nest = _varying_nest(number, loops)
    if not (nest and is_plain_nest(nest)):
        return []
    is_counted = place_in_nest(nest, integers) % (int(number.high) + 1) == number
    return [loop for loop in nest if is_counted and isinstance(loop, For)]


def _counted_loop(number: Symbolic, loops: Sequence[Op], integers: Integers) -> Op | None:
    """The loop whose running count it is, modulo its range."""
    nest = _varying_nest(number, loops)
    if not (nest and all(isinstance(each, For | While) for each in nest)):
        return None
    is_counted = running_count(nest[-1], integers) % (int(number.high) + 1) == number
    return nest[-1] if is_counted else None


def _varying_nest(number: Symbolic, loops: Sequence[Op]) -> Sequence[Op]:
    varying = [at for at, loop in enumerate(loops) if number.varies_in(loop)]
    return loops[: varying[-1] + 1] if varying and number.high < inf else []


def _is_affine(number: Symbolic, loops: Sequence[Op]) -> bool:
    varying = [loop for loop in loops if number.varies_in(loop)]
    return (
        bool(varying)
        and _is_arithmetic(number)
        and all(
            (isinstance(each.subject, For) and each.subject in loops)
            or (
                isinstance(each.subject, Value)
                and isinstance(each.subject.type, IntegerType | IndexType)
                and each.subject.type is not I1
                and set(each.loops) <= set(varying[:-1])
                and varying[-1].ancestor_in(each.subject.block) is not None
            )
            for each in number.unknowns
        )
    )


def _is_arithmetic(number: Symbolic) -> bool:
    return all(abs(factor) <= _LARGEST_FACTOR for factor in number.terms.values()) and all(
        atom.kind in ("unknown", "mod", "div", "min", "max")
        and all(map(_is_arithmetic, atom.arguments))
        for monomial in number.terms
        for atom in monomial
    )


def pick(builder: Builder, turn: Value, values: Sequence[Value]) -> Value:
    """`values[turn]`."""
    chosen = values[0]
    for index, value in enumerate(values[1:], start=1):
        is_due = builder.create(CmpI, predicate="eq", lhs=turn, rhs=builder.index(index)).result
        chosen = builder.create(
            Select, condition=is_due, true_value=value, false_value=chosen, result=value.type
        ).result
    return chosen


def compute(builder: Builder, number: Symbolic, loops: Sequence[Op], integers: Integers) -> Value:
    """An index that holds the number."""
    if _is_affine(number, loops):
        return _Computation(builder).value(number)
    if nest := _counted_nest(number, loops, integers):
        return count_turns(builder, nest, int(number.high) + 1)
    loop = _counted_loop(number, loops, integers)
    assert loop is not None
    return read_counter(builder, loop, int(number.high) + 1)


def count_turns(builder: Builder, nest: Sequence[For], modulus: int) -> Value:
    """The place of the iteration in a nest, from the loops' own bounds."""
    return _Computation(builder).turn(nest, modulus)


class _Computation:
    """Spells a polynomial as an affine map, whose symbols are all that such a map cannot say."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._made: dict[Atom | Value, Value] = {}
        self._steps_made: dict[For, Value] = {}

    def value(self, number: Symbolic) -> Value:
        if number.constant is not None:
            return self._builder.index(number.constant)
        symbols: list[Value] = []
        return self._apply(self._polynomial(number, symbols), symbols)

    def turn(self, nest: Sequence[For], modulus: int) -> Value:
        symbols: list[Value] = []
        total: AffineExpr = Literal(0)
        for loop in nest:
            if loop is not nest[0]:
                total *= self._steps(loop, loop.upper, "ceildiv", symbols)
            total += self._steps(loop, loop.counter, "floordiv", symbols)
        return self._apply(combine("mod", total, modulus), symbols)

    def _steps(self, loop: For, end: Value, rounding: str, symbols: list[Value]) -> AffineExpr:
        """How many of the loop's steps lie between its lower bound and `end`."""
        lower, upper, step = (
            self._symbol(value, symbols, loop.is_unsigned)
            for value in (loop.lower, end, self._step_of(loop))
        )
        return combine(rounding, upper - lower, step)

    def _step_of(self, loop: For) -> Value:
        """A step is positive. With that spelled out, the analysis knows the quotient again."""
        step = loop.step
        if step.constant_int is not None or loop.is_unsigned:
            return step
        if loop not in self._steps_made:
            assert isinstance(step.type, IntegerType | IndexType)
            one = self._builder.constant(IntegerAttr(1, step.type))
            made = self._builder.create(MaxSI, lhs=step, rhs=one, result=step.type)
            self._steps_made[loop] = made.results[0]
        return self._steps_made[loop]

    def _apply(self, result: AffineExpr, symbols: list[Value]) -> Value:
        if isinstance(result, Variable):
            return symbols[result.position]
        map = AffineMap(0, len(symbols), (result,))
        return self._builder.create(Apply, map=map, inputs=symbols).result

    def _polynomial(self, number: Symbolic, symbols: list[Value]) -> AffineExpr:
        total: AffineExpr = Literal(0)
        for monomial, factor in sorted(number.terms.items()):
            term: AffineExpr = Literal(factor)
            for atom in monomial:
                term *= self._factor(atom, symbols)
            total += term
        return total

    def _factor(self, atom: Atom, symbols: list[Value]) -> AffineExpr:
        if isinstance(loop := atom.subject, For):
            return self._steps(loop, loop.counter, "floordiv", symbols)
        if isinstance(atom.subject, Value):
            return self._symbol(atom.subject, symbols)
        if atom.kind in ("mod", "div"):
            left, right = (self._polynomial(each, symbols) for each in atom.arguments)
            return combine("mod" if atom.kind == "mod" else "floordiv", left, right)
        if atom not in self._made:
            kind: type[Op] = MinSI if atom.kind == "min" else MaxSI
            lhs, rhs = map(self.value, atom.arguments)
            self._made[atom] = self._builder.create(kind, lhs=lhs, rhs=rhs, result=INDEX).results[0]
        return self._symbol(self._made[atom], symbols)

    def _symbol(self, value: Value, symbols: list[Value], is_unsigned: bool = False) -> AffineExpr:
        if (number := value.constant_int) is not None and 0 <= number <= _LARGEST_FACTOR:
            return Literal(number)
        if value.type is not INDEX:
            if value not in self._made:
                cast = IndexCastUI if is_unsigned else IndexCast
                self._made[value] = self._builder.create(cast, source=value, result=INDEX).result
            value = self._made[value]
        if value not in symbols:
            symbols.append(value)
        return Variable(symbols.index(value), True)
