"""Command buffers. One is a graph of the device, in which only barriers order the commands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pyrepro_opt.device import Command, DeviceError, Graph, Lane, Mode, Task
from pyrepro_opt.dialects.hal import (
    commands,
)
from pyrepro_opt.dialects.hal.enums import (
    COMMAND_CATEGORY,
)
from pyrepro_opt.dialects.hal.stages import COMMAND_PROCESS, STAGES, StageOrder
from pyrepro_opt.ir.effects import HOST, Read
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.numerics.arrays import to_bytes
from pyrepro_opt.run.channels import Channel, Collective
from pyrepro_opt.run.extents import Extent, buffer_name
from pyrepro_opt.run.interpreter import Frame, Machine, blame, semantics
from pyrepro_opt.run.queue import Queue
from pyrepro_opt.run.semantics.hal.buffers import bound
from pyrepro_opt.run.semantics.hal.executables import Launch, body_of
from pyrepro_opt.run.workgroups import Workgroup

Work = Callable[[Any, Frame, list[Extent], Sequence[Task]], Task]
"""Submits a command, given the values that it was recorded with and its accesses' ranges."""


class _Recorded(NamedTuple):
    op: commands.Command
    frame: Frame
    work: Work


class CommandBuffer:
    def __init__(self, op: commands.CommandBufferCreate, machine: Machine) -> None:
        self.op = op
        self.is_finished = False
        self._graph = Graph(machine.device)
        self._issued: dict[int, list[int]] = {stage: [] for stage in STAGES}
        """By stage, its work since the last barrier that ordered everything."""
        self._awaited: dict[int, list[int]] = {stage: [] for stage in STAGES}
        """By stage, what its later commands follow."""
        self._was_submitted = False

    def check_recording(self) -> None:
        if self.is_finished:
            raise ValueError("records into a command buffer that is finalized already")

    def record(self, command: _Recorded) -> None:
        if lacking := command.op.category & ~self.op.command_categories:
            raise ValueError(f"needs a command buffer for {COMMAND_CATEGORY.names(lacking)[0]}")
        early = []
        if any(command.op.early_accesses()):
            early.append(self._add(COMMAND_PROCESS, command._replace(work=_read_early), []))
        self._add(command.op.stage, command, early)

    def _add(self, stage: int, command: _Recorded, after: list[int]) -> int:
        number = self._graph.add(Command(origin=command), [*self._awaited[stage], *after])
        self._issued[stage].append(number)
        return number

    def add_barrier(self, order: StageOrder) -> None:
        stages = sorted(order.sources)
        sources = [each for s in stages for each in (*self._issued[s], *self._awaited[s])]
        if order.is_total:
            self._issued = {stage: [] for stage in STAGES}
            self._awaited |= dict.fromkeys(order.targets, self._joined(sources))
            return
        for stage in stages:
            self._issued[stage] = list(self._joined(self._issued[stage]))
        for stage in sorted(order.targets):
            self._awaited[stage] = self._joined([*self._awaited[stage], *sources])

    def _joined(self, commands: list[int]) -> list[int]:
        """At most one, which is complete once they all are."""
        distinct = sorted(set(commands))
        return [self._graph.add(Command(), distinct)] if len(distinct) > 1 else distinct

    def submit(self, table: Sequence[Extent], after: Sequence[Task]) -> Task:
        if not self.is_finished:
            raise ValueError("submits a command buffer that is not finalized")
        if self._was_submitted and self.op.is_one_shot:
            raise ValueError("submits a OneShot command buffer for the second time")
        self._was_submitted, device = True, self._graph.device

        def submit_one(command: Command, after: list[Task], lane: Lane | None) -> Task:
            if not isinstance(command.origin, _Recorded):
                return device.join(after)
            op, frame, work = command.origin
            try:
                return work(op, frame, bound(op, frame, table), after)
            except (ValueError, DeviceError) as error:
                raise blame(op, error) from error

        tasks = [device.join(after)]
        self._graph.expand(tasks, submit_one)
        return device.join(tasks)


def _read_early(op: Any, frame: Frame, ranges: list[Extent], after: Sequence[Task]) -> Task:
    """The device reads the workgroup count of an indirect dispatch before the dispatch starts."""
    work = partial(ranges[0].access, frame.machine.device, Mode.READ, None)
    return frame.machine.state(Queue).submit(op, work, ranges[0].size, after)


