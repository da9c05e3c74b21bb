"""Lets lines that differ only in their symbols and strings share a parse, as a model's weights do.

Nothing here knows what an op does with a literal. A second line of the same form is parsed in full,
and the first parse is trusted only for the places where putting in the new words gives just that.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pyrepro_opt.ir.attributes import Attribute, StringAttr, SymbolRef, Type
from pyrepro_opt.text.lexemes import WORD
from pyrepro_opt.text.recipe import Recipe
from pyrepro_opt.text.regexes import compiled

_LITERAL = compiled(rf'((?<=@){WORD}|"[^"\n]*+")')
_MOST_PARTS = 100
"""An alias can stand for an attribute of any size."""


class _Template:
    def __init__(self, recipe: Recipe, literals: list[str]) -> None:
        self.recipe = recipe
        self.literals = literals
        self.trusted: set[int] = set()
        """The places of the literals that may be replaced."""

    def differences(self, literals: list[str]) -> set[int]:
        return {place for place, each in enumerate(literals) if each != self.literals[place]}

    def filled(self, literals: list[str]) -> Recipe | None:
        words: dict[str, str] = {}
        for old, new in zip(self.literals, literals, strict=True):
            word = new.strip('"')
            if words.setdefault(old.strip('"'), word) != word or not word:
                return None
        first, replacer = self.recipe, _Replacer(words)
        try:
            return first.having(*map(replacer.in_each, (first.properties, first.attributes)))
        except ValueError:  # A full parse says what is wrong, if anything is.
            return None


class Templates:
    """Each takes a line without its `%names`."""

    def __init__(self) -> None:
        self._by_form: dict[tuple[str, ...], _Template] = {}

    def recipe_for(self, line: str) -> Recipe | None:
        form, literals = _split(line)
        template = self._by_form.get(form)
        is_known = template and template.differences(literals) <= template.trusted
        return template.filled(literals) if template and is_known else None

    def learn(self, line: str, recipe: Recipe) -> None:
        form, literals = _split(line)
        if template := self._by_form.get(form):
            if (guess := template.filled(literals)) and _parts(guess) == _parts(recipe):
                template.trusted |= template.differences(literals)
        elif literals:
            self._by_form[form] = _Template(recipe, literals)


def _split(line: str) -> tuple[tuple[str, ...], list[str]]:
    pieces = _LITERAL.split(line) if "\\" not in line and ("@" in line or '"' in line) else [line]
    return tuple(pieces[::2]), pieces[1::2]


def _parts(recipe: Recipe) -> list[object]:
    return [getattr(recipe, name) for name in Recipe.__slots__]


class _Replacer:
    """Puts other words in the strings and symbols of attributes."""

    def __init__(self, words: dict[str, str]) -> None:
        self.words = words
        self.left = _MOST_PARTS

    def in_each(self, entries: Mapping[str, Attribute]) -> Mapping[str, Attribute]:
        return {key: self.within(value) for key, value in entries.items()} if entries else entries

    def within(self, part: Any) -> Any:
        kind, words = type(part), self.words
        if kind is StringAttr:
            return StringAttr(words[part.value], part.type) if part.value in words else part
        if kind is SymbolRef:
            return SymbolRef(tuple(map(words.get, part.path, part.path)))
        if kind is not tuple and (isinstance(part, Type) or not isinstance(part, Attribute)):
            return part
        old = part if kind is tuple else part.parameters()
        self.left -= len(old) + 1
        if self.left < 0:
            raise ValueError("a full parse is quicker")
        new = tuple(map(self.within, old))
        return part if new == old else new if kind is tuple else kind(*new)
