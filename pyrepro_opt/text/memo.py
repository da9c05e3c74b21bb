"""Spares the parse of a statement that differs from an earlier one only in names and types."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy

from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.text.lexemes import ANGLED, GAP, compiled
from pyrepro_opt.text.recipe import Blank, Recipe, RegionRecipe
from pyrepro_opt.text.scanner import RegionText, Scanner, TypeOf

_NEXT = r"%\w++ =|[}^]|[a-z_]\w*+\.\w|return\b|%[\w$.:%, -]++=|\"[\w.]++\"\(|\Z"
LINE = compiled(rf"([^\n]{{1,2000}}+)(?:(?:(?<=\{{)|(?<=\{{\r))()|\n *+(?:|{GAP})(?={_NEXT}))")
"""A line that ends a statement, up to the next one. Or, with the second group, one that ends with
a brace. It is only a guess: a line is remembered if its parse ended just there."""
_SPELLED_TYPES = compiled(rf"((?:tensor|memref|vector|![\w.]++){ANGLED})")


class Statement:
    """An op's text, less its names, the inside of its regions, and its place in the file."""

    __slots__ = (
        "groups",
        "origin",
        "recipe",
        "regions",
        "repeats_exactly",
        "spelling",
        "successors",
    )

    def __init__(
        self,
        recipe: Recipe,
        spelling: str,
        groups: Sequence[int],
        origin: Attribute | None,
        regions: Sequence[RegionRecipe],
        successors: Sequence[str],
    ) -> None:
        """`spelling` is the op's name as written, and `groups` says how many results each of its
        first names stands for."""
        self.recipe = recipe
        self.spelling = spelling
        self.groups = groups
        self.origin = origin
        self.regions = regions
        self.successors = successors
        self.repeats_exactly = False
        """Whether the verifier would find in a repeat of it just what it finds in the first."""


def around_regions(scanner: Scanner, start: int) -> tuple[str, list[RegionText], int]:
    """The text of a statement whose regions open at line ends, less what is inside them; where
    they stand; and where the next statement starts. The text is empty if it is not laid out so."""
    text = ""
    regions: list[RegionText] = []
    while line := LINE.match(scanner.text, start):
        text += line[1]
        if line.lastindex == 1:
            return text, regions, line.end()
        opening = line.end() - 1 - (text[-1] == "\r")
        if not scanner.is_surely_region(opening):
            break
        regions.append(RegionText(opening, start := scanner.closing(opening)))
    return "", [], 0


class Memo:
    """For one default dialect. A key is a statement's text with a line end for each name."""

    def __init__(self, scanner: Scanner) -> None:
        self.statements: dict[str, Statement] = {}
        self._scanner = scanner
        self._with_blanks: dict[tuple[str, ...], Statement | None] = {}
        """By the pieces of a key around its types."""
        self._seen: set[tuple[str, ...]] = set()

    def retyped(self, key: str, start: int) -> tuple[Statement | None, Sequence[Type]]:
        """An earlier statement with the same key but for its types, and those at `start`."""
        pieces = _SPELLED_TYPES.split(key)
        earlier = self._with_blanks.get(tuple(pieces[::2]))
        if earlier and (types := self._scanner.types_spelled(pieces[1::2], start)):
            return earlier, types
        return None, ()

    def add_with_blanks(self, key: str, read_again: Callable[[TypeOf], Recipe]) -> None:
        """`read_again` is told which type a text spells, and so can be handed blanks."""
        pieces = _SPELLED_TYPES.split(key)
        outline, spelled = tuple(pieces[::2]), pieces[1::2]
        if outline not in self._seen:  # Most have a symbol or a number of their own.
            self._seen.add(outline)
            return
        met: list[str] = []

        def blank_for(text: str) -> Type | None:
            if text not in spelled:
                return None
            met.append(text)
            return Blank(len(met) - 1)

        if outline not in self._with_blanks:
            statement = copy(self.statements[key])
            statement.recipe, statement.repeats_exactly = read_again(blank_for), False
            # The others are inside of attributes, other types or comments.
            self._with_blanks[outline] = statement if met == spelled else None
