"""`--report`: gathers a report on each part of the input, and shows or saves them."""

from __future__ import annotations

from math import ceil
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING

from rich import box, table
from rich.console import Console, RenderableType
from rich.text import Text

from pyrepro_opt.api.files import write_atomically
from pyrepro_opt.cli.results import run_options
from pyrepro_opt.cli.terminal import render, say
from pyrepro_opt.ir.diagnostics import Diagnostic, Location, Source, UsageError, one_line
from pyrepro_opt.ir.document import Document
from pyrepro_opt.pipeline.manager import Instrument
from pyrepro_opt.report.content import Bars, Heading, Lanes, Lines, Plot, Table
from pyrepro_opt.report.files import FORMATS, Entry, blocks_of
from pyrepro_opt.report.kinds import report_named
from pyrepro_opt.report.request import Request
from pyrepro_opt.run.inputs import read_inputs

if TYPE_CHECKING:
    from pyrepro_opt.report.memory.baseline import Baseline
    from pyrepro_opt.report.memory.replanning import Unscheduled

_PIPED_WIDTH = 160
_SHADES = "·░▒▓█"


class Reporter:
    def __init__(self, flags: SimpleNamespace) -> None:
        self._flags = flags
        self._describe = report_named(flags.report)
        self._entries: list[Entry] = []
        self._path = None if flags.report_file is None else Path(flags.report_file)
        if self._path and self._path.suffix not in FORMATS:
            raise UsageError(f"--report-file must end in {' or '.join(FORMATS)}")
        self._baseline: Baseline | None = None
        self._unscheduled: Unscheduled | None = None
        if flags.baseline:
            from pyrepro_opt.report.memory import baseline

            self._baseline = baseline.Baseline(flags.baseline)

    def watchers(self) -> list[Instrument]:
        """For the pipeline on the next part of the input."""
        if self._flags.report != "memory":
            return []
        from pyrepro_opt.report.memory import replanning

        self._unscheduled = replanning.Unscheduled()
        return [self._unscheduled.around]

    def add(self, source: Source, document: Document) -> None:
        flags = self._flags
        function = flags.function and flags.function.removeprefix("@")
        inputs = read_inputs(flags.inputs)
        request = Request(document.root, function, inputs, run_options(flags), flags.interleave)
        report = self._describe(request._replace(unscheduled=self._unscheduled))
        if self._baseline:
            report = self._baseline.compared(report, len(self._entries))
        self._entries.append(Entry(source.name, source.first_line, report))

    def finish(self, succeeded: bool) -> bool:
        """Says whether nothing grew. A file is written only if every part had a report, and growth
        never replaces its own baseline."""
        grown = self._baseline.grown if self._baseline else []
        if self._path is None:
            self._show()
        elif succeeded and not (grown and self._is_baseline(self._path)):
            text = FORMATS[self._path.suffix](self._flags.report, self._entries)
            write_atomically(self._path, text.encode())
        for text in grown:
            say(render(Diagnostic("error", Location(), f"{self._flags.baseline}: {text}")))
        return not grown

    def _is_baseline(self, path: Path) -> bool:
        return path.exists() and path.samefile(self._flags.baseline)

    def _show(self) -> None:
        console = Console(stderr=True)
        if not console.is_terminal:
            console.width = _PIPED_WIDTH
        for place, block in enumerate(blocks_of(self._entries)):
            match block:
                case str():
                    console.print(_text(block))
                case Heading():
                    console.print(*[""] * bool(place), _text(block.text, "bold"), sep="\n")
                case Table():
                    console.print("", *_table(block), sep="\n")
                case Bars() | Plot():
                    console.print("", *_table(block.table()), sep="\n")
                case Lanes():
                    console.print("", _lanes(block, console.width), sep="\n")


def _text(text: str, style: str = "") -> Text:
    return Text(one_line(text), style)


def _cell(content: str | Lines) -> Text:
    if isinstance(content, str):
        return _text(content)
    note = [_text(content.note, "dim")] if content.note else []
    return Text("\n").join([*map(_text, content.main), *note])


def _table(content: Table) -> list[RenderableType]:
    shown = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(content.columns):
        if index < content.numeric:
            shown.add_column(name, justify="right", no_wrap=True)
        else:
            shown.add_column(name, overflow="fold")
    for row in content.rows[: content.brief]:
        shown.add_row(*map(_cell, row))
    rest = len(content.rows) - shown.row_count
    more = [Text(f"and {rest} more, which --report-file lists", "dim")] if rest else []
    return [_text(content.title, "bold"), shown, *more]


def _lanes(lanes: Lanes, width: int) -> table.Table:
    """A character is darker the busier its stretch of time, and red on the critical path."""
    room = min(max(map(len, lanes.names)), width // 3)
    cells = max(width - room - 1, 1)
    busy = [[0.0] * cells for _ in lanes.names]
    critical = [[0.0] * cells for _ in lanes.names]
    for each in lanes.boxes:
        start, end = each.start / lanes.end * cells, each.end / lanes.end * cells
        for cell in range(int(start), min(ceil(end), cells)):
            share = min(end, cell + 1) - max(start, cell)
            busy[each.low][cell] += share
            critical[each.low][cell] += share * each.is_marked
    grid = table.Table.grid(padding=(0, 1))
    grid.add_column(max_width=room, no_wrap=True)
    for name, shares, marked in zip(lanes.names, busy, critical, strict=True):
        row = Text()
        for share, on_path in zip(shares, marked, strict=True):
            shade = _SHADES[min(ceil(round(share * 4, 6)), 4)]
            row.append(shade, "dim" if not share else "red" if on_path > share / 2 else "blue")
        grid.add_row(_text(name), row)
    grid.add_row("", Text("0" + f"{lanes.end:,.0f} {lanes.unit}".rjust(cells - 1), "dim"))
    return grid
