"""Reads statements, blocks and regions into the op graph."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.diagnostics import IRError, Location, Source, counted, location_of, nearest
from pyrepro_opt.ir.draft import Draft, Parameter
from pyrepro_opt.ir.fields import RegionField
from pyrepro_opt.ir.foreign import ForeignOp
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import FunctionType
from pyrepro_opt.ir.vendors import OLDER_DIALECTS
from pyrepro_opt.text import lexemes
from pyrepro_opt.text.dialect_attributes import AttributeReader
from pyrepro_opt.text.lexemes import GAP, NAMES, RESULT_LIST, compiled
from pyrepro_opt.text.memo import LINE, Memo, around_regions
from pyrepro_opt.text.recipe import (
    Recipe,
    RegionRecipe,
    Statement,
    adopt_properties,
    custom_recipe,
    generic_bounds,
    region_recipes,
)
from pyrepro_opt.text.scanner import Known, RegionText
from pyrepro_opt.text.scope import Labels, Values
from pyrepro_opt.text.syntax import syntax_of
from pyrepro_opt.text.table import table_of_file

MAX_NESTING = 64
MAX_RESULTS = 10_000

_REST_OF_LINE = compiled(r"[^\r\n]{0,2000}+")
_HEAD = compiled(rf"(?:({RESULT_LIST}){GAP})?+({lexemes.WORD}|{lexemes.STRING})")
_RESULT_GROUP = compiled(rf"//[^\r\n]*|(%{lexemes.SUFFIX})(?:{GAP}:{GAP}(\d+))?")
_TRAILER = compiled(rf"{GAP}(loc\b)?")


class _Read(NamedTuple):
    """A statement that was parsed, and what is particular to this one."""

    statement: Statement
    name: str
    names: list[str]
    braces: list[RegionText]
    offset: int
    """Where the op's name stands."""
    end: int
    compares_names: bool


