"""Execution regions and timepoints. A timepoint is a task of the device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.device import Task
from pyrepro_opt.dialects.stream import regions, timepoint
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.types import TimepointType
from pyrepro_opt.run.calling import Array, Convention
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.queue import Queue
from pyrepro_opt.run.semantics.hal.fences import reached, signal


class _Timepoint(Convention, of=TimepointType):
    takes_input = False

    def argument(self, given: None, name: str) -> Task:
        return self.machine.device.immediate

    def wait(self, value: Task) -> bool:
        self.machine.device.wait(value)
        return True

    def result(self, value: Task) -> Array | None:
        return None


def awaited(op: Timeline, frame: Frame) -> list[Task]:
    return frame.all(op.awaited)


def _run_body(op: regions.WorkRegion, frame: Frame) -> list[Any]:
    """The resources that it yields."""
    captured = frame.all(op.resource_operands) if isinstance(op, regions.Closure) else []
    yielded = frame.run(op.body, captured)
    return yielded[: len(yielded) // 2]


@semantics(regions.AsyncExecute, regions.CmdExecute)
def execute(op: regions.AsyncExecute | regions.CmdExecute, frame: Frame) -> Sequence[Any]:
    results: list[Any] = []
    end = frame.machine.state(Queue).submission(
        op, op.affinity, awaited(op, frame), lambda: results.extend(_run_body(op, frame))
    )
    return [*results, end]


@semantics(regions.AsyncConcurrent, regions.CommandGroup)
def group(op: regions.WorkRegion, frame: Frame) -> Sequence[Any]:
    with frame.machine.state(Queue).group(op.is_concurrent):
        return _run_body(op, frame)


@semantics(timepoint.TimepointImmediate, timepoint.TimepointJoin)
def join(op: Timeline, frame: Frame) -> Sequence[Any]:
    return [frame.machine.device.join(awaited(op, frame), origin=op)]


@semantics(timepoint.TimepointImport)
def import_timepoint(op: timepoint.TimepointImport, frame: Frame) -> Sequence[Any]:
    tasks = reached(frame.all(op.external_values), frame.machine)
    if not all(isinstance(task, Task) for task in tasks):
        raise ValueError("can only be run on fences")
    return [frame.machine.device.join(tasks, origin=op)]


@semantics(timepoint.TimepointExport)
def export_timepoint(op: timepoint.TimepointExport, frame: Frame) -> Sequence[Any]:
    return [frame[op.await_timepoint]] * len(op.results)


@semantics(timepoint.TimepointChainExternal)
def chain(op: timepoint.TimepointChainExternal, frame: Frame) -> None:
    for fence in frame.all(op.external_values):
        signal(fence, [frame[op.await_timepoint]], op, frame.machine)


@semantics(timepoint.TimepointBarrier)
def barrier(op: timepoint.TimepointBarrier, frame: Frame) -> Sequence[Any]:
    # A resource that comes with no timepoint is ready, since the host has waited for it.
    return [frame[op.resource], frame.machine.device.join((), origin=op)]


@semantics(timepoint.TimepointAwait)
def wait(op: timepoint.TimepointAwait, frame: Frame) -> Sequence[Any]:
    frame.machine.device.wait(frame[op.await_timepoint], origin=op)
    return frame.all(op.resource_operands)
