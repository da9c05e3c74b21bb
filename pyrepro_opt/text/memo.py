"""Spares the parse of a statement that differs from an earlier one only in its names, or
also in its shaped types and one literal: a symbol, or the value of an integer."""

from __future__ import annotations

from collections.abc import Callable

from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.text.lexemes import ANGLED, GAP, NAMES, WORD, compiled
from pyrepro_opt.text.marks import BLANK_NAME, REGION_HOLE
from pyrepro_opt.text.recipe import Blank, Statement
from pyrepro_opt.text.scanner import Known, RegionText, Scanner, leaf_attribute
from pyrepro_opt.text.stencil import Stencil, blank_like

_NEXT = r"%\w++ =|[}^]|[a-z_]\w*+\.\w|return\b|%[\w$.:%, -]++=|\"[\w.]++\"\(|\Z"
LINE = compiled(rf"([^\n]{{1,2000}}+)(?:(?:(?<=\{{)|(?<=\{{\r))()|\n *+(?:|{GAP})(?={_NEXT}))")
"""A line that ends a statement, up to the next one. Or, with the second group, one that ends with
a brace. It is only a guess: a line is remembered if its parse ended just there."""
_SPELLED_TYPES = compiled(rf"((?:tensor|memref|vector|![\w.]++){ANGLED})")
_SYMBOL = compiled(f"(@{WORD})")
_LAST_INTEGER = compiled(r"(\D*+)(?<= )(\d{1,19})( : \w++\r?)")
_MOST_LINES = 10_000
_Outline = tuple[str, ...]
"""The pieces of a key around its spelled types, with a mark in place of its literal."""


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
        if "//" in line[1] or not scanner.is_surely_region(opening):
            break
        text += REGION_HOLE  # That tells it from a `{}`.
        regions.append(RegionText(opening, start := scanner.closing(opening)))
    return "", [], 0


Line = tuple[Statement | None, list[str], int, str]
"""A line's statement if that is known, its names, where in it the op is named, and its key."""


class Memo:
    """For one default dialect. A key is a statement's text with a line end for each name."""

    def __init__(self, scanner: Scanner) -> None:
        self.lines: dict[str, Line] = {}
        """By their very text. Names start over in each function, so those repeat too."""
        self.statements: dict[str, Statement] = {}
        """By their key."""
        self._scanner = scanner
        self._stencils: dict[_Outline, Stencil | None] = {}
        self._seen: set[_Outline] = set()

    def look_up(self, text: str, start: int) -> Line:
        """`text` stands at `start`, but for the inside of its regions."""
        pieces = NAMES.split(text)
        key, names = "\n".join(pieces[::2]), pieces[1::2]
        statement = exact = self.statements.get(key)
        if not (statement or (statement := self._from_stencil(key, start))):
            return None, names, 0, key
        column = text.find(statement.spelling, text.find("=") if statement.groups else 0)
        if "#" in text[:column]:  # A use can be `%a#1`, but a result cannot.
            return None, names, 0, key
        line = statement, names, column, key
        if exact and len(self.lines) < _MOST_LINES:
            self.lines[text] = line
        return line

    def _from_stencil(self, key: str, start: int) -> Statement | None:
        outline, spelled, literal = _taken_apart(key)
        if stencil := self._stencils.get(outline):
            try:
                types = self._scanner.types_spelled(spelled, start)
                return None if types is None else stencil.filled(types, literal)
            except (IRError, ValueError):  # A parse locates the fault.
                return None
        return None

    def add_stencil(self, key: str, read_again: Callable[[Known], Statement]) -> None:
        """Makes one at the second statement of an outline. `read_again` parses that once more,
        and takes its types and its literal from the function that it is given."""
        outline, spelled, literal = _taken_apart(key)
        if outline in self._stencils or outline not in self._seen:  # Many are the only one.
            self._seen.add(outline)
            return
        types_met: list[str] = []
        literals_met: list[str] = []

        def blank_for(text: str) -> Attribute | None:
            if text in spelled:
                types_met.append(text)
                return Blank(len(types_met) - 1)
            if literal and text.partition(" ")[0] == literal:
                literals_met.append(text)
                return blank_like(leaf_attribute(text))
            return None

        try:
            statement = read_again(blank_for)
        except IRError:  # It is spelled for the older MLIR.
            self._stencils[outline] = None
            return
        # Any others are inside of attributes, other types or comments.
        has_all = types_met == spelled and len(literals_met) == bool(literal)
        self._stencils[outline] = Stencil(statement) if has_all else None


def _taken_apart(key: str) -> tuple[_Outline, list[str], str]:
    """A key's outline; the types that it spells; and its literal, if it has just one."""
    literal = ""
    if "<" not in key and (integer := _LAST_INTEGER.fullmatch(key)):
        return (integer[1] + BLANK_NAME * 2 + integer[3],), [], integer[2]
    if "@" in key and len(around := _SYMBOL.split(key)) == 3:
        key, literal = around[0] + BLANK_NAME + around[2], around[1]
    pieces = _SPELLED_TYPES.split(key)
    return tuple(pieces[::2]), pieces[1::2], literal
