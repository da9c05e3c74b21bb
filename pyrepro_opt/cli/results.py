"""`--run`: calls the functions, and shows and saves what they give."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from types import SimpleNamespace
from typing import Any

import numpy as np

from pyrepro_opt.api.files import write_atomically
from pyrepro_opt.api.plugins import load_plugin
from pyrepro_opt.cli.terminal import say
from pyrepro_opt.ir.attributes import SymbolRef, identifier
from pyrepro_opt.ir.diagnostics import Diagnostic, UsageError, emit, one_line
from pyrepro_opt.ir.document import Document
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import lookup_in
from pyrepro_opt.ir.types import MemRefType, TensorType
from pyrepro_opt.run.agreement import Tolerance, unexpected
from pyrepro_opt.run.caller import Outcome
from pyrepro_opt.run.inputs import read_inputs
from pyrepro_opt.run.interpreter import MAX_STEPS, Machine, RunOptions
from pyrepro_opt.run.program import Program
from pyrepro_opt.run.ranks import on_ranks
from pyrepro_opt.run.values import show_array

_PATIENCE = 1.0
"""The seconds after which a run shows its progress."""


def run_options(flags: SimpleNamespace) -> RunOptions:
    return RunOptions(
        schedule=flags.schedule or "in-order",
        seed=flags.seed or 0,
        cores=flags.cores or 1,
        custom_ops=flags.custom_ops and load_plugin(flags.custom_ops),
        parameters=flags.parameters,
        chip=flags.chip,
        grid=flags.grid,
        max_steps=flags.max_steps or MAX_STEPS,
    )


def run_and_show(document: Document, flags: SimpleNamespace, is_dump: bool = False) -> str:
    """The results as comments, so that the output is still IR."""
    root, count = document.root, flags.ranks or 1
    inputs = _for_each_rank(flags.inputs, count, "input")
    expected = _for_each_rank(flags.expected_output, count, "expected output")

    def calls(machine: Machine) -> dict[str, tuple[Outcome, list[int]]]:
        program = Program(root, machine.options, machine)
        names = [flags.function.removeprefix("@")] if flags.function else program.entry_points()
        for name in () if is_dump else names:
            if caveat := program.caveat(name):
                emit(caveat)
        return {name: _call(program, name, inputs[machine.world.rank], flags) for name in names}

    with _progress() as on_work, _memory_capped(flags.max_memory):
        options = run_options(flags)._replace(
            on_work=on_work,
            on_print=lambda op, text: say(one_line(f"{op.location}: {text}") + "\n"),
        )
        ranks = (
            on_ranks(root, options, count, calls) if count > 1 else [calls(Machine(root, options))]
        )
    lines = []
    for rank, outcomes in enumerate(ranks):
        for name, (outcome, shown) in outcomes.items():
            lines.append(
                f"// EXEC @{identifier(name)}{f' on rank {rank}' if flags.ranks else ''}\n"
            )
            lines += [f"// result[{i}]: {show_array(a)}\n" for i, a in enumerate(outcome.results)]
            lines += [f"// arg[{i}]: {show_array(outcome.arguments[i])}\n" for i in shown]
        if flags.expected_output:
            results = [array for outcome, _ in outcomes.values() for array in outcome.results]
            place = lookup_in(root, SymbolRef((next(iter(outcomes)),))) or root
            for fault in unexpected(results, expected[rank], _tolerance(flags)):
                where = f"on rank {rank}, " if flags.ranks else ""
                emit(Diagnostic("error", place.location, where + fault))
        if flags.output_dir:
            folder = Path(flags.output_dir, f"rank_{rank}" if flags.ranks else "")
            _save(folder, [outcome for outcome, _ in outcomes.values()])
    return "".join(lines)


def _for_each_rank(texts: Sequence[str], count: int, what: str) -> list[list[Any]]:
    return [read_inputs([t.replace("{rank}", str(k)) for t in texts], what) for k in range(count)]


def _tolerance(flags: SimpleNamespace) -> Tolerance:
    types = ("f16", "bf16", "f32", "f64")
    given = {type: getattr(flags, f"expected_{type}_threshold") for type in types}
    given |= {"rtol": flags.expected_rtol, "exact": flags.equality_mode == "exact"}
    return Tolerance(**{name: value for name, value in given.items() if value is not None})


def _call(
    program: Program, name: str, inputs: list[Any], flags: SimpleNamespace
) -> tuple[Outcome, list[int]]:
    """The outcome, and which arguments to show: every memref, and the tensors that changed."""
    caller = program.caller(name, inputs)
    outcome, types = caller.repeat(flags.repeat or 1), caller.types
    return outcome, [
        index
        for index, array in outcome.arguments.items()
        if isinstance(types[index], MemRefType)
        or (not isinstance(types[index], TensorType) and caller.has_changed(index, array))
    ]


def _save(folder: Path, outcomes: list[Outcome]) -> None:
    """The results of several functions are numbered on from one to the next."""
    results = [array for outcome in outcomes for array in outcome.results]
    files = {f"result_{i}.npy": array for i, array in enumerate(results)}
    files |= {f"arg_{i}.npy": array for each in outcomes for i, array in each.arguments.items()}
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in files.items():
        np.save(data := io.BytesIO(), array, allow_pickle=False)
        write_atomically(folder / name, data.getvalue())


@contextmanager
def _memory_capped(limit: int | None) -> Iterator[None]:
    """Has the kernel refuse what passes the limit, so that numpy's temporaries count too."""
    if limit is None:
        yield
        return
    if sys.platform != "linux":
        raise UsageError("--max-memory works only on Linux")
    import resource

    before, most = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (limit if most < 0 else min(limit, most), most))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (before, most))


@contextmanager
def _progress() -> Iterator[Callable[[Op], None]]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda op: None
        return
    from rich.console import Console
    from rich.text import Text

    status, start, done = Console(stderr=True).status(""), monotonic(), 0

    def on_work(op: Op) -> None:
        nonlocal done
        done += 1
        if monotonic() - start > _PATIENCE:
            status.update(Text(one_line(f"{done} tasks done, now at {op.location}")))
            status.start()

    try:
        yield on_work
    finally:
        status.stop()
