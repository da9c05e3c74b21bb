"""Types and attributes that a dialect declares, with properties and a syntax as ops have."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.attributes import Attribute, Speller, Type
from pyrepro_opt.ir.fields import Field, Property, PropertyField, collect_fields, note_fields
from pyrepro_opt.ir.kinds import Attr, Kind

if TYPE_CHECKING:
    from pyrepro_opt.ir.draft import Draft

T = TypeVar("T")


class DeclaredAttr(Attribute):
    """Subclass it with `name="#dialect.attr"`, and make instances with `of`."""

    name: ClassVar[str]
    syntax: ClassVar[str] = ""
    """What follows the name."""
    default_type: ClassVar[Type | None] = None
    """The type that it prints after a colon when the text gave none."""
    fields: ClassVar[dict[str, Field[Any]]]
    property_fields: ClassVar[dict[str, PropertyField[Any]]]

    def __init_subclass__(cls, name: str = "") -> None:
        note_fields(cls)
        if name:
            cls.name = name
            cls.fields = collect_fields(cls)
            fields = [field for field in cls.fields.values() if isinstance(field, PropertyField)]
            cls.property_fields = {field.key: field for field in fields}
            for field in fields:  # Instances never change, so they hold plain values instead.
                setattr(cls, field.name, None)
            registry.register(name, cls)

    def __init__(
        self, entries: tuple[tuple[str, Attribute], ...] = (), type: Type | None = None
    ) -> None:
        given = dict(entries)
        self.type = type or self.default_type
        self.properties: dict[str, Attribute] = {}
        for key, field in self.property_fields.items():
            value = given.get(key, field.default)
            if value is None and field.arity == "one":
                raise ValueError(f"{self.name} needs its '{key}'")
            if value is not None:
                if not field.kind.accepts(value):
                    wanted = field.kind.description
                    raise ValueError(f"'{key}' of {self.name} must be {wanted}, not {value}")
                self.properties[key] = value
            setattr(self, field.name, field.get(self))
        self.verify()

    @classmethod
    def of(cls, **given: Any) -> Self:
        """An instance from the Python values of its properties."""
        fields = {field.name: field for field in cls.property_fields.values()}
        encoded = [(fields[name].key, fields[name].encode(value)) for name, value in given.items()]
        return cls(tuple([(key, value) for key, value in encoded if value is not None]))

    def with_type(self, type: Type) -> Self:
        return self.__class__(tuple(self.properties.items()), type)

    def parameters(self) -> tuple[Hashable, ...]:
        return tuple(self.properties.items()), self.type

    def verify(self) -> None:
        """Raises ValueError for what the fields cannot say."""

    @classmethod
    def complete(cls, draft: Draft) -> None:
        """Fills in properties that the text implies."""

    def spell_body(self, out: Speller) -> str:
        return Speller.show_by_syntax(self, out)

    def spell(self, out: Speller) -> str:
        text = self.name + self.spell_body(out)
        return f"{text} : {out.show(self.type)}" if self.type else text


class DeclaredType(DeclaredAttr, Type):
    """Subclass it with `name="!dialect.type"`."""


D = TypeVar("D", bound=DeclaredAttr)


class Stripped(Attr[D]):
    """A declared attribute or type, written without its name."""

    def __init__(self, kind: type[D]) -> None:
        super().__init__(kind)
        self.grammar = kind.name

    def show(self, value: D, out: Speller) -> str:
        return out.show(value) if value.alias() else value.spell_body(out)


class Wrapped(Kind[T]):
    """Declares the attribute `name<value>`, as for an enum, and reads as the value inside.

    In an op's syntax it is written `<value>`.
    """

    def __init__(self, name: str, inner: Kind[T]) -> None:
        class Wrapper(DeclaredAttr, name=name):
            value = Property(inner)
            syntax = "`<` $value `>`"

        self.wrapper: type[DeclaredAttr] = Wrapper
        self.inner = inner
        self.description = f"a {name}"
        self.grammar = name

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, self.wrapper)

    def encode(self, value: T) -> Attribute:
        return self.wrapper.of(value=value)

    def read(self, captured: Attribute) -> T:
        return self.decode(captured)

    def show(self, value: T, out: Speller) -> str:
        return f"<{self.inner.show(value, out)}>"


class Spelled(Kind[T]):
    """A `Wrapped` kind that an op's syntax writes bare, `value`, or in full, `name<value>`."""

    def __init__(self, wrapped: Wrapped[T], in_full: bool = False) -> None:
        self.wrapped = wrapped
        self.in_full = in_full
        self.description = wrapped.description
        self.grammar = wrapped.grammar if in_full else wrapped.inner.grammar

    def accepts(self, attribute: Attribute) -> bool:
        return self.wrapped.accepts(attribute)

    def encode(self, value: T) -> Attribute:
        return self.wrapped.encode(value)

    def read(self, captured: Any) -> T:
        return (self.wrapped if self.in_full else self.wrapped.inner).read(captured)

    def show(self, value: T, out: Speller) -> str:
        return out.show(self.encode(value)) if self.in_full else self.wrapped.inner.show(value, out)
