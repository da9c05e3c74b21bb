"""Parses one statement, in custom or generic form, into all that it takes to make its op."""

from __future__ import annotations

from typing import Any, NamedTuple

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.diagnostics import IRError, Source, counted, nearest
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.foreign import ForeignOp
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import FunctionType
from pyrepro_opt.ir.vendors import OLDER_DIALECTS
from pyrepro_opt.text import lexemes
from pyrepro_opt.text.dialect_attributes import AttributeReader
from pyrepro_opt.text.lexemes import GAP, NAMES, RESULT_LIST, compiled
from pyrepro_opt.text.recipe import (
    Recipe,
    Statement,
    adopt_properties,
    custom_recipe,
    generic_bounds,
    region_recipes,
)
from pyrepro_opt.text.scanner import RegionText
from pyrepro_opt.text.scope import ValueScope
from pyrepro_opt.text.syntax import syntax_of
from pyrepro_opt.text.table import table_of_file

MAX_RESULTS = 10_000

_HEAD = compiled(
    rf"(?:(%{lexemes.SUFFIX}) = (?=\w)|({RESULT_LIST}){GAP})?+({lexemes.WORD}|{lexemes.STRING})"
)
"""The name of one result, or else a list of results; and the name of the op."""
_RESULT_GROUP = compiled(rf"//[^\r\n]*|(%{lexemes.SUFFIX})(?:{GAP}:{GAP}(\d+))?")
_TRAILER = compiled(rf"{GAP}(loc\b)?")


class Parsed(NamedTuple):
    """A statement, which other lines may share, and what holds for this line alone."""

    statement: Statement
    name: str
    names: list[str]
    braces: list[RegionText]
    offset: int
    """Where the op's name stands."""
    end: int
    compares_names: bool


class StatementReader(AttributeReader):
    def __init__(self, source: Source, memoize: bool, allow_unregistered: bool) -> None:
        super().__init__(source, memoize, allow_unregistered)
        self.values = ValueScope(source)
        self.structure = table_of_file("structure", "generic", "label", "resources")
        self._custom_ops: dict[tuple[str, str], type[Op]] = {}
        """The ops met in custom form, by the default dialect and their name as written."""

    def parse_statement(self, start: int, dialect: str) -> Parsed:
        """`dialect` is the default one there. The inside of its regions is left unread."""
        head = _HEAD.match(self.text, start)
        if head is None:
            raise self._not_a_statement(start)
        only, listed, spelling = head.groups()
        offset = head.start(3)
        names, counts = ([only], [1]) if only else ([], [])
        for result, count in _RESULT_GROUP.findall(listed) if listed else ():
            if result:
                names.append(result)
                counts.append(int(count[:10] or 1))
        self.names, self.compares_names, results = names, False, sum(counts)
        try:
            if kind := self._custom_ops.get((dialect, spelling)):
                name = kind.name
                recipe, draft, end = self._custom(kind, head.end())
            else:
                name, recipe, draft, end = self._body(spelling, offset, dialect, results)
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
        compares_names = self.compares_names or draft.compares_names
        return Parsed(statement, name, names, braces, offset, end, compares_names)

    def _not_a_statement(self, start: int) -> IRError:
        if results := compiled(RESULT_LIST).match(self.text, start):
            return self.unexpected({"<OP>": 0}, results.end())
        if name := NAMES.match(self.text, start):
            if "#" in name[0]:
                return self.error(start, f"the name of a result has no '#', unlike {name[0]}")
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
        self._custom_ops[dialect, spelling] = kind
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
        end = self.read_custom_form(syntax, start, draft, kind.name)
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
