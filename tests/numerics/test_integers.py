import math
import random
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

from pyrepro_opt.ir.constants import wrap
from pyrepro_opt.ir.types import I1, I8, I32, I64, IntegerType
from pyrepro_opt.numerics import integers
from pyrepro_opt.numerics.arrays import dtype_of

# From the width, the operands as signed, and the operands as unsigned.
MEANINGS = {
    "addi": lambda w, a, b, u, v: a + b,
    "subi": lambda w, a, b, u, v: a - b,
    "muli": lambda w, a, b, u, v: a * b,
    "andi": lambda w, a, b, u, v: u & v,
    "ori": lambda w, a, b, u, v: u | v,
    "xori": lambda w, a, b, u, v: u ^ v,
    "divsi": lambda w, a, b, u, v: math.trunc(Fraction(a, b)),
    "divui": lambda w, a, b, u, v: u // v,
    "ceildivsi": lambda w, a, b, u, v: math.ceil(Fraction(a, b)),
    "ceildivui": lambda w, a, b, u, v: math.ceil(Fraction(u, v)),
    "floordivsi": lambda w, a, b, u, v: math.floor(Fraction(a, b)),
    "remsi": lambda w, a, b, u, v: abs(a) % abs(b) * (-1 if a < 0 else 1),
    "remui": lambda w, a, b, u, v: u % v,
    "maxsi": lambda w, a, b, u, v: max(a, b),
    "maxui": lambda w, a, b, u, v: max(u, v),
    "minsi": lambda w, a, b, u, v: min(a, b),
    "minui": lambda w, a, b, u, v: min(u, v),
    "shli": lambda w, a, b, u, v: u << v if v < w else 0,
    "shrui": lambda w, a, b, u, v: u >> min(v, w),
    "shrsi": lambda w, a, b, u, v: a >> min(v, w),
    "ipowi": lambda w, a, b, u, v: pow(a, b, 2**w) if b >= 0 else a ** (b % 2) * (1 // a * a == 1),
    "mulsi_extended": lambda w, a, b, u, v: a * b >> w,
    "mului_extended": lambda w, a, b, u, v: u * v >> w,
    "addui_extended": lambda w, a, b, u, v: u + v >> w,
    "subui_extended": lambda w, a, b, u, v: u < v,
}
COUNTS = {
    "ctpop": lambda bits: bits.count("1"),
    "ctlz": lambda bits: len(bits) - len(bits.lstrip("0")),
    "cttz": lambda bits: len(bits) - len(bits.rstrip("0")),
}
TYPES = [I1, IntegerType(4), I8, IntegerType(24), I32, I64]


def samples(type):
    half, rng = 1 << type.width - 1, random.Random(type.width)
    numbers = [0, 1, -1, 2, 3, -7, half, half - 1, *(rng.getrandbits(64) for _ in range(2))]
    return sorted({wrap(number, type) for number in numbers})


def last(results):
    return results[-1] if isinstance(results, tuple) else results


@pytest.mark.parametrize("name", MEANINGS)
@pytest.mark.filterwarnings("error")
def test_ints_arrays_and_a_mix_agree_with_the_definition(name):
    kernel = getattr(integers, name)
    for type in TYPES:
        sign, size = -1 if type is I1 else 1, 2**type.width
        for b in samples(type):
            wanted = {}
            for a in samples(type):
                try:
                    number = MEANINGS[name](type.width, sign * a, sign * b, a % size, b % size)
                except ZeroDivisionError:
                    with pytest.raises(ValueError, match="divides by zero"):
                        kernel(type, a, b)
                    with pytest.raises(ValueError, match="divides by zero"):
                        kernel(type, np.array([a], dtype_of(type)), b)
                    continue
                wanted[a] = wrap(int(number), type)
                assert last(kernel(type, a, b)) == wanted[a], (type, a, b)
            lhs = np.array([*wanted], dtype_of(type))
            for rhs in (b, np.full_like(lhs, b), np.array(b, lhs.dtype)):
                result = last(kernel(type, lhs, rhs))
                assert result.tolist() == [*wanted.values()], (type, b)
                assert result.dtype == lhs.dtype or "ui_extended" in name


@pytest.mark.parametrize("name", COUNTS)
def test_bit_counts(name):
    kernel = getattr(integers, name)
    for type in TYPES:
        numbers = samples(type)
        wanted = [COUNTS[name](f"{n % 2**type.width:0{type.width}b}") for n in numbers]
        assert [kernel(type, n) for n in numbers] == wanted
        assert kernel(type, np.array(numbers, dtype_of(type))).tolist() == wanted


@pytest.mark.parametrize("make", [int, np.int8, np.array, lambda n: np.array([n])])
def test_casts_and_comparisons_read_the_sign_as_told(make):
    assert integers.extsi(I1, I32, make(1)) == -1
    assert integers.extui(I1, I32, make(1)) == 1
    assert integers.extui(IntegerType(4), I8, make(-1)) == 15
    assert integers.trunci(I8, IntegerType(4), make(24)) == -8
    assert integers.trunci(I8, I1, make(2)) == 0
    assert integers.cmpi(I8, "ugt", make(-1), 1)
    assert integers.cmpi(I1, "slt", make(1), 0)
    assert integers.muli(I8, make(127), make(2)) == -2


def test_select_broadcasts_and_keeps_the_dtype():
    result = integers.select(I8, np.array([True, False]), -1, 2)
    assert (result.tolist(), result.dtype) == ([-1, 2], np.int8)


def test_folding_integers_does_not_import_numpy():
    script = """
import sys
from pyrepro_opt.dialects.arith.integers import MulI
from pyrepro_opt.ir.graph import Block
from pyrepro_opt.ir.rewriter import Builder
builder = Builder(Block())
six = builder.index(6)
print(*builder.create(MulI, lhs=six, rhs=six, result=six.type).fold(), "numpy" in sys.modules)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True) == "36 : index False\n"
    )
