"""What `pyrepro-compile` does with its flags, and the lines that it ends with."""

from __future__ import annotations

import os
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from pyrepro_opt.api.files import write_atomically
from pyrepro_opt.api.library import grid_of
from pyrepro_opt.cli.terminal import read_standard_input, render, say, write_bytes
from pyrepro_opt.compile.job import Compilation, Figure
from pyrepro_opt.compile.library import compile_file
from pyrepro_opt.compile.workspace import ENDING_SIGNALS
from pyrepro_opt.ir.diagnostics import Source, UsageError, listening, one_line
from pyrepro_opt.report.content import size_text

if TYPE_CHECKING:
    from pyrepro_opt.cli.reports import Reporter

_NOT_OFFERED = ("baseline", "schedule", "cores", "custom_ops", "chip", "max_steps")
"""Flags of `pyrepro-opt` that a report reads."""


def compile_and_show(given: Mapping[str, Any], vendor_flags: Sequence[str]) -> None:
    flags = SimpleNamespace(**given, **dict.fromkeys(_NOT_OFFERED), interleave=())
    reporter, is_piped = _reporter(flags), flags.output == "-"
    if is_piped and flags.emit == "module" and sys.stdout and sys.stdout.isatty():
        raise UsageError("say where the module goes, with -o FILE")
    if not (is_piped or Path(flags.output).parent.is_dir()):
        raise UsageError(f"there is no folder for {flags.output}")
    inputs = []
    if flags.inputs:
        from pyrepro_opt.run.inputs import read_inputs

        inputs = read_inputs(flags.inputs)
    with _ended_by_signals():
        with _input(flags.file) as path, _progress() as progress:
            is_file = not is_piped and (
                os.path.isfile(flags.output) or not os.path.exists(flags.output)
            )
            with listening(lambda each: say(render(each))):
                done = compile_file(
                    path, None, vendor_flags, favor=flags.favor, max_bytes=flags.max_bytes,
                    dim=flags.dim, emit=flags.emit, verify=flags.verify, function=flags.function,
                    inputs=inputs, parameters=flags.parameters, grid=flags.grid, seed=flags.seed,
                    keep_as=f"{flags.output}.failed" if is_file else None, progress=progress,
                    watchers=reporter.watchers() if reporter else (),
                )  # fmt: skip
        if reporter:
            if done.plan is None:
                raise UsageError("there is no plan of ours to report on")
            reporter.add(Source(flags.file, ""), done.plan)
            reporter.finish(True)
        if is_piped:
            write_bytes(done.contents)
        else:
            write_atomically(flags.output, done.contents)
    say("".join(f"{one_line(line)}\n" for line in closing_lines(done, bool(inputs))))


def _reporter(flags: SimpleNamespace) -> Reporter | None:
    if flags.report is None:
        if flags.report_file is not None:
            raise UsageError("--report-file needs --report")
        for name in () if flags.verify else ("parameters", "grid"):
            if getattr(flags, name):
                raise UsageError(f"--{name} needs --verify or --report")
        return None
    from pyrepro_opt.cli.reports import Reporter

    flags.grid = grid_of(flags.grid)
    return Reporter(flags)


def closing_lines(done: Compilation, has_inputs: bool) -> Iterator[str]:
    for function in dict.fromkeys(each.function for each in done.figures):
        rows = [(f"@{function}", done.vendor, "ours")] + [
            (f"  {each.measure}", _shown(each.theirs, each), _shown(each.ours, each))
            for each in done.figures
            if each.function == function
        ]
        width = max(len(row[0]) for row in rows)
        yield from (f"{label:{width}} {theirs:>10} {ours:>10}" for label, theirs, ours in rows)
    if done.dim is not None:
        yield f"The peak is for dynamic dimensions of {done.dim}; --dim or --input gives others."
    if done.check:
        runner, largest = done.check
        calls = f"two calls on {'the given' if has_inputs else 'seeded'} inputs"
        yield f"Verified on {runner}, over {calls}: the largest difference is {largest:.3g}."


def _shown(value: float | None, figure: Figure) -> str:
    if value is None:
        return "unknown"
    if figure.unit == "seconds":
        return f"{value:.3g} s" if value >= 0.999 else f"{value * 1000:.3g} ms"
    return size_text(value) if figure.unit == "bytes" else f"{value:.0f}"


@contextmanager
def _input(name: str) -> Iterator[Path]:
    """The vendor's tools read it more than once, so what comes from a pipe goes into a file."""
    if name != "-" and os.path.isfile(name) and not name.startswith("/dev/"):
        yield Path(name)
        return
    with tempfile.TemporaryDirectory(prefix="pyrepro-compile-") as folder:
        path = Path(folder, "stdin.mlir")
        path.write_bytes(read_standard_input() if name == "-" else Path(name).read_bytes())
        yield path


@contextmanager
def _ended_by_signals() -> Iterator[None]:
    """A signal becomes an exception, so that all is cleared away. A second one cannot stop that."""

    def end(number: int, _: object) -> None:
        for each in ENDING_SIGNALS:
            signal.signal(each, signal.SIG_IGN)
        sys.exit(128 + number)

    with ExitStack() as stack:
        for each in ENDING_SIGNALS:
            if signal.getsignal(each) != signal.SIG_IGN:  # As under nohup.
                stack.callback(signal.signal, each, signal.signal(each, end))
        yield


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda what: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as shown:
        task = shown.add_task("starting", total=None)
        yield lambda what: shown.update(task, description=what)
