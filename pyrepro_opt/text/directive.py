"""Directives: the pieces of a syntax, each with its reading and its printing side by side."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.attributes import UNIT, Attribute, DictionaryAttr, Type
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.fields import ListedField, PropertyField, UnitProperty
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
        self.name = field.name
        self.index = field.stretch.start if field.stretch and field.arity == "one" else None
        """The place of its one item in the op's list, if that is the same in each op."""

    def read(self, draft: Draft, captured: Any) -> None:
        items = getattr(draft, self.store).setdefault(self.name, [])
        if self.is_list:
            items += captured
        elif captured is not None:
            items.append(captured)

    def items(self, op: Op, out: Printer) -> Iterable[str]:
        raise NotImplementedError

    def show(self, op: Op, out: Printer) -> str:
        return ", ".join(self.items(op, out))

    def printer(self) -> Callable[[Op, Printer], str]:
        """A function that does what `show` does, made for where the field lies in its op."""
        return self.show


class OperandList(Listing):
    token, store = "VALUE", "values"

    def items(self, op: Op, out: Printer) -> Iterable[str]:
        return map(out.names.__getitem__, self.field.all(op))

    def printer(self) -> Callable[[Op, Printer], str]:
        if (index := self.index) is not None:
            return lambda op, out: out.names[op.operands[index]]
        values_of = self.field.getter_of_all()

        def show(op: Op, out: Printer) -> str:
            values = values_of(op)
            return out.names[values[0]] if len(values) == 1 else out.values(values)

        return show


class TypeList(Listing):
    token, store = "TYPE", "types"

    def items(self, op: Op, out: Printer) -> Iterable[str]:
        return map(out.type_of, self.field.all(op))

    def printer(self) -> Callable[[Op, Printer], str]:
        if (index := self.index) is not None:
            if self.field.among == "operands":
                return lambda op, out: out.show(op.operands[index].type)
            return lambda op, out: out.show(op.results[index].type)
        values_of = self.field.getter_of_all()

        def show(op: Op, out: Printer) -> str:
            values = values_of(op)
            return out.show(values[0].type) if len(values) == 1 else out.types(values)

        return show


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

    def __init__(self, spelled: set[str], keyword: str) -> None:
        """`spelled` has the keys of the other properties, once all of the syntax is compiled."""
        super().__init__()
        self.spelled = spelled
        self.lead = f" {keyword} " if keyword else " "
        self.grammar = f"(`{keyword}` DICTIONARY)?" if keyword else "DICTIONARY?"

    def read(self, draft: Draft, dictionary: DictionaryAttr | None) -> None:
        if dictionary:
            draft.attributes.update(dictionary.entries)

    def entries(self, op: Op, out: Printer) -> list[tuple[str, Attribute]]:
        fields = op.property_fields
        return [*op.attributes.items()] + [
            (key, value)
            for key, value in out.properties(op).items()
            if key not in self.spelled and value is not fields[key].default
        ]

    def show(self, op: Op, out: Printer) -> str:
        if not op.attributes and self.spelled.issuperset(op.properties):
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
