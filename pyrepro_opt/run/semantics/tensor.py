"""What the ops of `tensor` compute. A result may be a view of an operand: nobody writes to one."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from pyrepro_opt.dialects.tensor import parts, whole
from pyrepro_opt.dialects.tensor.shapes import GivesShape, can_be_equal, ranked
from pyrepro_opt.dialects.tensor.slicing import Sliced, spell_shape
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.types import ShapedType, element_of
from pyrepro_opt.numerics.arrays import Array, as_array, dtype_of, from_bits, like, to_bits
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.tensors import poison


def extents(op: GivesShape, frame: Frame) -> tuple[int, ...]:
    shape = tuple(frame.all(op.extents))
    if any(size < 0 for size in shape):
        raise ValueError(f"cannot give the shape {spell_shape(shape)}, which has a negative size")
    return shape


def check_indices(indices: Sequence[Any], shape: Sequence[int]) -> None:
    """Each index is an int or an array. numpy would count a negative one from the end."""
    for axis, (index, size) in enumerate(zip(indices, shape, strict=True)):
        is_array = isinstance(index, np.ndarray)
        ends = ((index.min(), index.max()) if index.size else ()) if is_array else (index,)
        for end in ends:
            if not 0 <= end < size:
                where = f"index {end} on axis {axis} of the shape {spell_shape(shape)}"
                raise ValueError(f"is out of bounds, at {where}")


def box_index(op: Sliced, frame: Frame, shape: Sequence[int]) -> tuple[Any, ...]:
    """The op's box, which must lie inside of `shape`. It picks an array even at rank 0."""
    axes = list(zip(*map(frame.all, op.box), strict=True))
    sizes = [size for _, size, _ in axes]
    if any(size < 0 for size in sizes):
        raise ValueError(f"cannot take the sizes {spell_shape(sizes)}, of which one is negative")
    if 0 in sizes:
        return tuple([slice(0, size) for size in sizes])
    check_indices([offset for offset, _, _ in axes], shape)
    check_indices([offset + (size - 1) * stride for offset, size, stride in axes], shape)
    slices = []
    for offset, size, stride in axes:
        if size > 1 and not stride:
            raise ValueError("cannot step through a slice with the stride 0")
        step = stride or 1
        stop = offset + size * step
        slices.append(slice(offset, stop if stop >= 0 else None, step))
    return (*slices, ...)


def _typed(array: Array, result: Value) -> list[Array]:
    type = result.type
    if isinstance(type, ShapedType) and not can_be_equal(array.shape, type.shape):
        raise ValueError(f"gives the shape {spell_shape(array.shape)}, which is not that of {type}")
    return [array]


def _reshaped(array: Array, shape: Sequence[int], result: Value) -> list[Array]:
    if prod(shape) != array.size or any(size < 0 for size in shape):
        shapes = f"{spell_shape(array.shape)} to {spell_shape(shape)}"
        raise ValueError(f"cannot change the shape {shapes}")
    return _typed(array.reshape(shape), result)


def _scalar(value: Value, frame: Frame) -> Array:
    return as_array(frame[value], value.type)


@semantics(whole.Empty)
def empty(op: whole.Empty, frame: Frame) -> Sequence[Any]:
    return [np.broadcast_to(poison(element_of(op.result.type)), extents(op, frame))]


@semantics(whole.Splat)
def splat(op: whole.Splat, frame: Frame) -> Sequence[Any]:
    return [np.broadcast_to(_scalar(op.input, frame), extents(op, frame))]


@semantics(whole.FromElements)
def from_elements(op: whole.FromElements, frame: Frame) -> Sequence[Any]:
    type = ranked(op.result)
    flat = np.array([_scalar(each, frame) for each in op.elements], dtype_of(type))
    return [flat.reshape(type.shape)]


def _computed(op: whole.ComputesElements, frame: Frame, indices: Sequence[Array]) -> Array:
    """What the body yields at the indices, in a shape that broadcasts to theirs."""
    element, shape = ranked(op.result).element, np.broadcast_shapes(*[i.shape for i in indices])
    if 0 not in shape and not any(inner.regions for inner in op.body.entry.ops):
        return as_array(frame.run(op.body, indices)[0], element)
    # Control flow may go another way for each element.
    points = np.broadcast(*indices) if len(indices) > 1 else zip(*indices, strict=True)
    values = [frame.run(op.body, [*map(int, point)])[0] for point in (points if indices else [()])]
    return np.array([as_array(each, element) for each in values], dtype_of(element)).reshape(shape)


@semantics(whole.Generate)
def generate(op: whole.Generate, frame: Frame) -> Sequence[Any]:
    shape = extents(op, frame)
    return [np.broadcast_to(_computed(op, frame, np.indices(shape, np.int64, sparse=True)), shape)]


@semantics(whole.Pad)
def pad(op: whole.Pad, frame: Frame) -> Sequence[Any]:
    source, padding = frame[op.source], [frame.all(pair) for pair in op.padding]
    if any(amount < 0 for pair in padding for amount in pair):
        raise ValueError("cannot pad by a negative amount")
    axes = list(zip(source.shape, padding, strict=True))
    inside = tuple([slice(low, low + size) for size, (low, _) in axes])
    padded = np.empty([low + size + high for size, (low, high) in axes], source.dtype)
    if padded.size > source.size and any(index.users for index in op.body.entry.arguments):
        is_border = np.ones(padded.shape, bool)
        is_border[inside] = False
        padded[is_border] = _computed(op, frame, np.nonzero(is_border))
    elif padded.size > source.size:
        padded[...] = as_array(frame.run(op.body, [0] * source.ndim)[0], element_of(op.source.type))
    padded[inside] = source
    return _typed(padded, op.result)


