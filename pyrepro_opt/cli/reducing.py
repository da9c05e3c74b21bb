"""What `pyrepro-reduce` does with its flags."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from types import SimpleNamespace

from pyrepro_opt.api.files import write_atomically
from pyrepro_opt.api.plugins import load_plugin
from pyrepro_opt.api.sources import decode, split
from pyrepro_opt.cli.passes import CALL_FLAGS, flag_of, recorded_pipeline
from pyrepro_opt.cli.terminal import read_standard_input, say, write_output
from pyrepro_opt.ir.diagnostics import Source, UsageError, counted, one_line
from pyrepro_opt.ir.document import Document
from pyrepro_opt.ir.symbols import allowing_missing_symbols
from pyrepro_opt.reducer.interest import Command, Test
from pyrepro_opt.reducer.search import Progress, Search
from pyrepro_opt.reducer.versions import Form

_LINT_FLAGS = "function", "inputs", "grid", "chip"
_SECONDS_A_FRAME = 0.1


def reduce_file(flags: SimpleNamespace) -> int:
    _check(flags)
    for plugin in (*flags.load_dialect_plugin, *flags.load_pass_plugin):
        load_plugin(plugin)
    form = Form(_source(flags.file), flags.allow_unregistered_dialect)
    best = _Best(flags.output, form.source)
    try:
        with (
            _interrupted_by_termination(),
            allowing_missing_symbols(flags.allow_missing_symbols),
            TemporaryDirectory(prefix="pyrepro-reduce-") as folder,
            _status_line() as show,
        ):

            def on_progress(progress: Progress) -> None:
                best.take(progress)
                show(f"{best.summary()}; {progress.doing}")

            show("testing the input")
            document = form.parse(form.source)
            test = _test(flags, document, folder)
            Search(form, test, flags.jobs, flags.timeout, on_progress).run(document)
    except KeyboardInterrupt:
        best.finish("interrupted; the best so far is in")
        raise
    best.finish("the result is in")
    return 0


def _check(flags: SimpleNamespace) -> None:
    tests = [flags.test, flags.lint, flags.pass_pipeline, flags.run_reproducer or None]
    if tests.count(None) != len(tests) - 1:
        raise UsageError("give just one of --test, --lint, --pass-pipeline and --run-reproducer")
    if flags.test is not None and not flags.test.strip():
        raise UsageError("--test needs a command")
    taken = () if flags.test else _LINT_FLAGS if flags.lint else CALL_FLAGS
    for name in CALL_FLAGS:
        if name not in taken and getattr(flags, name) not in (None, ()):
            raise UsageError(
                f"{flag_of(name)} does nothing for --{'test' if flags.test else 'lint'}"
            )


def _source(path: str) -> Source:
    if path == "-":
        source = decode("<stdin>", read_standard_input())
    else:
        source = decode(path, Path(path).read_bytes())
    if len(split(source, at_markers=False)) > 1:
        raise UsageError(f"{source.name} is a log of several dumps; copy one of them to a file")
    return source


def _test(flags: SimpleNamespace, document: Document, folder: str) -> Test:
    if flags.test is not None:
        return Command(flags.test, folder)
    from pyrepro_opt.api.linting import lint
    from pyrepro_opt.cli.checks import trials_of
    from pyrepro_opt.cli.chip import for_chip
    from pyrepro_opt.dialects.hivm.launch import Grid
    from pyrepro_opt.pipeline.strings import parse_pipeline
    from pyrepro_opt.reducer.faults import PipelineBreaks, RuleFires
    from pyrepro_opt.run.inputs import read_inputs

    flags.grid = None if flags.grid is None else Grid.of(flags.grid)
    call = {name: getattr(flags, name) for name in _LINT_FLAGS}
    call["inputs"] = read_inputs(flags.inputs)
    if flags.lint is not None:
        return RuleFires(flags.lint, partial(lint, **call))
    is_recorded = flags.run_reproducer
    stages = recorded_pipeline(document) if is_recorded else parse_pipeline(flags.pass_pipeline)
    stages = for_chip(stages, flags.chip) if flags.chip else stages
    return PipelineBreaks(stages, partial(trials_of, flags=flags))


class _Best:
    """Keeps the output file at the smallest program so far, so that even a kill loses nothing."""

    def __init__(self, path: str, source: Source) -> None:
        self._path, self._lines = path, len(source.text.splitlines())
        # What is written to a pipe or a device cannot be taken back.
        self._is_file = path != "-" and (os.path.isfile(path) or not os.path.exists(path))
        self._progress: Progress | None = None
        self._written: str | None = None
        if os.path.isdir(path):
            raise UsageError(f"the output {path} is a folder")

    def take(self, progress: Progress) -> None:
        self._progress = progress
        if self._is_file:
            self._write(progress.text)

    def summary(self) -> str:
        assert self._progress is not None
        lines, tests = self._progress.text.count("\n"), counted(self._progress.tests, "test")
        slow = f", of which {self._progress.timeouts} timed out" * bool(self._progress.timeouts)
        return f"from {counted(self._lines, 'line')} to {lines} in {tests}{slow}"

    def finish(self, fate: str) -> None:
        if self._progress:
            self._write(self._progress.text)
            where = "standard output" if self._path == "-" else self._path
            say(one_line(f"still so: {self._progress.symptom}") + "\n")
            say(one_line(f"{self.summary()}; {fate} {where}") + "\n")

    def _write(self, text: str) -> None:
        if self._path == "-":
            write_output(text)
        elif text is not self._written:
            write_atomically(self._path, text.encode("utf-8", "surrogateescape"))
            self._written = text


@contextmanager
def _interrupted_by_termination() -> Iterator[None]:
    """So that `kill`, `timeout` or a closed terminal end it as tidily as Ctrl-C does."""
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    fatal = [each for each in endings if signal.getsignal(each) is signal.SIG_DFL]  # Mind nohup.
    for each in fatal:
        signal.signal(each, signal.default_int_handler)
    try:
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)


@contextmanager
def _status_line() -> Iterator[Callable[[str], None]]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda text: None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    # Rich would refresh from a thread, and a fork could find that thread's locks held.
    live = Live(
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    due = 0.0

    def show(text: str) -> None:
        nonlocal due
        if monotonic() >= due:
            due = monotonic() + _SECONDS_A_FRAME
            live.update(Text(text, no_wrap=True), refresh=True)

    with live:
        yield show
