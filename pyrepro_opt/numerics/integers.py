"""Integer ops. Each is one formula that holds for Python ints and for arrays.

A formula gets the width and signed operands, even for i1, and its result is wrapped afterwards.
Where MLIR gives poison, as for a shift by the width or more, the result is some fixed number.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TypeAlias

from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constants import wrap
from pyrepro_opt.ir.types import I1, IndexType, IntegerType
from pyrepro_opt.numerics import Kernel, Number

Integer: TypeAlias = IntegerType | IndexType
Formula: TypeAlias = Callable[..., Number]


def _apply(formula: Formula, source: Integer, target: Integer, *operands: Number) -> Number:
    width = source.width
    for operand in operands:
        if not isinstance(operand, int) and hasattr(operand, "__len__"):
            return _apply_to_arrays(formula, source, target, operands)
    return wrap(int(formula(width, *[_signed(int(each), width) for each in operands])), target)


def _apply_to_arrays(
    formula: Formula, source: Integer, target: Integer, operands: tuple[Number, ...]
) -> Number:
    import numpy as np

    from pyrepro_opt.numerics.arrays import as_array, wrapped

    arrays = [as_array(operand, source) for operand in operands]
    if not all(array.size for array in arrays):  # With no elements, nothing divides by zero.
        arrays = list(np.broadcast_arrays(*arrays))
    if source.width == 1:
        arrays = [-array.astype(np.int8) for array in arrays]
    with np.errstate(all="ignore"):
        return wrapped(np.asarray(formula(source.width, *arrays)), target)


def _signed(number: int, width: int) -> int:
    half = 1 << width - 1
    return (number + half) % (2 * half) - half


def unsigned(number: Number, width: int) -> Number:
    """The same bits, read as unsigned."""
    if not isinstance(number, int):
        number = number.view(f"u{number.itemsize}")
    return number & (1 << width) - 1


def _where(condition: Number, if_true: Number, if_false: Number) -> Number:
    if isinstance(condition, int):
        return if_true if condition else if_false
    import numpy as np

    return np.where(condition, if_true, if_false)


def _kernel(formula: Formula) -> Kernel:
    return lambda type, *operands: _apply(formula, type, type, *operands)


def _on_signed(function: Formula) -> Formula:
    return lambda width, *operands: function(*operands)


def _on_unsigned(function: Formula) -> Formula:
    return lambda width, *operands: function(*[unsigned(each, width) for each in operands])


def _divisor(number: Number) -> Number:
    if not (number if isinstance(number, int) else number.all()):
        raise ValueError("divides by zero")
    return number


def _floored(a: Number, b: Number) -> Number:
    return a // _divisor(b)


def _ceiled(a: Number, b: Number) -> Number:
    return _floored(a, b) + (a % b != 0)


def _truncated(a: Number, b: Number) -> Number:
    return _floored(a, b) + ((a % b != 0) & ((a < 0) != (b < 0)))


def _greater(a: Number, b: Number) -> Number:
    return _where(a > b, a, b)


def _lesser(a: Number, b: Number) -> Number:
    return _where(a < b, a, b)


def _distance(width: int, number: Number) -> Number:
    """How far to shift: by the width, all bits are gone."""
    return _lesser(unsigned(number, width), width)


addi = _kernel(_on_signed(operator.add))
subi = _kernel(_on_signed(operator.sub))
muli = _kernel(_on_signed(operator.mul))
andi = _kernel(_on_signed(operator.and_))
ori = _kernel(_on_signed(operator.or_))
xori = _kernel(_on_signed(operator.xor))
absi = _kernel(_on_signed(abs))
divsi = _kernel(_on_signed(_truncated))
divui = _kernel(_on_unsigned(_floored))
ceildivsi = _kernel(_on_signed(_ceiled))
ceildivui = _kernel(_on_unsigned(_ceiled))
floordivsi = _kernel(_on_signed(_floored))
remsi = _kernel(_on_signed(lambda a, b: a - _truncated(a, b) * b))
remui = _kernel(_on_unsigned(lambda a, b: a % _divisor(b)))
maxsi = _kernel(_on_signed(_greater))
maxui = _kernel(_on_unsigned(_greater))
minsi = _kernel(_on_signed(_lesser))
minui = _kernel(_on_unsigned(_lesser))
shli = _kernel(lambda width, a, b: unsigned(a, width) << _distance(width, b))
shrui = _kernel(lambda width, a, b: unsigned(a, width) >> _distance(width, b))
shrsi = _kernel(lambda width, a, b: a >> _where((b < 0) | (b >= width), width - 1, b))


def _ones(bits: Number) -> Number:
    if isinstance(bits, int):
        return bits.bit_count()
    import numpy as np

    return np.bitwise_count(bits)


ctpop = _kernel(_on_unsigned(_ones))
cttz = _kernel(lambda width, a: _ones(unsigned(~a & a - 1, width)))


@_kernel
def ctlz(width: int, a: Number) -> Number:
    bits = unsigned(a, width)
    for doubling in range((width - 1).bit_length()):
        bits = bits | bits >> (1 << doubling)
    return width - _ones(bits)


@_kernel
def ipowi(width: int, base: Number, exponent: Number) -> Number:
    _divisor(_where(exponent < 0, base, 1))
    power, square = 1, unsigned(base, width)
    for bit in range(width):
        power = _where(exponent >> bit & 1, unsigned(power * square, width), power)
        square = unsigned(square * square, width)
    # The reciprocal of anything but 1 and -1 rounds to zero.
    return _where((exponent < 0) & (abs(base) != 1), 0, power)


def _high_half(width: int, a: Number, b: Number) -> Number:
    if isinstance(a, int):
        return a * b >> width
    import numpy as np

    if width <= 32:
        return a.astype(f"{a.dtype.kind}8") * b.astype(f"{a.dtype.kind}8") >> width
    return np.asarray(a.astype(object) * b.astype(object) >> width).astype(a.dtype)


def mulsi_extended(type: Integer, a: Number, b: Number) -> tuple[Number, Number]:
    return muli(type, a, b), _apply(_high_half, type, type, a, b)


def mului_extended(type: Integer, a: Number, b: Number) -> tuple[Number, Number]:
    high = _on_unsigned(lambda a, b: _high_half(type.width, a, b))
    return muli(type, a, b), _apply(high, type, type, a, b)


def addui_extended(type: Integer, a: Number, b: Number) -> tuple[Number, Number]:
    total = addi(type, a, b)
    return total, cmpi(type, "ult", total, a)


def subui_extended(type: Integer, a: Number, b: Number) -> tuple[Number, Number]:
    return subi(type, a, b), cmpi(type, "ult", a, b)


def cmpi(type: Integer, predicate: str, a: Number, b: Number) -> Number:
    reading = _on_unsigned if predicate[0] == "u" else _on_signed
    return _apply(reading(getattr(operator, predicate[-2:])), type, I1, a, b)


def select(type: Type, condition: Number, if_true: Number, if_false: Number) -> Number:
    """With a scalar condition, the values may be anything."""
    if not getattr(condition, "ndim", 0):
        return if_true if condition else if_false
    from pyrepro_opt.numerics.arrays import as_array

    return _where(condition, as_array(if_true, type), as_array(if_false, type))


def extsi(source: Integer, target: Integer, number: Number) -> Number:
    return _apply(_on_signed(operator.pos), source, target, number)


def extui(source: Integer, target: Integer, number: Number) -> Number:
    return _apply(_on_unsigned(operator.pos), source, target, number)


trunci = index_cast = extsi
index_castui = extui
