"""`--report=memory`, from Python."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from pyrepro_opt.api.library import stages_of
from pyrepro_opt.ir.document import Document
from pyrepro_opt.pipeline import Pass
from pyrepro_opt.pipeline.manager import PassManager
from pyrepro_opt.report.content import Json
from pyrepro_opt.report.files import FORMATS, Entry
from pyrepro_opt.report.kinds.memory import describe
from pyrepro_opt.report.memory.baseline import Baseline
from pyrepro_opt.report.memory.replanning import Unscheduled
from pyrepro_opt.report.request import Request
from pyrepro_opt.run.inputs import read_inputs


class MemoryReport:
    def __init__(self, entry: Entry, grown: list[str]) -> None:
        self._entry = entry
        self.data: Json = entry.report.data
        """As a part of the JSON file."""
        self.grown = grown
        """A sentence for each figure that is above the baseline's."""

    def to_json(self) -> str:
        return FORMATS[".json"]("memory", [self._entry])

    def to_html(self) -> str:
        return FORMATS[".html"]("memory", [self._entry])


def memory_report(
    document: Document,
    pipeline: str | Sequence[str | Pass] = (),
    *,
    function: str | None = None,
    inputs: Sequence[Any] = (),
    baseline: str | os.PathLike[str] | None = None,
) -> MemoryReport:
    """Runs the pipeline in place, as `transform` does, and describes what it leaves.

    An input is an array, a number, or a text as `--input` takes it. `baseline` names a JSON file.
    """
    old = None if baseline is None else Baseline(os.fspath(baseline))
    values = [v for each in inputs for v in (read_inputs([each]) if type(each) is str else [each])]
    root, unscheduled = document.root, Unscheduled()
    PassManager([unscheduled.around]).run(stages_of(pipeline, root), root)
    report = describe(Request(root, function, values, unscheduled=unscheduled))
    source = root.location.source
    name, line = (source.name, source.first_line) if source else ("<unknown>", 1)
    entry = Entry(name, line, old.compared(report, 0) if old else report)
    return MemoryReport(entry, old.grown if old else [])
