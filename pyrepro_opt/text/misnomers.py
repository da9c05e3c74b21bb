"""Names that IREE does not have, though people expect it to, and what to write instead.

Only an error imports this module.
"""

from __future__ import annotations

from fnmatch import fnmatchcase

from pyrepro_opt.ir.tuples import NamedTuple


class Misnomer(NamedTuple):
    noun: str
    """What the names would be, as the error calls it."""
    names: str
    """With spaces between them. A `*` stands for any ending."""
    advice: str


def _op(names: str, advice: str) -> Misnomer:
    return Misnomer("op", names, advice)


def _collectives(prefix: str, kinds: str, op: str) -> list[Misnomer]:
    return [
        _op(f"{prefix}.{kind.replace('_', '.')}", f"write '{op}' with the kind '{kind}'")
        for kind in kinds.split()
    ]


ANY_FLAG = "flag"
"""The noun of a name that is wrong in every set of flags."""

MISNOMERS = (
    _op(
        "stream.async.alloc",
        "write 'stream.async.alloca', or 'stream.resource.alloca' after allocation",
    ),
    _op(
        "stream.async.dealloc",
        "leave it out before allocation, and write 'stream.resource.dealloca' after",
    ),
    *_collectives("stream.async", "all_reduce all_gather", "stream.async.collective"),
    _op("stream.cmd.series", "write 'stream.cmd.serial'"),
    _op("stream.cmd.all.*", "write 'stream.cmd.collective'"),
    _op(
        "stream.cmd.barrier", "order commands with 'stream.cmd.serial' and 'stream.cmd.concurrent'"
    ),
    _op("stream.channel.default", "write 'stream.channel.create'"),
    _op("hal.devices.all", "write 'hal.devices.count' with 'hal.devices.get'"),
    _op("hal.device.match", "ask the device with 'hal.device.query'"),
    _op("hal.device.select", "give a global the attribute '#hal.device.select'"),
    _op("hal.device.ordinal", "give a global the attribute '#hal.device.ordinal'"),
    _op("hal.command_buffer.begin", "write 'hal.command_buffer.create'"),
    _op("hal.command_buffer.end", "write 'hal.command_buffer.finalize'"),
    _op("hal.command_buffer.submit hal.queue.execute", "write 'hal.device.queue.execute'"),
    *_collectives(
        "hal.command_buffer",
        "all_reduce all_gather all_to_all reduce_scatter",
        "hal.command_buffer.collective",
    ),
    _op("hal.allocator.deallocate", "free a buffer on a queue with 'hal.device.queue.dealloca'"),
    _op("hal.allocator.allocate.constant", "wrap the host's bytes with 'hal.allocator.import'"),
    _op(
        "hal.buffer.map hal.buffer.unmap",
        "reach the bytes with 'hal.buffer.load' and 'hal.buffer.store'",
    ),
    _op(
        "hal.buffer.memory.type",
        "check a buffer's type with 'hal.buffer.assert', or name one with 'hal.memory_type'",
    ),
    _op("hal.buffer.view.create", "write 'hal.buffer_view.create'"),
    _op("hal.buffer.view.buffer", "write 'hal.buffer_view.buffer'"),
    _op("hal.buffer.view.type", "write 'hal.buffer_view.element_type'"),
    _op("hal.buffer.view.shape", "write 'hal.buffer_view.rank' with 'hal.buffer_view.dim'"),
    _op("hal.buffer.view.length", "write 'hal.buffer.length' of the 'hal.buffer_view.buffer'"),
    _op(
        "hal.executable.constant",
        "write 'hal.executable.constant.block' with 'hal.executable.constant.load'",
    ),
    _op("hal.descriptor.set.layout.create", "list bindings as '#hal.pipeline.binding' attributes"),
    _op("hal.pipeline.layout.create", "write the attribute '#hal.pipeline.layout'"),
    _op("hal.fence.wait", "write 'hal.fence.await'"),
    _op(
        "hal.event.create hal.event.signal hal.event.wait",
        "order commands with 'hal.command_buffer.execution_barrier',"
        " and submissions with a 'hal.fence.create'",
    ),
    _op("hal.channel.rank hal.channel.count", "write 'hal.channel.rank_and_count'"),
    _op("hal.queue.transfer.read hal.file.read", "write 'hal.device.queue.read'"),
    _op("hal.queue.transfer.write hal.file.write", "write 'hal.device.queue.write'"),
    _op("hal.queue.transfer.copy", "write 'hal.device.queue.copy'"),
    _op("hal.file.map hal.file.unmap", "make a file of host memory with 'hal.ex.file.from_memory'"),
    Misnomer("type", "!hal.collective.channel", "write '!hal.channel'"),
    Misnomer(
        "memory type",
        "LazilyAllocated",
        "leave it out, and allocate late with 'hal.device.queue.alloca'",
    ),
    Misnomer("buffer usage", "TransferSrc", "write 'TransferSource'"),
    Misnomer("buffer usage", "TransferDst", "write 'TransferTarget'"),
    Misnomer("buffer usage", "Uniform", "write 'DispatchUniformRead'"),
    Misnomer("buffer usage", "Storage", "write 'DispatchStorage'"),
    Misnomer("buffer usage", "Indirect", "write 'DispatchIndirectParameters'"),
    Misnomer("buffer usage", "Dispatch", "name the kind of use, such as 'DispatchStorage'"),
    Misnomer("execution stage", "CommandExecute", "the nearest is 'CommandProcess'"),
    Misnomer(
        ANY_FLAG,
        "DeviceBitfield SupportsDispatch SupportsSubgroups SupportsRankReduction",
        "ask for a device's features with 'hal.device.query'",
    ),
)


def advice(noun: str, name: str) -> str:
    """The end of a message about a name in the table, or nothing for any other name."""
    for row in MISNOMERS:
        if row.noun in (noun, ANY_FLAG) and any(fnmatchcase(name, n) for n in row.names.split()):
            return f"; {row.advice}"
    return ""
