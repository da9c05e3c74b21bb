"""Float ops. Each computes in a format that is wide enough to round as if just once."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.floats import FORMATS
from pyrepro_opt.ir.types import F64, I64, FloatType, IntegerType
from pyrepro_opt.numerics import Kernel, Number, error_function, integers
from pyrepro_opt.numerics.arrays import Array, as_array, dtype_of, from_bits, like, to_bits, wrapped
from pyrepro_opt.numerics.rounding import exactly, is_default, rounded

Formula: TypeAlias = Callable[..., Number]
_quiet = np.errstate(all="ignore")


def _widened(number: Number, type: FloatType, least: int = 32) -> Array:
    return as_array(number, type).astype(f"f{max(type.width, least) // 8}", copy=False)


def _kernel(formula: Formula, least: int = 32) -> Kernel:
    """An op that is `formula` on floats of at least so many bits."""

    @_quiet
    def compute(type: FloatType, *operands: Number) -> Number:
        result = np.asarray(formula(*[_widened(each, type, least) for each in operands]))
        return like(result if result.dtype == bool else rounded(result, type), operands)

    return compute


def _precise(formula: Formula) -> Kernel:
    """numpy's float32 functions are off by a few units, and differ between processors."""
    return _kernel(formula, least=64)


def _arithmetic(formula: Formula) -> Kernel:
    plain = _kernel(formula)

    def compute(type: FloatType, mode: str | None, *operands: Number) -> Number:
        if is_default(mode):
            return plain(type, *operands)
        return _in_mode(formula, type, mode, operands)

    return compute


@_quiet
def _in_mode(
    formula: Formula, type: FloatType, mode: str | None, operands: tuple[Number, ...]
) -> Number:
    arrays = [as_array(each, type) for each in operands]
    if mode == "downward" and formula in (operator.add, operator.sub, _multiply_add):
        # Terms that cancel give -0.0 here: the mirror image of rounding up.
        mirrored = [-arrays[0], *arrays[1:-1], -arrays[-1]]
        return like(-exactly(formula, type, "upward", *mirrored), operands)
    return like(exactly(formula, type, mode, *arrays), operands)


def _multiply_add(a: Number, b: Number, c: Number) -> Number:
    return a * b + c


@_quiet
def fma(type: FloatType, mode: str | None, *operands: Number) -> Number:
    if type is F64 or not is_default(mode):
        return _in_mode(_multiply_add, type, mode, operands)
    a, b, c = (_widened(each, type, 64) for each in operands)
    product = a * b  # It is exact, and two-sum finds what the sum loses.
    total = product + c
    rest = (product - (total - (total - product))) + (c - (total - product))
    return like(rounded(np.asarray(total), type, rest=rest), operands)


def _maximum(a: Array, b: Array) -> Array:
    return np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b))


def _minimum(a: Array, b: Array) -> Array:
    return np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b))


def _skipping_nan(choose: Formula) -> Formula:
    return lambda a, b: np.where(np.isnan(a), b, np.where(np.isnan(b), a, choose(a, b)))


def _round_half_away(x: Array) -> Number:
    whole = np.trunc(x)
    return np.where(abs(x - whole) >= 0.5, whole + np.sign(x), whole)


addf = _arithmetic(operator.add)
subf = _arithmetic(operator.sub)
mulf = _arithmetic(operator.mul)
divf = _arithmetic(operator.truediv)
remf = _kernel(np.fmod)
negf = _kernel(np.negative)
absf = _kernel(np.abs)
copysign = _kernel(np.copysign)
maximumf = _kernel(_maximum)
minimumf = _kernel(_minimum)
maxnumf = maximumnumf = _kernel(_skipping_nan(_maximum))
minnumf = minimumnumf = _kernel(_skipping_nan(_minimum))
clampf = _kernel(lambda x, low, high: _maximum(_minimum(x, high), low))
ceil = _kernel(np.ceil)
floor = _kernel(np.floor)
trunc = _kernel(np.trunc)
round = _kernel(_round_half_away)
roundeven = _kernel(np.rint)
sqrt = _kernel(np.sqrt)
isfinite = _kernel(np.isfinite)
isinf = _kernel(np.isinf)
isnan = _kernel(np.isnan)

rsqrt = _precise(lambda x: 1 / np.sqrt(x))
cbrt = _precise(np.cbrt)
powf = _precise(np.power)
exp = _precise(np.exp)
exp2 = _precise(np.exp2)
expm1 = _precise(np.expm1)
log = _precise(np.log)
log2 = _precise(np.log2)
log10 = _precise(np.log10)
log1p = _precise(np.log1p)
sin = _precise(np.sin)
cos = _precise(np.cos)
tan = _precise(np.tan)
asin = _precise(np.arcsin)
acos = _precise(np.arccos)
atan = _precise(np.arctan)
atan2 = _precise(np.arctan2)
sinh = _precise(np.sinh)
cosh = _precise(np.cosh)
tanh = _precise(np.tanh)
asinh = _precise(np.arcsinh)
acosh = _precise(np.arccosh)
atanh = _precise(np.arctanh)
erfc = _precise(error_function.erfc)
ilogb = _precise(lambda x: np.floor(np.log2(abs(x))))
ldexp = _precise(lambda x, power: x * np.exp2(power))


def _log_gamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):  # At a pole, or past the greatest float.
        return math.inf


