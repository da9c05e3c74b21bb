"""Builds the op graph from statements, blocks and regions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.diagnostics import Location, Source, location_of
from pyrepro_opt.ir.draft import Name
from pyrepro_opt.ir.fields import RegionField
from pyrepro_opt.ir.foreign import ForeignOp, OpaqueOp
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.text.lexemes import GAP, NAMES
from pyrepro_opt.text.notation import pattern_of
from pyrepro_opt.text.pattern import lark_grammar
from pyrepro_opt.text.recipe import Parameters, Recipe, RegionRecipe
from pyrepro_opt.text.regexes import compiled
from pyrepro_opt.text.scanner import RegionText
from pyrepro_opt.text.scope import LabelScope, ValueScope
from pyrepro_opt.text.statements import StatementReader
from pyrepro_opt.text.table import ParseTable, table_for
from pyrepro_opt.text.templates import Templates

MAX_NESTING = 64
_MOST_LINES = 4096
"""How many parses are kept for each default dialect. Lines that never repeat would fill memory."""

LABEL = "BLOCK (`(` (VALUE `:` TYPE LOCATION?),* `)`)? `:`"
"""Its grammar, written as a directive's is."""
_NEXT = r"%\w++ =|[}^]|[a-z_]\w*+\.\w|return\b|%[\w$.:%, -]++=|\"[\w.]++\"\(|\Z"
_RESULTS = r"(?:%[^=#\n]*+= *+|(?!%))"  # A use can be `%a#1`, but a result cannot.
_LINE = compiled(rf"({_RESULTS}()[^\n]{{1,2000}}+)(?<!\{{)\n *+(?:|{GAP})(?={_NEXT})")
"""A line that seems to be a whole statement, the place of its op's name, and where the next one
starts. It is only a guess: a line is remembered if its parse ended just there."""


