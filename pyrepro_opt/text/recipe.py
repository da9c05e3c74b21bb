"""What the parse of a statement yields: all that it takes to make the op, with no value in it yet.

Operands are given by their place among the statement's `%names`, so that lines which differ only
in those names can share one parse.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constants import DenseArrayAttr
from pyrepro_opt.ir.constraints import Like, same
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.fields import RegionField, ValueField
from pyrepro_opt.ir.graph import NO_ATTRIBUTES
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I32
from pyrepro_opt.text.syntax import syntax_of

SEGMENT_SIZES = "operandSegmentSizes"

_Typing = Callable[[Mapping[str, list[Type]], int], list[Type] | None]
"""Gives the types of so many values of a field, from those that the text spelled for others."""


Parameters = Sequence[tuple[Name, Type | None, Attribute | None]]
"""The arguments of a block, each with the fields of a `Parameter`."""
RegionRecipe = tuple[int | None, RegionField[Any] | None, Parameters]
"""Which of the statement's pairs of braces hold a region, or None if it is empty; its field, in
a custom form; and the arguments that the op's own syntax names."""


class Recipe:
    """The arguments for an op's constructor, as far as they do not depend on the scope, and what
    else the statement said."""

    __slots__ = (
        "attributes", "bounds", "groups", "kind", "name", "operands", "origin", "properties",
        "regions", "result_types", "spelling", "successors",
    )  # fmt: skip

    name: str
    spelling: str
    """The op's name as it was written."""
    groups: Sequence[int]
    """How many results each of the statement's first names stands for."""
    origin: Attribute | None

    def __init__(
        self,
        kind: type[Op],
        operands: Sequence[tuple[int, Type | None]],
        result_types: Sequence[Type],
        properties: Mapping[str, Attribute],
        attributes: Mapping[str, Attribute],
        bounds: tuple[int, ...],
    ) -> None:
        """`operands` says which of the statement's names each one is, and its type if known."""
        self.kind = kind
        self.operands = operands
        self.result_types = result_types
        self.properties = properties
        self.attributes = attributes
        self.bounds = bounds
        self.regions: Sequence[RegionRecipe] = ()
        self.successors: Sequence[str] = ()

    def having(
        self, properties: Mapping[str, Attribute], attributes: Mapping[str, Attribute]
    ) -> Recipe:
        """A copy with these in place of its own."""
        copy = Recipe(
            self.kind, self.operands, self.result_types, properties, attributes, self.bounds
        )
        copy.name, copy.spelling, copy.groups = self.name, self.spelling, self.groups
        copy.regions, copy.successors, copy.origin = self.regions, self.successors, self.origin
        return copy


def region_recipes(kind: type[Op], draft: Draft, texts: Sequence[Any]) -> list[RegionRecipe]:
    """`texts` are the regions of the draft, in the order in which they were written."""
    ordinals = {text: ordinal for ordinal, text in enumerate(texts)}
    if "regions" in draft.regions:
        return [(ordinals[text], None, ()) for text in draft.regions["regions"]]
    recipes: list[RegionRecipe] = []
    for field in kind.region_fields:
        shared = draft.parameters.get(name := field.name, ())
        written = draft.regions.get(name) or [None] * (field.arity == "one")
        for place, text in enumerate(written):
            parameters = draft.parameters.get(f"{name}#{place}", shared)
            recipes.append((ordinals.get(text), field, parameters))
    return recipes


def adopt_properties(kind: type[Op], draft: Draft) -> None:
    """Moves the op's own properties out of the attribute dictionary, and fills in defaults."""
    for key in [key for key in draft.attributes if key in kind.property_fields]:
        if key in draft.properties:
            raise ValueError(f"has '{key}' both in its own place and among the attributes")
        draft.properties[key] = draft.attributes.pop(key)
    if kind.defaults:
        draft.properties = kind.defaults | draft.properties


