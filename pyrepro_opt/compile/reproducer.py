"""What a failed verification leaves behind."""

from __future__ import annotations

import shlex
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pyrepro_opt.compile.job import Job
from pyrepro_opt.compile.verdict import Mismatch
from pyrepro_opt.ir.diagnostics import NOWHERE


@contextmanager
def kept_on_mismatch(
    job: Job, start: Path, pipeline: str, others: Sequence[Path]
) -> Iterator[None]:
    """`start` is the IR that `pipeline` ran on."""
    try:
        yield
    except Mismatch as mismatch:
        folder = Path(tempfile.mkdtemp(prefix=f"{job.keep_as.name}-", dir=job.keep_as.parent))
        source = f"source{job.path.suffix}"
        copies = {source: job.path, "start.mlir": start} | {each.name: each for each in others}
        for name, path in copies.items():
            shutil.copyfile(path, folder / name)
        (folder / "reproduce.sh").write_text(_script(job, source, pipeline, folder), "utf-8")
        raise mismatch.note(NOWHERE, f"{folder / 'reproduce.sh'} does this again") from None


def _script(job: Job, source: str, pipeline: str, folder: Path) -> str:
    given = {"function": job.function, "grid": job.grid and ",".join(map(str, job.grid))}
    calls = [f"--seed={job.seed}", *(f"--{key}={value}" for key, value in given.items() if value)]
    for index, value in enumerate(job.inputs):
        if isinstance(value, np.ndarray | np.generic):
            np.save(folder / f"input_{index}.npy", value, allow_pickle=False)
            value = f"@input_{index}.npy"
        calls.append(f"--input={'(null)' if value is None else value}")
    for each in job.parameters:  # Weights may be large, so they stay where they are.
        scope, sign, path = each.partition("=") if "=" in each else ("", "", each)
        calls.append(f"--parameters={scope}{sign}{Path(path).absolute()}")
    chosen = {"favor": job.favor, "max-bytes": job.max_bytes, "dim": job.dim, "emit": job.emit}
    options = [f"--{key}={value}" for key, value in chosen.items() if value is not None]
    again = ["pyrepro-compile", source, "-o", "again.out", "--verify", *options, *calls, *job.flags]
    check = ["pyrepro-opt", "start.mlir", "-o", "again.mlir", f"--pass-pipeline={pipeline}", *calls]
    return (
        f'cd "$(dirname "$0")"\n{shlex.join(again)}\n'
        f"# This names the pass, if numpy shows the fault.\n{shlex.join(check)} --check-passes\n"
    )
