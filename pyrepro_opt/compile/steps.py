"""Our part of a compilation: reads what the vendor gave, plans it, and writes it back."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyrepro_opt.api.library import parse
from pyrepro_opt.api.sources import decode
from pyrepro_opt.compile.job import Job
from pyrepro_opt.compile.workspace import Workspace
from pyrepro_opt.ir.document import Document
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass, Step
from pyrepro_opt.pipeline.manager import PassManager
from pyrepro_opt.pipeline.strings import parse_pipeline
from pyrepro_opt.text import PrintOptions, print_pieces


def main_job(job: Job) -> str:
    options = {"favor": job.favor, "max-bytes": job.max_bytes, "dim": job.dim}
    given = " ".join(f"{name}={value}" for name, value in options.items() if value is not None)
    return f"refine-usage,schedule-execution{{{given}}},inject-sync,reuse-allocations"


def read(path: Path, job: Job) -> Document:
    """A temporary file is gone when a message is read, so it goes by the name of the input."""
    name = str(path) if path == job.path else f"<{path.stem} of {job.path.name}>"
    return parse(decode(name, path.read_bytes()).text, name)


def run_steps(document: Document, pipeline: str, job: Job, space: Workspace) -> None:
    @contextmanager
    def announced(each: Pass, op: Op) -> Iterator[None]:
        if isinstance(each, Step):
            space.progress(each.name)
        yield

    manager = PassManager([announced, *job.watchers], verify_each=False)
    manager.run(parse_pipeline(pipeline), document.root)


def write(document: Document, path: Path) -> Path:
    """With locations, so that the vendor's later messages name the user's file and line."""
    with path.open("w", encoding="utf-8", errors="surrogateescape") as file:
        file.writelines(print_pieces(document, PrintOptions(debuginfo=True)))
    return path