@semantics(whole.Concat)
def concat(op: whole.Concat, frame: Frame) -> Sequence[Any]:
    arrays = frame.all(op.inputs)
    if len({each.shape[: op.dim] + each.shape[op.dim + 1 :] for each in arrays}) > 1:
        shapes = ", ".join([spell_shape(each.shape) for each in arrays])
        raise ValueError(f"cannot join the shapes {shapes} along axis {op.dim}")
    return _typed(np.concatenate(arrays, op.dim), op.result)


@semantics(whole.Cast)
def cast(op: whole.Cast, frame: Frame) -> Sequence[Any]:
    return _typed(frame[op.source], op.dest)


@semantics(whole.Bitcast)
def bitcast(op: whole.Bitcast, frame: Frame) -> Sequence[Any]:
    bits = to_bits(frame[op.source], element_of(op.source.type))
    return _typed(from_bits(bits, element_of(op.dest.type)), op.dest)


@semantics(whole.Dim)
def dim(op: whole.Dim, frame: Frame) -> Sequence[Any]:
    shape, axis = frame[op.source].shape, frame[op.index]
    if not np.all((axis >= 0) & (axis < len(shape))):
        raise ValueError(f"asks for axis {axis} of the shape {spell_shape(shape)}")
    return [like(np.array(shape, np.int64)[axis], [axis])]


@semantics(whole.Rank)
def rank(op: whole.Rank, frame: Frame) -> Sequence[Any]:
    return [frame[op.source].ndim]


@semantics(whole.Reshape)
def reshape(op: whole.Reshape, frame: Frame) -> Sequence[Any]:
    return _reshaped(frame[op.source], frame[op.shape].tolist(), op.result)


@semantics(whole.CollapseShape)
def collapse_shape(op: whole.CollapseShape, frame: Frame) -> Sequence[Any]:
    source = frame[op.src]
    shape = [prod([source.shape[axis] for axis in group]) for group in op.reassociation]
    return _reshaped(source, shape, op.result)


@semantics(whole.ExpandShape)
def expand_shape(op: whole.ExpandShape, frame: Frame) -> Sequence[Any]:
    source, shape = frame[op.src], extents(op, frame)
    if source.shape != tuple([prod([shape[axis] for axis in each]) for each in op.reassociation]):
        raise ValueError(f"cannot split the shape {spell_shape(source.shape)} into {[*shape]}")
    return _reshaped(source, shape, op.result)


@semantics(parts.Extract)
def extract(op: parts.Extract, frame: Frame) -> Sequence[Any]:
    tensor, indices = frame[op.tensor], frame.all(op.indices)
    check_indices(indices, tensor.shape)
    return [like(tensor[tuple(indices)], indices)]


@semantics(parts.Insert)
def insert(op: parts.Insert, frame: Frame) -> Sequence[Any]:
    result, indices = np.array(frame[op.dest]), frame.all(op.indices)
    check_indices(indices, result.shape)
    result[tuple(indices)] = _scalar(op.scalar, frame)
    return [result]


@semantics(parts.ExtractSlice)
def extract_slice(op: parts.ExtractSlice, frame: Frame) -> Sequence[Any]:
    source = frame[op.source]
    return _reshaped(source[box_index(op, frame, source.shape)], extents(op, frame), op.result)


def write_slice(op: parts.InsertsSlice, frame: Frame, array: Array) -> None:
    """Puts the op's source into an array that stands for its `dest`, and is the caller's own."""
    source, target = frame[op.source], array[box_index(op, frame, array.shape)]
    if source.squeeze().shape != target.squeeze().shape:
        shapes = f"{spell_shape(source.shape)} into a slice of {spell_shape(target.shape)}"
        raise ValueError(f"cannot put the shape {shapes}")
    target[...] = source.reshape(target.shape)


@semantics(parts.InsertSlice)
def insert_slice(op: parts.InsertSlice, frame: Frame) -> Sequence[Any]:
    result = np.array(frame[op.dest])
    write_slice(op, frame, result)
    return [result]


def _at(array: Array, axes: Sequence[int], indices: Array) -> tuple[Array, tuple[Array, ...]]:
    """A view with `axes` in front, and the index that picks the coordinates' slices from it."""
    coordinates = tuple(np.moveaxis(indices, -1, 0))
    check_indices(coordinates, [array.shape[axis] for axis in axes])
    return np.moveaxis(array, axes, range(len(axes))), coordinates


@semantics(parts.Gather)
def gather(op: parts.Gather, frame: Frame) -> Sequence[Any]:
    indices = frame[op.indices]
    view, coordinates = _at(frame[op.source], op.gather_dims, indices)
    slices = np.asarray(view[coordinates])
    if slices.ndim < ranked(op.result).rank:
        slices = np.expand_dims(slices, [indices.ndim - 1 + axis for axis in op.gather_dims])
    return [slices]


@semantics(parts.Scatter)
def scatter(op: parts.Scatter, frame: Frame) -> Sequence[Any]:
    result, indices = np.array(frame[op.dest]), frame[op.indices]
    view, coordinates = _at(result, op.scatter_dims, indices)
    view[coordinates] = frame[op.source].reshape(
        indices.shape[:-1] + view.shape[len(coordinates) :]
    )
    return [result]
