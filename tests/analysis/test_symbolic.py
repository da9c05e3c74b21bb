import operator
import random

import pytest

from pyrepro_opt import parse
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.symbolic import (
    at_least,
    choose,
    equal,
    maximum,
    minimum,
    number,
    unknown,
)

OPERATIONS = [
    (operator.add, operator.add),
    (operator.sub, operator.sub),
    (operator.mul, operator.mul),
    (minimum, min),
    (maximum, max),
    (at_least, lambda a, b: int(a >= b)),
    (equal, lambda a, b: int(a == b)),
    (lambda a, b: choose(at_least(a, 1), a, b), lambda a, b: a if a >= 1 else b),
]


@pytest.mark.parametrize("seed", range(5))
def test_ranges_residues_and_substitution_agree_with_arithmetic(seed):
    rng = random.Random(seed)
    for _ in range(60):
        pool = [(unknown(None, -9, 9), rng.randint(-9, 9)), (unknown(None, 0), rng.randrange(50))]
        pool.append((unknown(None, 0, 64, 4), 4 * rng.randrange(17)))
        values = {symbol.atom: value for symbol, value in pool}
        pool += [(number(n), n) for n in (1, 2, 6)]
        for _ in range(10):
            (a, x), (b, y) = rng.choice(pool), rng.choice(pool)
            if y and rng.random() < 0.4:
                symbolic = concrete = rng.choice([operator.mod, operator.floordiv])
            else:
                symbolic, concrete = rng.choice(OPERATIONS)
            found, value = symbolic(a, b), concrete(x, y)
            assert found.low <= value <= found.high
            assert (value - found.offset) % (found.period or 1) == 0
            assert found.substitute(values).constant == value
            assert found.rejoined().substitute(values).constant == value
            pool.append((found, value))


def test_shifted_residues_share_a_selector():
    i = unknown(None, 0)
    assert (i % 2).selectors == ((i + 1) % 2).selectors == (i * 2048 % 4096).selectors


def probed(arguments, body):
    """The integers of a function, and the operands of its `test.probe`."""
    constants = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 3, 64))
    text = f"func.func @f({arguments}) {{\n{constants}{body}\nreturn\n}}"
    module = parse(text, allow_unregistered=True).root
    (probe,) = [op for op in module.walk() if op.name == "test.probe"]
    integers = Integers()
    return integers, probe, [integers.of(each) for each in probe.operands]


def test_an_index_survives_being_split_and_joined():
    _, _, (before, after) = probed(
        "%x: index",
        """%c32 = arith.constant 32 : i64
        %wide = arith.index_castui %x : index to i64
        %low = arith.trunci %wide : i64 to i32
        %shifted = arith.shrui %wide, %c32 : i64
        %high = arith.trunci %shifted : i64 to i32
        %a = arith.extui %low : i32 to i64
        %b = arith.extui %high : i32 to i64
        %c = arith.shli %b, %c32 : i64
        %d = arith.ori %a, %c : i64
        %y = arith.index_castui %d : i64 to index
        "test.probe"(%x, %y) : (index, index) -> ()""",
    )
    assert before == after


def test_carried_values_count_and_rotate():
    integers, probe, (index, offset, slot) = probed(
        "%n: index",
        """%r:2 = scf.for %i = %c1 to %n step %c3 iter_args(%o = %c0, %s = %c0) -> (index, index) {
          "test.probe"(%i, %o, %s) : (index, index, index) -> ()
          %next = arith.addi %o, %c64 : index
          %t = arith.addi %s, %c1 : index
          %u = arith.remui %t, %c3 : index
          scf.yield %next, %u : index, index
        }""",
    )
    turn = integers.iteration(probe.parent)
    assert (index, offset) == (1 + 3 * turn, 64 * turn)
    assert [slot.substitute({turn.atom: n}).constant for n in range(5)] == [0, 1, 2, 0, 1]


def test_assumptions_give_a_range_and_a_divisor():
    _, _, (size,) = probed(
        "%n: index",
        """%m = util.assume.int %n<umin = 16, umax = 256, udiv = 16> : index
        %s = arith.muli %m, %c3 : index
        "test.probe"(%s) : (index) -> ()""",
    )
    assert (size.low, size.high, size.divisor) == (48, 768, 48)


@pytest.mark.parametrize(
    "made",
    [
        "%m = arith.muli %n, %c3 : index\n%x = arith.subi %m, %c1 : index",
        "%m = arith.muli %n, %n : index\n%x = arith.muli %m, %c64 : index",
    ],
)
def test_halves_rejoin_even_if_the_whole_may_be_negative_or_huge(made):
    _, _, (before, after) = probed(
        "%given: index",
        f"""%n = util.assume.int %given<umin = 0, umax = 9007199254740991> : index
        {made}
        %c32 = arith.constant 32 : i64
        %wide = arith.index_castui %x : index to i64
        %low = arith.trunci %wide : i64 to i32
        %shifted = arith.shrui %wide, %c32 : i64
        %high = arith.trunci %shifted : i64 to i32
        %a = arith.extui %low : i32 to i64
        %b = arith.extui %high : i32 to i64
        %c = arith.shli %b, %c32 : i64
        %d = arith.ori %a, %c : i64
        %y = arith.index_castui %d : i64 to index
        "test.probe"(%x, %y) : (index, index) -> ()""",
    )
    assert before == after
