"""`reduce`, of the library."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

from pyrepro_opt.api.library import to_text
from pyrepro_opt.api.linting import lint as lint_document
from pyrepro_opt.api.stack import make_room
from pyrepro_opt.api.trials import Trials
from pyrepro_opt.dialects.hivm.launch import Grid
from pyrepro_opt.ir.diagnostics import Source, UsageError
from pyrepro_opt.ir.document import Document
from pyrepro_opt.pipeline.strings import parse_pipeline
from pyrepro_opt.reducer.faults import PipelineBreaks, RuleFires
from pyrepro_opt.reducer.interest import Command, Predicate, Test
from pyrepro_opt.reducer.search import Search
from pyrepro_opt.reducer.versions import Form
from pyrepro_opt.run.interpreter import RunOptions


def reduce(
    ir: Document | str,
    test: str | Callable[[Document], object] | None = None,
    *,
    lint: str | None = None,
    pipeline: str | None = None,
    function: str | None = None,
    inputs: Sequence[Any] = (),
    grid: int | Sequence[int] | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    allow_unregistered: bool = False,
) -> str:
    """The text of the smallest program found that is still interesting, by one of three tests.

    `test` is a shell command or a function of a document, `lint` a rule that must still fire, and
    `pipeline` one that must still fail or change what the program does. Each test runs in a fork
    of this process. Raises IRError if `ir` itself is not interesting.
    """
    if [test, lint, pipeline].count(None) != 2:
        raise UsageError("reduce needs just one of test, lint and pipeline")
    make_room()
    text = ir.removeprefix("\ufeff") if isinstance(ir, str) else to_text(ir)
    form = Form(Source("<string>", text), allow_unregistered)
    linter = partial(lint_document, function=function, inputs=inputs, grid=grid)
    options = RunOptions("adversarial", grid=None if grid is None else Grid.of(grid))
    with TemporaryDirectory(prefix="pyrepro-reduce-") as folder:
        chosen: Test
        if test is not None:
            chosen = Command(test, folder) if isinstance(test, str) else Predicate(test)
        elif lint is not None:
            chosen = RuleFires(lint, linter)
        else:
            chosen = PipelineBreaks(
                parse_pipeline(pipeline or ""),
                lambda document: Trials(document.root, options, function, inputs),
            )
        return Search(form, chosen, jobs, timeout).run(form.parse(form.source)).text
