"""Reads the language of syntax strings into a tree, and a directive's grammar into a pattern.

    choice:   sequence ("|" sequence)*
    sequence: item*
    item:     `literal` | 'keyword' | TOKEN | $field | name | name(choice, ...) | (choice)
            | item "^" | item ("?" | "*" | "+" | ",*" | ",+")

Each call reads the syntax of every op that it meets, so this descends by hand: LALR tables took
2% of planning a model.
"""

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
from pyrepro_opt.text.regexes import compiled

SPACING = ("", " ", "\\n", "\n")
"""Literals that only shape the printed text."""


class Term(NamedTuple):
    kind: str
    """choice, sequence, literal, keyword, token, field, call or repeat."""
    text: str = ""
    parts: tuple[Term, ...] = ()
    is_anchor: bool = False


_WORD = compiled(r"`[^`]*`|'[^']+'|[A-Z_]+|[#!][\w.]+|\$\w+|[a-z][\w.-]*\(?|,?[*+]|\S")
_MARKS = frozenset({"^", "?", "*", "+", ",*", ",+"})


@cache
def read_notation(text: str) -> Term:
    words = ["", *_WORD.findall(text)[::-1]]
    try:
        term = _choice(words)
        if words[-1]:
            raise ValueError("no item starts so")
    except ValueError as error:
        rest = " ".join(words[:0:-1])
        raise TypeError(f"cannot read the syntax {text!r} at {rest!r}: {error}") from None
    return term


def _choice(words: list[str]) -> Term:
    """Takes words from the end of the list, up to one that it has no use for."""
    options = [_sequence(words)]
    while words[-1] == "|":
        words.pop()
        options.append(_sequence(words))
    return Term("choice", "", tuple(options)) if len(options) > 1 else options[0]


def _sequence(words: list[str]) -> Term:
    items: list[Term] = []
    while word := words[-1]:
        if word[-1] == "(":
            items.append(_bracketed(words))
            continue
        if items and word in _MARKS:
            items[-1] = _marked(items[-1], word)
        elif len(word) > 1 and word[0] in "`'":
            items.append(Term("literal" if word[0] == "`" else "keyword", word[1:-1]))
        elif len(word) > 1 and word[0] == "$":
            items.append(Term("field", word[1:]))
        elif word[0].islower():
            items.append(Term("call", word))
        elif word.isidentifier() or (len(word) > 1 and word[0] in "#!"):
            items.append(Term("token", word))
        else:
            break
        words.pop()
    return Term("sequence", "", tuple(items))


def _bracketed(words: list[str]) -> Term:
    """A group or a call."""
    opening = words.pop()
    parts = [_choice(words)]
    while words[-1] == "," and opening != "(":
        words.pop()
        parts.append(_choice(words))
    if words[-1] != ")":
        raise ValueError("it lacks a ')'")
    words.pop()
    return parts[0] if opening == "(" else Term("call", opening[:-1], tuple(parts))


def _marked(term: Term, mark: str) -> Term:
    if mark == "^":
        return term._replace(is_anchor=True)
    if mark != "?":
        return Term("repeat", mark, (term,))
    options = term.parts if term.kind == "choice" else (term,)
    return Term("choice", "", (*options, Term("sequence")))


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
