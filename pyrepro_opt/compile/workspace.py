"""The temporary files and child processes of one compilation, none of which outlives it."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from pyrepro_opt.ir.diagnostics import NOWHERE, Diagnostic, IRError, Multiline, emit

ENDING_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Ended(NamedTuple):
    """A child process that has ended."""

    name: str
    status: int | None
    """None if it ran out of time, and negative for a signal."""
    said: str
    """Its standard output and error."""

    def error(self) -> IRError:
        if self.status is None:
            how = "does not end"
        else:
            how = f"crashed ({signal.strsignal(-self.status)})" if self.status < 0 else "failed"
        said = self.said.rstrip()
        return IRError(NOWHERE, Multiline(f"{self.name} {how}" + f":\n{said}" * bool(said)))

    def expect_success(self) -> None:
        """Raises IRError with the tool's own words. If all went well, they become a remark."""
        if self.status != 0:
            raise self.error()
        if said := self.said.rstrip():
            emit(Diagnostic("remark", NOWHERE, Multiline(f"{self.name} says:\n{said}")))


class Child(NamedTuple):
    name: str
    process: subprocess.Popen[bytes]
    log: Path

    def wait(self, seconds: float | None = None) -> Ended:
        try:
            status = self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
            self.stop()
        return Ended(self.name, status, self.log.read_text("utf-8", "replace"))

    def stop(self) -> None:
        """With all that it has started, such as a linker."""
        if self.process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                if sys.platform == "win32":
                    self.process.kill()
                else:
                    os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


class Workspace:
    def __init__(self, folder: Path, progress: Callable[[str], None]) -> None:
        self.folder = folder
        self.progress = progress
        """Is told what is being done."""
        self.children: list[Child] = []

    def start(self, program: Path, *arguments: object, name: str | None = None) -> Child:
        """The child keeps its own temporary files here too, since it may be killed."""
        log = self.folder / f"{len(self.children)}.log"
        with _signals_deferred(), log.open("wb") as file:
            process = subprocess.Popen(
                [program, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                env=os.environ | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(self.folder)),
                process_group=None if sys.platform == "win32" else 0,
            )
            self.children.append(Child(name or program.name, process, log))
        return self.children[-1]

    def run(self, program: Path, *arguments: object) -> None:
        self.start(program, *arguments).wait().expect_success()


@contextmanager
def workspace(progress: Callable[[str], None]) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="pyrepro-compile-") as folder:
        space = Workspace(Path(folder), progress)
        try:
            yield space
        finally:
            with _signals_deferred():
                for child in space.children:
                    child.stop()


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """An interrupt between the start of a child and our note of it would leave it running."""
    if threading.current_thread() is not threading.main_thread():  # It alone gets signals.
        yield
        return
    arrived: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: arrived.append(number))
        for number in ENDING_SIGNALS
        if callable(signal.getsignal(number))
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for each in arrived:
            signal.raise_signal(each)
