"""Parses one statement, in custom or generic form, into all that it takes to make its op."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.diagnostics import IRError, Source, counted, nearest
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.foreign import ForeignOp
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import FunctionType
from pyrepro_opt.ir.vendors import OLDER_DIALECTS
from pyrepro_opt.text import lexemes
from pyrepro_opt.text.dialect_attributes import AttributeReader
from pyrepro_opt.text.lexemes import GAP, NAMES, RESULT_LIST
from pyrepro_opt.text.recipe import (
    CustomForm,
    Recipe,
    adopt_properties,
    custom_form,
    generic_bounds,
    region_recipes,
)
from pyrepro_opt.text.regexes import compiled
from pyrepro_opt.text.scanner import RegionText
from pyrepro_opt.text.scope import ValueScope
from pyrepro_opt.text.table import table_of_file

MAX_RESULTS = 10_000

_HEAD = compiled(
    rf"(?:(%{lexemes.SUFFIX}) = (?=\w)|({RESULT_LIST}){GAP})?+({lexemes.WORD}|{lexemes.STRING})"
)
"""The name of one result, or else a list of results; and the name of the op."""
_RESULT_GROUP = compiled(rf"//[^\r\n]*|(%{lexemes.SUFFIX})(?:{GAP}:{GAP}(\d+))?")
_TRAILER = compiled(rf"{GAP}(loc\b)?")
_ONE: tuple[int, ...] = (1,)


def _results(listed: str) -> tuple[list[str], tuple[int, ...]]:
    """The names before the `=` of a statement, and how many results each stands for."""
    named = [group for group in _RESULT_GROUP.findall(listed) if group[0]]
    return [name for name, _ in named], tuple([int(count[:10] or 1) for _, count in named])


class StatementReader(AttributeReader):
    def __init__(self, source: Source, memoize: bool, allow_unregistered: bool) -> None:
        super().__init__(source, memoize, allow_unregistered)
        self.values = ValueScope(source)
        self.structure = table_of_file("structure", "generic", "resources")
        self._forms: dict[tuple[str, str], CustomForm] = {}
        """Those of the ops so far, by the default dialect and the name as written."""

    def parse_statement(
        self, start: int, dialect: str
    ) -> tuple[Recipe, Sequence[RegionText], int, int]:
        """Gives its recipe, its regions, which are left unread, and where the op's name and the
        next thing start. `dialect` is the default one there."""
        head = _HEAD.match(self.text, start)
        if head is None:
            raise self._not_a_statement(start)
        only, listed, spelling = head.groups()
        offset = head.start(3)
        if only:
            self.names, groups, results = [only], _ONE, 1
        else:
            self.names, groups = _results(listed) if listed else ([], ())
            results = sum(groups)
        self.compares_names = False
        try:
            if form := self._forms.get((dialect, spelling)):
                name = form.name
                recipe, draft, end = self._custom(form, head.end())
            else:
                name, recipe, draft, end = self._body(spelling, offset, dialect, results)
        except ValueError as error:
            raise self.error(offset, f"'{spelling.strip(chr(34))}' op {error}") from None
        recipe.name, recipe.spelling, recipe.groups = name, spelling, groups
        trailer: Any = _TRAILER.match(self.text, end)
        recipe.origin, end = None, trailer.end()
        if trailer[1]:
            recipe.origin, end = self.attribute(trailer.start(1))
            end = self.skip(end)
        if groups and (results != len(recipe.result_types) or 0 in groups):
            has = counted(len(recipe.result_types), "result")
            raise self.error(start, f"'{name}' op has {has}, but the text names {results}")
        braces: Sequence[RegionText] = ()
        if draft.regions:
            braces = sorted([text for some in draft.regions.values() for text in some if text])
            recipe.regions = region_recipes(recipe.kind, draft, braces)
        if draft.successors:
            recipe.successors = [label for some in draft.successors.values() for label in some]
        self.compares_names |= draft.compares_names
        return recipe, braces, offset, end

    def _not_a_statement(self, start: int) -> IRError:
        if results := compiled(RESULT_LIST).match(self.text, start):
            return self.unexpected({"<OP>": 0}, results.end())
        if name := NAMES.match(self.text, start):
            if "#" in name[0]:
                return self.error(start, f"the name of a result has no '#', unlike {name[0]}")
            return self.unexpected({"=": 0}, name.end(), " after the name of a result")
        return self.unexpected({"<OP>": 0}, start)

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
        else:
            self.is_older |= kind.is_only_older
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
        form = self._forms[dialect, spelling] = custom_form(kind, False)
        return name, *self._custom(form, start + len(spelling))

    def _custom(self, form: CustomForm, start: int) -> tuple[Recipe, Draft, int]:
        """Reads the spelling of either version of MLIR."""
        draft, count = Draft(self.names), len(self.names)
        try:
            end = self.read_custom_form(form.syntax, start, draft, form.name)
            return form.recipe(draft), draft, end
        except (IRError, ValueError) as newer_error:
            if form.kind.older_syntax is None:
                raise
            del self.names[count:]
            draft, form = Draft(self.names), custom_form(form.kind, True)  # type: ignore[arg-type]
            try:
                end = self.read_custom_form(form.syntax, start, draft, form.name)
                recipe = form.recipe(draft)
            except (IRError, ValueError):
                raise newer_error from None
        self.is_older = True
        return recipe, draft, end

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
            for key in draft.properties.keys() & kind.variant_properties:
                draft.attributes[key] = draft.properties.pop(key)
            if unknown := [key for key in draft.properties if key not in kind.property_fields]:
                raise ValueError(f"has no property '{unknown[0]}'")
            self.is_older |= any(kind.property_fields[k].only == "older" for k in draft.properties)
            adopt_properties(kind, draft)
        operands = [(name.ordinal, each) for name, each in zip(names, type.inputs, strict=True)]
        fields = type.outputs, draft.properties, draft.attributes
        return Recipe(kind, operands, *fields, bounds), draft, end
