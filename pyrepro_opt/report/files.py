"""A report as the contents of a file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pyrepro_opt.report.content import Block, Heading, Json, Report, Table
from pyrepro_opt.report.page import page
from pyrepro_opt.text.json_text import to_json

VERSION = 1


class Entry(NamedTuple):
    """The report on one part of the input."""

    file: str
    line: int
    report: Report


def blocks_of(entries: Sequence[Entry]) -> list[Block]:
    """Each heading says which part it is about, if there are several."""
    blocks: list[Block] = []
    for entry in entries:
        for block in entry.report.blocks:
            if isinstance(block, Heading) and len(entries) > 1:
                block = Heading(f"{block.text}, in the part from line {entry.line}")
            blocks.append(block.without_blank_columns() if isinstance(block, Table) else block)
    return blocks


def _json(kind: str, entries: Sequence[Entry]) -> str:
    parts = [{"file": file, "line": line, **report.data} for file, line, report in entries]
    document: Json = {"version": VERSION, "report": kind, "parts": parts}
    for name, items in [named for each in entries for named in each.report.lists]:
        document.setdefault(name, []).extend(items)
    # A trace viewer reads this one key, and ignores the others.
    for pid, (name, events) in enumerate([t for each in entries for t in each.report.traces], 1):
        process = {"ph": "M", "name": "process_name", "args": {"name": name}}
        document.setdefault("traceEvents", []).extend({**e, "pid": pid} for e in (process, *events))
    return to_json(document)


def _html(kind: str, entries: Sequence[Entry]) -> str:
    return page(f"{entries[0].file}: {kind}" if entries else kind, blocks_of(entries))


FORMATS: dict[str, Callable[[str, Sequence[Entry]], str]] = {".json": _json, ".html": _html}
