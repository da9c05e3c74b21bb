"""A false proof is a race, so each is held to brute force. What compilers write must be proved."""

import itertools
import operator
import random

import pytest

import pyrepro_opt
from pyrepro_opt.analysis.numbers.digits import differ
from pyrepro_opt.analysis.numbers.host import HostIntegers
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.prover import is_impossible, is_nonnegative
from pyrepro_opt.analysis.numbers.symbolic import (
    at_least,
    choose,
    equal,
    maximum,
    minimum,
    number,
    unknown,
    wrapped,
)
from pyrepro_opt.ir.fields import Operand, Result
from pyrepro_opt.ir.formulas import N, Terms
from pyrepro_opt.ir.types import INDEX

RANGES = [range(-4, 5), range(6), range(0, 13, 4)]
OPERATIONS = [
    (operator.add, operator.add),
    (operator.sub, operator.sub),
    (operator.sub, operator.sub),
    (operator.mul, operator.mul),
    (operator.floordiv, operator.floordiv),
    (operator.mod, operator.mod),
    (minimum, min),
    (maximum, max),
    (at_least, lambda a, b: int(a >= b)),
    (equal, lambda a, b: int(a == b)),
    (lambda a, b: choose(at_least(a, b), a, b + 1), lambda a, b: a if a >= b else b + 1),
    (lambda a, b: choose(at_least(a, b + 1), b, a), min),
    (lambda a, b: wrapped(a * 3 + b, 8), lambda a, b: (a * 3 + b + 4) % 8 - 4),
]


def random_numbers(rng):
    """Each with its value at every point."""
    points = list(itertools.product(*RANGES))
    pool = [
        (unknown(None, each[0], each[-1], each.step), [point[axis] for point in points])
        for axis, each in enumerate(RANGES)
    ]
    pool += [(number(n), [n] * len(points)) for n in (rng.randint(-3, -1), rng.randint(2, 5))]
    while len(pool) < 12:
        (a, xs), (b, ys), (symbolic, concrete) = *rng.choices(pool, k=2), rng.choice(OPERATIONS)
        if concrete not in (operator.floordiv, operator.mod) or all(ys):
            pool.append((symbolic(a, b), list(map(concrete, xs, ys))))
    return pool


@pytest.mark.parametrize("seed", range(4))
def test_nothing_false_is_proved_and_most_that_is_true_is(seed):
    rng, true, proved = random.Random(seed), 0, 0
    for _ in range(40):
        pool = random_numbers(rng)
        for _ in range(4):
            (a, xs), (b, ys), (fact, holds) = rng.choices(pool[5:], k=2) + rng.choices(pool)
            slack = rng.choice(holds)
            gaps = [x - y for x, y, z in zip(xs, ys, holds, strict=True) if z >= slack]
            assert (a - b).low <= min(gaps) and max(gaps) <= (a - b).high
            assert not is_nonnegative(a - b - min(gaps) - 1, [fact - slack])
            true, proved = true + 1, proved + is_nonnegative(a - b - min(gaps), [fact - slack])
    assert proved > 0.85 * true


BINARY = [
    "addi", "subi", "muli", "divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui",
    "floordivsi", "minsi", "minui", "maxsi", "maxui", "andi", "ori", "xori", "shli", "shrsi",
    "shrui",
]  # fmt: skip
PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]


def random_function(rng, type, edges):
    lines = [f"%v{n} = arith.constant {rng.choice(edges)} : {type}" for n in (2, 3, 4)]
    for n in range(5, 13):
        a, b = (f"%v{rng.randrange(n)}" for _ in range(2))
        kind, name = rng.random(), rng.choice(BINARY)
        if kind < 0.15:
            lines.append(f"%p{n} = arith.cmpi {rng.choice(PREDICATES)}, {a}, {b} : {type}")
            lines.append(f"%v{n} = arith.select %p{n}, {a}, %v{rng.randrange(n)} : {type}")
        elif kind < 0.25:
            lines.append(f"%t{n} = arith.trunci {a} : {type} to i3")
            lines.append(f"%v{n} = arith.{rng.choice(['extsi', 'extui'])} %t{n} : i3 to {type}")
        else:
            if name.startswith("sh") or (name[:3] in ("div", "rem", "cei", "flo")):
                lines.append(f"%k{n} = arith.constant {rng.choice([1, 2, 3])} : {type}")
                b = f"%k{n}"
            lines.append(f"%v{n} = arith.{name} {a}, {b} : {type}")
    names, types = ", ".join(f"%v{n}" for n in range(5, 13)), ", ".join([type] * 8)
    body = "\n".join(lines)
    head = f"func.func @f(%v0: {type}, %v1: {type}) -> ({types})"
    return f"{head} {{\n{body}\nreturn {names} : {types}\n}}"


