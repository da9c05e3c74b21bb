"""Gives the grammars their tokens. A whole type, attribute, blob or region is one token.

What a piece of text is depends on what may stand there, so the scanner is handed the parser's
row of actions, whose keys are the tokens that it can take next. Each distinct type and
attribute is parsed once.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from pyrepro_opt.ir.attributes import Attribute, SymbolRef, Type
from pyrepro_opt.ir.caches import attribute_cache
from pyrepro_opt.ir.diagnostics import IRError, Location, Source, nearest
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.floats import FORMATS
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import INDEX, FloatType, IntegerType, NoneType
from pyrepro_opt.text import lexemes
from pyrepro_opt.text.actions import AffineActions, AttributeActions, ValueActions
from pyrepro_opt.text.lexemes import GAP, LEXEME, SKIP, STRING, VALUE
from pyrepro_opt.text.notation import STRIPPED
from pyrepro_opt.text.pattern import fill
from pyrepro_opt.text.regexes import compiled
from pyrepro_opt.text.syntax import Syntax
from pyrepro_opt.text.table import (
    END,
    MAX_DEPTH,
    NO_TOKEN,
    ParseTable,
    Row,
    Token,
    Unexpected,
    table_of_file,
)

_stops = compiled(GAP + lexemes.NEXT_STATEMENT).match
_value = compiled(VALUE).match
_lexeme = LEXEME.match
_SHAPE = compiled(r"(?:(?:\d+|[?*]|\[\s*\d+\s*\])\s*x\s*)+")
_DIMS = compiled(rf"\{{{GAP}{VALUE}{GAP}(?:,{GAP}{VALUE}{GAP})*\}}")
_NAMES_OUTSIDE_COMMENTS = compiled(rf"({VALUE})|//[^\r\n]*")
_ENTRY = compiled(rf"\{{{GAP}(?:[\w$.]+|{STRING}){GAP}[=,]")
_ELEMENTS = compiled(rf'(?:[^>"/]++|//[^\r\n]*+|{STRING})*+')

_ANGLES = r'<(?:[^<>"-]++|->?+|"[^"]*+"|ANGLES)*+>'
for _ in range(2):
    _ANGLES = _ANGLES.replace("ANGLES", _ANGLES)
_NAME_AND_BODY = rf"[#!]?+[\w$.-]++(?:{_ANGLES.replace('|ANGLES', '')})?+"
_WHOLE = compiled(rf"{_NAME_AND_BODY}(?: : [a-z]\w*+)?+(?=\s*+[^\s:/<])")
"""A guess at where a type or attribute ends. It only serves to find an earlier parse of the same
text, so a wrong guess costs time and changes nothing."""
_whole_type = compiled(rf"{_NAME_AND_BODY}(?!\s*+[/<])").match
_LONGEST_GUESS = 1000
_MARKS = frozenset("()[]<>,:=?*+|")
"""The characters that are a token whatever follows them."""
_name = cache(Name)

_OVER_VALUES = {"[": "SUBSCRIPTS", "(": "BOUNDS"}
"""The tokens for affine expressions over values, by how they start."""

_TYPE_WORDS = frozenset({"tensor", "memref", "vector", "complex", "tuple"})
_ATTRIBUTE_WORDS = _TYPE_WORDS | {
    "true", "false", "unit", "array", "dense", "dense_resource", "sparse", "strided", "distinct",
    "loc", "affine_map", "affine_set",
}  # fmt: skip
_DESCRIPTIONS = {
    "<VALUE>": "a value", "<TYPE>": "a type", "<NAMED_TYPE>": "a type", "<SHAPE>": "a shape",
    "<ATTRIBUTE>": "an attribute", "<DIALECT_ATTRIBUTE>": "an attribute", "<WORD>": "a name",
    "<DICTIONARY>": "an attribute dictionary", "<INTEGER>": "an integer", "<ALIAS>": "an alias",
    "<OP>": "an op", "<DIMS>": "values in braces",
    "<AFFINE>": "an affine map", "<BLOCK>": "a block's label",
}  # fmt: skip


class RegionText(NamedTuple):
    """Where a region's braces stand. It is read once the op's own syntax has been."""

    opening: int
    closing: int


@attribute_cache
def _scalar_type(word: str) -> Type | None:
    if integer := re.fullmatch(r"([su]?)i(\d{1,99})", word):
        return IntegerType(int(integer[2]), integer[1])
    return FloatType(word) if word in FORMATS else {"index": INDEX, "none": NoneType()}.get(word)


class Scanner:
    """Its methods take an offset in the text, and return what is there and where it ends."""

    def __init__(self, source: Source, memoize: bool) -> None:
        self.source = source
        self.text = source.text
        self.memoize = memoize
        self.actions = AttributeActions()
        self.names: list[str] = []
        """The `%names` of the statement so far."""
        self.compares_names = False
        """Whether the statement has subscripts or bounds, where equal names are one operand."""
        self._types: dict[str, Type] = {}
        """The types that were parsed, by their text."""
        self._attributes: dict[str, Attribute] = {}
        self._open_parses = 0
        self._closings: dict[int, int] | None = None
        self._table = table_of_file("attributes", "type", "attribute")

    def prefixed(self, name: str, start: int) -> tuple[str, Attribute, int]:
        """Reads what starts with `#name` or `!name`, and says what kind of token it is."""
        raise NotImplementedError

    def stripped(self, name: str, start: int) -> tuple[Attribute, int]:
        """Reads a declared attribute whose name may be left out."""
        raise NotImplementedError

    def scan(self, row: Row, offset: int) -> Token:
        text = self.text
        try:
            while (first := text[offset]) == " ":
                offset += 1
        except IndexError:
            first = END
        if first in row and first in _MARKS:
            return first, first, offset + 1
        if first == '"' and (end := lexemes.end_of_hex(text, offset)):
            if "<ELEMENTS>" not in row:
                return self._scan_literal(row, lexemes.IS_STRING, text[offset:end], offset, end)
            if text.startswith(">", end):
                return "<ELEMENTS>", text[offset:end], end
        match: Any = _lexeme(text, offset)
        kind = match.lastindex
        lexeme, end = match[kind], match.end()
        if kind == lexemes.IS_VALUE:
            if "<VALUE>" not in row:
                return NO_TOKEN
            self.names.append(lexeme)
            return "<VALUE>", _name(len(self.names) - 1), end
        if lexeme in row and lexeme:
            return lexeme, lexeme, end
        start = end - len(lexeme)
        try:
            if "<SHAPE>" in row and (shape := _SHAPE.match(text, start)):
                return "<SHAPE>", shape[0], shape.end()
            if "<ELEMENTS>" in row and (elements := _ELEMENTS.match(text, start)):
                return "<ELEMENTS>", elements[0], elements.end()
            if kind == lexemes.IS_WORD:
                return self._scan_word(row, lexeme, start, end)
            if kind in _LITERALS:
                return self._scan_literal(row, kind, lexeme, start, end)
            if kind == lexemes.IS_PREFIXED:
                return self._scan_prefixed(row, lexeme, start)
            if lexeme == "{":
                return self._scan_braces(row, start)
            return self._scan_mark(row, lexeme, start)
        except ValueError as error:
            raise self.error(start, str(error)) from None

    def _scan_word(self, row: Row, word: str, start: int, end: int) -> Token:
        if "<TYPE>" in row:
            if word in _TYPE_WORDS:
                return "<TYPE>", *self.type(start)
            if scalar := _scalar_type(word):
                if self.memoize:
                    self._types[word] = scalar
                return "<TYPE>", scalar, end
        if "<NAMED_TYPE>" in row and (scalar := _scalar_type(word)):
            return "<NAMED_TYPE>", scalar, end
        if "<AFFINE>" in row and word in ("affine_map", "affine_set"):
            return "<AFFINE>", *self._affine("affine", start, AffineActions())
        if "<BLOB>" in row:
            return "<BLOB>", self.actions.blob(word), end
        if "<LOCATION>" in row and word == "loc":
            return "<LOCATION>", *self.attribute(start)
        if "<WORD>" in row:
            return "<WORD>", word, end
        if "<ATTRIBUTE>" in row and (word in _ATTRIBUTE_WORDS or _scalar_type(word)):
            return "<ATTRIBUTE>", *self.attribute(start)
        return NO_TOKEN

    def _scan_literal(self, row: Row, kind: int, lexeme: str, start: int, end: int) -> Token:
        if "-" in row and lexeme[0] == "-":
            return "-", "-", start + 1
        key, value_of = _LITERALS[kind]
        if key in row:
            return key, value_of(lexeme), end
        if "<ATTRIBUTE>" in row and kind != lexemes.IS_BLOCK:
            return "<ATTRIBUTE>", *self.attribute(start)
        return NO_TOKEN

    def _scan_prefixed(self, row: Row, name: str, start: int) -> Token:
        if "<TYPE>" in row and name[0] == "!":
            return "<TYPE>", *self.type(start)
        if "<NAMED_TYPE>" in row or "<ALIAS>" in row:
            return self.prefixed(name, start)
        if "<ATTRIBUTE>" in row:
            return "<ATTRIBUTE>", *self.attribute(start)
        return self._scan_stripped(row, start)

    def _scan_mark(self, row: Row, mark: str, start: int) -> Token:
        """For a mark that the row does not take by itself, and so may start something longer."""
        if "<TYPE>" in row and mark in ("(", "!"):
            return "<TYPE>", *self.type(start)
        if (over_values := _OVER_VALUES.get(mark)) and (key := f"<{over_values}>") in row:
            self.compares_names = True
            return key, *self._affine(over_values.lower(), start, ValueActions(self.names))
        if "-" in row and mark[:1] == "-":
            return "-", "-", start + 1
        if "<ATTRIBUTE>" in row and mark in ("[", "("):
            return "<ATTRIBUTE>", *self.attribute(start)
        return self._scan_stripped(row, start) if mark == "<" else NO_TOKEN

    def _scan_stripped(self, row: Row, start: int) -> Token:
        for key in row:
            if key in STRIPPED:
                return key, *self.stripped(STRIPPED[key], start)
        return NO_TOKEN

    def _affine(self, what: str, start: int, actions: AffineActions) -> tuple[Any, int]:
        table = table_of_file("affine", "affine", "subscripts", "bounds")
        return self.parse(table, what, start, actions)

    def _scan_braces(self, row: Row, start: int) -> Token:
        if "<DIMS>" in row and (dims := _DIMS.match(self.text, start)):
            first = len(self.names)
            self.names += filter(None, _NAMES_OUTSIDE_COMMENTS.findall(dims[0]))
            return "<DIMS>", [*map(_name, range(first, len(self.names)))], dims.end()
        is_dictionary = "<DICTIONARY>" in row
        if "<REGION>" in row and not (is_dictionary and _ENTRY.match(self.text, start)):
            closing = self.closing(start)
            return "<REGION>", RegionText(start, closing), min(closing + 1, len(self.text))
        if is_dictionary or "<ATTRIBUTE>" in row:
            dictionary, end = self._once("attribute", start, self.closing(start) + 1)
            return "<DICTIONARY>" if is_dictionary else "<ATTRIBUTE>", dictionary, end
        return NO_TOKEN

    def closing(self, opening: int) -> int:
        if self._closings is None:
            self._closings = lexemes.match_braces(self.text)
        return self._closings.get(opening) or self.text.find("}", opening)

    def skip(self, offset: int) -> int:
        return SKIP.match(self.text, offset).end()  # type: ignore[union-attr]

    def type(self, start: int) -> tuple[Type, int]:
        guess = _whole_type(self.text, start, start + _LONGEST_GUESS)
        return self._once("type", start, guess.end() if guess else start)

    def attribute(self, start: int) -> tuple[Attribute, int]:
        if self.text.startswith("{", start):
            return self._once("attribute", start, self.closing(start) + 1)
        guess = _WHOLE.match(self.text, start, start + _LONGEST_GUESS)
        return self._once("attribute", start, guess.end() if guess else start)

    def _once(self, what: str, start: int, guessed_end: int) -> tuple[Any, int]:
        """Parses a type or an attribute, unless the text up to `guessed_end` was parsed before."""
        key = self.text[start : min(guessed_end, start + _LONGEST_GUESS)]
        known: dict[str, Any] = self._types if what == "type" else self._attributes
        if key in known:
            return known[key], guessed_end
        value, end = self.parse(self._table, what, start, self.actions)
        if end == guessed_end and self.memoize and len(key) < _LONGEST_GUESS:
            known[key] = value
        return value, end

    def parse(self, table: ParseTable, start: str, offset: int, actions: object) -> tuple[Any, int]:
        self._open_parses += 1
        try:
            if self._open_parses > MAX_DEPTH:
                raise ValueError(f"this nests deeper than the limit of {MAX_DEPTH}")
            return table.parse(start, self.scan, offset, actions)
        except Unexpected as unexpected:
            raise self.unexpected(unexpected.row, unexpected.offset) from None
        except ValueError as error:
            raise self.error(self.skip(offset), str(error)) from None
        finally:
            self._open_parses -= 1

    def read_custom_form(self, syntax: Syntax, offset: int, draft: Draft, name: str) -> int:
        """Reads the custom form of the op or attribute `name` into `draft`; returns its end."""
        path, values, end = self._tokens(syntax.table, offset, name)
        steps = syntax.known_steps.get(path)
        if steps is None or not self.memoize:
            steps = syntax.known_steps[path] = syntax.steps(path)
        values.append(None)  # For the options that are absent.
        for read, indices in steps:
            if type(indices) is tuple:
                read(draft, *fill(indices, values))
            else:
                read(draft, values[indices])
        return end

    def _tokens(
        self, table: ParseTable, offset: int, name: str
    ) -> tuple[tuple[int, ...], list[Any], int]:
        """Shifts tokens for as long as the statement goes on: a right-linear grammar reduces only
        at its end. Gives the state after each token, the tokens' values, and their end."""
        rows, text, names = table.rows, self.text, self.names
        row = rows[table.bounds["start"][0]]
        path: list[int] = []
        values: list[Any] = []
        value: Any
        while True:
            start = offset
            try:
                while (key := text[start]) == " ":
                    start += 1
            except IndexError:
                key = END
            if key in row and key in _MARKS:
                value, offset = key, start + 1
            elif END in row and (len(row) == 1 or _stops(text, start)):
                break
            elif key == "%" and "<VALUE>" in row and (match := _value(text, start)):
                spelling = match[0]
                key, value, offset = "<VALUE>", _name(len(names)), start + len(spelling)
                names.append(spelling)
            elif (
                "<TYPE>" in row
                and (match := _whole_type(text, start, start + _LONGEST_GUESS))
                and (value := self._types.get(spelling := match[0]))
                and spelling not in row
            ):
                key, offset = "<TYPE>", start + len(spelling)
            else:
                key, value, end = self.scan(row, start)
                if key not in row:
                    if END in row:
                        break
                    raise self.unexpected(row, offset, name and f" in '{name}'")
                offset = end
            path.append(state := row[key])
            values.append(value)
            row = rows[state]
        return tuple(path), values, offset

    def error(self, offset: int, message: str) -> IRError:
        return IRError(Location(self.source, offset), message)

    def unexpected(self, row: Row, offset: int, context: str = "") -> IRError:
        """The error for text that is none of what `row` accepts."""
        wanted = list(dict.fromkeys(_describe(key) for key in row if key != END))
        if "an attribute" in wanted or "<NAMED_TYPE>" in row:
            wanted = ["an attribute" if "an attribute" in wanted else "a type"]
        listed = f"{', '.join(wanted[:-1])} or {wanted[-1]}" if len(wanted) > 1 else wanted[0]
        match: Any = _lexeme(self.text, offset)
        found, start = match[match.lastindex], match.start(match.lastindex)
        if found == '"':
            return self.error(start, "this string is not closed on its line")
        hint = nearest(found, filter(str.isidentifier, row)) if found.isidentifier() else ""
        # What is lacking at the end of a line is shown there, and not at the next op.
        ends_line = "\n" in self.text[offset:start] and _stops(self.text, offset)
        message = f"expected {listed}{context}, but found {_describe_found(found)}{hint}"
        return self.error(offset if ends_line else start, message)


