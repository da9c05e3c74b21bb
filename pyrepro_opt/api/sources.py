"""From a file's bytes to the pieces of IR in it."""

from __future__ import annotations

import re

from pyrepro_opt.ir.diagnostics import IRError, Location, Source

SPLIT_MARKER = "// -----"
_BYTECODE = b"ML\xefR"


def decode(name: str, data: bytes) -> Source:
    if data.startswith(_BYTECODE):
        message = f"this is MLIR bytecode; `iree-opt {name} -o text.mlir` turns it into text"
        raise IRError(Location(Source(name, "")), message)
    return Source(name, data.decode("utf-8-sig", "surrogateescape"))


def split(source: Source, at_markers: bool) -> list[Source]:
    """The parts of a file, each knowing the line at which it starts."""
    if not at_markers:
        return [source]
    parts, line = [], source.first_line
    for text in re.split(rf"{SPLIT_MARKER}(?!-)", source.text):
        parts.append(Source(source.name, text, line))
        line += text.count("\n")
    return parts