class Parser(StatementReader):
    def __init__(self, source: Source, memoize: bool, allow_unregistered: bool) -> None:
        super().__init__(source, memoize, allow_unregistered)
        self.versioned: list[Op] = []
        """Generic ops with a property that the two versions of MLIR number differently. They are
        converted at the end, once the file's version is known."""
        self.stricter: list[Op] = []
        """Ops with a `verify_newer`, which is called at the end if the file is of that version."""
        self.ambiguous: list[Op] = []
        """Ops whose `disambiguate` is called at the end."""
        self._depth = 0
        self._parsed: dict[str, dict[str, Recipe]] = defaultdict(dict)
        """The statements of one line so far, by the default dialect and their text less its
        `%names`. Most lines of a model differ from an earlier one only in those."""
        self._templates: dict[str, Templates] = defaultdict(Templates)

    def statement(self, start: int, block: Block, labels: LabelScope, dialect: str) -> int:
        """Adds the op at `start` to `block`, and returns where the next thing starts."""
        line = _LINE.match(self.text, start) if self.memoize else None
        if line:
            pieces = NAMES.split(line[1])
            key, names = "\n".join(pieces[::2]), pieces[1::2]
            earlier = self._parsed[dialect].get(key)
            if not earlier and (earlier := self._templates[dialect].recipe_for(key)):
                self._remember(dialect, key, earlier)
            if earlier:
                block.append(self._make(earlier, names, (), labels, start, line.start(2)))
                return line.end()
        recipe, braces, offset, end = self.parse_statement(start, dialect)
        compares_names = self.compares_names  # The ops in its regions set it anew.
        op = self._make(recipe, self.names, braces, labels, start, offset)
        block.append(op)
        if compares_names:
            self.ambiguous.append(op)
        kind = recipe.kind
        if kind.verify_newer is not Op.verify_newer:
            self.stricter.append(op)
        if kind is ForeignOp or kind is OpaqueOp:
            op.name = recipe.name
        elif recipe.spelling[0] == '"' and op.is_versioned:
            self.versioned.append(op)
        elif line and not (braces or compares_names) and self.names == names:  # noqa: SIM102
            if (offset, end) == (line.start(2), line.end()):
                self._remember(dialect, key, recipe)
                self._templates[dialect].learn(key, recipe)
        return end

    def _remember(self, dialect: str, key: str, recipe: Recipe) -> None:
        if len(parsed := self._parsed[dialect]) == _MOST_LINES:
            parsed.clear()
            self._templates.pop(dialect, None)
        parsed[key] = recipe

    def _make(
        self,
        recipe: Recipe,
        names: list[str],
        braces: Sequence[RegionText],
        labels: LabelScope,
        start: int,
        offset: int,
    ) -> Op:
        regions: Sequence[Region] = ()
        successors: Sequence[Block] = ()
        if recipe.regions:
            regions = self._regions(recipe.kind, recipe.regions, names, braces, start)
        if recipe.successors:
            successors = _successors(recipe.successors, labels, start)
        scope = self.values
        operands: list[Value] = []
        for ordinal, type in recipe.operands:
            value = scope.visible.get(names[ordinal])
            if value is None or (value.type is not type and type):
                value = scope.use(names[ordinal], type, offset)
            operands.append(value)
        kind = recipe.kind
        op = kind(
            operands, recipe.result_types, recipe.properties, recipe.attributes, regions,
            successors, location_of((self.source, offset, recipe.origin)), recipe.bounds,
        )  # fmt: skip
        if recipe.groups:
            if len(results := op.results) == 1:
                scope.define(names[0], results[0], start)
            else:
                self._define_results(op, names, recipe.groups, start)
        return op

    def _define_results(self, op: Op, names: list[str], groups: Sequence[int], start: int) -> None:
        scope = self.values
        index = 0
        for name, count in zip(names, groups):  # noqa: B905
            scope.define(name, op.results[index], start)
            for member in range(1, count):
                scope.define(f"{name}#{member}", op.results[index + member], start)
            index += count

    def _regions(
        self,
        kind: type[Op],
        recipes: Sequence[RegionRecipe],
        names: list[str],
        braces: Sequence[RegionText],
        start: int,
    ) -> list[Region]:
        regions = []
        for ordinal, field, parameters in recipes:
            if ordinal is None:
                region = Region()
            else:
                region = self._region(kind, braces[ordinal], parameters, names, start)
                if field:
                    _complete(region, field, self.source, start)
            regions.append(region)
        return regions

    def _add_arguments(
        self, block: Block, parameters: Parameters, names: list[str], start: int
    ) -> None:
        """`start` is where the statement or the label stands that has these names."""
        offset, source = start, self.source
        for name, type, origin in parameters:
            assert type is not None, "a directive or `complete` must give it a type"
            text = names[name.ordinal]
            if (offset := source.text.find(text, offset)) < 0:
                offset = start
            argument = block.add_argument(type, location_of((source, offset, origin)))
            self.values.define(text, argument, offset)

    def _region(
        self,
        kind: type[Op],
        text: RegionText,
        parameters: Parameters,
        names: list[str],
        start: int,
    ) -> Region:
        opening, closing = text
        if self._depth == MAX_NESTING:
            raise self.error(opening, f"regions nest deeper than the limit of {MAX_NESTING}")
        self._depth += 1
        outer, count = self.values, len(self.values.visible)
        if kind.is_isolated:
            self.values = ValueScope(self.source, outer)
        labels, blocks, offset = LabelScope(self.source), [], self.skip(opening + 1)
        if parameters or (offset < closing and self.text[offset] != "^"):
            blocks.append(block := Block())
            self._add_arguments(block, parameters, names, start)
            if self.text.startswith("^", offset):
                raise self.error(offset, "this block's arguments are named by its op already")
        dialect, whole = kind.default_dialect, self.text
        while offset < closing:
            if whole[offset] == "^":
                block, offset = self._label(offset, labels)
                blocks.append(block)
            else:
                offset = self.statement(offset, block, labels, dialect)
        if closing == len(whole):
            raise self.error(opening, "this '{' is never closed")
        labels.finish()
        if kind.is_isolated:
            self.values.finish()
            self.values = outer
        else:
            outer.forget_after(count)
        self._depth -= 1
        return Region(blocks)

    def _label(self, start: int, labels: LabelScope) -> tuple[Block, int]:
        names = self.names = []
        _, tokens, end = self._tokens(label_table(), start, "")
        parameters = []
        for place, token in enumerate(tokens):
            if type(token) is Name:  # Then come `:`, a type, and a location or a mark.
                _, its_type, following = tokens[place + 1 : place + 4]
                parameters.append((token, its_type, None if type(following) is str else following))
        self._add_arguments(block := labels.define(tokens[0], start), parameters, names, start)
        return block, self.skip(end)


@cache
def label_table() -> ParseTable:
    return table_for(LABEL, lambda: lark_grammar(pattern_of(LABEL)), "start")


def _successors(targets: Sequence[str], labels: LabelScope, start: int) -> list[Block]:
    return [labels.use(label, start) for label in targets]


def _complete(region: Region, field: RegionField[Any], source: Source, start: int) -> None:
    """Adds the block and the terminator that the custom form may leave out."""
    if not region.blocks and (field.implicit or field.blocks == "one"):
        region.insert(Block())
    if field.implicit and not ((last := region.blocks[-1].last) and last.is_terminator):
        block = region.blocks[-1]
        block.append(registry.op_named(field.implicit).implied(block, Location(source, start)))
