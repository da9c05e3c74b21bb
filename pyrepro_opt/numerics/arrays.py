"""Between the IR's types and constants, numpy's arrays, and the bytes of device memory."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from itertools import chain
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pyrepro_opt.ir.attributes import ArrayAttr, Attribute, Type
from pyrepro_opt.ir.caches import attribute_cache
from pyrepro_opt.ir.constants import DenseAttr, FloatAttr, IntegerAttr, ResourceAttr
from pyrepro_opt.ir.floats import FORMATS
from pyrepro_opt.ir.types import (
    F32,
    F64,
    ComplexType,
    FloatType,
    IndexType,
    IntegerType,
    ShapedType,
    bit_width,
    element_of,
)
from pyrepro_opt.numerics import Number

Array: TypeAlias = NDArray[Any]

_NATIVE: dict[Type, str] = {
    FloatType("f16"): "float16",
    F32: "float32",
    F64: "float64",
    ComplexType(F32): "complex64",
    ComplexType(F64): "complex128",
}
_PACKED_WIDTHS = (2, 4)


@attribute_cache
def dtype_of(type: Type) -> np.dtype[Any]:
    """The dtype of a scalar type, or of a shaped type's elements. ValueError if there is none."""
    element = element_of(type)
    if element in _NATIVE:
        return np.dtype(_NATIVE[element])
    if isinstance(element, IntegerType | IndexType) and element.width <= 64:
        size = next(size for size in (1, 2, 4, 8) if element.width <= 8 * size)
        kind = "u" if element.sign == "u" else "i"
        return np.dtype(bool if element.width == 1 else f"{kind}{size}")
    if isinstance(element, FloatType) and element.width <= 16:
        import ml_dtypes

        name = "bfloat16" if element.name == "bf16" else f"float{element.width}_{element.name[2:]}"
        scalar: builtins.type[np.generic] = getattr(ml_dtypes, name.lower())
        return np.dtype(scalar)
    raise ValueError(f"cannot compute with elements of type {element}")


def type_of_dtype(dtype: np.dtype[Any]) -> Type:
    """The inverse of `dtype_of`. numpy saves bf16 as two raw bytes; one raw byte counts as i8."""
    if dtype.type is np.void and dtype.itemsize == 2:
        return FloatType("bf16")
    if dtype.kind in "iub" or (dtype.type is np.void and dtype.itemsize == 1):
        return IntegerType(1 if dtype.kind == "b" else 8 * dtype.itemsize)
    floats = [FloatType(name) for name, format in FORMATS.items() if format.width <= 16]
    if found := next((type for type in chain(_NATIVE, floats) if dtype_of(type) == dtype), None):
        return found
    raise ValueError(f"cannot have elements of type {dtype}")


def wrapped(integers: Array, type: Type) -> Array:
    """The low bits of any integers, as runtime values of an integer type."""
    dtype, width = dtype_of(type), bit_width(type) or 0
    if dtype.kind == "b":
        return np.asarray(integers if integers.dtype == dtype else integers & 1 != 0)
    result = integers.astype(dtype, copy=False)
    spare = 8 * dtype.itemsize - width
    return np.asarray(result << spare >> spare if spare else result)


def as_array(number: Number, type: Type) -> Array:
    """A runtime value of a scalar type as an array, of rank 0 for a scalar."""
    dtype = dtype_of(type)
    if isinstance(number, int) and dtype.kind in "iub":
        return wrapped(np.asarray(number % 2**64, np.uint64), type)
    return np.asarray(number).astype(dtype, copy=False)


def like(result: Number, operands: Sequence[Number]) -> Number:
    """A result as a runtime value: an array if any operand is one, and else a scalar."""
    result = np.asarray(result)
    if any(isinstance(operand, np.ndarray) for operand in operands):
        return result
    return int(result) if result.dtype.kind in "iub" else result[()]


def to_bits(array: Array, element: Type) -> Array:
    """The bits of each element as an unsigned integer, with zeros above them."""
    width, size = bit_width(element) or 0, array.dtype.itemsize
    if size > 8:
        raise ValueError(f"cannot compute with the bits of {element}")
    bits = array.view(f"u{size}")
    return bits if width == 8 * size else np.asarray(bits & (1 << width) - 1)


def from_bits(bits: Array, element: Type) -> Array:
    """The inverse of `to_bits`."""
    dtype = dtype_of(element)
    if dtype.kind == "b" and bits.size and bits.max() > 1:
        return wrapped(bits, element)
    return wrapped(bits.view(dtype), element) if dtype.kind in "iu" else bits.view(dtype)


