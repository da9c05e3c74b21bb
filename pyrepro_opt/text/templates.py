"""Lets lines that differ only in their symbols and strings share a parse, as a model's weights do.

Nothing here knows what an op does with a literal. A second line of the same form is parsed in full,
and the first parse is trusted only for the places where putting in the new words gives just that.
"""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from pyrepro_opt.ir.attributes import Attribute, StringAttr, SymbolRef, Type
from pyrepro_opt.ir.graph import NO_ATTRIBUTES
from pyrepro_opt.text.lexemes import WORD
from pyrepro_opt.text.recipe import Recipe
from pyrepro_opt.text.regexes import compiled

_LITERAL = compiled(rf'(@{WORD}|"[^"\n]*+")')
_MOST_PARTS = 100
"""An alias can stand for an attribute of any size."""


class _Template:
    def __init__(self, recipe: Recipe, literals: list[str]) -> None:
        self.recipe = recipe
        self.literals = literals
        self.words = [each.strip('@"') for each in literals]
        self.fixed = set(range(len(literals)))
        """The places of the literals that may not be replaced."""
        self.keys: set[str] = set()
        """Those of the properties and attributes that the others go into."""

    def filled(self, literals: list[str], keys: Container[str]) -> Recipe | None:
        words: dict[str, str] = {}
        for old, literal, first in zip(self.words, literals, self.literals, strict=True):
            word = literal.strip('@"')
            if words.setdefault(old, word) != word or not word or literal[0] != first[0]:
                return None
        recipe, within = self.recipe, _Replacer(words).within
        try:
            properties = {k: within(v) if k in keys else v for k, v in recipe.properties.items()}
            attributes = {k: within(v) if k in keys else v for k, v in recipe.attributes.items()}
        except ValueError:  # A full parse says what is wrong, if anything is.
            return None
        return recipe.having(properties, attributes or NO_ATTRIBUTES)

    def learn(self, literals: list[str], recipe: Recipe) -> None:
        first = {**self.recipe.properties, **self.recipe.attributes}
        if (guess := self.filled(literals, first)) and _parts(guess) == _parts(recipe):
            self.fixed -= {at for at, each in enumerate(literals) if each != self.literals[at]}
            now = {**recipe.properties, **recipe.attributes}
            self.keys |= {key for key, value in now.items() if value is not first[key]}


class Templates:
    """Each takes a line without its `%names`."""

    def __init__(self) -> None:
        self._by_form: dict[tuple[str, ...], _Template] = {}

    def recipe_for(self, line: str) -> Recipe | None:
        form, literals = _split(line)
        if (template := self._by_form.get(form)) is None:
            return None
        for place in template.fixed:
            if literals[place] != template.literals[place]:
                return None
        return template.filled(literals, template.keys)

    def learn(self, line: str, recipe: Recipe) -> None:
        form, literals = _split(line)
        if template := self._by_form.get(form):
            template.learn(literals, recipe)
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
