"""Flow's ops on tensors, its dispatches and its calls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.dialects.arith.constant import Constant
from pyrepro_opt.dialects.flow import dispatch as dispatches
from pyrepro_opt.dialects.flow import tensors as flow
from pyrepro_opt.dialects.iree_tensor_ext import Recast, Reinterpretation
from pyrepro_opt.dialects.stream import async_ops, calls, parameter, tensor
from pyrepro_opt.dialects.stream.attributes import NamedParameter
from pyrepro_opt.dialects.stream.encoded import no_encoding
from pyrepro_opt.dialects.stream.resource import ResourceSize
from pyrepro_opt.dialects.stream.types import resource_type
from pyrepro_opt.dialects.util.shapes import ShapesResults, split_dims
from pyrepro_opt.dialects.util.signature import type_of
from pyrepro_opt.dialects.util.values import OptimizationBarrier, UnfoldableConstant
from pyrepro_opt.ir.attributes import Attribute, DictionaryAttr, Type
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, FunctionType, TensorType
from pyrepro_opt.passes.stream.to_tensors.converter import (
    ANY_RESOURCE,
    Converter,
    Held,
    Place,
    converts,
    described,
    is_tensor,
    kept_attributes,
    stream_type,
)


def constant_resource(
    value: Attribute, type: Type, dims: Sequence[Value], lifetime: str, place: Place, to: Converter
) -> Held:
    if isinstance(value, flow.NamedParameter):
        value = NamedParameter(tuple(value.properties.items()), value.type)
    made = to.create(
        tensor.TensorConstant,
        affinity=place,
        value=value,
        result=resource_type(lifetime),
        result_encoding=type,
        result_encoding_dims=dims,
    )
    return Held(made.result, to.create(ResourceSize, operand=made.result).result, place, dims)


def _hidden(value: Value, to: Converter) -> Value:
    return to.create(OptimizationBarrier, inputs=[value]).outputs[0]


@converts(Constant, flow.TensorConstant, flow.TensorDynamicConstant, UnfoldableConstant)
def constant(op: Op, to: Converter) -> Sequence[Held] | None:
    type, value = op.results[0].type, op.properties["value"]
    if not isinstance(type, TensorType):
        return None
    known = type_of(value)
    if not isinstance(known, TensorType) or known.dynamic_rank or known.rank != type.rank:
        raise op.error(f"needs a value with a static shape of rank {type.rank}")
    sizes = zip(known.shape, type.shape, strict=True)
    dims = [_hidden(to.index(size), to) for size, shown in sizes if shown == DYNAMIC]
    place = to.place_of(op)
    held = to.transfer(constant_resource(value, type, dims, "constant", place, to), place)
    if isinstance(op, UnfoldableConstant):
        held = held._replace(resource=_hidden(held.resource, to))
    return [held]


def _made(
    kind: type[tensor.ToTensor],
    type: Type,
    dims: Sequence[Value],
    place: Place,
    to: Converter,
    size: Value | None = None,
    **fields: Any,
) -> Held:
    size = size or to.size_of(type, dims, place)
    made = to.create(
        kind,
        affinity=place,
        result=ANY_RESOURCE,
        result_encoding=type,
        result_encoding_dims=dims,
        result_size=size,
        **fields,
    )
    return Held(made.result, size, place, dims)


def _new(
    kind: type[tensor.ToTensor], op: ShapesResults, to: Converter, **fields: Any
) -> Sequence[Held]:
    return [_made(kind, op.results[0].type, op.result_shapes()[0], to.place_of(op), to, **fields)]


def _source(op: Recast, place: Place, to: Converter) -> dict[str, Any]:
    return described("source", to.at(op.source, place), op.source.type, op.source_dims)


@converts(flow.TensorTieShape)
def tie_shape(op: flow.TensorTieShape, to: Converter) -> Sequence[Held]:
    return [to.held[op.operand]._replace(dims=op.operand_dims)]


@converts(Reinterpretation)
def reinterpret(op: Reinterpretation, to: Converter) -> Sequence[Held]:
    place = to.held[op.source].place or to.place_of(op)
    source = _source(op, place, to)
    return [_made(tensor.TensorClone, op.result.type, op.result_dims, place, to, **source)]


@converts(flow.TensorClone)
def clone(op: flow.TensorClone, to: Converter) -> Sequence[Held]:
    held = to.at(op.operand, to.place_of(op))
    source = described("source", held, op.operand.type, op.operand_dims)
    return _new(tensor.TensorClone, op, to, size=held.size, **source)


@converts(flow.TensorEncode)
def encode(op: flow.TensorEncode, to: Converter) -> Sequence[Held]:
    return _new(tensor.TensorEncode, op, to, **_source(op, to.place_of(op), to))


@converts(flow.TensorAlloca)
def alloca(op: flow.TensorAlloca, to: Converter) -> Sequence[Held]:
    place = to.place_of(op)
    size = to.size_of(op.result.type, op.result_dims, place)
    made = to.create(async_ops.AsyncAlloca, affinity=place, storage_size=size, result=ANY_RESOURCE)
    return [Held(made.result, size, place, op.result_dims)]


@converts(flow.TensorEmpty)
def empty(op: flow.TensorEmpty, to: Converter) -> Sequence[Held]:
    return _new(tensor.TensorEmpty, op, to)


@converts(flow.TensorSplat)
def splat(op: flow.TensorSplat, to: Converter) -> Sequence[Held]:
    return _new(tensor.TensorSplat, op, to, value=op.value)


@converts(flow.TensorBarrier)
def barrier(op: flow.TensorBarrier, to: Converter) -> Sequence[Held]:
    held, place = to.held[op.operand], to.place_of(op)
    made = to.create(async_ops.AsyncBarrier, affinity=place, source=held.resource, size=held.size)
    return [Held(made.result, held.size, place, op.operand_dims)]


@converts(flow.TensorTransfer)
def transfer(op: flow.TensorTransfer, to: Converter) -> Sequence[Held]:
    return [to.transfer(to.held[op.operand], to.place_of(op))._replace(dims=op.operand_dims)]


def _expect_contiguous(op: Op, whole: Value, part: Value) -> None:
    """A box becomes one range of bytes, so it must span each axis after its first long one."""
    is_inner = False
    sizes = zip(flow.tensor_type(whole).shape, flow.tensor_type(part).shape, strict=True)
    for outer, inner in sizes:
        if is_inner and inner != outer and DYNAMIC not in (inner, outer):
            raise op.error(f"needs {part.type} to be one contiguous range of {whole.type}")
        is_inner |= inner > 1


@converts(flow.TensorSlice)
def take_slice(op: flow.TensorSlice, to: Converter) -> Sequence[Held]:
    _expect_contiguous(op, op.source, op.result)
    box = {"start_indices": op.start_indices, "lengths": op.lengths}
    return _new(tensor.TensorSlice, op, to, **box, **_source(op, to.place_of(op), to))


@converts(flow.TensorUpdate)
def update(op: flow.TensorUpdate, to: Converter) -> Sequence[Held]:
    _expect_contiguous(op, op.target, op.update)
    place = to.place_of(op)
    target = to.at(op.target, place)
    made = to.create(
        tensor.TensorUpdate,
        affinity=place,
        start_indices=op.start_indices,
        **described("target", target, op.target.type, op.target_dims),
        **described("update", to.at(op.update, place), op.update.type, op.update_dims),
    )
    return [Held(made.result, target.size, place, op.target_dims)]


@converts(flow.TensorLoad)
def load(op: flow.TensorLoad, to: Converter) -> Sequence[Value]:
    """Only the one element goes to the host."""
    held, type, indices = to.held[op.source], flow.tensor_type(op.source), op.indices
    if type.count != 1:
        one, zero = to.index(1), to.index(0)
        source = described("source", held, type, op.source_dims)
        box = {"start_indices": indices, "lengths": [one] * type.rank}
        type, indices = type.with_shape((1,) * type.rank), (zero,) * type.rank
        held = _made(tensor.TensorSlice, type, (), held.place, to, None, **box, **source)
    staged = described("source", to.transfer(held, held.place, "staging"), type, ())
    return to.create(tensor.TensorLoad, indices=indices, result=op.result, **staged).results


@converts(flow.TensorStore)
def store(op: flow.TensorStore, to: Converter) -> Sequence[Held]:
    place = to.place_of(op)
    target = to.at(op.target, place)
    made = to.create(
        tensor.TensorFill,
        affinity=place,
        value=op.value,
        start_indices=op.indices,
        lengths=[to.index(1)] * len(op.indices),
        **described("target", target, op.target.type, op.target_dims),
    )
    return [Held(made.result, target.size, place, op.target_dims)]


@converts(flow.TensorTrace)
def trace(op: flow.TensorTrace, to: Converter) -> Sequence[Held]:
    staged = [to.transfer(to.held[each], None, "staging") for each in op.values]
    to.create(
        tensor.TensorTrace,
        key=op.key,
        resources=[held.resource for held in staged],
        resource_sizes=[held.size for held in staged],
        resource_encodings=tuple([each.type for each in op.values]),
        resource_encoding_dims=op.value_dims,
    )
    return ()


@converts(flow.ParameterLoad)
def load_parameter(op: flow.ParameterLoad, to: Converter) -> Sequence[Held]:
    op.verify_meaning()
    name = {"source_scope": op.source_scope, "source_key": op.source_key}
    return _new(parameter.TensorParameterLoad, op, to, source_offset=op.source_offset, **name)


@converts(flow.ParameterWrite)
def write_parameter(op: flow.ParameterWrite, to: Converter) -> Sequence[Held]:
    op.verify_meaning()
    held = to.at(op.source, place := to.place_of(op))
    made = to.create(
        parameter.TensorParameterWrite,
        affinity=place,
        target_scope=op.target_scope,
        target_key=op.target_key,
        target_offset=op.target_offset,
        **described("source", held, op.source.type, op.source_dims),
    )
    return [held._replace(resource=made.result)]


class _Launch:
    """The operands and result sizes of a dispatch or a call, on the device where it runs."""

    def __init__(self, op: dispatches.Dispatch | dispatches.FlowCall, to: Converter) -> None:
        if not all(map(is_tensor, op.results)):
            raise op.error("can only give tensors")
        self.place = place = to.place_of(op)
        held = {each: to.at(each, place) for each in dict.fromkeys(op.arguments) if is_tensor(each)}
        self.operands = [held[each].resource if each in held else each for each in op.arguments]
        self.sizes = [held[each].size for each in op.arguments if each in held]
        self.dims = op.result_shapes()
        self.result_sizes = [
            held[tie].size if tie else to.size_of(result.type, dims, place)
            for result, tie, dims in zip(op.results, op.ties(), self.dims, strict=True)
        ]

    def fields(self, op: dispatches.Dispatch | dispatches.FlowCall) -> dict[str, Any]:
        return {
            "affinity": self.place,
            "tied_operands": op.tied_operands,
            "result_sizes": self.result_sizes,
            "outputs": [ANY_RESOURCE] * len(op.results),
        }

    def results(self, made: Op) -> list[Held]:
        each = zip(made.results, self.result_sizes, self.dims, strict=True)
        return [Held(result, size, self.place, dims) for result, size, dims in each]


@converts(dispatches.Dispatch)
def dispatch(op: dispatches.Dispatch, to: Converter) -> Sequence[Held]:
    launch = _Launch(op, to)
    # A tied result is described as its operand is, even where Flow gives it another shape.
    shaped = [tie or result for tie, result in zip(op.ties(), op.results, strict=True)]
    dims = dict(zip(op.results, launch.dims, strict=True))
    if any(op.ties()):
        dims |= zip(op.arguments, split_dims(op.arguments, op.argument_dims), strict=True)
    made = tensor.TensorDispatch.build(
        op.location,
        kept_attributes(op),
        entry_points=op.entry_points,
        workload=op.workload,
        mixed_operands=launch.operands,
        operand_sizes=launch.sizes,
        operand_encodings=tuple([v.type if is_tensor(v) else no_encoding() for v in op.arguments]),
        operand_encoding_dims=op.argument_dims,
        result_encodings=tuple([each.type for each in shaped]),
        result_encoding_dims=[dim for each in shaped for dim in dims[each]],
        **launch.fields(op),
    )
    return launch.results(to.insert(made))


@converts(dispatches.FlowCall)
def call(op: dispatches.FlowCall, to: Converter) -> Sequence[Held]:
    zero = to.index(0)
    launch = _Launch(op, to)
    made = calls.AsyncCall.build(
        op.location,
        kept_attributes(op),
        callee=op.callee,
        resource_operands=launch.operands,
        resource_operand_sizes=launch.sizes,
        resource_operand_offsets=[zero] * len(launch.sizes),
        resource_operand_ends=launch.sizes,
        resource_operand_lengths=launch.sizes,
        **launch.fields(op),
    )
    return launch.results(to.insert(made))


def convert_declaration(op: dispatches.FlowFunc) -> None:
    inputs, outputs = op.function_type.inputs, op.function_type.outputs
    none = DictionaryAttr(())
    calls.AsyncFunc.build(
        op.location,
        op.attributes,
        sym_name=op.sym_name,
        sym_visibility=op.sym_visibility,
        function_type=FunctionType(*(tuple(map(stream_type, side)) for side in (inputs, outputs))),
        tied_operands=op.tied_operands,
        arg_attrs=op.arg_attrs or (none,) * len(inputs) or None,
        res_attrs=op.res_attrs or (none,) * len(outputs) or None,
    ).move_before(op)
    op.erase()
