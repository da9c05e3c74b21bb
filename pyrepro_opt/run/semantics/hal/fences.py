"""Fences. One is a task of the device, and a null one is None."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.device import Fence, Task
from pyrepro_opt.dialects.hal import fences, types
from pyrepro_opt.ir.op import Op
from pyrepro_opt.run.calling import Convention
from pyrepro_opt.run.interpreter import Frame, Machine, semantics

_DEFERRED = 17
"""The runtime's status for what is not complete yet."""


class CallersFences(set[Fence]):
    """The fences that were passed to the call under way.

    Their types do not say who signals them. If the program waits for one that it has not
    signalled, that is the caller's job, and the run does it at once.
    """

    def __init__(self, machine: Machine) -> None:
        self.machine = machine


class _Fence(Convention, of=types.FenceType):
    takes_input = False

    def argument(self, given: None, name: str) -> Fence:
        fence = self.machine.device.fence(name)
        self.machine.state(CallersFences).add(fence)
        return fence

    def wait(self, value: Task | None) -> bool:
        if isinstance(value, Fence):
            self.machine.state(CallersFences).discard(value)
            if not value.signalled:
                return False
        if value is not None:
            self.machine.device.wait(value)
        return True

    def result(self, value: Task | None) -> None:
        if isinstance(value, Fence) and not value.signalled:
            raise ValueError("is a fence that nothing signals")


def reached(waited: Sequence[Task | None], machine: Machine) -> list[Task]:
    """What to wait for, given fences that may be null."""
    callers = machine.state(CallersFences)
    for fence in waited:
        if isinstance(fence, Fence) and not fence.signalled and fence in callers:
            machine.device.signal(fence, ())
    return [fence for fence in waited if fence is not None]


@semantics(fences.FenceCreate)
def create_fence(op: fences.FenceCreate, frame: Frame) -> Sequence[Any]:
    return [frame.machine.device.fence(origin=op)]


@semantics(fences.FenceJoin)
def join_fences(op: fences.FenceJoin, frame: Frame) -> Sequence[Any]:
    return [frame.machine.device.join(reached(frame.all(op.fences), frame.machine), origin=op)]


@semantics(fences.FenceSignal)
def signal_fence(op: fences.FenceSignal, frame: Frame) -> None:
    signal(frame[op.fence], (), op, frame.machine)


def signal(fence: Task | None, after: Sequence[Task], op: Op, machine: Machine) -> None:
    if isinstance(fence, Fence):
        machine.device.signal(fence, after, op)
    elif fence is not None:
        raise ValueError("cannot signal a fence that stands for other work")


@semantics(fences.FenceQuery)
def query_fence(op: fences.FenceQuery, frame: Frame) -> Sequence[Any]:
    """Time passes only while the host waits, so a query lets the device do what it can."""
    device, tasks = frame.machine.device, reached([frame[op.fence]], frame.machine)
    is_reached = all(device.advance(task) and device.poll(task) for task in tasks)
    return [0 if is_reached else _DEFERRED]


@semantics(fences.FenceFail)
def fail_fence(op: fences.FenceFail, frame: Frame) -> None:
    raise ValueError(f"fails its fence with the status {frame[op.status]}")


@semantics(fences.FenceAwait)
def await_fences(op: fences.FenceAwait, frame: Frame) -> Sequence[Any]:
    for task in reached(frame.all(op.fences), frame.machine):
        frame.machine.device.wait(task, origin=op)
    return [0]
