"""Lets several interpreters take turns, each running until it needs a task that is not ready.

The interpreter recurses, so each needs a stack of its own: a thread. Only one runs at a time,
and always in the same order.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from contextvars import copy_context
from threading import Semaphore, Thread

from pyrepro_opt.device import Device, Task


class _Cancelled(BaseException):
    """Unwinds a coroutine once another has failed."""


class Coroutine:
    """The interpreter of one core or one rank. It pauses while it waits for another's work."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._thread: Thread | None = None
        self._go, self._paused = Semaphore(0), Semaphore(0)
        self._is_cancelled = False
        self.needs = device.immediate
        self.is_done = False
        self.failure: BaseException | None = None

    def start(self, job: Callable[[], None]) -> None:
        # The context carries numpy's error state.
        self._thread = Thread(target=copy_context().run, args=(self._run_job, job), daemon=True)
        try:
            self._thread.start()
        except RuntimeError as error:  # There is no room for its stack.
            self._thread = None
            raise MemoryError from error

    def _run_job(self, job: Callable[[], None]) -> None:
        try:
            self._await_turn()
            job()
        except BaseException as failure:
            self.failure = failure
        self.is_done = True
        self._paused.release()

    def _await_turn(self) -> None:
        self._go.acquire()
        if self._is_cancelled:
            raise _Cancelled

    def finish(self, task: Task) -> None:
        """Returns once `task` is done. The others run meanwhile, if it needs their work."""
        if self._device.advance(task):
            return
        if self._thread is None:
            raise self._device.deadlock(task)
        self.needs = task
        self._paused.release()
        self._await_turn()

    def resume(self) -> None:
        self._go.release()
        self._paused.acquire()
        if self.failure:
            raise self.failure

    def cancel(self) -> None:
        self._is_cancelled = True
        self._go.release()
        if self._thread:
            self._thread.join()


def take_turns(device: Device, jobs: Sequence[tuple[Coroutine, Callable[[], None]]]) -> None:
    """Runs each job to its end. A single one needs no thread."""
    if len(jobs) == 1:
        return jobs[0][1]()
    # Each gets its thread at its first turn, so a large grid has only a few threads at a time.
    unstarted, coroutines = dict(jobs), deque([coroutine for coroutine, _ in jobs])
    try:
        while coroutines:
            ready = next(
                (coroutine for coroutine in coroutines if device.advance(coroutine.needs)), None
            )
            if ready is None:
                raise device.deadlock(coroutines[0].needs)
            if job := unstarted.pop(ready, None):
                ready.start(job)
            ready.resume()
            if ready.is_done:
                coroutines.remove(ready)
    finally:
        for coroutine in coroutines:
            coroutine.cancel()
