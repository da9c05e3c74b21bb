"""Spares the parse of a statement that differs from an earlier one only in its names, or
also in its shaped types and its symbol."""

from __future__ import annotations

from collections.abc import Callable

from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.text.lexemes import ANGLED, GAP, WORD, compiled
from pyrepro_opt.text.recipe import Blank, Statement
from pyrepro_opt.text.scanner import Known, RegionText, Scanner
from pyrepro_opt.text.stencil import BLANK_NAME, BLANK_SYMBOL, Stencil

_NEXT = r"%\w++ =|[}^]|[a-z_]\w*+\.\w|return\b|%[\w$.:%, -]++=|\"[\w.]++\"\(|\Z"
LINE = compiled(rf"([^\n]{{1,2000}}+)(?:(?:(?<=\{{)|(?<=\{{\r))()|\n *+(?:|{GAP})(?={_NEXT}))")
"""A line that ends a statement, up to the next one. Or, with the second group, one that ends with
a brace. It is only a guess: a line is remembered if its parse ended just there."""
_SPELLED_TYPES = compiled(rf"((?:tensor|memref|vector|![\w.]++){ANGLED})")
_SYMBOL = compiled(f"@({WORD})")
_Outline = tuple[str, ...]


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
        self._stencils: dict[_Outline, Stencil | None] = {}
        self._seen: set[_Outline] = set()

    def from_stencil(self, key: str, start: int) -> Statement | None:
        """The statement at `start`, if earlier ones differed only in their types and symbol."""
        outline, spelled, symbol = _taken_apart(key)
        if stencil := self._stencils.get(outline):
            types = self._scanner.types_spelled(spelled, start)
            return None if types is None else stencil.filled(types, symbol)
        return None

    def add_stencil(self, key: str, read_again: Callable[[Known], Statement]) -> None:
        """`read_again` is told what each text stands for, and so can be handed blanks."""
        outline, spelled, symbol = _taken_apart(key)
        if outline in self._stencils or outline not in self._seen:  # Many are the only one.
            self._seen.add(outline)
            return
        types_met: list[str] = []
        symbols_met: list[str] = []

        def blank_for(text: str) -> Attribute | None:
            if text == f"@{symbol}":
                symbols_met.append(text)
                return BLANK_SYMBOL
            if text in spelled:
                types_met.append(text)
                return Blank(len(types_met) - 1)
            return None

        statement = read_again(blank_for)
        # Any others are inside of attributes, other types or comments.
        has_all = types_met == spelled and len(symbols_met) == bool(symbol)
        self._stencils[outline] = Stencil(statement) if has_all else None


def _taken_apart(key: str) -> tuple[_Outline, list[str], str]:
    """What is left of a key; the types that it spells; and its symbol, if it has just one."""
    symbol = ""
    if "@" in key and len(around := _SYMBOL.split(key)) == 3:
        key, symbol = around[0] + BLANK_NAME + around[2], around[1]
    pieces = _SPELLED_TYPES.split(key)
    return tuple(pieces[::2]), pieces[1::2], symbol
