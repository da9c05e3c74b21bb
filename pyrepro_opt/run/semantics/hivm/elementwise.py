"""The arithmetic of the elementwise vector ops."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pyrepro_opt.dialects.hivm import elementwise as ops
from pyrepro_opt.dialects.hivm import functions
from pyrepro_opt.dialects.hivm.attributes import attribute_of
from pyrepro_opt.dialects.hivm.machine import is_register_based
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.kinds import BOOL
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I32, FloatType, bit_width, element_of
from pyrepro_opt.numerics import floats, integers
from pyrepro_opt.numerics.arrays import Array, dtype_of
from pyrepro_opt.numerics.rounding import rounded
from pyrepro_opt.run.semantics.hivm.driver import Data, computes


def inputs_of(op: ops.Elementwise, data: Data) -> list[Array]:
    """Its inputs, transposed or broadcast to the shape of its output."""
    shape, inputs = data.outs[0].shape, []
    for array in data.all(op.src):
        if array.ndim:
            array = array.transpose(op.permutation) if op.permutation else array
            for axis, (size, full) in enumerate(zip(array.shape, shape, strict=True)):
                if size != full and not (size == 1 and axis in op.broadcast):
                    raise ValueError(f"has an input of {list(array.shape)} for {list(shape)}")
        array = bits(array) if op.is_unsigned and array.dtype.kind == "i" else array
        inputs.append(np.broadcast_to(array, shape))
    return inputs


def bits(array: Array) -> Array:
    """The same bits as unsigned integers, or as they are for a mask."""
    return array if array.dtype == bool else array.view(f"u{array.itemsize}")


def _on_bits(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda *arrays: function(*map(bits, arrays)).view(arrays[0].dtype)


_FORMULAS: dict[type[ops.Elementwise], Callable[..., Any]] = {
    ops.VAbs: np.abs,
    ops.VRec: np.reciprocal,
    ops.VRelu: lambda x: np.maximum(x, 0),
    ops.VNot: _on_bits(np.invert),
    ops.VAdd: np.add,
    ops.VMul: np.multiply,
    ops.VMax: np.maximum,
    ops.VMin: np.minimum,
    ops.VPow: lambda base, exponent: integers.ipowi(I32, base, exponent),
    ops.VAnd: _on_bits(np.bitwise_and),
    ops.VOr: _on_bits(np.bitwise_or),
    ops.VXor: _on_bits(np.bitwise_xor),
    ops.VSel: np.where,
    functions.VLdexp: np.multiply,
    functions.VIsNan: np.isnan,
    functions.VIsInf: np.isinf,
}
_FLOAT_KERNELS: dict[type[ops.Elementwise], Callable[..., Any]] = {
    ops.VExp: floats.exp,
    ops.VLn: floats.log,
    ops.VSqrt: floats.sqrt,
    ops.VRsqrt: floats.rsqrt,
    ops.VSin: floats.sin,
    ops.VCos: floats.cos,
    ops.VTanh: floats.tanh,
    ops.VErf: floats.erf,
    functions.VTan: floats.tan,
    functions.VAtan: floats.atan,
    functions.VExp2: floats.exp2,
    functions.VExpM1: floats.expm1,
    functions.VLog2: floats.log2,
    functions.VLog10: floats.log10,
    functions.VLog1p: floats.log1p,
    functions.VIlogb: floats.ilogb,
}


@computes(*_FORMULAS)
def integer_formula(op: ops.Elementwise, data: Data) -> None:
    data.put(np.asarray(_FORMULAS[type(op)](*inputs_of(op, data))))


@computes(*_FLOAT_KERNELS)
def float_kernel(op: ops.Elementwise, data: Data) -> None:
    element = element_of(op.dst[0].type)
    if not isinstance(element, FloatType):
        raise ValueError(f"cannot be run on {element}")
    data.put(np.asarray(_FLOAT_KERNELS[type(op)](element, *inputs_of(op, data))))


@computes(ops.VSub)
def subtract(op: ops.VSub, data: Data) -> None:
    a, b = inputs_of(op, data)
    data.put(np.asarray(a + (0 - b) if op.is_addition else a - b))  # They differ for -0.0 - 0.0.


@computes(ops.VDiv)
def divide(op: ops.VDiv, data: Data) -> None:
    (a, b), element = inputs_of(op, data), element_of(op.dst[0].type)
    if isinstance(element, FloatType):
        data.put(np.asarray(a / b))
    elif a.dtype.kind == "u":
        data.put(np.asarray(a // b))
    else:  # The vendor's loop makes zero of 0 / 0, so that a padded tail does no harm.
        data.put(np.asarray(integers.divsi(element, a, np.where(a == 0, 1, b))))


@computes(ops.VMod, ops.VModUi)
def remainder(op: ops.VMod, data: Data) -> None:
    (a, b), element = inputs_of(op, data), element_of(op.dst[0].type)
    data.put(np.asarray(integers.remsi(element, a, b) if a.dtype.kind == "i" else np.fmod(a, b)))


@computes(ops.VShl)
def shift_left(op: ops.VShl, data: Data) -> None:
    data.put(np.asarray(integers.shli(element_of(op.dst[0].type), *inputs_of(op, data))))


@computes(ops.VShr)
def shift_right(op: ops.VShr, data: Data) -> None:
    x, distance = inputs_of(op, data)
    data.put(x >> distance)


@computes(ops.VMulExt, ops.VMulExtUi)
def wide_product(op: ops.Elementwise, data: Data) -> None:
    multiply = integers.mulsi_extended if isinstance(op, ops.VMulExt) else integers.mului_extended
    data.put(*multiply(I32, *inputs_of(op, data)))


@computes(ops.VCmp)
def compare(op: ops.VCmp, data: Data) -> None:
    data.put(getattr(operator, op.compare_mode)(*inputs_of(op, data)))


_ROUNDINGS = {
    "rint": (floats.roundeven, "to_nearest_even"),
    "round": (floats.round, "to_nearest_away"),
    "floor": (floats.floor, "downward"),
    "ceil": (floats.ceil, "upward"),
    "trunc": (floats.trunc, "toward_zero"),
    "odd": (floats.trunc, "toward_zero"),
}
"""How each mode rounds to a whole number, and to a narrower float."""


def saturated(whole: Array, dtype: np.dtype[Any], width: int) -> Array:
    """Whole numbers, clamped to the integers of `width` bits. A NaN gives zero."""
    limits, spare = np.iinfo(dtype), 8 * dtype.itemsize - width
    least, most = limits.min >> spare, limits.max >> spare
    wide = np.nan_to_num(whole.astype(np.int64 if whole.dtype.kind in "iub" else np.float64))
    inside = np.where(wide <= least, least, wide.astype(dtype))
    return np.where(wide >= most, most, inside).astype(dtype)


def _to_float(x: Array, target: FloatType, mode: str) -> Array:
    wide = x.astype(np.float64)
    # An i64 has more bits than a float64, so the low ones come along separately.
    rest = (x - wide.astype(np.int64)).astype(np.float64) if x.dtype == np.int64 else None
    near = rounded(wide, target, _ROUNDINGS[mode][1], rest)
    if mode == "odd":
        return np.asarray(bits(near) | (abs(near.astype(np.float64) - wide) > 0)).view(near.dtype)
    return near


def _converted(x: Array, source: Type, target: Type, dtype: np.dtype[Any], mode: str) -> Array:
    if dtype.kind == "b":
        return np.asarray(x != 0)
    if mode == "truncwithoverflow":
        return x.astype(dtype)
    if isinstance(source, FloatType) and (source is target or dtype.kind in "iu"):
        x = np.asarray(_ROUNDINGS[mode][0](source, x))
    if isinstance(target, FloatType):
        return _to_float(x, target, mode)
    return saturated(x, dtype, bit_width(target) or 0)


def converted(op: Op, x: Array, source: Type, target: Type, cast: str, mode: str) -> Array:
    """One step of a `vcast`, whose settings `cast` and `mode` are."""
    dtype = stored = dtype_of(target)
    if cast == "bitcast":
        return x.view(stored)
    if "enable_saturate" in op.attributes and is_register_based(op):
        return converted_as_marked(op, x, target, mode, (cast == "cast_unsigned",) * 2)
    if cast == "cast_unsigned":
        x = bits(x) & (1 << (bit_width(source) or 0)) - 1 if x.dtype.kind == "i" else x
        dtype = np.dtype(f"u{dtype.itemsize}") if dtype.kind == "i" else dtype
    return _converted(x, source, target, dtype, mode).view(stored)


def converted_as_marked(
    op: Op, x: Array, result: Type, mode: str, is_unsigned: tuple[bool, bool]
) -> Array:
    """A conversion on the 950, where attributes say whether it saturates, and may add that its
    source or its result is unsigned."""
    if mode not in _ROUNDINGS and mode != "truncwithoverflow":
        raise ValueError(f"cannot round by '{mode}'")
    source, target = element_of(op.operands[0].type), element_of(result)
    signs = str(op.attributes.get("unsigned_mode") or op.attributes.get("hivm.unsigned_mode"))
    dtype = stored = dtype_of(target)
    if x.dtype.kind == "i" and (is_unsigned[0] or "<ui2" in signs):
        x = bits(x)
    if dtype.kind == "i" and (is_unsigned[1] or "2ui>" in signs):
        dtype = np.dtype(f"u{dtype.itemsize}")
    saturates = attribute_of(op, "enable_saturate", BOOL)
    if x.dtype.kind in "iu" and dtype.kind in "iu" and not saturates:
        return x.astype(stored)
    mode = "trunc" if mode == "truncwithoverflow" else mode
    return _converted(x, source, target, dtype, mode).view(stored)


@computes(ops.VCast)
def cast(op: ops.VCast, data: Data) -> None:
    (x,), source, target = inputs_of(op, data), *(element_of(v[0].type) for v in (op.src, op.dst))
    if op.detour and op.cast != "bitcast":
        x, source = _converted(x, source, op.detour, dtype_of(op.detour), op.round_mode), op.detour
    data.put(converted(op, x, source, target, op.cast, op.round_mode))
