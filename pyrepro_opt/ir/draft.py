"""What has been read of one op, before its names are resolved to values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.fields import PropertyField
from pyrepro_opt.ir.tuples import NamedTuple

T = TypeVar("T")


class Name(NamedTuple):
    """The n-th `%name` of a statement. The reader looks up its value once the op is parsed."""

    ordinal: int


class Parameter(NamedTuple):
    """An argument of a region that the op's own syntax names."""

    name: Name
    type: Type | None = None
    origin: Attribute | None = None


class Draft:
    """Directives and `Op.complete` fill it in, and raise ValueError if the text is wrong.

    Properties are keyed as in the text, and all else by the name of its field.
    """

    __slots__ = (
        "_names", "attributes", "compares_names", "parameters", "properties", "regions",
        "successors", "types", "values",
    )  # fmt: skip

    def __init__(self, names: Sequence[str]) -> None:
        self.values: dict[str, list[Name]] = {}
        self.types: dict[str, list[Type]] = {}
        """Of operands and results. An operand whose type nothing says takes its value's."""
        self.properties: dict[str, Attribute] = {}
        self.attributes: dict[str, Attribute] = {}
        """All from the attribute dictionary but the op's own properties."""
        self.regions: dict[str, list[Any]] = {}
        """None stands for an empty region."""
        self.parameters: dict[str, list[Parameter]] = {}
        """The key `field#1` gives them for just the second region of a field."""
        self.successors: dict[str, list[Any]] = {}
        self.compares_names = False
        self._names = names

    def add_values(
        self, field: str, names: Iterable[Name], types: Iterable[Type] | None = None
    ) -> None:
        self.values.setdefault(field, []).extend(names)
        if types is not None:
            self.add_types(field, types)

    def add_types(self, field: str, types: Iterable[Type]) -> None:
        self.types.setdefault(field, []).extend(types)

    def set(self, field: PropertyField[T], value: T) -> None:
        if attribute := field.encode(value):
            self.properties[field.key] = attribute

    def text_of(self, name: Name) -> str:
        """Its spelling, to tell whether two names are the same."""
        self.compares_names = True
        return self._names[name.ordinal]
