import random

import pytest

from pyrepro_opt import parse, to_text
from pyrepro_opt.ir.affine import Literal, Variable, combine


def read(text):
    module = f"module attributes {{x.map = affine_map<(d0, d1)[s0, s1] -> ({text})>}} {{}}"
    return parse(module).root.attributes["x.map"].results[0]


@pytest.mark.parametrize(
    ("text", "simplified"),
    [
        ("d1 + d0", "d0 + d1"),
        ("s1 * s0", "s0 * s1"),
        ("2 + s0 + d0", "d0 + s0 + 2"),
        ("d0 * 2 + d0 * 3", "d0 * 5"),
        ("d0 floordiv -1", "d0 floordiv -1"),
        ("s0 floordiv s0", "1"),
        ("(d0 * 4 + d1) mod 2", "d1 mod 2"),
        ("d0 - (d0 floordiv s0) * s0", "d0 mod s0"),
        ("d0 + d1 - (d1 floordiv 2) * 2", "d0 + d1 mod 2"),
        ("d0 + (d0 floordiv -2) * 2", "d0 + (d0 floordiv -2) * 2"),
    ],
)
def test_simplifies_as_mlir_does(text, simplified):
    assert str(read(text)) == simplified


def test_simplifying_and_printing_keep_the_value():
    chance = random.Random(0)

    def grown(depth, dims, symbols):
        if not depth:
            position, number = chance.randrange(2), chance.randint(-4, 8)
            leaves = (Variable(position), dims[position]), (Literal(number), number)
            return chance.choice([*leaves, (Variable(position, True), symbols[position])])
        left, a = grown(depth - 1, dims, symbols)
        kind = chance.choice(["+", "+", "*", "mod", "floordiv", "ceildiv"])
        if kind == "+":
            right, b = grown(chance.randrange(depth), dims, symbols)
            return left + right, a + b
        b = chance.choice([1, 2, 3, 4, -1, -2])
        values = {"*": a * b, "mod": a % b, "floordiv": a // b, "ceildiv": -(-a // b)}
        return combine(kind, left, b), values[kind]

    for _ in range(300):
        dims, symbols = ([chance.randint(-20, 20) for _ in range(2)] for _ in range(2))
        expr, value = grown(4, dims, symbols)
        assert expr.evaluate(dims, symbols) == read(expr).evaluate(dims, symbols) == value


@pytest.mark.parametrize("dialect", ["func", "util"])
def test_maps_are_numbered_in_the_order_of_a_signature(dialect):
    first, second = (f"memref<4xf32, affine_map<(d0) -> (d0 * {n})>>" for n in (2, 3))
    text = to_text(parse(f"{dialect}.func private @f(%a: {first}) -> {second}"))
    assert "memref<4xf32, #map>) -> memref<4xf32, #map1>" in text
