"""Inputs for a function, made from a seed."""

from __future__ import annotations

import numpy as np

from pyrepro_opt.dialects.hal import tensors as hal
from pyrepro_opt.dialects.hal.views import BufferViewAssert, BufferViewDim, ElementType
from pyrepro_opt.dialects.stream import tensor as stream
from pyrepro_opt.dialects.util.integers import AssumeInt
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call
from pyrepro_opt.ir.types import DYNAMIC, MemRefType, ShapedType, TensorType, bit_width
from pyrepro_opt.numerics.arrays import dtype_of
from pyrepro_opt.run.calling import Array

_DYNAMIC_SIZE = 4
_DYNAMIC_MEMORY = 1 << 20
"""The elements of a memref of dynamic size. A kernel takes one as a pointer to enough memory."""
_INTEGERS = 4
"""Integers stay below this, since they may be indices or trip counts."""


def sample(argument: Value, random: np.random.Generator, dim: int | None = None) -> Array:
    """With dynamic sizes near `dim`. Raises ValueError if the IR does not say what it holds."""
    dim = dim or _DYNAMIC_SIZE
    type = contents_of(argument)
    if type is None:
        raise ValueError(f"has the type {argument.type}, whose contents the IR does not describe")
    if _is_a_size(argument):
        return np.asarray(dim, dtype_of(type))
    if not isinstance(type, ShapedType):
        return _filled((), type, random, least=1)
    shape = [_size(argument, at, dim) if n == DYNAMIC else n for at, n in enumerate(type.shape)]
    if isinstance(type, MemRefType) and DYNAMIC in type.shape:
        side = round(_DYNAMIC_MEMORY ** (1 / type.rank))
        shape = [side if size == DYNAMIC else size for size in type.shape]
    return _filled(tuple(shape), type.element, random, least=0)


def _passed_on(argument: Value) -> list[Value]:
    """The argument, and the arguments of the functions that it is passed to."""
    found = [argument]
    for value in found:
        for op, index in value.uses():
            if isinstance(op, Call) and (callee := op.defined_target()):
                parameter = callee.regions[0].entry.arguments[index]
                found += [] if parameter in found else [parameter]
    return found


def _size(view: Value, axis: int, wanted: int) -> int:
    """A size for a dynamic axis, within what the program assumes of it."""
    dims = [op for each in _passed_on(view) for op in each.users if isinstance(op, BufferViewDim)]
    for op, index in [use for dim in dims if dim.index == axis for use in dim.results[0].uses()]:
        if isinstance(op, AssumeInt):
            known = op.assumed(op.outputs[index])
            size = max(min(wanted, known.umax or wanted), known.umin or 0)
            return size + -size % (known.udiv or 1)
    return wanted


def _is_a_size(value: Value) -> bool:
    """Whether it is a number that says how large some dynamic tensor from outside is."""
    if bit_width(value.type) is None:
        return False
    return any(
        value in op.target_dims if isinstance(op, hal.TensorImport)
        else value in op.source_dims if isinstance(op, hal.TensorAlias)
        else value in op.result_encoding_dims if isinstance(op, stream.TensorImport)
        else value in op.shape if isinstance(op, BufferViewAssert)
        else op.name in ("arith.index_cast", "arith.index_castui") and _is_a_size(op.results[0])
        for op in value.users
    )  # fmt: skip


def contents_of(argument: Value) -> Type | None:
    """Its own type, or for a buffer from outside, the tensor that it is imported as."""
    for value in _passed_on(argument):
        if isinstance(value.type, ShapedType) or bit_width(value.type) is not None:
            return value.type
        for op in value.users:
            if isinstance(op, hal.TensorImport) and op.source is value:
                return op.target_encoding
            if isinstance(op, stream.TensorImport):
                return op.result_encoding
            if isinstance(op, hal.TensorAlias) and op.storage is value:
                return op.source.type
            if isinstance(op, BufferViewAssert) and isinstance(op.element_type.op, ElementType):
                sizes = [size.constant for size in op.shape]
                shape = [n.value if isinstance(n, IntegerAttr) else DYNAMIC for n in sizes]
                return TensorType(tuple(shape), op.element_type.op.element)
    return None


def _filled(
    shape: tuple[int, ...], element: Type, random: np.random.Generator, least: int
) -> Array:
    dtype = np.dtype(dtype_of(element))
    if dtype.kind in "biu":
        limit = min(_INTEGERS, 1 << (bit_width(element) or 1))
        return np.asarray(random.integers(least, limit, shape)).astype(dtype)
    return np.asarray(random.standard_normal(shape)).astype(dtype)