class Parser(AttributeReader):
    def __init__(self, source: Source, memoize: bool, allow_unregistered: bool) -> None:
        super().__init__(source, memoize, allow_unregistered)
        self.values = Values(source)
        self.structure = table_of_file("structure", "generic", "label", "resources")
        self.versioned: list[Op] = []
        """Generic ops whose properties mean what the file's version of MLIR says they do."""
        self.stricter: list[Op] = []
        """Ops of which the newer version of MLIR asks more."""
        self._depth = 0
        self._memos: dict[str, Memo] = defaultdict(lambda: Memo(self))
        self._labels: dict[str, tuple[str, list[Parameter], list[str]]] = {}
        """The labels that took a whole line, by its text."""

    def statement(self, start: int, block: Block, labels: Labels, dialect: str) -> int:
        """Adds the op at `start` to `block`, and returns where the next thing starts."""
        braces: Sequence[RegionText]
        line = LINE.match(self.text, start) if self.memoize else None
        if line and line.lastindex == 1:
            text, braces, end = line[1], (), line.end()
        else:
            text, braces, end = around_regions(self, start) if line else ("", (), 0)
        memo = self._memos[dialect]
        known, names, column, key = memo.lines.get(text) or memo.look_up(text, start)
        if known:
            block.append(op := self._make(known, names, braces, labels, start, start + column))
            op.verified = known.repeats_exactly
            return end
        read = self._read(start, dialect)
        op = self._make(read.statement, read.names, read.braces, labels, start, read.offset)
        block.append(op)
        is_ordinary = self._note(op, read)
        if is_ordinary and (read.names, read.braces, read.end) == (names, [*braces], end):
            self._remember(read.statement, key, start, dialect)
        return read.end

    def _note(self, op: Op, read: _Read) -> bool:
        """Notes what a parsed statement says of the file. True if others may share its parse."""
        kind = type(op)
        self.is_older |= kind.is_only_older
        if kind.verify_newer is not Op.verify_newer:
            self.stricter.append(op)
        if issubclass(kind, ForeignOp):
            op.name = read.name
        elif read.statement.spelling[0] == '"' and op.is_versioned:
            self.versioned.append(op)
        else:
            return not read.compares_names
        return False

    def _remember(self, statement: Statement, key: str, start: int, dialect: str) -> None:
        memo, recipe = self._memos[dialect], statement.recipe
        memo.statements[key] = statement
        if _is_checked_alone(recipe.kind) and None not in recipe.operand_types:
            statement.repeats_exactly = True
        is_custom = statement.spelling[0] != '"'
        if is_custom and _takes_blanks(recipe.kind):
            memo.add_stencil(key, lambda known: self._read(start, dialect, known).statement)

    def _read(self, start: int, dialect: str, known: Known | None = None) -> _Read:
        head = _HEAD.match(self.text, start)
        if head is None:
            raise self._not_a_statement(start)
        spelling, offset, names, counts = head[2], head.start(2), [], []
        for result, count in _RESULT_GROUP.findall(head[1]) if head[1] else ():
            if result:
                names.append(result)
                counts.append(int(count[:10] or 1))
        self.names, results = names, sum(counts)
        try:
            name, recipe, draft, end = self._body(spelling, offset, dialect, results, known)
        except ValueError as error:
            raise self.error(offset, f"'{spelling.strip(chr(34))}' op {error}") from None
        origin, end = self._trailer(end)
        if counts and (0 in counts or results != len(recipe.result_types)):
            has = counted(len(recipe.result_types), "result")
            raise self.error(start, f"'{name}' op has {has}, but the text names {results}")
        braces, regions, successors = [], [], []
        if draft.regions or recipe.kind.region_fields:
            braces = sorted([text for some in draft.regions.values() for text in some if text])
            regions = region_recipes(recipe.kind, draft, braces)
        for some in draft.successors.values():
            successors += some
        statement = Statement(recipe, spelling, counts, origin, regions, successors)
        return _Read(statement, name, names, braces, offset, end, draft.compares_names)

    def _not_a_statement(self, start: int) -> IRError:
        if results := re.compile(RESULT_LIST).match(self.text, start):
            return self.unexpected({"<OP>": 0}, results.end())
        if name := NAMES.match(self.text, start):
            return self.unexpected({"=": 0}, name.end(), " after the name of a result")
        return self.unexpected({"<OP>": 0}, start)

    def _trailer(self, offset: int) -> tuple[Attribute | None, int]:
        match: Any = _TRAILER.match(self.text, offset)
        if not match[1]:
            return None, match.end()
        origin, end = self.attribute(match.start(1))
        return origin, self.skip(end)

    def _body(
        self, spelling: str, start: int, dialect: str, results: int, known: Known | None
    ) -> tuple[str, Recipe, Draft, int]:
        is_generic = spelling[0] == '"'
        name = lexemes.unquote(spelling) if is_generic else spelling
        if "." not in name and not is_generic:
            name = f"{dialect}.{name}"
            if not registry.lookup(name):
                peers = [each.partition(".")[2] for each in registry.names_in(dialect)]
                raise self.error(
                    start, f"expected an op, found '{spelling}'{nearest(spelling, peers)}"
                )
        kind = registry.lookup(name) if name[:1].isalpha() and name[-1] != ")" else None
        self.is_older |= name.partition(".")[0] in OLDER_DIALECTS
        if kind is None:
            self.check_foreign(name or '""', start)
        if is_generic:
            return name, *self._generic(kind or ForeignOp, start + len(spelling))
        if kind is None:
            from pyrepro_opt.text.opaque import read_opaque

            if results > MAX_RESULTS:
                raise ValueError(f"has more results than the limit of {MAX_RESULTS}")
            end, visible = start + len(spelling), self.values.visible
            return name, *read_opaque(self, end, results, visible, dialect)
        if kind.syntax is None:
            raise ValueError("has no custom form; write it in generic form")
        return name, *self._custom(kind, start + len(spelling), known)

    def _custom(self, kind: type[Op], start: int, known: Known | None) -> tuple[Recipe, Draft, int]:
        """Reads the spelling of either version of MLIR. With blanks it reads only the newer,
        since a second try would ask `known` for the same types again."""
        if kind.older_syntax is None or known:
            return self._spelled(kind, start, known, older=False)
        count = len(self.names)
        try:
            return self._spelled(kind, start, known, older=False)
        except (IRError, ValueError) as newer_error:
            del self.names[count:]
            try:
                read = self._spelled(kind, start, known, older=True)
            except (IRError, ValueError):
                raise newer_error from None
        self.is_older = True
        return read

    def _spelled(
        self, kind: type[Op], start: int, known: Known | None, older: bool
    ) -> tuple[Recipe, Draft, int]:
        draft, syntax = Draft(self.names), syntax_of(kind, older)
        end = self.follow(syntax, start, draft, kind.name, known)
        if kind.older_syntax is not None and not older:
            for key in draft.attributes:
                if kind.property_fields.get(key) in syntax.spelled:
                    raise ValueError(f"cannot have '{key}' among its attributes")
        return custom_recipe(kind, draft), draft, end

    def _generic(self, kind: type[Op], start: int) -> tuple[Recipe, Draft, int]:
        parts, end = self.parse(self.structure, "generic", start, self.actions)
        names, successors, properties, regions, attributes, type = parts
        if not isinstance(type, FunctionType):
            raise ValueError(f"needs a function type, not {type}")
        if len(type.inputs) != len(names):
            raise ValueError(
                f"has {counted(len(names), 'operand')}, but types for {len(type.inputs)}"
            )
        draft = Draft(self.names)
        draft.properties.update(properties.entries if properties else ())
        draft.attributes.update(attributes.entries if attributes else ())
        draft.regions["regions"], draft.successors["successors"] = regions or [], successors or []
        bounds = generic_bounds(kind, draft, len(names))
        if kind is not ForeignOp:
            if unknown := [key for key in draft.properties if key not in kind.property_fields]:
                raise ValueError(f"has no property '{unknown[0]}'")
            self.is_older |= any(kind.property_fields[k].only == "older" for k in draft.properties)
            adopt_properties(kind, draft)
        operands = [name.ordinal for name in names]
        fields = type.inputs, type.outputs, draft.properties, draft.attributes
        return Recipe(kind, operands, *fields, bounds), draft, end

    def _make(
        self,
        statement: Statement,
        names: list[str],
        braces: Sequence[RegionText],
        labels: Labels,
        start: int,
        offset: int,
    ) -> Op:
        recipe = statement.recipe
        regions: Sequence[Region] = ()
        successors: Sequence[Block] = ()
        if statement.regions:
            regions = self._regions(recipe.kind, statement.regions, names, braces, start)
        if statement.successors:
            successors = _successors(statement.successors, labels, start)
        types, results = recipe.operand_types, recipe.result_types
        scope = self.values
        operands: list[Value] = []
        for ordinal in recipe.operands:
            value, type = scope.visible.get(names[ordinal]), types[len(operands)]
            if value is None or value.type is not type:
                value = scope.use(names[ordinal], type, offset)
            operands.append(value)
        location = location_of((self.source, offset, statement.origin))
        op = recipe.kind(
            operands, results, recipe.properties, recipe.attributes, regions, successors, location,
            recipe.bounds,
        )  # fmt: skip
        if groups := statement.groups:
            if len(results) == 1:
                scope.define(names[0], op.results[0], start)
            else:
                self._define_results(op, names, groups, start)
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
        self, block: Block, parameters: Sequence[Parameter], names: list[str], start: int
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
        parameters: Sequence[Parameter],
        names: list[str],
        start: int,
    ) -> Region:
        opening, closing = text
        if self._depth == MAX_NESTING:
            raise self.error(opening, f"regions nest deeper than the limit of {MAX_NESTING}")
        self._depth += 1
        outer, count = self.values, len(self.values.visible)
        if kind.is_isolated:
            self.values = Values(self.source, outer)
        labels, blocks, offset = Labels(self.source), [], self.skip(opening + 1)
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
        region = Region(blocks)
        if len(blocks) > 1:  # They are not verified in this order, so a repeat may come first.
            for op in region.walk():
                op.verified = False
        return region

    def _label(self, start: int, labels: Labels) -> tuple[Block, int]:
        text = _REST_OF_LINE.match(self.text, start)[0]  # type: ignore[index]
        if known := self._labels.get(text):
            (label, parameters, names), end = known, start + len(text)
        else:
            names = self.names = []
            (label, *arguments), end = self.parse(self.structure, "label", start, self.actions)
            parameters = [Parameter(*argument) for argument in arguments]
            if self.memoize and end == start + len(text):
                self._labels[text] = label, parameters, names
        self._add_arguments(block := labels.define(label, start), parameters, names, start)
        return block, self.skip(end)


def _is_checked_alone(kind: type[Op]) -> bool:
    """Whether the verifier asks the same of such an op wherever it stands."""
    depends_on_place = kind.parents or kind.verify_symbols is not Op.verify_symbols
    return kind.is_verified_by_shape and not depends_on_place


def _takes_blanks(kind: type[Op]) -> bool:
    """Whether nothing looks into the types and the literal of such an op until it is verified."""
    has_hooks = (
        kind.complete.__func__ is not Op.complete.__func__  # type: ignore[attr-defined]
        or kind.verify_newer is not Op.verify_newer
    )
    return (kind.completes_blanks or not has_hooks) and syntax_of(kind).takes_blanks


def _successors(targets: Sequence[str], labels: Labels, start: int) -> list[Block]:
    return [labels.use(label, start) for label in targets]


def _complete(region: Region, field: RegionField[Any], source: Source, start: int) -> None:
    """Adds the block and the terminator that the custom form may leave out."""
    if not region.blocks and (field.implicit or field.blocks == "one"):
        region.insert(Block())
    if field.implicit and not ((last := region.blocks[-1].last) and last.is_terminator):
        region.blocks[-1].append(registry.op_named(field.implicit).build(Location(source, start)))