lgamma = _precise(np.vectorize(_log_gamma, [np.float64]))


def erf(type: FloatType, x: Number) -> Number:
    return _precise(lambda x: error_function.erf(x, type is F64))(type, x)


def sincos(type: FloatType, x: Number) -> tuple[Number, Number]:
    return sin(type, x), cos(type, x)


@_quiet
def fpowi(type: FloatType, integer: IntegerType, base: Number, exponent: Number) -> Number:
    x, n = _widened(base, type, 64), _signed(exponent, integer)
    size = abs(x) ** n.astype(np.float64)  # The float may have lost whether `n` is odd.
    power = np.where(np.signbit(x) & (n & 1 == 1), -size, size)
    return like(rounded(power, type), (base, exponent))


def _is_normal_size(x: Array, type: FloatType) -> Number:
    format = FORMATS[type.name]
    return abs(x) >= format.to_float(1 << format.fraction_bits if format.fraction_bits else 0)


def isnormal(type: FloatType, x: Number) -> Number:
    return _kernel(lambda x: np.isfinite(x) & _is_normal_size(x, type))(type, x)


def flush_denormals(type: FloatType, x: Number) -> Number:
    return _kernel(lambda x: np.where(_is_normal_size(x, type), x, x * 0))(type, x)


_ORDERED: dict[str, Formula] = {
    "false": lambda a, b: (a < b) & False,
    "oeq": operator.eq,
    "ogt": operator.gt,
    "oge": operator.ge,
    "olt": operator.lt,
    "ole": operator.le,
    "one": lambda a, b: (a < b) | (a > b),
    "ord": lambda a, b: (a <= b) | (a > b),
}
_OPPOSITES = {
    "true": "false", "une": "oeq", "ule": "ogt", "ult": "oge", "uge": "olt", "ugt": "ole",
    "ueq": "one", "uno": "ord",
}  # fmt: skip


def cmpf(type: FloatType, predicate: str, a: Number, b: Number) -> Number:
    test = _ORDERED.get(predicate) or (lambda a, b: ~_ORDERED[_OPPOSITES[predicate]](a, b))
    return _kernel(test)(type, a, b)


@_quiet
def truncf(source: FloatType, target: FloatType, mode: str | None, x: Number) -> Number:
    return like(rounded(_widened(x, source), target, mode), (x,))


convertf = truncf


def extf(source: FloatType, target: FloatType, x: Number) -> Number:
    return truncf(source, target, None, x)


def _power_of_two(scale: Number) -> Number:
    """A scale counts only by its exponent, as if it were cut down to an f8E8M0FNU."""
    size = abs(np.asarray(scale).astype(np.float64))
    exponent = np.frexp(np.maximum(size, 2.0**-127))[1] - 1
    return np.where(size < 2.0**128, np.ldexp(1.0, exponent), np.nan)


@_quiet
def scaling_extf(source: FloatType, target: FloatType, x: Number, scale: Number) -> Number:
    product = np.asarray(_widened(x, source, 64) * _power_of_two(scale))
    return like(rounded(product, target), (x, scale))


@_quiet
def scaling_truncf(
    source: FloatType, target: FloatType, mode: str | None, x: Number, scale: Number
) -> Number:
    quotient = np.asarray(_widened(x, source, 64) / _power_of_two(scale))
    return like(rounded(quotient, target, mode), (x, scale))


def _signed(number: Number, type: IntegerType) -> Array:
    return np.asarray(integers.extsi(type, I64, as_array(number, type)))


def _from_integers(numbers: Array, target: FloatType) -> Array:
    if target.width >= 32:
        return numbers.astype(dtype_of(target))
    # Each half is exact as a float64, so the rest of their sum can be found.
    numbers = numbers.astype(f"{numbers.dtype.kind}8")
    high, low = (numbers >> 32) * 2.0**32, (numbers & 2**32 - 1).astype(np.float64)
    total = np.asarray(high + low)
    return rounded(total, target, rest=low - (total - high))


@_quiet
def sitofp(source: IntegerType, target: FloatType, n: Number) -> Number:
    return like(_from_integers(_signed(n, source), target), (n,))


@_quiet
def uitofp(source: IntegerType, target: FloatType, n: Number) -> Number:
    return like(_from_integers(to_bits(as_array(n, source), source), target), (n,))


@_quiet
def _to_integers(source: FloatType, target: IntegerType, x: Number, low: int, high: int) -> Number:
    """What does not fit is poison. It saturates here, and a NaN gives 0."""
    wide, kind = _widened(x, source, 64), np.dtype("i8" if low else "u8")
    least, most = (as_array(bound, target).astype(kind) for bound in (low, high))
    inside = np.where((wide > low) & (wide < high), wide, 0).astype(kind)
    whole = np.where(wide >= high, most, np.where(wide <= low, least, inside))
    return like(wrapped(whole, target), (x,))


def fptosi(source: FloatType, target: IntegerType, x: Number) -> Number:
    half = 1 << target.width - 1
    return _to_integers(source, target, x, -half, half - 1)


def fptoui(source: FloatType, target: IntegerType, x: Number) -> Number:
    return _to_integers(source, target, x, 0, (1 << target.width) - 1)


def bitcast(source: Type, target: Type, x: Number) -> Number:
    return like(from_bits(to_bits(as_array(x, source), source), target), (x,))
