"""Tensors as arrays and as device memory, for the dialects that go from one to the other."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrepro_opt.device import POISON
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, TensorType, element_of
from pyrepro_opt.numerics.arrays import Array, byte_size, from_bytes, to_bytes
from pyrepro_opt.run.extents import BufferView, Extent, buffer_name
from pyrepro_opt.run.interpreter import Frame
from pyrepro_opt.run.layouts import is_row_major, unknown_layout


def shape_of(type: Type, dims: Sequence[Value], frame: Frame) -> tuple[int, ...]:
    if not isinstance(type, TensorType):
        raise ValueError(f"can only be run on a ranked tensor, not on {type}")
    if not is_row_major(type):
        raise unknown_layout(type)
    return sizes_of(type, dims, frame)


def sizes_of(type: TensorType, dims: Sequence[Value], frame: Frame) -> tuple[int, ...]:
    """Whatever the layout is."""
    dynamic = iter(frame.all(dims))
    return tuple([int(next(dynamic)) if size == DYNAMIC else size for size in type.shape])


def poison(element: Type) -> Array:
    """What fresh memory holds, as one element."""
    return from_bytes(np.full(byte_size(element, ()), POISON, np.uint8), element, ())


def uploaded(array: Array, type: Type, op: Op, frame: Frame) -> Extent:
    """New device memory with a copy of a tensor."""
    raw = np.array(to_bytes(array, element_of(type)))
    return Extent.of(frame.machine.device.wrap(raw, buffer_name(op)))


def downloaded(extent: Extent, type: Type, dims: Sequence[Value], op: Op, frame: Frame) -> Array:
    """A copy of the tensor that some device memory holds."""
    view = BufferView(extent, element_of(type), shape_of(type, dims, frame))
    return view.array(frame.machine.device, op)


def box(array: Array, starts: Sequence[int], lengths: Sequence[int]) -> Array:
    """A view of a part. Raises ValueError unless it lies inside."""
    if not len(starts) == len(lengths) == array.ndim:
        raise ValueError(f"needs an index for each of {array.ndim} axes, but has {len(starts)}")
    for axis, (start, length, size) in enumerate(zip(starts, lengths, array.shape, strict=True)):
        if not 0 <= start <= start + length <= size:
            raise ValueError(f"takes [{start}, {start + length}) of axis {axis}, which has {size}")
    index: Any = (*[slice(s, s + n) for s, n in zip(starts, lengths, strict=True)], ...)
    return np.asarray(array[index])


def with_box(array: Array, starts: Sequence[int], part: Array) -> Array:
    """A copy in which a part is replaced."""
    box(changed := np.array(array), starts, part.shape)[...] = part
    return changed
