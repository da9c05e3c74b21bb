"""`pyrepro-compile` as one function."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

from pyrepro_opt.api.files import write_atomically
from pyrepro_opt.api.library import grid_of
from pyrepro_opt.api.sources import refuse_utf16
from pyrepro_opt.compile.flags import Flags
from pyrepro_opt.compile.job import Compilation, Job
from pyrepro_opt.compile.workspace import workspace
from pyrepro_opt.ir.diagnostics import UsageError
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.pipeline.manager import Instrument


def compile_file(
    path: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    flags: Sequence[str] = (),
    *,
    favor: Literal["concurrency", "memory"] = "concurrency",
    max_bytes: int | None = None,
    dim: int | None = None,
    emit: Literal["module", "ir"] = "module",
    verify: bool = False,
    function: str | None = None,
    inputs: Sequence[Any] = (),
    parameters: Sequence[str] = (),
    grid: str | int | Sequence[int] | None = None,
    seed: int = 0,
    keep_as: str | os.PathLike[str] | None = None,
    progress: Callable[[str], None] = lambda what: None,
    watchers: Sequence[Instrument] = (),
) -> Compilation:
    """Compiles with the vendor's tools and our steps, and writes `output` if all goes well.

    `flags` are the vendor's, each as `--name=value`. The keywords are the command's flags. A failed
    verification leaves a folder whose name starts as `keep_as` does, by default beside `output`.
    `progress` is told what is being done, and each of `watchers` is entered around each pass.
    Raises IRError if the input, a tool or the verification fails.
    """
    if isinstance(flags, str):
        raise UsageError("the vendor's flags must be a list, with one flag in each string")
    if emit not in ("module", "ir") or favor not in ("concurrency", "memory"):
        raise UsageError("emit must be module or ir, and favor must be concurrency or memory")
    if max_bytes is not None and favor == "memory":
        raise UsageError("give --max-bytes or --favor=memory: one saves enough, the other all")
    with open(path, "rb") as file:  # Our messages for these faults are clearer than a tool's.
        refuse_utf16(os.fspath(path), file.read(8))
    # A tool would take a name that starts with a dash or an `@` for a flag.
    source = Path(path).absolute() if os.fspath(Path(path))[0] in "-@" else Path(path)
    job = Job(
        source, Flags(flags), favor, max_bytes, dim, emit, verify,
        function and function.removeprefix("@"), inputs, parameters,
        grid_of(grid), seed,
        Path(keep_as or f"{output or source.name}.failed"), watchers,
    )  # fmt: skip
    with importing():
        if (job.flags.value("target") or "").startswith("Ascend"):
            from pyrepro_opt.compile.ascend import compile_with
        else:
            from pyrepro_opt.compile.iree.route import compile_with

    with workspace(progress) as space:
        compilation = compile_with(job, space)
    if output is not None:
        write_atomically(output, compilation.contents)
    return compilation
