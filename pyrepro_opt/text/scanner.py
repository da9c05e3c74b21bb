"""Gives the grammars their tokens. A whole type, attribute, blob or region is one token.

What a piece of text is depends on what may stand there, so the scanner is handed the parser's
row of actions, whose keys are the tokens that it can take next. Each distinct type and
attribute is parsed once.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple

from pyrepro_opt.ir.attributes import Attribute, SymbolRef, Type
from pyrepro_opt.ir.caches import attribute_cache
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.diagnostics import IRError, Location, Source, nearest
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.floats import FORMATS
from pyrepro_opt.ir.kinds import fitted
from pyrepro_opt.ir.types import INDEX, FloatType, IntegerType, NoneType
from pyrepro_opt.text import lexemes
from pyrepro_opt.text.actions import AffineActions, AttributeActions, ValueActions
from pyrepro_opt.text.lexemes import GAP, LEXEME, SKIP, STRING, VALUE, compiled
from pyrepro_opt.text.notation import STRIPPED
from pyrepro_opt.text.pattern import fill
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

_STOPS = compiled(GAP + lexemes.NEXT_STATEMENT)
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
_WHOLE_TYPE = compiled(rf"{_NAME_AND_BODY}(?!\s*+[/<])")
_LONGEST_GUESS = 1000
_WORD_OR_TYPE = rf"!?[\w.]++(?:{lexemes.ANGLED})?+(?![$-]|\s*+[/<])"
_LEAF = rf"@{lexemes.WORD}(?!\s*+(?:::|/))|\d{{1,19}} : (?:index|i\d\d?)(?![\w$.])"
_PUNCTUATION = r"[][(),:=]|->"
_COMMON = compiled(rf" *+(?:({_PUNCTUATION})|({VALUE})|(?!\d)({_WORD_OR_TYPE})|({_LEAF})|())").match
"""The tokens that nine in ten are, on the same line. Its groups are these classes:"""
_MARK, _VALUE, _WORD, _SYMBOL_OR_INTEGER = range(1, 5)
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


def _leaf(text: str, row: Row) -> tuple[str, Attribute] | None:
    """The token for a symbol of one part, or for an integer with its type. None where it takes
    a parse to tell, as where an integer may also stand bare, or does not fit its type."""
    if text[0] == "@":
        return ("<SYMBOL>", SymbolRef((text[1:],))) if "<SYMBOL>" in row else None
    if "<ATTRIBUTE>" not in row or "<INTEGER>" in row:
        return None
    digits, _, word = text.partition(" : ")
    type: Any = _scalar_type(word)
    try:
        return "<ATTRIBUTE>", IntegerAttr(fitted(int(digits), type), type)
    except ValueError:
        return None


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
        self._known: dict[str, Any] = {}
        """The types and attributes that were parsed, by their text."""
        self._open_parses = 0
        self._attributes = table_of_file("attributes", "type", "attribute")

    def prefixed(self, name: str, start: int) -> tuple[str, Attribute, int]:
        """Reads what starts with `#name` or `!name`, and says what kind of token it is."""
        raise NotImplementedError

    def stripped(self, name: str, start: int) -> tuple[Attribute, int]:
        """Reads a declared attribute whose name may be left out."""
        raise NotImplementedError

    def scan(self, row: Row, offset: int) -> Token:
        match: Any = LEXEME.match(self.text, offset)
        kind = match.lastindex
        lexeme = match[kind]
        if kind == lexemes.IS_VALUE:
            if "<VALUE>" not in row:
                return NO_TOKEN
            self.names.append(lexeme)
            return "<VALUE>", _name(len(self.names) - 1), match.end()
        if lexeme in row and lexeme:
            return lexeme, lexeme, match.end()
        try:
            return self._scan_more(row, kind, lexeme, match.start(kind))
        except ValueError as error:
            raise self.error(match.start(kind), str(error)) from None

    def _scan_more(self, row: Row, kind: int, lexeme: str, start: int) -> Token:
        text, end = self.text, start + len(lexeme)
        if "<TYPE>" in row and self._starts_type(kind, lexeme):
            return "<TYPE>", *self.type(start)
        if lexeme == "{" and (token := self._scan_braces(row, start)):
            return token
        if "<SHAPE>" in row and (shape := _SHAPE.match(text, start)):
            return "<SHAPE>", shape[0], shape.end()
        if "<ELEMENTS>" in row and (elements := _ELEMENTS.match(text, start)):
            return "<ELEMENTS>", elements[0], elements.end()
        if kind == lexemes.IS_WORD:
            if "<NAMED_TYPE>" in row and (scalar := _scalar_type(lexeme)):
                return "<NAMED_TYPE>", scalar, end
            if "<AFFINE>" in row and lexeme in ("affine_map", "affine_set"):
                return "<AFFINE>", *self._affine("affine", start, AffineActions())
            if "<BLOB>" in row:
                return "<BLOB>", self.actions.blob(lexeme), end
            if "<LOCATION>" in row and lexeme == "loc":
                return "<LOCATION>", *self.attribute(start)
        elif (over_values := _OVER_VALUES.get(lexeme)) and (key := f"<{over_values}>") in row:
            self.compares_names = True
            return key, *self._affine(over_values.lower(), start, ValueActions(self.names))
        elif lexeme[:1] == "-" and "-" in row:
            return "-", "-", start + 1
        elif kind == lexemes.IS_PREFIXED and ("<NAMED_TYPE>" in row or "<ALIAS>" in row):
            return self.prefixed(lexeme, start)
        if (simple := _SIMPLE.get(kind)) and simple[0] in row:
            return simple[0], simple[1](lexeme), end
        if "<ATTRIBUTE>" in row and self._starts_attribute(kind, lexeme):
            return "<ATTRIBUTE>", *self.attribute(start)
        if lexeme == "<" or kind == lexemes.IS_PREFIXED:
            for key in row:
                if key in STRIPPED:
                    return key, *self.stripped(STRIPPED[key], start)
        return NO_TOKEN

    def _affine(self, what: str, start: int, actions: AffineActions) -> tuple[Any, int]:
        table = table_of_file("affine", "affine", "subscripts", "bounds")
        return self.parse(table, what, start, actions)

    def _scan_braces(self, row: Row, start: int) -> Token | None:
        if "<DIMS>" in row and (dims := _DIMS.match(self.text, start)):
            first = len(self.names)
            self.names += filter(None, _NAMES_OUTSIDE_COMMENTS.findall(dims[0]))
            return "<DIMS>", [*map(_name, range(first, len(self.names)))], dims.end()
        is_dictionary = "<DICTIONARY>" in row
        if "<REGION>" in row and not (is_dictionary and _ENTRY.match(self.text, start)):
            closing = self.closing(start)
            return "<REGION>", RegionText(start, closing), min(closing + 1, len(self.text))
        if is_dictionary:
            return "<DICTIONARY>", *self._once("attribute", start, self.closing(start) + 1)
        return None

    def _starts_type(self, kind: int, lexeme: str) -> bool:
        if kind == lexemes.IS_WORD:
            return lexeme in _TYPE_WORDS or _scalar_type(lexeme) is not None
        return lexeme[:1] in ("!", "(")

    def _starts_attribute(self, kind: int, lexeme: str) -> bool:
        if kind == lexemes.IS_WORD:
            return lexeme in _ATTRIBUTE_WORDS or _scalar_type(lexeme) is not None
        return lexemes.IS_PREFIXED <= kind <= lexemes.IS_SYMBOL or lexeme in ("[", "{", "(")

    @cached_property
    def _closing(self) -> dict[int, int]:
        return lexemes.match_braces(self.text)

    def closing(self, opening: int) -> int:
        return self._closing.get(opening) or self.text.find("}", opening)

    def skip(self, offset: int) -> int:
        return SKIP.match(self.text, offset).end()  # type: ignore[union-attr]

    def type(self, start: int) -> tuple[Type, int]:
        guess = _WHOLE_TYPE.match(self.text, start, start + _LONGEST_GUESS)
        return self._once("type", start, guess.end() if guess else start)

    def attribute(self, start: int) -> tuple[Attribute, int]:
        if self.text.startswith("{", start):
            return self._once("attribute", start, self.closing(start) + 1)
        guess = _WHOLE.match(self.text, start, start + _LONGEST_GUESS)
        return self._once("attribute", start, guess.end() if guess else start)

    def _once(self, what: str, start: int, guessed_end: int) -> tuple[Any, int]:
        """Parses a type or an attribute, unless the text up to `guessed_end` was parsed before."""
        key = self.text[start : min(guessed_end, start + _LONGEST_GUESS)]
        if known := self._known.get(key):
            return known, guessed_end
        value, end = self.parse(self._attributes, what, start, self.actions)
        if end == guessed_end and self.memoize and len(key) < _LONGEST_GUESS:
            self._known[key] = value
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
        rows, text, names, known = table.rows, self.text, self.names, self._known.get
        row = rows[table.bounds["start"][0]]
        path: list[int] = []
        values: list[Any] = []
        while len(row) > 1 or END not in row:
            match: Any = _COMMON(text, offset)
            kind = match.lastindex
            value = key = match[kind]
            if kind == _MARK and key in row:
                offset = match.end()
            elif END in row and _STOPS.match(text, offset):
                break
            elif kind == _VALUE and "<VALUE>" in row:
                names.append(key)
                key, value, offset = "<VALUE>", _name(len(names) - 1), match.end()
            elif kind == _WORD and key in row:
                offset = match.end()
            elif kind == _WORD and "<TYPE>" in row and isinstance(value := known(key), Type):
                key, offset = "<TYPE>", match.end()
            elif kind == _SYMBOL_OR_INTEGER and (leaf := _leaf(key, row)):
                (key, value), offset = leaf, match.end()
            else:
                key, value, end = self.scan(row, offset)
                if key not in row:
                    if END in row:
                        break
                    raise self.unexpected(row, offset, f" in '{name}'")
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
        match: Any = LEXEME.match(self.text, offset)
        found, start = match[match.lastindex], match.start(match.lastindex)
        if found == '"':
            return self.error(start, "this string is not closed on its line")
        hint = nearest(found, filter(str.isidentifier, row)) if found.isidentifier() else ""
        # What is lacking at the end of a line is shown there, and not at the next op.
        ends_line = "\n" in self.text[offset:start] and _STOPS.match(self.text, offset)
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


_SIMPLE: dict[int, tuple[str, Callable[[str], Any]]] = {
    lexemes.IS_WORD: ("<WORD>", str),
    lexemes.IS_FLOAT: ("<FLOAT>", float),
    lexemes.IS_INTEGER: ("<INTEGER>", lexemes.integer),
    lexemes.IS_STRING: ("<STRING>", lexemes.unquote),
    lexemes.IS_SYMBOL: ("<SYMBOL>", lambda lexeme: SymbolRef(lexemes.symbol_path(lexeme))),
    lexemes.IS_BLOCK: ("<BLOCK>", str),
}
