"""Standard error: diagnostics with their source line, in colour on a terminal."""

from __future__ import annotations

import os
import re
import sys

import click

from pyrepro_opt.ir.diagnostics import Diagnostic, UsageError
from pyrepro_opt.ir.locations import LocationAttr

_COLOURS = {"error": "red", "warning": "magenta", "note": "cyan", "remark": "blue"}
_WIDTH = 160
"""How much of a long line is shown around the caret."""


def plain(text: str) -> str:
    """Text from the input, with nothing left in it that a terminal would act on."""
    return re.sub(
        "[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]", "\ufffd", text
    )


def say(text: str) -> None:
    """Writes to standard error. click drops the colour unless that is a terminal."""
    click.echo(text, nl=False, err=True, color=False if os.environ.get("NO_COLOR") else None)


def write_output(text: str) -> None:
    if sys.stdout is None:
        raise UsageError("standard output is closed")
    sys.stdout.buffer.write(text.encode("utf-8", "surrogateescape"))
    sys.stdout.flush()


def render(diagnostic: Diagnostic) -> str:
    """`file:line:col: error: what`, the source line and a caret, then the notes."""
    parts, shown = [], None
    for each in (diagnostic, *diagnostic.notes):
        source, offset, origin = each.location
        place = click.style(f"{plain(str(each.location))}: ", bold=True) if source else ""
        severity = click.style(f"{each.severity}: ", fg=_COLOURS[each.severity], bold=True)
        parts.append(f"{place}{severity}{plain(each.message)}\n")
        if source and source.text and (source, offset) != shown:
            shown = source, offset
            parts.append(_excerpt(source.line_at(offset), source.line_and_column(offset)[1] - 1))
            file = next(origin.files(), None) if isinstance(origin, LocationAttr) else None
            if file and file.line:
                note = click.style("note: ", fg=_COLOURS["note"], bold=True)
                parts.append(
                    f"{plain(file.file)}:{file.line}:{file.column}: {note}it comes from here\n"
                )
    return "".join(parts)


def _excerpt(line: str, column: int) -> str:
    start = 0 if column < _WIDTH else column - _WIDTH // 2
    before = "..." * bool(start) + line[start:column]
    after = line[column : column + _WIDTH] + "..." * (len(line) > column + _WIDTH)
    caret = re.sub(r"[^\t]", " ", before) + click.style("^", fg="green", bold=True)
    return f"{plain(before + after)}\n{caret}\n"
