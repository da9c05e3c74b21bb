"""Tensors that enter and leave the program, and the fences that go with them."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.flow.tensors import tensor_type
from pyrepro_opt.dialects.hal import tensors as hal
from pyrepro_opt.dialects.hal import views
from pyrepro_opt.dialects.hal.types import BUFFER, BUFFER_VIEW
from pyrepro_opt.dialects.stream import async_ops, tensor, timepoint
from pyrepro_opt.dialects.stream.resource import ResourceSubview, ResourceTransients
from pyrepro_opt.dialects.stream.types import resource_type
from pyrepro_opt.dialects.tensor.slicing import merged
from pyrepro_opt.dialects.tensor.whole import Dim
from pyrepro_opt.dialects.util.shapes import dim_count
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.registry import op_named
from pyrepro_opt.ir.types import DYNAMIC, I8, TensorType
from pyrepro_opt.passes.stream.to_tensors.converter import (
    ANY_RESOURCE,
    Converter,
    Held,
    Place,
    converts,
    described,
    is_tensor,
)

_EXTERNAL = resource_type("external")


def axis_sizes(type: TensorType, dims: Sequence[Value], to: Converter) -> list[Value]:
    return [to.index(n) if isinstance(n, int) else n for n in merged(type.shape, tuple(dims))]


def _imported(
    source: Value,
    type: Type,
    dims: Sequence[Value],
    size: Value,
    place: Place,
    to: Converter,
    consume: bool = False,
    lifetime: str = "external",
) -> Held:
    made = to.create(
        tensor.TensorImport,
        affinity=place,
        source=source,
        consume=consume,
        result=resource_type(lifetime),
        result_encoding=type,
        result_encoding_dims=dims,
        result_size=size,
    )
    return Held(made.result, size, place, dims)


def _exported(held: Held, type: Type, dims: Sequence[Value], result: Type, to: Converter) -> Value:
    source = described("source", held, type, dims)
    return to.create(tensor.TensorExport, affinity=held.place, result=result, **source).result


def _cast(held: Held, type: Type, to: Converter) -> Held:
    cast = to.create(
        async_ops.AsyncCast,
        affinity=held.place,
        source=held.resource,
        source_size=held.size,
        result_size=held.size,
        result=type,
    )
    return held._replace(resource=cast.result)


def _after(moment: Value, held: Held, to: Converter) -> Held:
    wait = timepoint.TimepointAwait.of(to, moment, held.resource, held.size)
    return held._replace(resource=wait.outputs[0])


def _after_fence(fence: Value | None, held: Held, to: Converter) -> Held:
    if fence is None:
        return held
    moment = to.create(timepoint.TimepointImport, affinity=held.place, external_values=[fence])
    return _after(moment.result_timepoint, held, to)


def _when_ready(held: Held, to: Converter) -> tuple[Held, Value]:
    barrier = to.create(
        timepoint.TimepointBarrier,
        affinity=held.place,
        resource=held.resource,
        resource_size=held.size,
    )
    return held._replace(resource=barrier.result), barrier.result_timepoint


def _check_view(op: hal.TensorImport, to: Converter) -> None:
    """Has the runtime refuse a view of another shape or element type."""
    type = op.target_encoding
    if op.source.type is not BUFFER_VIEW or not isinstance(type, TensorType) or type.encoding:
        return
    if views.element_type_code(type.element) is not None:
        to.create(
            views.BufferViewAssert,
            buffer_view=op.source,
            message=op.label or "tensor",
            element_type=to.create(views.ElementType, element=type.element).result,
            encoding_type=to.create(views.EncodingType).result,
            shape=axis_sizes(type, op.target_dims, to),
        )


@converts(hal.TensorImport)
def import_tensor(op: hal.TensorImport, to: Converter) -> Sequence[Held]:
    op.verify_meaning()
    _check_view(op, to)
    place, offset = to.place_of(op), op.byte_offset
    size = to.size_of(op.target.type, op.target_dims, place)
    end = to.sum(offset, size)
    held = _imported(op.source, op.target_encoding, op.target_dims, end, place, to, op.consume)
    if offset:
        part = to.create(
            ResourceSubview,
            source=held.resource,
            source_size=end,
            source_offset=offset,
            result_size=size,
        )
        held = held._replace(resource=part.result, size=size)
    held = _after_fence(op.wait_fence, held, to)
    is_overwritten = op.source in to.overwritten
    return [to.transfer(held, place) if is_overwritten else _cast(held, ANY_RESOURCE, to)]


@converts(hal.TensorExport)
def export_tensor(op: hal.TensorExport, to: Converter) -> Sequence[Value]:
    op.verify_meaning()
    held, place = to.held[op.source], to.place_of(op)
    if to.is_at(held, place) and op.target not in to.overwritten:
        held = _cast(held._replace(place=place), _EXTERNAL, to)
    else:
        held = to.transfer(held, place, "external")
    return [_exported(held, op.source_encoding, op.source_dims, op.target.type, to)]


@converts(hal.TensorAlias)
def alias(op: hal.TensorAlias, to: Converter) -> Sequence[Held]:
    """A copy into the storage, which later passes remove by computing the tensor there."""
    place, type, dims = to.place_of(op), op.source.type, op.source_dims
    source = to.at(op.source, place)
    storage = _imported(op.storage, type, dims, to.size_of(type, dims, place), place, to, True)
    storage, zero = _after_fence(op.wait_fence, storage, to), to.index(0)
    update = to.create(
        async_ops.AsyncUpdate,
        affinity=place,
        update=source.resource,
        update_size=source.size,
        target=storage.resource,
        target_size=storage.size,
        target_offset=zero,
        target_end=source.size,
    )
    part = to.create(
        async_ops.AsyncSlice,
        affinity=place,
        source=update.result,
        source_size=storage.size,
        source_offset=zero,
        source_end=source.size,
        result_size=source.size,
    )
    return [to.transfer(Held(part.result, source.size, place, dims), place)]


@converts(hal.TensorTransients)
def transients(op: hal.TensorTransients, to: Converter) -> Sequence[Held]:
    place, buffer = to.place_of(op), op.storage
    held, ready = _when_ready(to.at(op.source, place), to)
    if buffer.type is BUFFER_VIEW:
        buffer = to.create(views.BufferViewBuffer, buffer_view=buffer, result=BUFFER).result
    length = to.create(op_named("hal.buffer.length"), buffer=buffer).results[0]
    raw = TensorType((DYNAMIC,), I8)
    storage = _imported(buffer, raw, [length], length, place, to, lifetime="transient")
    kept = to.create(
        ResourceTransients,
        affinity=place,
        await_timepoint=ready,
        resource=held.resource,
        resource_size=held.size,
        storage=storage.resource,
        storage_size=length,
    )
    return [_after(kept.result_timepoint, held._replace(resource=kept.result), to)]


@converts(hal.TensorBarrier)
def signal_fence(op: hal.TensorBarrier, to: Converter) -> Sequence[Held]:
    ready = [_when_ready(to.held[source], to) for source in op.sources]
    moments = [moment for _, moment in ready]
    if len(moments) != 1:
        moments = [to.create(timepoint.TimepointJoin, await_timepoints=moments).result_timepoint]
    to.create(
        timepoint.TimepointChainExternal,
        affinity=next((held.place for held, _ in ready if held.place), to.place_of(op)),
        await_timepoint=moments[0],
        external_values=[op.signal_fence],
    )
    return [held for held, _ in ready]


def _known_dims(op: Op, value: Value, to: Converter) -> Sequence[Value]:
    dims = to.held[value].dims
    if len(dims) != dim_count(value.type):
        raise op.error(f"takes a {value.type} whose dims no op gives; tie them to it first")
    return dims


@converts(Dim)
def dim(op: Dim, to: Converter) -> Sequence[Value]:
    type, axis = op.source.type, op.index.constant_int
    if not isinstance(type, TensorType) or axis is None or not 0 <= axis < type.rank:
        raise op.error("can only be converted for a constant axis of a ranked tensor")
    if type.shape[axis] != DYNAMIC:
        return [to.index(type.shape[axis])]
    return [_known_dims(op, op.source, to)[type.shape[:axis].count(DYNAMIC)]]


def cross_boundary(op: Op, to: Converter) -> None:
    """Exports the tensors that an op takes, and imports those that it gives."""
    if any(map(is_tensor, op.results)) and (op.regions or op.is_removable()):
        raise op.error("computes on tensors outside of a dispatch").note(
            op, "`iree-compile --compile-to=flow` puts such work in dispatches"
        )
    for index, operand in enumerate(op.operands):
        if is_tensor(operand):
            held = to.transfer(to.held[operand], to.held[operand].place, "external")
            dims = _known_dims(op, operand, to)
            op.set_operand(index, _exported(held, operand.type, dims, operand.type, to))
    to.anchor = op.next
    for result in filter(is_tensor, op.results):
        type = tensor_type(result)
        axes = [to.index(axis) for axis, size in enumerate(type.shape) if size == DYNAMIC]
        dims = [to.create(Dim, source=result, index=axis).result for axis in axes]
        place = to.origin_of(result)
        held = _imported(result, type, dims, to.size_of(type, dims, place), place, to)
        to.held[result] = to.transfer(held, place)
