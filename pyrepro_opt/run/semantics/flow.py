"""Flow, on arrays. A dispatch copies its tensors to the device, and its results back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrepro_opt.dialects.flow import dispatch as dispatches
from pyrepro_opt.dialects.flow import tensors
from pyrepro_opt.dialects.iree_tensor_ext import DispatchTensorType, Recast
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import lookup
from pyrepro_opt.ir.types import TensorType, element_of
from pyrepro_opt.numerics.arrays import Array, as_array, byte_size, from_bytes, like, to_bytes
from pyrepro_opt.run.constants import tensor_of
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.parameters import Parameters
from pyrepro_opt.run.semantics.stream.dispatch import run_workgroups
from pyrepro_opt.run.semantics.stream.resources import fresh
from pyrepro_opt.run.tensors import box, downloaded, poison, shape_of, uploaded, with_box
from pyrepro_opt.run.values import show_array
from pyrepro_opt.run.workgroups import Workgroup


def _tensor(value: Value, dims: Sequence[Value], frame: Frame) -> Array:
    """The array, which must have the dims that the op states."""
    array, shape = np.asarray(frame[value]), shape_of(value.type, dims, frame)
    if array.shape != shape:
        raise ValueError(f"takes a tensor of shape {list(array.shape)} as one of {list(shape)}")
    return array


@semantics(tensors.TensorConstant, tensors.TensorDynamicConstant)
def constant(op: tensors.TensorConstant, frame: Frame) -> Sequence[Any]:
    return [tensor_of(op.value, frame.machine)]


@semantics(tensors.OnTensor)
def same(op: tensors.OnTensor, frame: Frame) -> Sequence[Any]:
    return [_tensor(op.operand, op.operand_dims, frame)]


@semantics(tensors.TensorReshape, tensors.TensorBitcast, tensors.TensorEncode)
def reinterpret(op: Recast, frame: Frame) -> Sequence[Any]:
    raw = to_bytes(_tensor(op.source, op.source_dims, frame), element_of(op.source.type))
    element, shape = element_of(op.result.type), shape_of(op.result.type, op.result_dims, frame)
    if (size := byte_size(element, shape)) != raw.size:
        raise ValueError(f"takes a tensor of {raw.size} bytes as one of {size}")
    return [from_bytes(raw, element, shape)]


@semantics(tensors.TensorEmpty, tensors.TensorAlloca, tensors.TensorSplat)
def filled(op: tensors.TensorEmpty | tensors.TensorSplat, frame: Frame) -> Sequence[Any]:
    element = element_of(op.result.type)
    value = frame[op.value] if isinstance(op, tensors.TensorSplat) else poison(element)
    shape = shape_of(op.result.type, op.result_dims, frame)
    return [np.broadcast_to(as_array(value, element), shape)]


@semantics(tensors.TensorLoad)
def load(op: tensors.TensorLoad, frame: Frame) -> Sequence[Any]:
    source = _tensor(op.source, op.source_dims, frame)
    return [like(box(source, frame.all(op.indices), [1] * source.ndim).reshape(()), ())]


@semantics(tensors.TensorStore)
def store(op: tensors.TensorStore, frame: Frame) -> Sequence[Any]:
    target = _tensor(op.target, op.target_dims, frame)
    element = as_array(frame[op.value], op.value.type).reshape([1] * target.ndim)
    return [with_box(target, frame.all(op.indices), element)]


@semantics(tensors.TensorSlice)
def take_slice(op: tensors.TensorSlice, frame: Frame) -> Sequence[Any]:
    source = _tensor(op.source, op.source_dims, frame)
    return [box(source, frame.all(op.start_indices), frame.all(op.lengths))]


@semantics(tensors.TensorUpdate)
def update(op: tensors.TensorUpdate, frame: Frame) -> Sequence[Any]:
    target = _tensor(op.target, op.target_dims, frame)
    part = _tensor(op.update, op.update_dims, frame)
    return [with_box(target, frame.all(op.start_indices), part)]


@semantics(tensors.TensorTrace)
def trace(op: tensors.TensorTrace, frame: Frame) -> None:
    for array in frame.all(op.values):
        frame.machine.options.on_print(op, f"{op.key}: {show_array(array)}")


@semantics(tensors.ParameterLoad)
def load_parameter(op: tensors.ParameterLoad, frame: Frame) -> Sequence[Any]:
    element, shape = element_of(op.result.type), shape_of(op.result.type, op.result_dims, frame)
    scope = frame[op.source_scope].text if op.source_scope else ""
    raw = frame.machine.state(Parameters).read(
        scope,
        frame[op.source_key].text,
        frame[op.source_offset],
        byte_size(element, shape),
        element,
    )
    return [from_bytes(raw, element, shape)]


def _body(op: dispatches.Dispatch) -> tuple[dispatches.ExecutableExport, Function]:
    export = lookup(op, op.entry_points[0])
    if isinstance(export, dispatches.ExecutableExport) and (body := export.function()):
        return export, body
    raise ValueError(f"cannot be run: the body of {op.entry_points[0]} is not in this file")


@semantics(dispatches.Dispatch)
def dispatch(op: dispatches.Dispatch, frame: Frame) -> Sequence[Any]:
    export, body = _body(op)
    arguments = [
        uploaded(frame[each], each.type, op, frame)
        if isinstance(each.type, TensorType)
        else frame[each]
        for each in op.arguments
    ]
    outputs, shapes = [], op.result_shapes()
    for result, dims in zip(op.results, shapes, strict=True):
        if (tie := op.tied_index(result.index)) is None:
            size = byte_size(element_of(result.type), shape_of(result.type, dims, frame))
            arguments.append(fresh(op, size, frame))
        outputs.append(arguments[-1 if tie is None else tie - len(op.workload)])
    are_tensors = [isinstance(each.type, TensorType) for each in op.arguments]
    are_tensors += [True] * (len(arguments) - len(are_tensors))
    if are_tensors != [isinstance(type, DispatchTensorType) for type in body.signature.inputs]:
        raise ValueError(f"does not pass what its body takes: {body.signature}")
    run_workgroups(op, body, export.workgroup_count, arguments, frame)
    each = zip(outputs, op.results, shapes, strict=True)
    return [downloaded(extent, result.type, dims, op, frame) for extent, result, dims in each]


@semantics(dispatches.DispatchRegion)
def dispatch_region(op: dispatches.DispatchRegion, frame: Frame) -> Sequence[Any]:
    return frame.run(op.body)


@semantics(dispatches.DispatchTieShape)
def tie_binding(op: Op, frame: Frame) -> Sequence[Any]:
    return [frame[op.operands[0]]]


@semantics(dispatches.WorkgroupQuery)
def workgroup(op: dispatches.WorkgroupQuery, frame: Frame) -> Sequence[Any]:
    return [frame.machine.state(Workgroup).answer(op, op.dimension)]
