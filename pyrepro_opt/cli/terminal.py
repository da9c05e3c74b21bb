"""The standard streams, and diagnostics with their source line, in colour on a terminal."""

from __future__ import annotations

import os
import re
import sys
from typing import TextIO

from pyrepro_opt.ir.diagnostics import Diagnostic, Multiline, UsageError, one_line, plain
from pyrepro_opt.ir.locations import LocationAttr

_STYLES = {
    "": "1",
    "red": "1;31",
    "green": "1;32",
    "blue": "1;34",
    "magenta": "1;35",
    "cyan": "1;36",
}
_COLOURS = {"error": "red", "warning": "magenta", "note": "cyan", "remark": "blue"}
_WIDTH = 160
"""How much of a long line is shown around the caret."""


def styled(text: str, colour: str = "") -> str:
    """In bold, where it reaches a terminal."""
    return f"\033[{_STYLES[colour]}m{text}\033[0m"


def _for(stream: TextIO, text: str) -> str:
    has_colour = stream.isatty() and not os.environ.get("NO_COLOR")
    return text if has_colour or "\033" not in text else re.sub(r"\033\[[\d;]*m", "", text)


def say(text: str) -> None:
    """Writes to standard error."""
    if sys.stderr:
        print(_for(sys.stderr, text), end="", file=sys.stderr, flush=True)


def read_standard_input() -> bytes:
    if sys.stdin is None:
        raise UsageError("standard input is closed")
    return sys.stdin.buffer.read()


def write_output(text: str) -> None:
    """Writes to standard output: the exact bytes, unless it is a terminal."""
    _write(plain(text.replace("\r\n", "\n")) if _output().isatty() else text)


def write_rendered(text: str) -> None:
    """Writes what `render` gave to standard output, in colour if that is a terminal."""
    _write(_for(_output(), text))


def _output() -> TextIO:
    if sys.stdout is None:
        raise UsageError("standard output is closed")
    return sys.stdout


def _write(text: str) -> None:
    write_bytes(text.encode("utf-8", "surrogateescape"))


def write_bytes(data: bytes) -> None:
    rest = memoryview(data)
    while rest:  # Under PYTHONUNBUFFERED, a write that fills the disk is short and raises nothing.
        rest = rest[_output().buffer.write(rest) :]
    sys.stdout.flush()


def drop_unwritten() -> None:
    """Python would try a stream that has failed once more as it exits, and complain again."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def render(diagnostic: Diagnostic) -> str:
    """`file:line:col: error: what`, the source line and a caret, then the notes."""
    parts, shown = [], None
    for each in (diagnostic, *diagnostic.notes):
        source, offset, origin = each.location
        place = styled(f"{one_line(str(each.location))}: ") if source else ""
        severity = styled(f"{each.severity}: ", _COLOURS[each.severity])
        clean = plain if isinstance(each.message, Multiline) else one_line
        parts.append(f"{place}{severity}{clean(each.message)}\n")
        if source and source.text and (source, offset) != shown:
            shown = source, offset
            parts.append(_excerpt(source.line_at(offset), source.line_and_column(offset)[1] - 1))
            file = next(origin.files(), None) if isinstance(origin, LocationAttr) else None
            if file and file.line:
                note = styled("note: ", _COLOURS["note"])
                parts.append(
                    f"{one_line(file.file)}:{file.line}:{file.column}: {note}it comes from here\n"
                )
    return "".join(parts)


def _excerpt(line: str, column: int) -> str:
    start = 0 if column < _WIDTH else column - _WIDTH // 2
    before = "..." * bool(start) + line[start:column]
    after = line[column : column + _WIDTH] + "..." * (len(line) > column + _WIDTH)
    caret = re.sub(r"[^\t]", " ", before) + styled("^", "green")
    return f"{plain(before + after)}\n{caret}\n"
