"""Read, transform, print and run."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from pyrepro_opt.api.sources import decode
from pyrepro_opt.api.stack import make_room
from pyrepro_opt.ir import verifier
from pyrepro_opt.ir.diagnostics import Source
from pyrepro_opt.ir.document import Document
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass, Stage
from pyrepro_opt.pipeline.manager import PassManager, top_level
from pyrepro_opt.pipeline.strings import parse_pipeline
from pyrepro_opt.text import PrintOptions, print_document, read_document

if TYPE_CHECKING:
    from pyrepro_opt.dialects.hivm.launch import Grid
    from pyrepro_opt.run.program import Program


def parse(text: str, name: str = "<string>", *, allow_unregistered: bool = False) -> Document:
    """Reads and verifies IR. Raises IRError, with `name` as the file of its location."""
    make_room()
    source = Source(name, text.removeprefix("\ufeff"))
    document = read_document(source, allow_unregistered=allow_unregistered)
    verifier.verify(document.root)
    return document


def parse_file(path: str | os.PathLike[str], *, allow_unregistered: bool = False) -> Document:
    with open(path, "rb") as file:
        source = decode(os.fspath(path), file.read())
    return parse(source.text, source.name, allow_unregistered=allow_unregistered)


def verify(ir: Document | Op) -> None:
    """Raises IRError at the first fault. It is quick for IR that has changed little."""
    verifier.verify(ir.root if isinstance(ir, Document) else ir)


def transform(document: Document, pipeline: str | Sequence[str | Pass]) -> Document:
    """Runs a pipeline string, or a list of those and passes, in place. Returns `document`."""
    PassManager().run(stages_of(pipeline, document.root), document.root)
    return document


def stages_of(pipeline: str | Sequence[str | Pass], root: Op) -> list[Stage]:
    stages: list[Stage] = []
    for item in [pipeline] if isinstance(pipeline, str) else pipeline:
        stages += top_level(parse_pipeline(item), root) if isinstance(item, str) else [item]
    return stages


def to_text(document: Document, *, generic: bool = False, debuginfo: bool = False) -> str:
    """Raises IRError if edits have left the IR invalid; the generic form prints all the same."""
    if not generic:
        verify(document)
    return print_document(document, PrintOptions(generic=generic, debuginfo=debuginfo))


def load(
    document: Document,
    *,
    schedule: Literal["in-order", "adversarial"] = "in-order",
    seed: int = 0,
    cores: int = 1,
    grid: int | Sequence[int] | None = None,
    chip: str | None = None,
    custom_ops: object = None,
    parameters: Sequence[str] = (),
    max_steps: int | None = None,
) -> Program:
    """Runs the initializers on a simulated device. `.call(name, *arrays)` then runs a function."""
    with importing():
        from pyrepro_opt.run.interpreter import MAX_STEPS, RunOptions
        from pyrepro_opt.run.program import Program

    verify(document)
    options = RunOptions(
        schedule, seed, cores, custom_ops, parameters, chip=chip, grid=grid_of(grid)
    )
    options = options._replace(max_steps=max_steps or MAX_STEPS)
    return Program(document.root, options)


def grid_of(sizes: str | int | Sequence[int] | None) -> Grid | None:
    if sizes is None:
        return None
    with importing():
        from pyrepro_opt.dialects.hivm.launch import Grid

    return Grid.of(sizes)


def compare(
    before: Document,
    after: Document,
    *,
    function: str | None = None,
    inputs: Sequence[Any] = (),
    repeat: int = 2,
    schedule: Literal["in-order", "adversarial"] = "adversarial",
    seed: int = 0,
    cores: int = 1,
    grid: int | Sequence[int] | None = None,
    chip: str | None = None,
    custom_ops: object = None,
    parameters: Sequence[str] = (),
    max_steps: int | None = None,
) -> None:
    """Lints and runs both as `--compare` does. Raises IRError if `after` is worse or differs."""
    from pyrepro_opt.api.checking import Baseline
    from pyrepro_opt.api.trials import Trials
    from pyrepro_opt.run.interpreter import MAX_STEPS, RunOptions

    verify(before)
    verify(after)
    options = RunOptions(
        schedule, seed, cores, custom_ops, parameters, chip=chip, grid=grid_of(grid)
    )
    options = options._replace(max_steps=max_steps or MAX_STEPS)
    trials = Trials(before.root, options, function, inputs, repeat)
    Baseline(before.root, trials).advance(after.root, "the second version")