class CustomForm:
    """What reading needs of an op's declaration. It is looked up once, since Python is slow to
    read the attributes of many different classes at one place in the code."""

    def __init__(self, kind: type[Op], older: bool) -> None:
        self.kind = kind
        self.name = kind.name
        self.syntax = syntax_of(kind, older)
        self.absent_regions = region_recipes(kind, Draft(()), ())
        """Those of a statement that writes none."""
        self.is_newer = kind.older_syntax is not None and not older
        """Whether it is the newer one of two forms."""
        self.defaults = kind.defaults
        self.has_bounds = kind.has_bounds
        self.complete = kind.complete
        self.operands = [(field.name, _typing(kind, field)) for field in kind.operand_fields]
        self.results = [
            (field.name, _typing(kind, field), int(field.arity == "one"))
            for field in kind.result_fields
        ]

    def recipe(self, draft: Draft) -> Recipe:
        """Raises ValueError with a message that follows the op's name."""
        kind, values, types = self.kind, draft.values, draft.types
        if draft.attributes:
            for key in draft.attributes if self.is_newer else ():
                if key in self.syntax.spelled:
                    raise ValueError(f"cannot have '{key}' among its attributes")
            draft.attributes.pop(SEGMENT_SIZES, None)
            adopt_properties(kind, draft)
        elif self.defaults:
            draft.properties = self.defaults | draft.properties
        if "operands" in values or "operands" in types or "results" in types:
            _share_out_lists(kind, draft)
        self.complete(draft)
        operands: list[tuple[int, Type | None]] = []
        bounds = [0]
        for field, implied in self.operands:
            names = values.get(field, ())
            known = types.get(field)
            if known is None and names and implied:
                known = implied(types, len(names))
            if known is None:
                for name in names:
                    operands.append((name.ordinal, None))
            elif len(known) == len(names):
                for index, name in enumerate(names):
                    operands.append((name.ordinal, known[index]))
            else:
                given = f"{counted(len(names), 'value')} and {counted(len(known), 'type')}"
                raise ValueError(f"has {given} for '{field}'")
            bounds.append(len(operands))
        results: list[Type] = []
        for field, implied, count in self.results:
            if field in types:
                results += types[field]
            elif implied:
                results += implied(types, count) or ()
        properties, attributes = draft.properties, draft.attributes
        recipe = Recipe(
            kind, operands, results, properties or NO_ATTRIBUTES, attributes or NO_ATTRIBUTES,
            tuple(bounds) if self.has_bounds else (),
        )  # fmt: skip
        recipe.regions = self.absent_regions
        return recipe


custom_form = cache(CustomForm)


def _share_out_lists(kind: type[Op], draft: Draft) -> None:
    values, types = draft.values, draft.types
    if "operands" in values:
        _share_out(values, "operands", kind.operand_fields, _even(kind, "operands", values))
    if "operands" in types:
        counts = [len(values.get(field.name, ())) for field in kind.operand_fields]
        _share_out(types, "operands", kind.operand_fields, list(accumulate(counts, initial=0)))
    if "results" in types:
        _share_out(types, "results", kind.result_fields, _even(kind, "results", types))


def _even(kind: type[Op], among: str, lists: Mapping[str, list[Any]]) -> Sequence[int]:
    return kind.share_evenly(among, len(lists[among]))


def _share_out(
    lists: dict[str, list[Any]], among: str, fields: Sequence[Any], bounds: Sequence[int]
) -> None:
    """Splits a whole list, as `$operands` reads it, among the fields that it is made of."""
    items = lists.pop(among)
    if len(items) != bounds[-1]:
        raise ValueError(f"needs {counted(bounds[-1], among[:-1])}, but lists {len(items)}")
    for field, start, end in zip(fields, bounds, bounds[1:], strict=False):
        lists[field.name] = items[start:end]


def _typing(kind: type[Op], field: ValueField[Any]) -> _Typing | None:
    """None if the declaration does not imply the field's types."""
    rule = field.constraint
    if isinstance(rule, Type):
        return lambda _, count: [rule] * count
    if not isinstance(rule, Like):
        return None
    other: Any = kind.fields[rule.field]
    name, derive, is_paired = other.name, rule.derive, other.arity == "many"

    def implied(spelled: Mapping[str, list[Type]], count: int) -> list[Type] | None:
        known = spelled.get(name)
        if known is None and (further := _typing(kind, other)):
            known = further(spelled, 1)
        if known is None:
            return None
        derived = known if derive is same else list(map(derive, known))
        return derived if is_paired else derived * count

    return implied


def generic_bounds(kind: type[Op], draft: Draft, count: int) -> tuple[int, ...]:
    """Takes the sizes of the operand groups out of a generic op's properties."""
    if not kind.has_bounds:
        return ()
    if kind.has_even_operands:
        return kind.share_evenly("operands", count)
    sizes = draft.properties.pop(SEGMENT_SIZES, None) or draft.attributes.pop(SEGMENT_SIZES, None)
    is_short = kind.lacks_last_operand_with in draft.properties
    groups = len(kind.operand_fields) - is_short
    if not isinstance(sizes, DenseArrayAttr) or (sizes.element, len(sizes.values)) != (I32, groups):
        raise ValueError(f"needs '{SEGMENT_SIZES}', an array<i32> of {groups}")
    return tuple(accumulate([*sizes.values, *[0] * is_short], initial=0))
