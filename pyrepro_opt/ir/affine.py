"""Affine expressions, maps and sets. Expressions simplify as they are built, as MLIR's do."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from math import gcd
from typing import Any

from pyrepro_opt.ir.attributes import Attribute, Speller

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "*": operator.mul,
    "mod": operator.mod,
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -(-a // b),
}
Namer = Callable[["Variable"], str]


class AffineExpr(Attribute):
    __slots__ = ()

    def evaluate(self, dims: Sequence[Any], symbols: Sequence[Any] = ()) -> Any:
        """Its value over anything with arithmetic: ints, arrays, symbolic integers."""
        raise NotImplementedError

    def substitute(self, dims: Sequence[AffineExpr], symbols: Sequence[AffineExpr]) -> AffineExpr:
        return self

    def variables(self) -> Iterator[Variable]:
        return iter(())

    def text(self, name: Namer, nested: bool = False) -> str:
        """Its text, with each variable as `name` gives it."""
        raise NotImplementedError

    @property
    def divisor(self) -> int:
        """The largest number that is known to divide it."""
        return 1

    @property
    def is_symbolic(self) -> bool:
        return all(variable.is_symbol for variable in self.variables())

    def spell(self, out: Speller) -> str:
        return self.text(lambda each: f"{'s' if each.is_symbol else 'd'}{each.position}")

    def __add__(self, other: AffineExpr | int) -> AffineExpr:
        return combine("+", self, other)

    def __mul__(self, other: AffineExpr | int) -> AffineExpr:
        return combine("*", self, other)

    def __sub__(self, other: AffineExpr | int) -> AffineExpr:
        return self + other * -1


class Variable(AffineExpr):
    """The dimension `d<position>` or the symbol `s<position>`."""

    __slots__ = ("position", "is_symbol")

    def __init__(self, position: int, is_symbol: bool = False) -> None:
        self.position = position
        self.is_symbol = is_symbol

    def evaluate(self, dims: Sequence[Any], symbols: Sequence[Any] = ()) -> Any:
        return (symbols if self.is_symbol else dims)[self.position]

    def substitute(self, dims: Sequence[AffineExpr], symbols: Sequence[AffineExpr]) -> AffineExpr:
        return (symbols if self.is_symbol else dims)[self.position]

    def variables(self) -> Iterator[Variable]:
        yield self

    def text(self, name: Namer, nested: bool = False) -> str:
        return name(self)


class Literal(AffineExpr):
    __slots__ = ("value",)

    def __init__(self, value: int) -> None:
        self.value = value

    @property
    def divisor(self) -> int:
        return abs(self.value)

    def evaluate(self, dims: Sequence[Any], symbols: Sequence[Any] = ()) -> Any:
        return self.value

    def text(self, name: Namer, nested: bool = False) -> str:
        return str(self.value)


class Binary(AffineExpr):
    """Make one with `combine`."""

    __slots__ = ("kind", "left", "right")

    def __init__(self, kind: str, left: AffineExpr, right: AffineExpr) -> None:
        self.kind = kind
        self.left = left
        self.right = right

    @property
    def divisor(self) -> int:
        left, right = self.left.divisor, self.right.divisor
        if self.kind in ("+", "mod"):
            return gcd(left, right)
        if self.kind == "*":
            return left * right
        exact = isinstance(self.right, Literal) and right and left % right == 0
        return left // right if exact else 1

    def evaluate(self, dims: Sequence[Any], symbols: Sequence[Any] = ()) -> Any:
        left, right = self.left.evaluate(dims, symbols), self.right.evaluate(dims, symbols)
        return _OPERATORS[self.kind](left, right)

    def substitute(self, dims: Sequence[AffineExpr], symbols: Sequence[AffineExpr]) -> AffineExpr:
        left, right = self.left.substitute(dims, symbols), self.right.substitute(dims, symbols)
        return combine(self.kind, left, right)

    def variables(self) -> Iterator[Variable]:
        yield from self.left.variables()
        yield from self.right.variables()

    def text(self, name: Namer, nested: bool = False) -> str:
        if self.kind == "+":
            text = f"{self.left.text(name)} {_spell_term(self.right, name)}"
        elif self.kind == "*" and self.right is Literal(-1):
            text = f"-{self.left.text(name, True)}"
        else:
            text = f"{self.left.text(name, True)} {self.kind} {self.right.text(name, True)}"
        return f"({text})" if nested else text


def _spell_term(term: AffineExpr, name: Namer) -> str:
    if isinstance(term, Literal) and term.value < 0:
        return f"- {-term.value}"
    base, factor = _split(term, "*", 1)
    if factor == -1:
        return f"- {base.text(name, isinstance(base, Binary) and base.kind == '+')}"
    return f"- {base.text(name, True)} * {-factor}" if factor < 0 else f"+ {term.text(name)}"


def _split(expr: AffineExpr, kind: str, neutral: int) -> tuple[AffineExpr, int]:
    """`expr` as `base <kind> number`."""
    if isinstance(expr, Binary) and expr.kind == kind and isinstance(expr.right, Literal):
        return expr.left, expr.right.value
    return expr, neutral


def combine(kind: str, left: AffineExpr, right: AffineExpr | int) -> AffineExpr:
    """`left <kind> right`, for `+`, `*`, `mod`, `floordiv` and `ceildiv`."""
    right = Literal(right) if isinstance(right, int) else right
    if kind in ("+", "*"):
        if isinstance(left, Variable) and isinstance(right, Variable):
            left, right = sorted((left, right), key=lambda each: (each.is_symbol, each.position))
        return _commutative(kind, left, right) or Binary(kind, left, right)
    if isinstance(right, Literal) and (right.value > 0 or (right.value and kind != "mod")):
        return _divided(kind, left, right.value) or Binary(kind, left, right)
    if left is right and not isinstance(left, Literal):
        return Literal(int(kind != "mod"))
    return Binary(kind, left, right)


def _commutative(kind: str, left: AffineExpr, right: AffineExpr) -> AffineExpr | None:
    apply, neutral = _OPERATORS[kind], int(kind == "*")
    if isinstance(left, Literal) and isinstance(right, Literal):
        return Literal(apply(left.value, right.value))
    if isinstance(left, Literal) or (left.is_symbolic and not right.is_symbolic):
        return combine(kind, right, left)
    base, number = _split(left, kind, neutral)
    if isinstance(right, Literal):
        number = apply(number, right.value)
        if number == neutral:
            return base
        return Binary(kind, base, Literal(number)) if number else Literal(0)
    (first, a), (second, b) = _split(left, "*", 1), _split(right, "*", 1)
    if kind == "+" and first is second:
        return first * (a + b)
    if number != neutral:
        return combine(kind, combine(kind, base, right), number)
    return _remainder(left, second, b) if kind == "+" and b != 1 else None


def _remainder(left: AffineExpr, term: AffineExpr, factor: int) -> AffineExpr | None:
    """Finds `x - (x floordiv q) * q` in `left + term * factor`."""
    if not isinstance(term, Binary):
        return None
    if factor == -1 and term.kind == "*" and term.left is Binary("floordiv", left, term.right):
        return combine("mod", left, term.right)
    if term.kind != "floordiv":
        return None
    if factor < 0 and term.left is left and term.right is Literal(-factor):
        return combine("mod", left, term.right)
    if isinstance(left, Binary) and left.kind == "+":
        last = _commutative("+", left.right, term * factor)
        return last and left.left + last
    return None


def _divided(kind: str, left: AffineExpr, by: int) -> AffineExpr | None:
    if isinstance(left, Literal):
        return Literal(_OPERATORS[kind](left.value, by))
    if kind == "mod":
        if left.divisor % by == 0:
            return Literal(0)
        inner, modulus = _split(left, "mod", 0)
        if modulus > 0 and modulus % by == 0:
            return combine(kind, inner, by)
    else:
        base, factor = _split(left, "*", 1)
        if by == 1 or (base is not left and factor % by == 0):
            return base * (factor // by)
    if kind != "ceildiv" and isinstance(left, Binary) and left.kind == "+":
        terms = left.left, left.right
        for whole, rest in (terms, terms[::-1]):
            if whole.divisor % by == 0:
                if kind == "mod":
                    return combine(kind, rest, by)
                return combine(kind, terms[0], by) + combine(kind, terms[1], by)
    return None


def _spell_inputs(dims: int, symbols: int) -> str:
    text = f"({', '.join([f'd{i}' for i in range(dims)])})"
    return f"{text}[{', '.join([f's{i}' for i in range(symbols)])}]" if symbols else text


class AffineMap(Attribute):
    __slots__ = ("dims", "symbols", "results")

    def __init__(self, dims: int, symbols: int, results: tuple[AffineExpr, ...]) -> None:
        self.dims = dims
        self.symbols = symbols
        self.results = results

    @staticmethod
    def picking(dims: int, positions: Sequence[int]) -> AffineMap:
        """The map whose results are the dimensions at `positions`."""
        return AffineMap(dims, 0, tuple([Variable(position) for position in positions]))

    @property
    def inputs(self) -> list[Variable]:
        """The dimensions and then the symbols."""
        return [*map(Variable, range(self.dims)), *[Variable(i, True) for i in range(self.symbols)]]

    @property
    def is_identity(self) -> bool:
        return self is AffineMap.picking(self.dims, range(self.dims))

    def evaluate(self, inputs: Sequence[Any]) -> list[Any]:
        """The results for the dimensions and then the symbols."""
        dims, symbols = inputs[: self.dims], inputs[self.dims :]
        return [result.evaluate(dims, symbols) for result in self.results]

    def alias(self) -> str:
        return "map"

    def spell(self, out: Speller) -> str:
        results = ", ".join(map(str, self.results))
        return f"affine_map<{_spell_inputs(self.dims, self.symbols)} -> ({results})>"


class AffineSet(Attribute):
    """Each constraint is an expression, and whether it is `== 0` rather than `>= 0`."""

    __slots__ = ("dims", "symbols", "constraints")

    def __init__(
        self, dims: int, symbols: int, constraints: tuple[tuple[AffineExpr, bool], ...]
    ) -> None:
        self.dims = dims
        self.symbols = symbols
        self.constraints = constraints or ((Literal(0), True),)

    def alias(self) -> str:
        return "set"

    def spell(self, out: Speller) -> str:
        rows = ", ".join(f"{expr} {'==' if equal else '>='} 0" for expr, equal in self.constraints)
        return f"affine_set<{_spell_inputs(self.dims, self.symbols)} : ({rows})>"
