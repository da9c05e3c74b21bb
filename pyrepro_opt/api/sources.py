"""From a file's bytes to the pieces of IR in it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pyrepro_opt.ir.diagnostics import IRError, Location, Source
from pyrepro_opt.ir.tuples import NamedTuple

SPLIT_MARKER = "// -----"
BYTECODE = b"ML\xefR"
_DUMP = f"{SPLIT_MARKER}// IR Dump "

_MESSAGE = r"(?![#!%\s]|//)(?:\S.*?:\d+:\d+|\S+): (?:error|warning|note|remark): .*\n"
_QUOTED = r'(?:.*\n *\^\r?\n|"\w+\.[\w.]+"\(.*\n)?'
"""What may follow a message: a line of source and its caret, or the start of an op."""
_ALIASES = r"(?:[#!][\w$.-]+ = .*\n(?:[ \t\]].*\n)*)*"
_OP = r'(?:module\b|"?[a-z_]\w*\.[\w.]+"?[ (]).*\n'
_REST = r"(?:(?:[ \t}\]^].*|//.*|#[\w$.-]+ = loc\(.*|\{-#.*|#-\}.*|\r?)\n)*"
"""A dump is one op, and MLIR indents all of it but its labels and its last line."""


class Part(NamedTuple):
    source: Source
    title: str = ""
    """For a dump in a log, what its header says: "IR Dump After ..."."""


def moment_of(title: str) -> tuple[str, str] | None:
    """Whether a dump is "before" or "after" a pass, and which.

    iree-opt writes `Name: flag{options}`; bishengir-opt and our first release, `Name (flag)`.
    """
    match = re.match(
        r"IR Dump (Before|After) (\S+?)(?: Failed)?(?::(?= )|(?= |$))(?: \(?([a-z][\w-]*))?", title
    )
    return match and (match[1].lower(), match[3] or match[2])


def refuse_utf16(name: str, data: bytes) -> None:
    """It starts with a byte order mark, or else with ASCII of which every other byte is zero."""
    if re.match(rb"\xff\xfe|\xfe\xff|\0?(?:[\t-~]\0){3}", data):
        message = "this file is in UTF-16, as PowerShell's `>` writes; save it as UTF-8"
        raise IRError(Location(Source(name, "")), message)


def decode(name: str, data: bytes) -> Source:
    if data.startswith(BYTECODE):
        message = f"this is MLIR bytecode; `iree-opt {name} -o text.mlir` turns it into text"
        raise IRError(Location(Source(name, "")), message)
    refuse_utf16(name, data)
    return Source(name, data.decode("utf-8-sig", "surrogateescape"))


def split(source: Source, at_markers: bool, marker: str = SPLIT_MARKER) -> list[Part]:
    """The parts of a file. A log of dumps always has parts; other files only `at_markers`."""
    whole, is_log = source.text, False
    if "-----//" in whole:
        from pyrepro_opt.api.logs import as_written

        whole = as_written(whole, _DUMP)
        is_log = whole.startswith(_DUMP) or f"\n{_DUMP}" in whole
    if not (at_markers or is_log):
        return [Part(source)]
    parts, line = [], source.first_line
    boundary = rf"{SPLIT_MARKER}(?!-)" if is_log or marker == SPLIT_MARKER else re.escape(marker)
    for index, text in enumerate(re.split(boundary, whole)):
        chunk = Source(source.name, text, line, line)
        if is_log and (index == 0 or f"{SPLIT_MARKER}{text[:20]}".startswith(_DUMP)):
            dumps = list(_dumps(chunk))
            # As with mlir-opt, what stands before the first marker is a part, even if it is empty.
            is_empty_part = index == 0 and at_markers and text and not dumps
            parts += [Part(Source(source.name, "", line, line))] if is_empty_part else dumps
            if index and not dumps:
                parts.append(Part(chunk))  # Reading it will say what is wrong.
        else:
            parts.append(Part(chunk))
        line += text.count("\n")
    return parts


def _dumps(chunk: Source) -> Iterator[Part]:
    """The IR between two headers, without the compiler's messages and the lines they quote."""
    header = re.match(r"// (IR Dump .*?)(?: //-----.*)?\r?$", chunk.text, re.MULTILINE)
    title, text, offset = header[1] if header else "", f"{chunk.text}\n", 0
    piece = re.compile(f"^(?:({_MESSAGE}{_QUOTED})|{_ALIASES}{_OP}{_REST})", re.MULTILINE)
    while match := piece.search(text, offset):
        if not match[1]:
            line = chunk.first_line + text.count("\n", 0, match.start())
            yield Part(Source(chunk.name, match[0], line, chunk.split_line), title)
            title = ""
        offset = match.end()
