"""What the parse of a statement yields: all that it takes to make the op, with no value in it yet.

Operands are given by their place among the statement's `%names`, so that lines which differ only
in those names can share one parse.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constants import DenseArrayAttr
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.draft import Draft, Parameter
from pyrepro_opt.ir.fields import RegionField, ValueField
from pyrepro_opt.ir.graph import NO_ATTRIBUTES
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I32

SEGMENT_SIZES = "operandSegmentSizes"


class Recipe:
    """The arguments for an op's constructor, as far as they do not depend on the scope."""

    __slots__ = (
        "attributes", "bounds", "kind", "operand_types", "operands", "properties", "result_types",
    )  # fmt: skip

    def __init__(
        self,
        kind: type[Op],
        operands: Sequence[int],
        operand_types: Sequence[Type | None],
        result_types: Sequence[Type],
        properties: Mapping[str, Attribute],
        attributes: Mapping[str, Attribute],
        bounds: tuple[int, ...],
    ) -> None:
        """`operands` says which of the statement's names each one is."""
        self.kind = kind
        self.operands = operands
        self.operand_types = operand_types
        self.result_types = result_types
        self.properties = properties
        self.attributes = attributes
        self.bounds = bounds


class RegionRecipe(NamedTuple):
    ordinal: int | None
    """Which of the statement's pairs of braces hold it. None if it is empty."""
    field: RegionField[Any] | None = None
    parameters: Sequence[Parameter] = ()


class Statement:
    """A recipe, and what else the text said: the results' grouping, `loc`, regions and labels."""

    __slots__ = ("groups", "origin", "recipe", "regions", "spelling", "successors")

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


def region_recipes(kind: type[Op], draft: Draft, texts: Sequence[Any]) -> list[RegionRecipe]:
    """`texts` are the regions of the draft, in the order in which they were written."""
    ordinals = {text: ordinal for ordinal, text in enumerate(texts)}
    if "regions" in draft.regions:
        return [RegionRecipe(ordinals[text]) for text in draft.regions["regions"]]
    recipes = []
    for field in kind.region_fields:
        shared = draft.parameters.get(field.name, ())
        written = draft.regions.get(field.name) or [None] * (field.arity == "one")
        for place, text in enumerate(written):
            parameters = draft.parameters.get(f"{field.name}#{place}", shared)
            recipes.append(RegionRecipe(ordinals.get(text), field, parameters))
    return recipes


def adopt_properties(kind: type[Op], draft: Draft) -> None:
    """Moves the op's own properties out of the attribute dictionary, and fills in defaults."""
    for key in [key for key in draft.attributes if key in kind.property_fields]:
        if key in draft.properties:
            raise ValueError(f"has '{key}' both in its own place and among the attributes")
        draft.properties[key] = draft.attributes.pop(key)
    if kind.defaults:
        draft.properties = kind.defaults | draft.properties


def custom_recipe(kind: type[Op], draft: Draft) -> Recipe:
    """Raises ValueError with a message that follows the op's name."""
    if draft.attributes or kind.defaults:
        draft.attributes.pop(SEGMENT_SIZES, None)
        adopt_properties(kind, draft)
    values, types = draft.values, draft.types
    if "operands" in values:
        _share_out(values, "operands", kind.operand_fields, _even(kind, "operands", values))
    if "operands" in types:
        counts = [len(values.get(field.name, ())) for field in kind.operand_fields]
        _share_out(types, "operands", kind.operand_fields, list(accumulate(counts, initial=0)))
    if "results" in types:
        _share_out(types, "results", kind.result_fields, _even(kind, "results", types))
    kind.complete(draft)
    operands: list[int] = []
    operand_types: list[Type | None] = []
    bounds = [0]
    for field in kind.operand_fields:
        if (names := values.get(field.name, ())) or field.name in types:
            known = _types(kind, field, draft, len(names))
            if known is not None and len(known) != len(names):
                given = f"{counted(len(names), 'value')} and {counted(len(known), 'type')}"
                raise ValueError(f"has {given} for '{field.name}'")
            for name in names:
                operands.append(name.ordinal)
            operand_types += [None] * len(names) if known is None else known
        bounds.append(len(operands))
    result_types: list[Type] = []
    for result in kind.result_fields:
        result_types += _types(kind, result, draft, int(result.arity == "one")) or ()
    return Recipe(
        kind,
        operands,
        operand_types,
        result_types,
        draft.properties or NO_ATTRIBUTES,
        draft.attributes or NO_ATTRIBUTES,
        tuple(bounds) if kind.has_bounds else (),
    )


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


def _types(kind: type[Op], field: ValueField[Any], draft: Draft, count: int) -> list[Type] | None:
    """A field's types as spelled, or as the declaration implies them for `count` values."""
    rule = field.constraint
    if field.name in draft.types:
        return draft.types[field.name]
    if isinstance(rule, Type):
        return [rule] * count
    if isinstance(rule, Like):
        other: Any = kind.fields[rule.field]
        if (known := _types(kind, other, draft, 1)) is not None:
            derived = [rule.derive(type) for type in known]
            return derived if other.arity == "many" else derived * count
    return None


def generic_bounds(kind: type[Op], draft: Draft, count: int) -> tuple[int, ...]:
    """Takes the sizes of the operand groups out of a generic op's properties."""
    if not kind.has_bounds:
        return ()
    if kind.has_even_operands:
        return kind.share_evenly("operands", count)
    sizes = draft.properties.pop(SEGMENT_SIZES, None) or draft.attributes.pop(SEGMENT_SIZES, None)
    groups = len(kind.operand_fields)
    if not isinstance(sizes, DenseArrayAttr) or (sizes.element, len(sizes.values)) != (I32, groups):
        raise ValueError(f"needs '{SEGMENT_SIZES}', an array<i32> of {groups}")
    return tuple(accumulate(sizes.values, initial=0))
