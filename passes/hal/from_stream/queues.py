"""Timepoints become fences; and files, parameters, channels and devices become HAL's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.dialects import io_parameters
from pyrepro_opt.dialects.arith.casts import IndexCast
from pyrepro_opt.dialects.hal import channels, queues
from pyrepro_opt.dialects.hal.devices import DeviceResolve
from pyrepro_opt.dialects.hal.enums import MEMORY_ACCESS
from pyrepro_opt.dialects.hal.fences import FenceAwait, FenceJoin
from pyrepro_opt.dialects.hal.types import ALLOCATOR, BUFFER, DEVICE, FENCE, HOST_BUFFER
from pyrepro_opt.dialects.stream import channel, file, parameter, timepoint
from pyrepro_opt.dialects.util.buffers import BufferConstant
from pyrepro_opt.dialects.util.values import StatusCheckOk
from pyrepro_opt.ir.attributes import StringAttr
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I32, I64, INDEX
from pyrepro_opt.passes.hal.from_stream.converter import Converter, Queue, converts, only_fence
from pyrepro_opt.passes.hal.host_code import null

_FOREVER = _FROM_ENVIRONMENT = -1


@converts(timepoint.TimepointImmediate)
def immediate(op: timepoint.TimepointImmediate, to: Converter) -> Sequence[Value]:
    return [null(to, FENCE)]


@converts(timepoint.TimepointImport)
def import_fence(op: timepoint.TimepointImport, to: Converter) -> Sequence[Value]:
    return [only_fence(op, op.external_values)]


@converts(timepoint.TimepointExport)
def export_fence(op: timepoint.TimepointExport, to: Converter) -> Sequence[Value]:
    only_fence(op, op.outputs)
    return [op.await_timepoint]


@converts(timepoint.TimepointChainExternal)
def chain(op: timepoint.TimepointChainExternal, to: Converter) -> Sequence[Value]:
    return to.create(
        queues.QueueBarrier,
        wait_fence=op.await_timepoint,
        signal_fence=only_fence(op, op.external_values),
        flags=0,
        **to.queue(op)._asdict(),
    ).results


@converts(timepoint.TimepointJoin)
def join(op: timepoint.TimepointJoin, to: Converter) -> Sequence[Value]:
    return to.create(FenceJoin, fences=op.await_timepoints, flags=0).results


@converts(timepoint.TimepointBarrier)
def barrier(op: timepoint.TimepointBarrier, to: Converter) -> Sequence[Value]:
    """Scheduling leaves one only on a resource that is ready."""
    return [op.resource, null(to, FENCE)]


@converts(timepoint.TimepointAwait)
def wait(op: timepoint.TimepointAwait, to: Converter) -> Sequence[Value]:
    forever = to.integer(_FOREVER, I32)
    waited = to.create(FenceAwait, fences=op.awaited, timeout_millis=forever, flags=0)
    to.create(StatusCheckOk, status=waited.result, message="failed to wait on timepoint")
    return op.resource_operands


@converts(file.FileConstant)
def file_constant(op: file.FileConstant, to: Converter) -> Sequence[Value]:
    return to.create(
        queues.FileFromMemory,
        buffer=op.source,
        offset=op.source_offset,
        length=op.source_length,
        access=MEMORY_ACCESS.of("Read"),
        flags=to.integer(0, I32),
        **to.queue(op)._asdict(),
    ).results


@converts(file.FileTransfer)
def file_transfer(op: file.FileTransfer, to: Converter) -> Sequence[Value]:
    kind = queues.QueueRead if isinstance(op, file.FileRead) else queues.QueueWrite
    return to.submit(kind, op, to.queue(op), **moved_range(op))


def moved_range(op: Op) -> dict[str, Value]:
    """The fields that a transfer has under the same names in both dialects."""
    names = ("source", "source_offset", "target", "target_offset", "length")
    return {name: getattr(op, name) for name in names}


def _one_or_many(op: Op, name: str) -> tuple[Value, ...]:
    field: Any = op.fields.get(name) or op.fields[f"{name}s"]
    return tuple(field.all(op))


def _parameters(op: Op, side: str) -> dict[str, Any]:
    return {
        "scope": getattr(op, f"{side}_scope"),
        "keys": _one_or_many(op, f"{side}_key"),
        "parameter_offsets": _one_or_many(op, f"{side}_offset"),
    }


def _ranges(op: Op, side: str) -> dict[str, Any]:
    return {
        "buffer": getattr(op, side),
        "buffer_offsets": _one_or_many(op, f"{side}_offset"),
        "lengths": _one_or_many(op, f"{side}_length"),
    }


@converts(parameter.CmdParameterLoad)
def load_parameters(op: parameter.CmdParameterLoad, to: Converter) -> Sequence[Value]:
    op.verify_meaning()
    memory = to.memory(op, op.outputs[0])
    return to.submit(
        io_parameters.Load,
        op,
        to.queue(op, memory),
        lengths=op.result_sizes,
        buffers=[BUFFER] * len(op.outputs),
        **_parameters(op, "source"),
        **memory._asdict(),
    )


@converts(parameter.CmdParameterRead, parameter.CmdParameterGather)
def gather(op: parameter.Fetch, to: Converter) -> Sequence[Value]:
    op.verify_meaning()
    fields = _parameters(op, "source") | _ranges(op, "target")
    return to.submit(io_parameters.Gather, op, to.queue(op), **fields)


@converts(parameter.CmdParameterWrite, parameter.CmdParameterScatter)
def scatter(op: parameter.Save, to: Converter) -> Sequence[Value]:
    op.verify_meaning()
    fields = _ranges(op, "source") | _parameters(op, "target")
    return to.submit(io_parameters.Scatter, op, to.queue(op), **fields)


def _as_i32(index: Value | None, to: Converter) -> Value:
    if index is None:
        return to.integer(_FROM_ENVIRONMENT, I32)
    return to.create(IndexCast, source=index, result=I32).result


@converts(channel.ChannelCreate)
def create_channel(op: channel.ChannelCreate, to: Converter) -> Sequence[Value]:
    group = None if op.group is None else to.create(BufferConstant, value=StringAttr(op.group))
    return to.create(
        channels.ChannelCreate,
        id=op.id or null(to, HOST_BUFFER),
        group=group.result if group else null(to, HOST_BUFFER),
        rank=_as_i32(op.rank, to),
        count=_as_i32(op.count, to),
        flags=0,
        **to.queue(op)._asdict(),
    ).results


@converts(channel.ChannelSplit)
def split_channel(op: channel.ChannelSplit, to: Converter) -> Sequence[Value]:
    fields = {"color": _as_i32(op.color, to), "key": _as_i32(op.key, to)}
    return to.create(channels.ChannelSplit, channel=op.channel, flags=0, **fields).results


@converts(channel.ChannelQuery)
def ask_channel(op: channel.ChannelQuery, to: Converter) -> Sequence[Value]:
    both = to.create(channels.ChannelRankAndCount, channel=op.channel)
    answer = both.rank if isinstance(op, channel.ChannelRank) else both.count
    return to.create(IndexCast, source=answer, result=INDEX).results


@converts(channel.ContextResolve)
def resolve_context(op: channel.ContextResolve, to: Converter) -> Sequence[Value]:
    return _resolved(op, to.queue(op), to)


@converts(DeviceResolve)
def resolve_device(op: DeviceResolve, to: Converter) -> Sequence[Value]:
    return _resolved(op, to.queues(to.devices.affinity_of(op, op.affinity))[0], to)


def _resolved(op: Op, queue: Queue, to: Converter) -> Sequence[Value]:
    known = {DEVICE: queue.device, I64: queue.queue_affinity}
    for result in op.results:
        if result.type is ALLOCATOR:
            known[ALLOCATOR] = to.allocator(queue)
        elif result.type not in known:
            raise op.error(f"cannot be converted: a device has no {result.type}")
    return [known[result.type] for result in op.results]
