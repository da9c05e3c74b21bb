"""A parser that also records how the text was written, so that `patch.py` can keep it so: the
user's names for values and blocks, and where each op, label and region stands."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pyrepro_opt.ir.diagnostics import Source
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.text.lexemes import LEXEME
from pyrepro_opt.text.parser import Parser
from pyrepro_opt.text.recipe import Parameters, Recipe
from pyrepro_opt.text.scanner import RegionText
from pyrepro_opt.text.scope import LabelScope


class TextRange(NamedTuple):
    """The offsets of a first character, and of the one after the last."""

    start: int
    end: int


def lexemes_in(text: str, start: int, end: int) -> Iterator[TextRange]:
    while match := LEXEME.match(text, start, end):
        extent = TextRange(*match.span(match.lastindex or 0))
        if extent.start == end:
            return
        yield extent
        start = extent.end


class VerbatimParser(Parser):
    def __init__(self, source: Source, allow_unregistered: bool) -> None:
        super().__init__(source, True, allow_unregistered)
        self.ranges: dict[Op | Block, TextRange] = {}
        """Each op that was written, and each block's label, less the comments after it."""
        self.braces: dict[Region, TextRange] = {}
        self.value_names: dict[Value, str] = {}
        self.heads: dict[Op, str] = {}
        """What stands before each `=`."""
        self.labels: dict[Block, str] = {}

    def statement(self, start: int, block: Block, labels: LabelScope, dialect: str) -> int:
        following = super().statement(start, block, labels, dialect)
        assert block.last is not None
        closings = [self.braces[each].end - 1 for each in block.last.regions if each in self.braces]
        *_, last = lexemes_in(self.text, max(closings, default=start), following)
        self.ranges[block.last] = TextRange(start, last.end)
        return following

    def _make(self, recipe: Recipe, names: list[str], *rest: Any) -> Op:
        op = super()._make(recipe, names, *rest)
        groups = list(zip(names, recipe.groups, strict=False))
        members = [
            f"{name}#{i}" if size > 1 else name for name, size in groups for i in range(size)
        ]
        self.value_names.update(zip(op.results, members, strict=False))
        if groups:
            self.heads[op] = ", ".join([f"{name}:{n}" if n > 1 else name for name, n in groups])
        return op

    def _add_arguments(
        self, block: Block, parameters: Parameters, names: list[str], start: int
    ) -> None:
        super()._add_arguments(block, parameters, names, start)
        for argument, (name, _, _) in zip(block.arguments, parameters, strict=True):
            self.value_names[argument] = names[name.ordinal]

    def _region(self, kind: type[Op], text: RegionText, *entry: Any) -> Region:
        region = super()._region(kind, text, *entry)
        self.braces[region] = TextRange(text.opening, text.closing + 1)
        return region

    def _label(self, start: int, labels: LabelScope) -> tuple[Block, int]:
        block, following = super()._label(start, labels)
        ranges = list(lexemes_in(self.text, start, following))
        self.labels[block] = self.text[start : ranges[0].end]
        self.ranges[block] = TextRange(start, ranges[-1].end)
        return block, following