def command_buffer(op: Any, frame: Frame) -> CommandBuffer:
    if (held := frame[op.command_buffer]) is None:
        raise ValueError("takes a command buffer that is null")
    return held  # type: ignore[no-any-return]


@semantics(commands.CommandBufferCreate)
def create(op: commands.CommandBufferCreate, frame: Frame) -> Sequence[Any]:
    return [CommandBuffer(op, frame.machine)]


@semantics(commands.Recording)
def mark(op: commands.Recording, frame: Frame) -> None:
    """Debug groups and cache commands do nothing, since the simulated memory has no caches."""
    (recording := command_buffer(op, frame)).check_recording()
    recording.is_finished = isinstance(op, commands.Finalize)
    if isinstance(op, commands.ExecutionBarrier):
        recording.add_barrier(op.order)


def _recorded(*ops: type[commands.Command]) -> Callable[[Work], Work]:
    def register(work: Work) -> Work:
        @semantics(*ops)
        def record(op: commands.Command, frame: Frame) -> None:
            (recording := command_buffer(op, frame)).check_recording()
            recording.record(_Recorded(op, snapshot(op, frame), work))

        return work

    return register


def snapshot(op: Any, frame: Frame) -> Frame:
    """The op's operands as they are now. The bytes of a host buffer are copied."""
    kept = Frame(frame.machine)
    kept.update(zip(op.operands, frame.all(op.operands), strict=True))
    for effect in op.effects():
        if isinstance(effect, Read) and effect.on == HOST and isinstance(effect.buffer, Value):
            device = frame.machine.device
            data = frame[effect.buffer].access(device, Mode.READ, op)
            kept[effect.buffer] = Extent.of(device.wrap(data.copy(), buffer_name(op)))
    return kept


@_recorded(commands.FillBuffer)
def fill(op: Any, frame: Frame, ranges: list[Extent], after: Sequence[Task]) -> Task:
    pattern = to_bytes(frame[op.pattern], op.pattern.type)
    work = partial(ranges[0].fill, pattern, frame.machine.device)
    return frame.machine.state(Queue).submit(op, work, ranges[0].size, after)


@_recorded(commands.CopyBuffer)
def copy(op: Op, frame: Frame, ranges: list[Extent], after: Sequence[Task]) -> Task:
    source, target = ranges
    work = partial(target.copy_from, source, frame.machine.device)
    return frame.machine.state(Queue).submit(op, work, target.size, after)


@_recorded(commands.UpdateBuffer)
def update(op: Any, frame: Frame, ranges: list[Extent], after: Sequence[Task]) -> Task:
    source = frame[op.source_buffer].part(frame[op.source_offset], ranges[0].size)
    return copy(op, frame, [source, *ranges], after)


@_recorded(commands.CollectiveCommand)
def collective(op: Any, frame: Frame, ranges: list[Extent], after: Sequence[Task]) -> Task:
    source, target = (
        (ranges[0] if op.send_buffer else None),
        (ranges[-1] if op.recv_buffer else None),
    )
    channel, peer = Channel.of(frame[op.channel]), frame[op.param] if op.param else None
    part = Collective(op, channel, frame[op.element_count], peer, source, target)
    return part.submit(frame.machine, after)


@_recorded(commands.AnyDispatch)
def dispatch(op: Any, frame: Frame, ranges: list[Extent], after: Sequence[Task]) -> Task:
    machine, (export, body) = frame.machine, body_of(frame[op.executable], frame[op.entry_point])
    # Each binding is read, and those that are written too are listed a second time.
    reads = [
        each
        for each, access in zip(ranges, op.accesses(), strict=True)
        if isinstance(access.effect, Read)
    ]
    grid = reads.pop(0) if isinstance(op, commands.DispatchIndirect) else None
    if (len(op.constants), len(reads)) != (export.layout.constants, len(export.layout.bindings)):
        raise ValueError(
            f"passes other constants or bindings than the layout of @{export.sym_name}"
        )

    def work() -> None:
        launch = machine.state(Launch)
        launch.constants, launch.bindings = frame.all(op.constants), reads
        if grid:
            count = grid.access(machine.device, Mode.READ, None).view(np.uint32).tolist()
        else:
            count = frame.all([op.workgroup_x, op.workgroup_y, op.workgroup_z])
        machine.state(Workgroup).run_all(op, body, count, [])

    return machine.state(Queue).submit(op, work, sum(each.size for each in reads), after)