def array_of(attribute: Attribute) -> Number:
    """The runtime value of a constant. An array is read-only, and a splat takes no memory."""
    match attribute:
        case IntegerAttr():
            return attribute.value
        case FloatAttr():
            dtype = dtype_of(attribute.type)
            return np.asarray(attribute.bits, f"u{dtype.itemsize}").view(dtype)[()]
        case ArrayAttr(items=(FloatAttr() as real, FloatAttr() as imaginary)):
            return dtype_of(ComplexType(real.type)).type(complex(real.value, imaginary.value))
        case DenseAttr():
            flat = _elements(attribute.data, attribute.type.element)
            shape = attribute.type.shape
            return np.broadcast_to(flat[0], shape) if attribute.is_splat else flat.reshape(shape)
        case ResourceAttr():
            return _resource(attribute)
    raise ValueError(f"{attribute} holds no numbers")


def _resource(attribute: ResourceAttr) -> Array:
    type, data = attribute.type, attribute.blob.data
    if data is None:
        raise ValueError(f"the data of dense_resource<{attribute.blob.name}> is not in the file")
    if len(data) == (type.count or 0) * dtype_of(type).itemsize:
        return _elements(data, type.element).reshape(type.shape)
    if len(data) != byte_size(type.element, type.shape):
        raise ValueError(f"dense_resource<{attribute.blob.name}> has the wrong size for {type}")
    return from_bytes(np.frombuffer(data, np.uint8), type.element, type.shape)


def _elements(data: bytes, element: Type) -> Array:
    dtype, size = dtype_of(element), ((bit_width(element) or 0) + 7) // 8
    raw = np.frombuffer(data, np.uint8)
    if 0 < size < dtype.itemsize:  # A constant gives an i24 just three bytes.
        raw = np.pad(raw.reshape(-1, size), [(0, 0), (0, dtype.itemsize - size)]).reshape(-1)
    return from_bits(raw, element)


def attribute_of(number: Number, type: Type) -> Attribute:
    """The constant for a runtime value. A scalar fills a shaped type."""
    element = element_of(type)
    array = as_array(number, element)
    if isinstance(type, FloatType):
        return FloatAttr(int(to_bits(array, type)), type)
    if isinstance(type, IntegerType | IndexType):
        return IntegerAttr(int(array), type)
    if not isinstance(type, ShapedType):
        raise ValueError(f"{type} has no constants")
    if array.size != 1:
        array = np.broadcast_to(array, type.shape)
    if isinstance(element, ComplexType):
        return DenseAttr(type, array.tobytes())
    raw = to_bits(array, element).reshape(-1, 1).copy().view(np.uint8)
    return DenseAttr(type, raw[:, : ((bit_width(element) or 0) + 7) // 8].tobytes())


def byte_size(element: Type, shape: Sequence[int]) -> int:
    """The device memory that an array takes. An i1 has a byte; 2 and 4 bits are packed."""
    width = bit_width(element)
    bits = width if width in _PACKED_WIDTHS else 8 * dtype_of(element).itemsize
    return (prod(shape) * bits + 7) // 8


def from_bytes(raw: Array, element: Type, shape: Sequence[int]) -> Array:
    """The array that starts at `raw`. It is a view, unless its elements need decoding."""
    size, width = byte_size(element, shape), bit_width(element)
    if raw.size < size:
        dims = "".join([f"{each}x" for each in shape])
        raise ValueError(f"{dims}{element} takes {size} bytes, but there are only {raw.size}")
    raw = np.ascontiguousarray(raw[:size])
    if width in _PACKED_WIDTHS:
        fields = raw[:, None] >> np.arange(0, 8, width, dtype=np.uint8) & (1 << width) - 1
        raw = fields.reshape(-1)[: prod(shape)]
    return from_bits(raw, element).reshape(shape)


def to_bytes(array: Number, element: Type) -> Array:
    """The inverse of `from_bytes`, as a flat array of uint8."""
    flat, width = np.ascontiguousarray(as_array(array, element)).reshape(-1), bit_width(element)
    if width not in _PACKED_WIDTHS:
        return flat.view(np.uint8)
    shifts = np.arange(0, 8, width, dtype=np.uint8)
    fields = np.pad(to_bits(flat, element), (0, -flat.size % shifts.size)).reshape(-1, shifts.size)
    return np.asarray(np.bitwise_or.reduce(fields << shifts, axis=1))
