"""Runs each job in a fork of this process, within a time limit.

A fork starts with the program already read and every module loaded, and may edit its copy of the
graph as it likes. Each leads a process group, which is killed as a whole when the job is over, so
neither a pass that hangs nor a command's children outlive it.
"""

from __future__ import annotations

import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from enum import Enum
from multiprocessing import get_context, parent_process
from multiprocessing.connection import Connection, wait
from threading import Thread
from time import monotonic
from typing import Generic, TypeVar

from pyrepro_opt.ir.loading import importing, load_module

T = TypeVar("T")
_LONGEST_WAIT = 3600.0
"""`wait` overflows on a time limit of weeks."""


class Lost(Enum):
    """Why a job has no result."""

    TIMED_OUT = "timed out"
    DIED = "ended its process"


def in_order(
    jobs: Iterable[Callable[[], T]], at_once: int, seconds: float
) -> Generator[T | Lost, None, None]:
    """The results in the order of the jobs, whichever ends first. Closing it kills the rest."""
    waiting, started = deque(jobs), deque[_Worker[T]]()
    try:
        while waiting or started:
            if started and started[0].outcome:
                yield started.popleft().outcome[0]
                continue
            while waiting and sum(not each.outcome for each in started) < at_once:
                started.append(_Worker(waiting.popleft(), seconds))
                started[-1].start()
            running = [each for each in started if not each.outcome]
            left = min(each.deadline for each in running) - monotonic()
            wait([each.results for each in running], min(max(left, 0), _LONGEST_WAIT))
            for each in running:
                each.poll()
    finally:
        for each in started:
            each.stop()


class _Worker(Generic[T]):
    def __init__(self, job: Callable[[], T], seconds: float) -> None:
        context = get_context("fork")
        self.results, self._sender = context.Pipe(duplex=False)
        self._process = context.Process(target=_work, args=(job, self._sender))
        self.deadline = monotonic() + seconds
        self.outcome: list[T | Lost] = []
        """Empty while it runs."""

    def start(self) -> None:
        # An interrupt between the fork and the note of its id would leave the fork running.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _interrupts())
        try:
            with self._sender, importing():  # No other thread is then half way through an import.
                self._process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def poll(self) -> None:
        if self.results.poll():
            try:
                result, modules = self.results.recv()
            except (EOFError, OSError):
                result, modules = Lost.DIED, []
            self.outcome = [result]
            self.stop()
            for name in modules:  # So that the next fork need not.
                load_module(name)
        elif monotonic() >= self.deadline:
            self.outcome = [Lost.TIMED_OUT]
            self.stop()

    def stop(self) -> None:
        if self._process.pid is not None and not self.results.closed:
            self._process.kill()  # It may not lead its group yet.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.join()
        self.results.close()


def _interrupts() -> set[signal.Signals]:
    return {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


def _work(job: Callable[[], T], results: Connection) -> None:
    os.setsid()
    for each in _interrupts():
        signal.signal(each, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _interrupts())
    Thread(target=_end_with_parent, daemon=True).start()
    loaded = set(sys.modules)
    result = job()
    ours = [name for name in sys.modules if name not in loaded and name.startswith("pyrepro_opt.")]
    results.send((result, ours))
    _end_with_parent()  # Until it is killed, no other process can get the id of its group.


def _end_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os.killpg(0, signal.SIGKILL)
