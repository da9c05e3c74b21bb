"""Reads statements, blocks and regions into the op graph."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.diagnostics import IRError, Location, Source, counted, nearest
from pyrepro_opt.ir.draft import Draft, Parameter
from pyrepro_opt.ir.fields import RegionField
from pyrepro_opt.ir.foreign import ForeignOp
from pyrepro_opt.ir.graph import Block, Region
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import FunctionType
from pyrepro_opt.ir.vendors import OLDER_DIALECTS
from pyrepro_opt.text import lexemes
from pyrepro_opt.text.dialect_attributes import AttributeReader
from pyrepro_opt.text.lexemes import GAP, NAMES, NEXT_STATEMENT, RESULT_LIST, compiled
from pyrepro_opt.text.recipe import Recipe, adopt_properties, custom_recipe, generic_bounds
from pyrepro_opt.text.scanner import RegionText
from pyrepro_opt.text.scope import Labels, Values
from pyrepro_opt.text.syntax import syntax_of
from pyrepro_opt.text.table import table_of_file

MAX_NESTING = 64
MAX_RESULTS = 10_000

_LINE = compiled(rf"([^\n]{{1,2000}}+)(?<!\{{)\n{GAP}(?=\^|{NEXT_STATEMENT})")
_REST_OF_LINE = compiled(r"[^\r\n]{0,2000}+")
_HEAD = compiled(rf"(?:({RESULT_LIST}){GAP})?+({lexemes.WORD}|{lexemes.STRING})")
_RESULT_GROUP = compiled(rf"//[^\r\n]*|(%{lexemes.SUFFIX})(?:{GAP}:{GAP}(\d+))?")
_TRAILER = compiled(rf"{GAP}(loc\b)?")


class Statement(NamedTuple):
    """An op's text, less its names, its regions and its place in the file."""

    recipe: Recipe
    spelling: str
    """Its name as written."""
    groups: Sequence[int]
    """How many results each of its first names stands for."""
    origin: Attribute | None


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
        self._lines: dict[str, dict[tuple[str, ...], Statement]] = defaultdict(dict)
        """By default dialect, the statements that took just one line, less their names."""
        self._labels: dict[str, tuple[str, list[Parameter], list[str]]] = {}
        """The labels that took a whole line, by its text."""

    def statement(self, start: int, block: Block, labels: Labels, dialect: str) -> int:
        """Adds the op at `start` to `block`, and returns where the next thing starts."""
        key = None
        if self.memoize and (line := _LINE.match(self.text, start)):
            pieces = NAMES.split(line[1])
            if known := self._lines[dialect].get(key := tuple(pieces[::2])):
                offset = self.text.find(known.spelling, start)
                block.insert(self._make(known, pieces[1::2], start, offset))
                return line.end()
        head = _HEAD.match(self.text, start)
        if head is None:
            raise self._not_a_statement(start)
        offset, names, counts = head.start(2), [], []
        for result, count in _RESULT_GROUP.findall(head[1] or ""):
            if result:
                names.append(result)
                counts.append(int(count[:10] or 1))
        self.names = names
        try:
            name, recipe, draft, end = self._body(head[2], offset, dialect, sum(counts))
        except ValueError as error:
            raise self.error(offset, f"'{head[2].strip(chr(34))}' op {error}") from None
        origin, end = self._trailer(end)
        if counts and (0 in counts or sum(counts) != len(recipe.result_types)):
            has = counted(len(recipe.result_types), "result")
            raise self.error(start, f"'{name}' op has {has}, but the text names {sum(counts)}")
        statement = Statement(recipe, head[2], counts, origin)
        has_regions = draft.regions or recipe.kind.region_fields
        regions = self._regions(recipe.kind, draft, names, start) if has_regions else ()
        successors = []
        for some in draft.successors.values():
            successors += [labels.use(each, start) for each in some]
        op = self._make(statement, names, start, offset, regions, successors)
        self.is_older |= op.is_only_older
        if recipe.kind.verify_newer is not Op.verify_newer:
            self.stricter.append(op)
        if issubclass(recipe.kind, ForeignOp):
            op.name = name
        elif head[2][0] == '"' and op.is_versioned:
            self.versioned.append(op)
        elif (
            key and line and end == line.end() and names == pieces[1::2]
            and not (regions or successors or draft.compares_names)
        ):  # fmt: skip
            self._lines[dialect][key] = statement
        block.insert(op)
        return end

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
        self, spelling: str, start: int, dialect: str, results: int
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
        return name, *self._custom(kind, start + len(spelling))

    def _custom(self, kind: type[Op], start: int) -> tuple[Recipe, Draft, int]:
        """Reads the spelling of either version of MLIR."""
        if kind.older_syntax is None:
            return self._spelled(kind, start, older=False)
        count = len(self.names)
        try:
            return self._spelled(kind, start, older=False)
        except (IRError, ValueError) as newer_error:
            del self.names[count:]
            try:
                read = self._spelled(kind, start, older=True)
            except (IRError, ValueError):
                raise newer_error from None
        self.is_older = True
        return read

    def _spelled(self, kind: type[Op], start: int, older: bool) -> tuple[Recipe, Draft, int]:
        draft, syntax = Draft(self.names), syntax_of(kind, older)
        end = self.follow(syntax, start, draft, kind.name)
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
        start: int,
        offset: int,
        regions: Sequence[Region] = (),
        successors: Sequence[Block] = (),
    ) -> Op:
        (kind, ordinals, types, results, properties, attributes, bounds), _, groups, origin = (
            statement
        )
        scope, visible, operands = self.values, self.values.visible, []
        for ordinal, type in zip(ordinals, types):  # noqa: B905
            value = visible.get(names[ordinal])
            if value is None or value.type is not type:
                value = scope.use(names[ordinal], type, offset)
            operands.append(value)
        location = Location(self.source, offset, origin)
        op = kind(operands, results, properties, attributes, regions, successors, location, bounds)
        if len(results) == 1 and groups:
            scope.define(names[0], op.results[0], start)
            return op
        index = 0
        for name, count in zip(names, groups):  # noqa: B905
            scope.define(name, op.results[index], start)
            for member in range(1, count):
                scope.define(f"{name}#{member}", op.results[index + member], start)
            index += count
        return op

    def _regions(self, kind: type[Op], draft: Draft, names: list[str], start: int) -> list[Region]:
        if "regions" in draft.regions:
            return [self._region(kind, text) for text in draft.regions["regions"]]
        regions = []
        for field in kind.region_fields:
            texts = draft.regions.get(field.name, [])
            shared = draft.parameters.get(field.name, [])
            for place, text in enumerate(texts):
                if text is None:
                    regions.append(Region())
                    continue
                parameters = draft.parameters.get(f"{field.name}#{place}", shared)
                entry = self._entry(parameters, names, start) if parameters else None
                regions.append(
                    _completed(self._region(kind, text, entry), field, self.source, start)
                )
            if not texts and field.arity == "one":
                regions.append(Region())
        return regions

    def _entry(
        self,
        parameters: Sequence[Parameter],
        names: list[str],
        start: int,
        block: Block | None = None,
    ) -> tuple[Block, list[str]]:
        block, offset = block or Block(), start
        for name, type, origin in parameters:
            assert isinstance(type, Type), "a directive or `complete` must give it a type"
            offset = max(self.text.find(names[name.ordinal], offset), start)
            block.add_argument(type, Location(self.source, offset, origin))
        return block, [names[parameter.name.ordinal] for parameter in parameters]

    def _define_arguments(self, block: Block, names: list[str]) -> None:
        for name, argument in zip(names, block.arguments, strict=True):
            self.values.define(name, argument, argument.location.offset)

    def _region(
        self, kind: type[Op], text: RegionText, entry: tuple[Block, list[str]] | None = None
    ) -> Region:
        if self._depth == MAX_NESTING:
            raise self.error(text.opening, f"regions nest deeper than the limit of {MAX_NESTING}")
        self._depth += 1
        outer, count = self.values, len(self.values.visible)
        if kind.is_isolated:
            self.values = Values(self.source, outer)
        region, labels, block = Region(), Labels(self.source), None
        if entry:
            self._define_arguments(*entry)
            region.insert(block := entry[0])
        offset, dialect = self.skip(text.opening + 1), kind.default_dialect
        while offset < text.closing:
            if self.text[offset] == "^":
                if entry and block is entry[0] and not block.first:
                    raise self.error(offset, "this block's arguments are named by its op already")
                block, offset = self._label(offset, labels)
                region.insert(block)
                continue
            if block is None:
                region.insert(block := Block())
            offset = self.statement(offset, block, labels, dialect)
        if text.closing == len(self.text):
            raise self.error(text.opening, "this '{' is never closed")
        labels.finish()
        if kind.is_isolated:
            self.values.finish()
        self.values = outer
        outer.forget_after(count)
        self._depth -= 1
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
        block, names = self._entry(parameters, names, start, labels.define(label, start))
        self._define_arguments(block, names)
        return block, self.skip(end)


def _completed(region: Region, field: RegionField[Any], source: Source, start: int) -> Region:
    """Adds the block and the terminator that the custom form may leave out."""
    if not region.blocks and (field.implicit or field.blocks == "one"):
        region.insert(Block())
    if field.implicit and not ((last := region.blocks[-1].last) and last.is_terminator):
        region.blocks[-1].append(registry.op_named(field.implicit).build(Location(source, start)))
    return region
