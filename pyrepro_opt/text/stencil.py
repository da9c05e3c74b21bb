"""A statement that was read with blanks for its types and its literal, to be filled in."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from pyrepro_opt.ir.attributes import Attribute, SymbolRef, Type
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.draft import Parameter
from pyrepro_opt.ir.kinds import fitted
from pyrepro_opt.text.marks import BLANK_NAME
from pyrepro_opt.text.recipe import Blank, Recipe, RegionRecipe, Statement


class _BlankInteger(IntegerAttr):
    __slots__ = ()

    def parameters(self) -> tuple[Hashable, ...]:
        return self.value, self.type


def blank_like(literal: Attribute | None) -> Attribute | None:
    """What stands for a symbol, or for an integer of the same type."""
    if isinstance(literal, IntegerAttr):
        return _BlankInteger(0, literal.type)
    return literal and SymbolRef((BLANK_NAME,))


class Stencil:
    def __init__(self, statement: Statement) -> None:
        self._statement = statement
        self._holds_blanks: dict[object, bool] = {}
        """For each part of its properties, at any depth, that is no blank itself."""
        properties = statement.recipe.properties
        self._keys = [key for key in properties if self._note_blanks(properties[key])]
        self._fills_regions = any(
            type(parameter.type) is Blank
            for region in statement.regions
            for parameter in region.parameters
        )

    def _note_blanks(self, part: object) -> bool:
        if isinstance(part, Blank | _BlankInteger) or part == BLANK_NAME:
            return True
        if part not in self._holds_blanks:  # Through aliases, a part can occur countless times.
            inner = part.parameters() if isinstance(part, Attribute) else part
            noted = [self._note_blanks(each) for each in inner] if isinstance(inner, tuple) else []
            self._holds_blanks[part] = any(noted)
        return self._holds_blanks[part]

    def filled(self, spelled: Sequence[Type], literal: str) -> Statement:
        statement = self._statement
        recipe, regions = statement.recipe, statement.regions
        properties = recipe.properties
        if self._keys:
            properties = dict(properties)
            for key in self._keys:
                properties[key] = self._filled(properties[key], spelled, literal)
        if self._fills_regions:
            regions = [_filled_region(region, spelled) for region in regions]
        recipe = Recipe(
            recipe.kind,
            recipe.operands,
            _filled_types(recipe.operand_types, spelled),
            _filled_types(recipe.result_types, spelled),
            properties,
            recipe.attributes,
            recipe.bounds,
        )
        return Statement(
            recipe, statement.spelling, statement.groups, statement.origin, regions,
            statement.successors,
        )  # fmt: skip

    def _filled(self, part: Any, spelled: Sequence[Type], literal: str) -> Any:
        if type(part) is Blank:
            return part.filled(spelled)
        if type(part) is _BlankInteger:
            return IntegerAttr(fitted(int(literal), part.type), part.type)
        if not self._holds_blanks.get(part):
            return literal[1:] if part == BLANK_NAME else part
        is_tuple = type(part) is tuple
        inner = [
            self._filled(p, spelled, literal) for p in (part if is_tuple else part.parameters())
        ]
        return tuple(inner) if is_tuple else type(part)(*inner)


def _filled_types(types: Sequence[Any], spelled: Sequence[Type]) -> list[Any]:
    filled = []
    for each in types:
        if type(each) is Blank:
            each = each.filled(spelled) if each.steps else spelled[each.ordinal]
        filled.append(each)
    return filled


def _filled_region(region: RegionRecipe, spelled: Sequence[Type]) -> RegionRecipe:
    parameters = []
    for each in region.parameters:
        if type(each.type) is Blank:
            each = Parameter(each.name, each.type.filled(spelled), each.origin)
        parameters.append(each)
    return RegionRecipe(region.ordinal, region.field, parameters)
