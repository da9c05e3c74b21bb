"""Resources become buffers, and tensors at the boundary become views of them."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.hal import buffers, views
from pyrepro_opt.dialects.hal.enums import (
    ALLOCA_FLAGS,
    BUFFER_USAGE,
    DEALLOCA_FLAGS,
    MEMORY_TYPE,
)
from pyrepro_opt.dialects.hal.queues import QueueAlloca, QueueDealloca
from pyrepro_opt.dialects.hal.types import BUFFER, BUFFER_VIEW
from pyrepro_opt.dialects.stream import resource as stream
from pyrepro_opt.dialects.stream.tensor import TensorExport, TensorImport, TensorTrace
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, I64, TensorType
from pyrepro_opt.passes.hal.from_stream.converter import Converter, Memory, converts, lifetime

_BY_DEVICE = BUFFER_USAGE.of("Transfer", "DispatchStorage")
_LOCAL, _VISIBLE = MEMORY_TYPE.of("DeviceLocal"), MEMORY_TYPE.of("DeviceVisible")
_REQUIRED = {
    "external": (_VISIBLE, _BY_DEVICE),
    "staging": (_VISIBLE | MEMORY_TYPE.of("HostLocal"), BUFFER_USAGE.of("Transfer", "Mapping")),
    "transient": (_LOCAL, _BY_DEVICE),
    "variable": (_LOCAL, _BY_DEVICE),
    "constant": (_LOCAL, _BY_DEVICE | BUFFER_USAGE.of("SharingImmutable")),
}
"""The memory types and usage that a buffer from outside needs, for each lifetime."""
_OWNERSHIP: dict[type[Op], type[Op]] = {
    stream.ResourceRetain: buffers.AllocationPreserve,
    stream.ResourceRelease: buffers.AllocationDiscard,
    stream.ResourceIsTerminal: buffers.AllocationIsTerminal,
    stream.ResourceSize: buffers.BufferLength,
}


@converts(stream.ResourceAlloc)
def alloc(op: stream.ResourceAlloc, to: Converter) -> Sequence[Value]:
    memory = to.memory(op, op.result)
    queue = to.queue(op, memory)
    return to.create(
        buffers.AllocatorAllocate,
        allocator=to.allocator(queue),
        queue_affinity=queue.queue_affinity,
        result_size=op.storage_size,
        **memory._asdict(),
    ).results


@converts(stream.ResourceAlloca)
def alloca(op: stream.ResourceAlloca, to: Converter) -> Sequence[Value]:
    memory = to.memory(op, op.result)
    return to.submit(
        QueueAlloca,
        op,
        to.queue(op, memory),
        pool=to.integer(0, I64),
        result_size=op.storage_size,
        flags=ALLOCA_FLAGS.of("IndeterminateLifetime") * op.indeterminate_lifetime,
        **memory._asdict(),
    )


@converts(stream.ResourceDealloca)
def dealloca(op: stream.ResourceDealloca, to: Converter) -> Sequence[Value]:
    # Of several devices, only the buffer knows which one was chosen to allocate it.
    affinity = to.devices.affinity_of(op)
    at_origin = op.prefer_origin or affinity is None or affinity.device is None
    flags = DEALLOCA_FLAGS.of("PreferOrigin") * at_origin
    return to.submit(QueueDealloca, op, to.queue(op), buffer=op.operand, flags=flags)


@converts(*_OWNERSHIP)
def ask_buffer(op: Op, to: Converter) -> Sequence[Value]:
    return to.create(_OWNERSHIP[type(op)], buffer=op.operands[0]).results


@converts(stream.ResourceTryMap)
def try_map(op: stream.ResourceTryMap, to: Converter) -> Sequence[Value]:
    types, usage = _REQUIRED[lifetime(op, op.result)]
    memory = Memory(
        to.create(buffers.MemoryType, flags=types).result,
        to.create(buffers.BufferUsage, flags=usage).result,
    )
    queue = to.queue(op, memory)
    return to.create(
        buffers.AllocatorImport,
        allocator=to.allocator(queue),
        queue_affinity=queue.queue_affinity,
        source=op.source,
        offset=op.source_offset,
        length=op.result_size,
        **memory._asdict(),
    ).results


@converts(stream.ResourceLoad)
def load(op: stream.ResourceLoad, to: Converter) -> Sequence[Value]:
    fields = {"source_buffer": op.source, "source_offset": op.source_offset}
    return to.create(buffers.BufferLoad, result=op.result, **fields).results


@converts(stream.ResourceStore)
def store(op: stream.ResourceStore, to: Converter) -> Sequence[Value]:
    fields = {"target_buffer": op.target, "target_offset": op.target_offset}
    return to.create(buffers.BufferStore, value=op.value, **fields).results


@converts(stream.ResourceSubview)
def subview(op: stream.ResourceSubview, to: Converter) -> Sequence[Value]:
    fields = {"source_buffer": op.source, "source_offset": op.source_offset}
    return to.create(buffers.BufferSubspan, length=op.result_size, **fields).results


@converts(TensorImport)
def import_tensor(op: TensorImport, to: Converter) -> Sequence[Value]:
    buffer = op.source
    if buffer.type is BUFFER_VIEW:
        buffer = to.create(views.BufferViewBuffer, buffer_view=buffer).result
    elif buffer.type is not BUFFER:
        raise op.error(f"cannot be converted: HAL imports buffers and views, not {buffer.type}")
    types, usage = _REQUIRED[lifetime(op, op.result)]
    to.create(
        buffers.BufferAssert,
        buffer=buffer,
        allocator=to.allocator(to.queue(op)),
        minimum_length=op.result_size,
        message="tensor",
        memory_types=types,
        buffer_usage=usage,
    )
    return [buffer]


@converts(TensorExport)
def export_tensor(op: TensorExport, to: Converter) -> Sequence[Value]:
    if op.result.type is BUFFER:
        return [op.source]
    # A check compares views as well as tensors.
    if op.result.type is not BUFFER_VIEW and any(u.dialect != "check" for u in op.result.users):
        raise op.error(f"cannot be converted: HAL exports buffers and views, not {op.result.type}")
    return [
        _view(op, op.source, op.source_size, op.source_encoding, [*op.source_encoding_dims], to)
    ]


@converts(TensorTrace)
def trace(op: TensorTrace, to: Converter) -> Sequence[Value]:
    dims = list(op.resource_encoding_dims)
    rows = zip(op.resources, op.resource_sizes, op.resource_encodings, strict=True)
    shown = [_view(op, *row, dims, to) for row in rows]
    return to.create(views.BufferViewTrace, key=op.key, views=shown).results


def _view(
    op: Op, buffer: Value, size: Value, type: Type, dims: list[Value], to: Converter
) -> Value:
    """Takes its dynamic dims off the front of `dims`."""
    if not isinstance(type, TensorType) or views.element_type_code(type.element) is None:
        raise op.error(f"cannot be converted: the runtime has no view of a {type}")
    return to.create(
        views.BufferViewCreate,
        source_buffer=buffer,
        source_offset=to.index(0),
        source_length=size,
        element_type=to.create(views.ElementType, element=type.element).result,
        encoding_type=to.create(views.EncodingType).result,
        shape=[dims.pop(0) if each == DYNAMIC else to.index(each) for each in type.shape],
    ).result
