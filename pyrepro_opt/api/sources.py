"""From a file's bytes to the pieces of IR in it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from pyrepro_opt.ir.diagnostics import IRError, Location, Source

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


def decode(name: str, data: bytes) -> Source:
    if data.startswith(BYTECODE):
        message = f"this is MLIR bytecode; `iree-opt {name} -o text.mlir` turns it into text"
        raise IRError(Location(Source(name, "")), message)
    return Source(name, data.decode("utf-8-sig", "surrogateescape"))


def split(source: Source, at_markers: bool) -> list[Part]:
    """The parts of a file. A log of dumps always has parts; other files only `at_markers`."""
    is_log = source.text.startswith(_DUMP) or f"\n{_DUMP}" in source.text
    if not (at_markers or is_log):
        return [Part(source)]
    parts, line = [], source.first_line
    for index, text in enumerate(re.split(rf"{SPLIT_MARKER}(?!-)", source.text)):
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
