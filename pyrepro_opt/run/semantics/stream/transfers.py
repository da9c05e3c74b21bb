"""Work that fills or copies bytes: splats, copies, constants, files and parameters."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pyrepro_opt.dialects.stream import async_ops, cmd, file, parameter, resource
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.numerics.arrays import Array, to_bytes
from pyrepro_opt.run.constants import bytes_of
from pyrepro_opt.run.extents import Extent, buffer_name
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.parameters import Parameters
from pyrepro_opt.run.queue import Queue
from pyrepro_opt.run.semantics.stream.resources import fresh
from pyrepro_opt.run.semantics.stream.timeline import awaited


def _copy(op: Op, source: Extent, target: Extent, frame: Frame) -> None:
    work = partial(target.copy_from, source, frame.machine.device, not isinstance(op, cmd.CmdCopy))
    frame.machine.state(Queue).do(op, work, target.size)


def _fill(op: Op, pattern: Value, target: Extent, frame: Frame) -> None:
    work = partial(target.fill, to_bytes(frame[pattern], pattern.type), frame.machine.device)
    frame.machine.state(Queue).do(op, work, target.size)


def repeated(op: Op, pattern: Value, size: int, frame: Frame) -> Extent:
    _fill(op, pattern, result := fresh(op, size, frame), frame)
    return result


def copied(op: Op, source: Extent, size: int, frame: Frame) -> Extent:
    """New memory of this size, which starts with as much of `source` as fits."""
    result, common = fresh(op, size, frame), min(size, source.size)
    _copy(op, source.part(0, common), result.part(0, common), frame)
    return result


def _part(op: Any, side: str, length: Value, frame: Frame) -> Extent:
    whole: Extent = frame[getattr(op, side)]
    return whole.part(frame[getattr(op, f"{side}_offset")], frame[length])


def _block_on(op: Timeline, frame: Frame) -> None:
    for task in awaited(op, frame):
        frame.machine.device.wait(task, origin=op)


@semantics(async_ops.AsyncSplat)
def splat(op: async_ops.AsyncSplat, frame: Frame) -> Sequence[Any]:
    _block_on(op, frame)
    return [repeated(op, op.value, frame[op.result_size], frame)]


@semantics(async_ops.AsyncFill, cmd.CmdFill)
def fill(op: async_ops.AsyncFill | cmd.CmdFill, frame: Frame) -> Sequence[Any]:
    _fill(op, op.value, _part(op, "target", op.target_length, frame), frame)
    return [frame[op.target]] * len(op.results)


@semantics(async_ops.AsyncClone, async_ops.AsyncTransfer)
def clone(op: async_ops.AsyncClone | async_ops.AsyncTransfer, frame: Frame) -> Sequence[Any]:
    size = min(frame[op.source_size], frame[op.result_size])
    return [copied(op, frame[op.source].part(0, size), frame[op.result_size], frame)]


@semantics(async_ops.AsyncSlice)
def take_slice(op: async_ops.AsyncSlice, frame: Frame) -> Sequence[Any]:
    source = _part(op, "source", op.result_size, frame)
    _copy(op, source, result := fresh(op, source.size, frame), frame)
    return [result]


@semantics(async_ops.AsyncUpdate)
def update(op: async_ops.AsyncUpdate, frame: Frame) -> Sequence[Any]:
    target = _part(op, "target", op.update_size, frame)
    _copy(op, frame[op.update].part(0, target.size), target, frame)
    return [frame[op.target]]


@semantics(async_ops.AsyncCopy, cmd.CmdCopy)
def copy(op: async_ops.AsyncCopy | cmd.CmdCopy, frame: Frame) -> Sequence[Any]:
    _copy(op, _part(op, "source", op.length, frame), _part(op, "target", op.length, frame), frame)
    return [frame[op.target]] * len(op.results)


@semantics(cmd.CacheCommand)
def keep_coherent(op: cmd.CacheCommand, frame: Frame) -> None:
    """The simulated memory has no caches, so only the range is checked."""
    _part(op, "target", op.target_length, frame)


@semantics(file.FileTransfer)
def transfer_file(op: file.FileTransfer, frame: Frame) -> Sequence[Any]:
    source, target = (_part(op, side, op.length, frame) for side in ("source", "target"))
    work = partial(target.copy_from, source, frame.machine.device)
    return [frame.machine.state(Queue).submit(op, work, target.size, awaited(op, frame))]


def holding(op: Op, data: Array, size: int, frame: Frame) -> Extent:
    """Constants are in place from the start, so they need no task."""
    if data.size > size:
        raise ValueError(f"has {data.size} bytes of data for a resource of {size}")
    is_own = data.flags.writeable and data.size == size
    owned = data if is_own else np.pad(data, (0, size - data.size))
    return Extent.of(frame.machine.device.wrap(owned, buffer_name(op)))


@semantics(async_ops.AsyncConstant)
def constant(op: async_ops.AsyncConstant, frame: Frame) -> Sequence[Any]:
    _block_on(op, frame)
    return [holding(op, bytes_of(op.value, frame.machine), frame[op.result_size], frame)]


@semantics(resource.ResourceConstants)
def constants(op: resource.ResourceConstants, frame: Frame) -> Sequence[Any]:
    pairs = zip(op.values, frame.all(op.result_sizes), strict=True)
    held = [holding(op, bytes_of(value, frame.machine), size, frame) for value, size in pairs]
    return [*held, frame.machine.device.immediate]


def _listed(op: Op, name: str, frame: Frame) -> list[Any]:
    """A field that some parameter ops have once, and others as a list."""
    field: Any = op.fields.get(name) or op.fields[f"{name}s"]
    return frame.all(field.all(op))


def read_parameters(
    op: Any, lengths: Sequence[int], frame: Frame, element: Type | None = None
) -> list[Array]:
    scope = frame[op.source_scope].text if op.source_scope else ""
    places = zip(
        _listed(op, "source_key", frame), _listed(op, "source_offset", frame), lengths, strict=True
    )
    parameters = frame.machine.state(Parameters)
    return [parameters.read(scope, key.text, at, n, element) for key, at, n in places]


@semantics(parameter.AsyncParameterLoad, parameter.CmdParameterLoad)
def load_parameters(op: Timeline, frame: Frame) -> Sequence[Any]:
    arrays = read_parameters(op, _listed(op, "result_size", frame), frame)
    ready = frame.machine.device.join(awaited(op, frame), origin=op)
    return [*(holding(op, array, array.size, frame) for array in arrays), ready]


@semantics(parameter.Fetch)
def fetch_parameters(op: Any, frame: Frame) -> Sequence[Any]:
    whole = frame[op.target]
    targets = [whole.part(*frame.all(part)) for part in op.parts("target")]
    arrays = read_parameters(op, [target.size for target in targets], frame)
    done = frame.machine.state(Queue).write(op, targets, arrays, awaited(op, frame))
    return [whole, done][-len(op.results) :]
