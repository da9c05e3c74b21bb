"""The regular expressions for the words of the text, and the values of its literals."""

from __future__ import annotations

import re

from pyrepro_opt.text.regexes import compiled

GAP = r"[ \t\r\n]*+(?://[^\r\n]*+[ \t\r\n]*+)*+"
"""Layout and comments."""
SUFFIX = r"(?:[A-Za-z$._-][\w$.-]*+|\d++)"
WORD = r"[A-Za-z_][\w$.]*+"
STRING = r'"(?:[^"\\\n]++|\\.)*+"'
VALUE = rf"%{SUFFIX}(?:#\d++|)"
_SYMBOL = rf"@(?:{WORD}|{STRING})"

LEXEME = compiled(
    rf"{GAP}(?:({VALUE})|(->|\{{-#|#-\}}|\.\.\.|[][(){{}}<>,:=?*+|])|({WORD})|([#!]{SUFFIX})"
    rf"|(-?\d+\.\d*(?:[eE][-+]?\d+)?)|(-?(?:0x[\da-fA-F]+|\d+))|({STRING})"
    rf"|({_SYMBOL}(?:{GAP}::{GAP}{_SYMBOL})*)|(\^{SUFFIX})|(.|\Z))"
)
"""Always matches. Its groups are these classes:"""
IS_VALUE, IS_PUNCTUATION, IS_WORD, IS_PREFIXED, IS_FLOAT, IS_INTEGER = range(1, 7)
IS_STRING, IS_SYMBOL, IS_BLOCK, IS_OTHER = range(7, 11)

SKIP = compiled(GAP)
NAMES = compiled(f"({VALUE})")

_RESULT = rf"%{SUFFIX}{GAP}(?::{GAP}\d++{GAP})?+"
RESULT_LIST = rf"{_RESULT}(?:,{GAP}{_RESULT})*+="
NEXT_STATEMENT = rf'(?:{RESULT_LIST}|\}}|[a-z_]\w*+\.\w|return\b|[#!]{SUFFIX}\s*=|"[\w.]+"\s*\(|\Z)'
"""What cannot continue an op that could end here. Ops have no terminator, so this stands in."""

_ESCAPE = re.compile(rb'\\(?:([\da-fA-F]{2})|(["\\nt])|)')
_NAMED_ESCAPES = {b'"': b'"', b"\\": b"\\", b"n": b"\n", b"t": b"\t"}


def unquote(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    escaped = literal[1:-1].encode("utf-8", "surrogateescape")
    return _ESCAPE.sub(_unescape, escaped).decode("utf-8", "surrogateescape")


def _unescape(match: re.Match[bytes]) -> bytes:
    if match[0] == b"\\":
        raise ValueError("unknown escape in a string")
    return bytes([int(match[1], 16)]) if match[1] else _NAMED_ESCAPES[match[2]]


_SYMBOL_PART = compiled(rf"//[^\r\n]*|@({WORD})|@({STRING})")


def symbol_path(lexeme: str) -> tuple[str, ...]:
    if lexeme.isprintable() and " " not in lexeme and '"' not in lexeme:
        return tuple(lexeme[1:].split("::@"))
    parts = _SYMBOL_PART.findall(lexeme)
    return tuple([bare or unquote(quoted) for bare, quoted in parts if bare or quoted])


class Hex(int):
    """An integer that was written in hex, and so may be the bits of a float."""


def integer(lexeme: str) -> int:
    if len(lexeme) > 4000:
        raise ValueError("an integer has at most 4000 digits")
    return Hex(lexeme, 16) if "x" in lexeme else int(lexeme)


def end_of_hex(text: str, start: int) -> int | None:
    """Where a string that starts `"0x` ends, if it is plain. Weights can take gigabytes, and `find`
    goes through them fifty times as fast as a regular expression."""
    end = text.find('"', start + 1) if text.startswith('"0x', start) else -1
    is_plain = end > 0 and text.find("\\", start, end) < 0 and text.find("\n", start, end) < 0
    return end + 1 if is_plain else None


_PLAIN = r"[\n !#-.0-z]"
"""Most characters but braces, quotes and slashes. `re` is slower to test a negated set."""
_BRACE = compiled(
    rf'(?:{_PLAIN}++|\{{{_PLAIN}*+\}}|(?!"0x)(?:{STRING}|//[^\r\n]*+|[^{{}}]))*+([{{}}"]|\Z)'
)


def match_braces(text: str) -> dict[int, int]:
    """Where each `{` that has a string, comment or brace inside is closed, or the text ends."""
    closing, open_braces, end = {}, [], 0
    while (match := _BRACE.match(text, end)) and (mark := match[1]):
        end = match.end()
        if mark == "{":
            open_braces.append(end - 1)
        elif mark == '"':
            end = end_of_hex(text, end - 1) or LEXEME.match(text, end - 1).end()  # type: ignore[union-attr]
        elif open_braces:
            closing[open_braces.pop()] = end - 1
    return closing | dict.fromkeys(open_braces, len(text))