def _describe(key: str) -> str:
    if len(key) < 3 or key[0] != "<":
        return f"'{key}'"
    return _DESCRIPTIONS.get(key) or f"a {STRIPPED.get(key) or key[1:-1].lower()}"


def _describe_found(lexeme: str) -> str:
    if len(lexeme) == 1 and not lexeme.isprintable():
        if "\udc80" <= lexeme <= "\udcff":  # As `surrogateescape` keeps it.
            return f"the byte 0x{ord(lexeme) & 0xFF:X}, which is not UTF-8"
        if lexeme == "\x1b":
            return "a terminal's escape code, as in a log with colours"
        return f"the invisible character U+{ord(lexeme):04X}"
    return f"'{lexeme[:40]}'" if lexeme else "the end of the text"


_LITERALS: dict[int, tuple[str, Callable[[str], Any]]] = {
    lexemes.IS_FLOAT: ("<FLOAT>", float),
    lexemes.IS_INTEGER: ("<INTEGER>", lexemes.integer),
    lexemes.IS_STRING: ("<STRING>", lexemes.unquote),
    lexemes.IS_SYMBOL: ("<SYMBOL>", lambda lexeme: SymbolRef(lexemes.symbol_path(lexeme))),
    lexemes.IS_BLOCK: ("<BLOCK>", str),
}
