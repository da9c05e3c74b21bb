"""Ops on complex numbers."""

from __future__ import annotations

import operator
from collections.abc import Callable

import numpy as np

from pyrepro_opt.ir.types import I64, ComplexType, FloatType, IntegerType
from pyrepro_opt.numerics import Kernel, Number, floats, integers
from pyrepro_opt.numerics.arrays import Array, as_array, dtype_of, like


def _kernel(formula: Callable[..., Number]) -> Kernel:
    """An op that is `formula` in double precision. It may give complex, real or truth values."""

    @np.errstate(all="ignore")
    def compute(type: ComplexType, *operands: Number) -> Number:
        result = np.asarray(formula(*[as_array(z, type).astype(complex) for z in operands]))
        if result.dtype != bool:
            result = result.astype(dtype_of(type if np.iscomplexobj(result) else type.element))
        return like(result, operands)

    return compute


def _joined(real: Array, imaginary: Array) -> Array:
    """`real + 1j * imaginary` would turn an infinity into a NaN."""
    result = np.empty(np.broadcast_shapes(real.shape, imaginary.shape), complex)
    result.real, result.imag = real, imaginary
    return result


def create(type: FloatType, real: Number, imaginary: Number) -> Number:
    joined = _joined(as_array(real, type), as_array(imaginary, type))
    return like(joined.astype(dtype_of(ComplexType(type))), (real, imaginary))


def powi(type: ComplexType, integer: IntegerType, base: Number, exponent: Number) -> Number:
    whole = np.asarray(integers.extsi(integer, I64, exponent))
    with np.errstate(all="ignore"):
        power = as_array(base, type).astype(complex) ** whole
        return like(as_array(power, type), (base, exponent))


add = _kernel(operator.add)
sub = _kernel(operator.sub)
mul = _kernel(operator.mul)
div = _kernel(operator.truediv)
pow = _kernel(operator.pow)
neg = _kernel(operator.neg)
eq = _kernel(operator.eq)
neq = _kernel(operator.ne)
re = _kernel(np.real)
im = _kernel(np.imag)
abs = _kernel(np.abs)
angle = _kernel(np.angle)
conj = _kernel(np.conj)
sign = _kernel(np.sign)
sqrt = _kernel(np.sqrt)
rsqrt = _kernel(lambda z: 1 / np.sqrt(z))
exp = _kernel(np.exp)
expm1 = _kernel(np.expm1)
log = _kernel(np.log)
log1p = _kernel(np.log1p)
sin = _kernel(np.sin)
cos = _kernel(np.cos)
tan = _kernel(np.tan)
tanh = _kernel(np.tanh)
atan2 = _kernel(lambda y, x: -1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y)))
bitcast = floats.bitcast
