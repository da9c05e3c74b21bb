"""Reads the language of syntax strings into a tree, and a directive's grammar into a pattern."""

from __future__ import annotations

from functools import cache

from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.text.pattern import (
    COMMA,
    NOTHING,
    Alternation,
    Concatenation,
    Repetition,
    Terminal,
    TokenPattern,
)
from pyrepro_opt.text.table import Unexpected, table_of_file

SPACING = ("", " ", "\\n", "\n")
"""Literals that only shape the printed text."""


class Term(NamedTuple):
    kind: str
    """The rule of `syntax.lark` that made it."""
    text: str = ""
    parts: tuple[Term, ...] = ()
    is_anchor: bool = False


class _Terms:
    def choice(self, *parts: Term) -> Term:
        return Term("choice", "", parts) if len(parts) > 1 else parts[0]

    def sequence(self, *parts: Term) -> Term:
        return Term("sequence", "", parts)

    def literal(self, text: str) -> Term:
        return Term("literal", text[1:-1])

    def keyword(self, text: str) -> Term:
        return Term("keyword", text[1:-1])

    def token(self, text: str) -> Term:
        return Term("token", text)

    def field(self, text: str) -> Term:
        return Term("field", text[1:])

    def call(self, name: str, *arguments: Term) -> Term:
        return Term("call", name.rstrip("("), arguments)

    def anchor(self, term: Term) -> Term:
        return term._replace(is_anchor=True)

    def repeat(self, term: Term, how: str) -> Term:
        if how != "?":
            return Term("repeat", how, (term,))
        options = term.parts if term.kind == "choice" else (term,)
        return Term("choice", "", (*options, Term("sequence")))


@cache
def read_notation(text: str) -> Term:
    try:
        term: Term = table_of_file("syntax", "choice").parse_text("choice", text, _Terms())
    except Unexpected as error:
        raise TypeError(f"cannot read the syntax {text!r} at {text[error.offset :]!r}") from None
    return term


def token_key(name: str) -> str:
    """The key of a kind of token. A declared name stands for that attribute's body."""
    if name[0] in "#!":
        name = f"{'ATTR' if name[0] == '#' else 'TYPE'}__{name[1:].replace('.', '__').upper()}"
    return f"<{name}>"


STRIPPED: dict[str, str] = {}
"""The declared name behind each such key."""


def repeated(item: TokenPattern, how: str) -> TokenPattern:
    return Repetition(item, COMMA if how[0] == "," else NOTHING, can_be_empty=how[-1] == "*")


@cache
def pattern_of(grammar: str) -> TokenPattern:
    return _pattern(read_notation(grammar))


def _pattern(term: Term) -> TokenPattern:
    parts = [_pattern(part) for part in term.parts]
    match term.kind:
        case "sequence":
            return Concatenation(*parts)
        case "choice":
            return Alternation(*parts)
        case "repeat":
            return repeated(parts[0], term.text)
        case "literal" | "keyword":
            return Terminal(term.text, captures=term.kind == "keyword")
        case "token":
            if term.text[0] in "#!":
                STRIPPED[token_key(term.text)] = term.text
            return Terminal(token_key(term.text), captures=True)
    raise TypeError(f"a grammar has tokens only, not the {term.kind} '{term.text}'")
