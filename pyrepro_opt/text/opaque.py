"""Reads and prints the custom form of an op whose syntax we do not know.

With no grammar to go by, the op ends at the first line end outside brackets.
"""

from __future__ import annotations

import re
from collections.abc import Container
from typing import TYPE_CHECKING

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.attributes import Attribute, SymbolRef
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.foreign import UNKNOWN_TYPE, OpaqueOp, OpaqueText, Placeholder
from pyrepro_opt.ir.locations import LocationAttr
from pyrepro_opt.text.dialect_attributes import AttributeReader
from pyrepro_opt.text.lexemes import NAMES, RESULT_LIST, STRING, SUFFIX, VALUE, WORD, symbol_path
from pyrepro_opt.text.recipe import Recipe
from pyrepro_opt.text.regexes import compiled
from pyrepro_opt.text.table import MAX_DEPTH

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

_SYMBOL = rf"@(?:{WORD}|{STRING})"
_PIECE = compiled(
    rf"(?s)[ \t\r]*+(?://[^\r\n]*+)?(?:\n|\Z)|{VALUE}|[\^#!]{SUFFIX}|{_SYMBOL}(?:::{_SYMBOL})*"
    rf"|[ \t]*loc\(|{WORD}<?|{STRING}|->|>=|."
)
_GOES_ON = compiled(r"\s*(?:[:,(\[=]|->|\{(?!-#))")
_CLAUSE = compiled(r"([ \t]*)([A-Za-z_]\w*+)(?![.$]) *([({])?")
_DEFINITION = compiled(
    rf"({RESULT_LIST})|({VALUE}) ?:|\b(?:as|->) ({VALUE})|\(([^()]*)\) (?:in|=) "
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def read_opaque(
    reader: AttributeReader, start: int, results: int, visible: Container[str], dialect: str
) -> tuple[Recipe, Draft, int]:
    """Reads from after the op's name. `visible` has the names of the values in scope, and
    `dialect` is the default one there."""
    pieces, end = _pieces(reader, start, dialect)
    in_function = dialect != "builtin"
    text = reader.text[start:end]
    defined = {n for match in _DEFINITION.finditer(text) for n in NAMES.findall(match[0])}
    has_region = any(piece == "{" for piece, _ in pieces)
    draft, local_names = Draft(reader.names), dict[str, int]()
    operands: list[tuple[int, None]] = []
    parts: list[str | Attribute] = []
    for piece, depth in pieces:
        if isinstance(piece, str) and piece[0] == "%":
            name, mark, member = piece.partition("#")
            if name not in visible and (not in_function or (has_region and name in defined)):
                parts += [
                    Placeholder("locals", local_names.setdefault(name, len(local_names))),
                    mark + member,
                ]
            else:
                parts.append(Placeholder("operands", len(operands)))
                operands.append((len(reader.names), None))
                reader.names.append(piece)
        elif isinstance(piece, str) and piece[0] == "^" and not depth:
            successors = draft.successors.setdefault("successors", [])
            parts.append(Placeholder("successors", len(successors)))
            successors.append(piece)
        elif isinstance(piece, str) and parts and isinstance(parts[-1], str):
            parts[-1] += piece
        else:
            parts.append(piece)
    properties = {"text": OpaqueText(tuple(parts), tuple(local_names))}
    return Recipe(OpaqueOp, operands, [UNKNOWN_TYPE] * results, properties, {}, ()), draft, end


def _goes_on(text: str, offset: int, indent: str, dialect: str) -> bool:
    """Whether the line at `offset` belongs to the op above it, as `cond {` does to a loop."""
    if clause := _CLAUSE.match(text, offset):
        spaces, word, bracket = clause.groups()
        is_op = registry.lookup(f"{dialect}.{word}") or registry.lookup(f"builtin.{word}")
        return not is_op and bool(bracket or len(spaces) > len(indent))
    return bool(_GOES_ON.match(text, offset))


def _pieces(
    reader: AttributeReader, start: int, dialect: str
) -> tuple[list[tuple[str | Attribute, int]], int]:
    """The op's text in pieces, each with the number of braces around it; and where it ends."""
    text, offset = reader.text, start
    line = text[text.rfind("\n", 0, start) + 1 : start]
    indent = line[: len(line) - len(line.lstrip(" \t"))]
    pieces: list[tuple[str | Attribute, int]] = []
    closers: list[str] = []
    while match := _PIECE.match(text, offset):
        piece: str | Attribute = match[0]
        word, end = match[0], match.end()
        if word.endswith("\n") or end == offset or (end == len(text) and not word.strip()):
            if not (closers or text[offset - 1] in ",:=" or _goes_on(text, end, indent, dialect)):
                break
            if end == len(text):
                raise reader.error(start, "this op has a bracket that is never closed")
            piece, end = "\n", end + len(indent) * text.startswith(indent, end)
        elif word.lstrip(" \t") == "loc(":
            if not closers:
                break
            piece, end = reader.attribute(end - len("loc("))
        elif word == '"':
            raise reader.error(offset, "this string is not closed")
        elif word in reader.aliases:
            piece = reader.aliases[word]
        elif word[0] == "@" and len(word) > 1:
            piece = SymbolRef(symbol_path(word))
        elif word in _CLOSERS or (
            word[-1] == "<" and (len(word) > 1 or text[offset - 1].isalnum())
        ):
            closers.append(_CLOSERS.get(word, ">"))
            if len(closers) > MAX_DEPTH:
                raise reader.error(offset, f"this nests deeper than the limit of {MAX_DEPTH}")
        elif word == ">" and closers[-1:] == [">"]:
            closers.pop()
        elif word in (")", "]", "}"):
            if not closers and word == "}":
                break
            if not closers or closers.pop() != word:
                raise reader.error(offset, f"this '{word}' closes nothing")
        pieces.append((piece, closers.count("}")))
        offset = end
    while pieces and pieces[-1][0] == " ":
        pieces.pop()
    return pieces, offset


def show_opaque(op: OpaqueOp, out: Printer) -> str:
    """The same in custom and in generic form."""
    texts = [op.name]
    for part in op.text.parts:
        if isinstance(part, str):
            texts.append(re.sub(r"\n(?=[^\n]|\Z)", out.newline(), part))
        elif isinstance(part, LocationAttr):
            texts.append(f" {out.location(part)}" if out.options.debuginfo else "")
        elif not isinstance(part, Placeholder):
            texts.append(out.show(part))
        elif part.among == "operands":
            texts.append(out.names[op.operands[part.index]])
        elif part.among == "successors":
            texts.append(out.labels[op.successors[part.index]])
        else:
            texts.append(out.locals[op][part.index])
    return "".join(texts)
