"""Ops that compute whose turn it is in a loop: a buffer's, or an event id's."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.analysis.integers import Integers
from pyrepro_opt.analysis.symbolic import Atom, Symbolic
from pyrepro_opt.dialects.affine.indices import Apply
from pyrepro_opt.dialects.arith.casts import IndexCast
from pyrepro_opt.dialects.arith.comparisons import CmpI, Select
from pyrepro_opt.dialects.arith.integers import MaxSI, MinSI
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.ir.affine import AffineExpr, AffineMap, Literal, Variable, combine
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import I1, INDEX, IndexType, IntegerType


def can_compute(number: Symbolic, loops: Sequence[Op]) -> bool:
    """Whether `compute` can build it at the start of the innermost of these loops that it
    varies in."""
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
            )
            for each in number.unknowns
        )
    )


def _is_arithmetic(number: Symbolic) -> bool:
    return all(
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


def compute(builder: Builder, number: Symbolic, integers: Integers) -> Value:
    """An index that holds the number."""
    symbols: list[Value] = []

    def symbol(value: Value) -> AffineExpr:
        if value not in symbols:
            symbols.append(value)
        return Variable(symbols.index(value), True)

    def polynomial(part: Symbolic) -> AffineExpr:
        total: AffineExpr = Literal(0)
        for monomial, factor in sorted(part.terms.items()):
            term: AffineExpr = Literal(factor)
            for atom in monomial:
                term *= leaf(atom)
            total += term
        return total

    def leaf(atom: Atom) -> AffineExpr:
        if isinstance(loop := atom.subject, For):
            done = symbol(loop.counter) - polynomial(integers.of(loop.lower))
            return combine("floordiv", done, polynomial(integers.step(loop)))
        if isinstance(atom.subject, Value):
            return symbol(atom.subject)
        if atom.kind in ("min", "max"):
            lhs, rhs = (compute(builder, each, integers) for each in atom.arguments)
            kind = MinSI if atom.kind == "min" else MaxSI
            return symbol(builder.create(kind, lhs=lhs, rhs=rhs).results[0])
        kind_name = "mod" if atom.kind == "mod" else "floordiv"
        return combine(kind_name, *map(polynomial, atom.arguments))

    result = polynomial(number)
    inputs = [_as_index(builder, value) for value in symbols]
    return builder.create(Apply, map=AffineMap(0, len(inputs), (result,)), inputs=inputs).results[0]


def _as_index(builder: Builder, value: Value) -> Value:
    if value.type is INDEX:
        return value
    return builder.create(IndexCast, source=value, result=INDEX).results[0]
