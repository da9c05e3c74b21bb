"""A dispatch's loads and stores. Each is checked against the device as it happens."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrepro_opt.device import Mode
from pyrepro_opt.dialects import iree_tensor_ext as ext
from pyrepro_opt.dialects.tensor.slicing import dropped_axes
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import TensorType
from pyrepro_opt.numerics.arrays import Array, byte_size, dtype_of, from_bytes, to_bytes
from pyrepro_opt.run.extents import Extent
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.semantics.tensor import box_index
from pyrepro_opt.run.tensors import shape_of


class _Window:
    """The elements of a binding that one load or store takes."""

    def __init__(
        self, op: ext.DispatchTensorAccess, binding: Value, dims: Sequence[Value], frame: Frame
    ):
        assert isinstance(binding.type, ext.DispatchTensorType)
        self.element = binding.type.tensor.element
        self.shape = shape_of(binding.type.tensor, dims, frame)
        self.slices = box_index(op, frame, self.shape)
        self.extent: Extent = frame[binding].part(0, byte_size(self.element, self.shape))
        self.device = frame.machine.device
        self.is_packed = byte_size(self.element, (8,)) < 8

    def checked(self, mode: Mode) -> Array:
        """All of the binding's bytes, of which only the window's count as touched."""
        if self.is_packed:
            return self.extent.access(self.device, mode, None)
        part = self.extent.unchecked.view(dtype_of(self.element)).reshape(self.shape)[self.slices]
        self.device.touch(self.extent.buffer.region_of(part), mode, None)
        return self.extent.unchecked


@semantics(ext.DispatchTensorLoad)
def load(op: ext.DispatchTensorLoad, frame: Frame) -> Sequence[Any]:
    window = _Window(op, op.source, op.source_dims, frame)
    part = from_bytes(window.checked(Mode.READ), window.element, window.shape)[window.slices]
    assert isinstance(op.result.type, TensorType) and isinstance(
        op.source.type, ext.DispatchTensorType
    )
    part = part.squeeze(tuple(dropped_axes(op.static_sizes, op.result.type.shape) or ()))
    # A tensor is a value, so a later store must not show through it.
    return [part if op.source.type.access == "readonly" else part.copy()]


@semantics(ext.DispatchTensorStore)
def store(op: ext.DispatchTensorStore, frame: Frame) -> None:
    window = _Window(op, op.target, op.target_dims, frame)
    raw = window.checked(Mode.WRITE)
    if window.is_packed:
        whole = np.array(from_bytes(raw, window.element, window.shape))
    else:
        whole = raw.view(dtype_of(window.element)).reshape(window.shape)
    part = whole[window.slices]
    part[...] = np.reshape(frame[op.value], part.shape)
    if window.is_packed:
        raw[:] = to_bytes(whole, window.element)


@semantics(ext.WorkloadOrdinal, ext.ComputeBarrier)
def identity(op: Op, frame: Frame) -> Sequence[Any]:
    return [frame[op.operands[0]]]


@semantics(ext.WorkgroupCountFromSlice)
def workgroup_count(op: Op, frame: Frame) -> Sequence[Any]:
    return [1, 1, 1]  # Nothing has tiled the body, so one run of it does all the work.


@semantics(ext.SplitReductionModifier)
def split_count(op: Op, frame: Frame) -> Sequence[Any]:
    return frame.all(op.operands[:3])


@semantics(ext.Bitcast)
def bitcast(op: ext.Bitcast, frame: Frame) -> Sequence[Any]:
    source, result = op.source.type, op.result.type
    assert isinstance(source, TensorType) and isinstance(result, TensorType)
    raw = to_bytes(frame[op.source], source.element)
    return [from_bytes(raw, result.element, shape_of(result, op.result_dims, frame))]
