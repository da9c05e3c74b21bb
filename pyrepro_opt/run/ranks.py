"""Runs several copies of a program side by side, joined by channels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from pyrepro_opt.device import Device, DeviceError, Task
from pyrepro_opt.ir.op import Op
from pyrepro_opt.run.interpreter import Machine, RunOptions, World, blame
from pyrepro_opt.run.turns import Coroutine, take_turns

T = TypeVar("T")


class _SharedDevice(Device):
    """Each rank has a host of its own, and one that would block lets the others go on."""

    coroutine: Coroutine

    def wait(self, task: Task, *args: Any, **kwargs: Any) -> None:
        coroutine, host = self.coroutine, self.host
        coroutine.finish(task)
        self.coroutine, self.host = coroutine, host
        super().wait(task, *args, **kwargs)

    def drain(self) -> None:
        """One rank's call may end before the work that the others must join in."""


def on_ranks(root: Op, options: RunOptions, count: int, job: Callable[[Machine], T]) -> Sequence[T]:
    """What `job` gives on each rank's machine."""
    device = _SharedDevice(schedule=options.schedule, seed=options.seed)
    start, groups, results = device.host, dict[Any, Any](), dict[int, T]()

    def run_rank(rank: int, coroutine: Coroutine) -> None:
        device.coroutine, device.host = coroutine, start
        results[rank] = job(Machine(root, options, World(rank, count, groups), device))

    coroutines = [Coroutine(device) for _ in range(count)]
    try:
        take_turns(device, [(p, partial(run_rank, rank, p)) for rank, p in enumerate(coroutines)])
        Device.drain(device)
    except (DeviceError, MemoryError) as error:
        raise blame(root, error) from error
    return [results[rank] for rank in range(count)]
