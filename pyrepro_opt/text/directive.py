"""Directives: the pieces of a syntax, each with its reading and its printing side by side."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.attributes import UNIT, Attribute, DictionaryAttr, Type
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.fields import Field, ListedField, PropertyField, UnitProperty
from pyrepro_opt.ir.op import Op

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer


class Directive:
    """Subclass it with `name="dialect.directive"`; a syntax then says `dialect.directive($a, $b)`.

    The constructor gets the fields that the syntax names. `read(draft, *captured)` gets what
    `grammar` captured, and `show` gives the text.
    """

    grammar: str
    is_glued: ClassVar[bool] = False
    """Whether it prints its own leading space, if it needs one."""

    def __init_subclass__(cls, name: str = "") -> None:
        if name:
            registry.register(f"{name}()", cls)

    def __init__(self, *fields: Any) -> None:
        self.fields: Sequence[Any] = fields

    if TYPE_CHECKING:

        def read(self, *args: Any, **kwargs: Any) -> None: ...

    def show(self, op: Any, out: Printer) -> str:
        raise NotImplementedError

    def is_present(self, op: Any) -> bool:
        """Whether an optional group that it anchors is printed."""
        for field in self.fields:  # noqa: SIM110  # Printing asks all the time.
            if field.is_present(op):
                return True
        return False


class Listing(Directive):
    """`$field` or `type($field)`, for a field that is a stretch of one of an op's lists."""

    token: ClassVar[str]
    store: ClassVar[str]
    """The field of `Draft` that it reads into."""

    def __init__(self, field: ListedField[Any], repeat: str) -> None:
        """`repeat` is how many the text has at this place: "", "?", ",*" or ",+"."""
        super().__init__(field)
        self.field = field
        self.grammar = self.token + repeat
        self.is_list = "," in repeat

    def read(self, draft: Draft, captured: Any) -> None:
        items = getattr(draft, self.store).setdefault(self.field.name, [])
        if self.is_list:
            items += captured
        elif captured is not None:
            items.append(captured)

    def items(self, op: Op, out: Printer) -> Iterable[str]:
        raise NotImplementedError

    def show(self, op: Op, out: Printer) -> str:
        return ", ".join(self.items(op, out))


class OperandList(Listing):
    token, store = "VALUE", "values"

    def items(self, op: Op, out: Printer) -> Iterable[str]:
        return map(out.names.__getitem__, self.field.all(op))

    def show(self, op: Op, out: Printer) -> str:
        stretch = self.field.stretch
        values = op.operands[stretch] if stretch else self.field.all(op)
        return out.names[values[0]] if len(values) == 1 else out.values(values)


class TypeList(Listing):
    token, store = "TYPE", "types"

    def items(self, op: Op, out: Printer) -> Iterable[str]:
        return map(out.type_of, self.field.all(op))

    def show(self, op: Op, out: Printer) -> str:
        values = self.field.all(op)
        return out.show(values[0].type) if len(values) == 1 else out.types(values)


class RegionList(Listing):
    token, store = "REGION", "regions"

    def items(self, op: Op, out: Printer) -> Iterable[str]:
        return [out.region(region, self.fields[0]) for region in self.field.all(op)]


class SuccessorList(Listing):
    token, store = "BLOCK", "successors"

    def items(self, op: Op, out: Printer) -> Iterable[str]:
        return map(out.labels.__getitem__, self.field.all(op))


class PropertyValue(Directive):
    """`$field` for a property."""

    def __init__(self, field: PropertyField[Any]) -> None:
        super().__init__(field)
        self.field = field
        self.grammar = field.kind.grammar

    def read(self, draft: Draft, *captured: Any) -> None:
        field = self.field
        if isinstance(field, UnitProperty):
            draft.properties[field.key] = UNIT
        else:
            value = field.kind.read(captured[0] if len(captured) == 1 else captured)
            draft.properties[field.key] = field.kind.encode(value)

    def show(self, op: Any, out: Printer) -> str:
        value = self.field.get(op)
        return "" if value is None or not self.grammar else self.field.kind.show(value, out)


class Attributes(Directive):
    """`attr-dict`: the attributes, and the properties that the syntax has no other place for."""

    is_glued = True

    def __init__(self, spelled: set[Field[Any]], keyword: str) -> None:
        super().__init__()
        self.spelled = spelled
        self.lead = f" {keyword} " if keyword else " "
        self.grammar = f"(`{keyword}` DICTIONARY)?" if keyword else "DICTIONARY?"

    def read(self, draft: Draft, dictionary: DictionaryAttr | None) -> None:
        if dictionary:
            draft.attributes.update(dictionary.entries)

    @cached_property
    def _spelled_keys(self) -> set[str]:
        """Only once all of the syntax is compiled."""
        return {field.key for field in self.spelled if isinstance(field, PropertyField)}

    def entries(self, op: Op, out: Printer) -> list[tuple[str, Attribute]]:
        fields = op.property_fields
        return [*op.attributes.items()] + [
            (key, value)
            for key, value in out.properties(op).items()
            if (field := fields[key]) not in self.spelled and value is not field.default
        ]

    def show(self, op: Op, out: Printer) -> str:
        if not op.attributes and self._spelled_keys.issuperset(op.properties):
            return ""
        entries = self.entries(op, out)
        return self.lead + out.dictionary(sorted(entries)) if entries else ""


class FunctionalType(Directive, name="functional-type"):
    """`(i32, f32) -> i1`, for the types of two fields."""

    grammar = "`(` TYPE,* `)` `->` (`(` TYPE,* `)` | TYPE)"

    def read(self, draft: Draft, inputs: list[Type], outputs: list[Type] | Type) -> None:
        draft.add_types(self.fields[0].name, inputs)
        draft.add_types(self.fields[1].name, outputs if isinstance(outputs, list) else [outputs])

    def show(self, op: Op, out: Printer) -> str:
        inputs, outputs = self.fields
        return f"({out.types(inputs.all(op))}) -> {out.result_types(outputs.all(op))}"


class ResultTypes(Directive, name="result-types"):
    """What follows an arrow: `i32`, or `(i32, f32)`."""

    grammar = "(`(` TYPE,* `)` | TYPE)"

    def read(self, draft: Draft, types: list[Type] | Type) -> None:
        draft.add_types(self.fields[0].name, types if isinstance(types, list) else [types])

    def show(self, op: Op, out: Printer) -> str:
        return out.result_types(self.fields[0].all(op))


class Headless(Directive, name="headless"):
    """A region whose arguments another directive names, in `draft.parameters`."""

    grammar = "REGION"

    def read(self, draft: Draft, region: object) -> None:
        draft.regions.setdefault(self.fields[0].name, []).append(region)

    def show(self, op: Op, out: Printer) -> str:
        return out.region(self.fields[0].get(op), self.fields[0], arguments=False)