@pytest.mark.parametrize("width", [4, 8, 32, 64])
def test_host_integers_wrap_as_a_run_does(width):
    rng, half = random.Random(width), 1 << width - 1
    edges = [-half, -half + 1, -2, -1, 0, 1, 2, 3, half // 2, half - 2, half - 1]
    for _ in range(12):
        document = pyrepro_opt.parse(random_function(rng, f"i{width}", edges))
        (function,) = document.root.regions[0].entry.ops
        block, integers = function.regions[0].entry, HostIntegers()
        atoms = [integers.of(each).atom for each in block.arguments]
        found = [integers.of(each) for each in block.terminator.operands]
        program = pyrepro_opt.load(document)
        for inputs in [rng.choices(edges, k=2) for _ in range(6)]:
            results, values = (
                program.call("f", *inputs).results,
                dict(zip(atoms, inputs, strict=True)),
            )
            there = [atom.value - n for atom, n in values.items()]
            for term, result in zip(found, results, strict=True):
                assert term.low <= result <= term.high
                assert term.substitute(values).constant in (result, None)
                claims = [term - int(result), int(result) - term]
                assert not is_impossible(claims, [*there, *[-each for each in there]])


def test_a_tail_is_no_longer_than_its_tile_and_stays_inside():
    start, n = unknown(), unknown()
    length = minimum(start + 256, maximum(start, n)) - start
    assert (length.low, length.high) == (0, 256)
    assert is_nonnegative(n - start - length, [length - 1])
    assert not is_nonnegative(n - start - length)


@pytest.mark.parametrize("is_dynamic", [False, True])
def test_tiles_of_two_program_ids_are_apart(is_dynamic):
    across = unknown(None, 1, 1 << 20) if is_dynamic else number(4)
    first = unknown(None, 0, 1 << 20)

    def element(id, width):
        row, column = id // across * 32 + unknown(None, 0, 31), id % across * 64
        return row * across * 64 + column + unknown(None, 0, width - 1)

    for width, is_apart in ((64, True), (65, False)):
        gap = element(first, width) - element(first + unknown(None, 1, 1 << 20), width)
        assert is_impossible([gap, -gap]) == is_apart


def test_a_deep_stack_of_dynamic_slices():
    rng, n = random.Random(0), unknown(None, 0, 1 << 40)
    sizes = [(n * rng.choice([4, 12, 256])).ceildiv(64) * 64 + n * n % 2 for _ in range(8)]
    ends = [rng.choice(sizes)]
    for _ in range(1500):
        start = maximum(ends[-1], *rng.choices(ends[-6:], k=2), rng.choice(sizes) + 4096)
        ends.append(start + rng.choice(sizes))
    assert all(is_nonnegative(start - end) for end in ends[:-1:97])
    assert not is_nonnegative(ends[700] - start)
    assert start.substitute({n.atom: 1000}).constant > 1500 * 4000


class Half(pyrepro_opt.Op, name="halving.half"):
    value = Operand(INDEX)
    result = Result(INDEX)

    syntax = "$value attr-dict"
    is_pure = True

    def integer_formula(self, value, terms: Terms[N]) -> N:
        return terms.of(self.value) // 2


def test_a_plug_in_declares_what_its_op_computes():
    text = "func.func @f(%n: index) -> index {\n%h = halving.half %n\nreturn %h : index\n}"
    (op,) = pyrepro_opt.parse(text).root.walk(Half)
    integers = Integers()
    assert is_nonnegative(integers.of(op.value) - integers.of(op.result) * 2)


def test_addresses_that_differ_in_a_digit_are_never_equal():
    rng, proved = random.Random(0), 0
    ranges = [range(-1, 4), range(3), range(3), range(4), range(4)]
    points = list(itertools.product(*ranges))
    for _ in range(150):
        shifts = [rng.randint(-1, 3) for _ in range(5)]
        scale, is_masked = rng.choice((1, 2)), [rng.random() < 0.8 for _ in range(2)]

        def parts(n, i, j, x, y, s=shifts, scale=scale, is_masked=is_masked):
            a, b = (i + s[0]) * n * scale + x + s[1] // 3, (j + s[2]) * n * scale + y + s[3] // 3
            masks = [n * scale - 1 - x, n * scale - 1 - y]
            return a, b, [j - i - s[4], *itertools.compress(masks, is_masked)]

        n, *others = [unknown(None, each[0], each[-1]) for each in ranges]
        a, b, given = parts(n, *others)
        if differ(a, b, [n * scale, number(4)], given):
            proved += 1
            assert all(a != b or min(given) < 0 for a, b, given in itertools.starmap(parts, points))
    assert proved > 20


def test_a_quotient_by_something_larger_is_zero():
    by = unknown(None, 2, 9) * unknown(None, 2, 9)
    assert unknown(None, 0, 3) // by == number(0)
    assert unknown(None, 0, 4) // by != number(0)
    assert unknown(None, -1, 3) // by != number(0)
