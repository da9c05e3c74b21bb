"""The tensor phase. Resources are still values here, so even a tied result is new memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrepro_opt.dialects.stream import parameter, tensor
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.shapes import dim_count
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import element_of
from pyrepro_opt.numerics.arrays import Array, as_array, byte_size, like
from pyrepro_opt.run.constants import bytes_of
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.semantics.stream.dispatch import launch
from pyrepro_opt.run.semantics.stream.resources import fresh
from pyrepro_opt.run.semantics.stream.transfers import copied, holding, read_parameters, repeated
from pyrepro_opt.run.tensors import box, downloaded, shape_of, uploaded, with_box
from pyrepro_opt.run.values import show_array


def _tensor(op: Op, side: str, frame: Frame) -> Array:
    type, dims = getattr(op, f"{side}_encoding"), getattr(op, f"{side}_encoding_dims")
    return downloaded(frame[getattr(op, side)], type, dims, op, frame)


def _replaced(op: tensor.IntoTensor, starts: list[int], part: Array, frame: Frame) -> Sequence[Any]:
    changed = with_box(_tensor(op, "target", frame), starts, part)
    return [uploaded(changed, op.target_encoding, op, frame)]


@semantics(tensor.TensorSizeOf)
def size_of(op: tensor.TensorSizeOf, frame: Frame) -> Sequence[Any]:
    return [byte_size(element_of(op.encoding), shape_of(op.encoding, op.encoding_dims, frame))]


@semantics(tensor.TensorEmpty)
def empty(op: tensor.TensorEmpty, frame: Frame) -> Sequence[Any]:
    return [fresh(op, frame[op.result_size], frame)]


@semantics(tensor.TensorConstant)
def constant(op: tensor.TensorConstant, frame: Frame) -> Sequence[Any]:
    data = bytes_of(op.value, frame.machine)
    return [holding(op, data, data.size, frame)]


@semantics(tensor.TensorSplat)
def splat(op: tensor.TensorSplat, frame: Frame) -> Sequence[Any]:
    shape = shape_of(op.result_encoding, op.result_encoding_dims, frame)
    if op.value.type is not element_of(op.result_encoding):  # A pattern of bytes in its place.
        return [repeated(op, op.value, frame[op.result_size], frame)]
    array = np.broadcast_to(as_array(frame[op.value], op.value.type), shape)
    return [uploaded(array, op.result_encoding, op, frame)]


@semantics(tensor.TensorCopy)
def clone(op: tensor.TensorCopy, frame: Frame) -> Sequence[Any]:
    shape_of(op.source_encoding, op.source_encoding_dims, frame)
    shape_of(op.result_encoding, op.result_encoding_dims, frame)
    return [copied(op, frame[op.source], frame[op.result_size], frame)]


@semantics(tensor.TensorSlice)
def take_slice(op: tensor.TensorSlice, frame: Frame) -> Sequence[Any]:
    part = box(_tensor(op, "source", frame), frame.all(op.start_indices), frame.all(op.lengths))
    return [uploaded(part, op.result_encoding, op, frame)]


@semantics(tensor.TensorFill)
def fill(op: tensor.TensorFill, frame: Frame) -> Sequence[Any]:
    part = np.broadcast_to(as_array(frame[op.value], op.value.type), frame.all(op.lengths))
    return _replaced(op, frame.all(op.start_indices), part, frame)


@semantics(tensor.TensorUpdate)
def update(op: tensor.TensorUpdate, frame: Frame) -> Sequence[Any]:
    return _replaced(op, frame.all(op.start_indices), _tensor(op, "update", frame), frame)


@semantics(tensor.TensorStore)
def store(op: tensor.TensorStore, frame: Frame) -> Sequence[Any]:
    element = as_array(frame[op.value], op.value.type).reshape([1] * len(op.indices))
    return _replaced(op, frame.all(op.indices), element, frame)


@semantics(tensor.TensorLoad)
def load(op: tensor.TensorLoad, frame: Frame) -> Sequence[Any]:
    source = _tensor(op, "source", frame)
    return [like(box(source, frame.all(op.indices), [1] * source.ndim).reshape(()), ())]


@semantics(tensor.TensorTrace)
def trace(op: tensor.TensorTrace, frame: Frame) -> None:
    dims = op.resource_encoding_dims
    for resource, type in zip(op.resources, op.resource_encodings, strict=True):
        own, dims = dims[: dim_count(type)], dims[dim_count(type) :]
        array = downloaded(frame[resource], type, own, op, frame)
        frame.machine.options.on_print(op, f"{op.key}: {show_array(array)}")


@semantics(parameter.TensorParameterLoad)
def load_parameter(op: parameter.TensorParameterLoad, frame: Frame) -> Sequence[Any]:
    (data,) = read_parameters(op, [frame[op.result_size]], frame, element_of(op.result_encoding))
    return [holding(op, data, data.size, frame)]


@semantics(tensor.TensorDispatch)
def dispatch(op: tensor.TensorDispatch, frame: Frame) -> Sequence[Any]:
    passed, results = dict(enumerate(frame.all(op.mixed_operands))), []
    for index, size in enumerate(frame.all(op.result_sizes)):
        if (tie := op.tied_index(index)) is None:
            place = len(passed)
            passed[place] = fresh(op, size, frame)
        else:
            place = tie - len(op.workload)
            passed[place] = copied(op, passed[place], size, frame)
        results.append(passed[place])
    plain = [place for place, each in enumerate(op.mixed_operands) if not is_resource(each)]
    uniforms = [passed.pop(place) for place in plain]
    launch(op, list(passed.values()), uniforms, frame)
    return results
