"""The fields that declare an op: its operands, results, properties, regions and successors.

On an op, a field reads as its value, and an operand or a property can be assigned.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Protocol, Self, TypeVar, overload

from pyrepro_opt.ir.attributes import UNIT, Attribute
from pyrepro_opt.ir.constraints import ANY, Constraint
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.kinds import Attr, Kind

if TYPE_CHECKING:
    from pyrepro_opt.ir.op import Op

T = TypeVar("T")
Arity = Literal["one", "optional", "many"]
Flavor = Literal["older", "newer"]


class Field(property, Generic[T]):
    """`T` is what the field reads as. As a `property`, it gets there with one call less."""

    name: str
    arity: ClassVar[Arity] = "one"

    def __init__(self) -> None:
        pass  # Only the copy that an op gets is ever read through.

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    if TYPE_CHECKING:

        @overload  # type: ignore[override]
        def __get__(self, holder: None, owner: type, /) -> Self: ...
        @overload
        def __get__(self, holder: object, owner: type, /) -> T: ...
        def __get__(self, holder: Any, owner: type, /) -> Self | T: ...

    def copy(self) -> Self:
        """Where a field lies depends on its neighbours, so each op gets its own."""
        own = property.__new__(type(self))
        own.__dict__ = self.__dict__.copy()
        return own

    def bind(self) -> None:
        """Makes a copy readable on ops, once its place among its neighbours is settled."""
        is_standard = type(self).get in (ListedField.get, OperandField.get, PropertyField.get)
        property.__init__(self, self._getter() if is_standard else self.get, None, None, "")

    def _getter(self) -> Callable[[Any], T]:
        """A quicker function that does what `get` does: passes read fields all the time."""
        raise NotImplementedError

    def get(self, holder: Any) -> T:
        raise NotImplementedError

    def is_present(self, holder: Any) -> bool:
        """Whether an optional group that it anchors is printed."""
        raise NotImplementedError

    def presence_test(self) -> Callable[[Any], object]:
        """A function, quicker where there is one, whose result is true when `is_present` is."""
        return self.is_present


class ListedField(Field[T]):
    """A field that is a stretch of one of an op's lists."""

    among: ClassVar[str]
    """The name of that list."""
    position = 0
    """Its place among the fields of that list."""
    stretch: slice | None = None
    """Where it lies, if at most one of those fields varies in length."""

    def all(self, op: Op) -> tuple[Any, ...]:
        """Its items, however many it may have."""
        return getattr(op, self.among)[self.stretch or self.span(op)]  # type: ignore[no-any-return]

    def getter_of_all(self) -> Callable[[Op], Any]:
        """A function, quicker where there is one, that does what `all` does."""
        return self._getter() if self.arity == "many" else self.all

    def span(self, op: Op) -> slice:
        """Where it lies in the op's list, as plain indices."""
        if self.stretch:
            start, stop, _ = self.stretch.indices(len(getattr(op, self.among)))
            return slice(start, stop)
        bounds = op.bounds if self.among == "operands" else op.even_bounds(self.among)
        return slice(bounds[self.position], bounds[self.position + 1])

    def get(self, holder: Op) -> T:
        items = getattr(holder, self.among)[self.stretch or self.span(holder)]
        return items if self.arity == "many" else items[0] if items else None  # type: ignore[return-value]

    def _getter(self) -> Callable[[Any], T]:
        if self.stretch is None or self.arity == "optional":
            return self.get
        items_of, stretch, index = attrgetter(self.among), self.stretch, self.stretch.start

        def get_one(holder: Op) -> Any:
            try:
                return items_of(holder)[index]
            except IndexError:  # The op is malformed, as the verifier will say.
                return None

        return get_one if self.arity == "one" else lambda holder: items_of(holder)[stretch]

    def is_present(self, holder: Op) -> bool:
        return bool(self.all(holder))

    def listed(self, given: Any) -> Sequence[Any]:
        """What `Op.build` or an assignment was given, as a list."""
        return () if given is None else given if self.arity == "many" else (given,)


class ValueField(ListedField[T]):
    def __init__(self, constraint: Constraint = ANY) -> None:
        self.constraint = constraint

    def presence_test(self) -> Callable[[Any], object]:
        return self._getter()


class OperandField(ValueField[T]):
    among = "operands"

    def all(self, op: Op) -> tuple[Value, ...]:
        if self.stretch:
            return op.operands[self.stretch]
        bounds = op.bounds
        return op.operands[bounds[self.position] : bounds[self.position + 1]]

    def get(self, holder: Op) -> T:
        items = self.all(holder)
        return items if self.arity == "many" else items[0] if items else None  # type: ignore[return-value]

    def _getter(self) -> Callable[[Any], T]:
        if self.stretch:
            return super()._getter()
        first, after, arity = self.position, self.position + 1, self.arity

        def get(holder: Op) -> Any:
            bounds = holder.bounds
            items = holder.operands[bounds[first] : bounds[after]]
            return items if arity == "many" else items[0] if items else None

        return get

    def __set__(self, op: Op, given: T | Sequence[Value]) -> None:
        span, values = self.span(op), self.listed(given)
        growth, after = len(values) - (span.stop - span.start), self.position + 1
        op.set_operands(
            (*op.operands[: span.start], *values, *op.operands[span.stop :]),
            (*op.bounds[:after], *(bound + growth for bound in op.bounds[after:])),
        )


class Operand(OperandField[Value]):
    pass


class OptionalOperand(OperandField[Value | None]):
    arity = "optional"


class Operands(OperandField[tuple[Value, ...]]):
    arity = "many"


class ResultField(ValueField[T]):
    among = "results"

    def __init__(self, constraint: Constraint = ANY, hint: str = "") -> None:
        """`hint` is the name that the result prints under, in place of a number."""
        super().__init__(constraint)
        self.hint = hint


class Result(ResultField[Value]):
    pass


class OptionalResult(ResultField[Value | None]):
    arity = "optional"


class Results(ResultField[tuple[Value, ...]]):
    arity = "many"


class RegionField(ListedField[T]):
    among = "regions"

    def __init__(
        self,
        blocks: Literal["one", "at most one", "any"] = "one",
        *,
        implicit: str | None = None,
        ends_with: str | None = None,
    ) -> None:
        """`ends_with` names its terminator. So does `implicit`, which the text may leave out."""
        self.blocks = blocks
        self.implicit = implicit
        self.ends_with = ends_with or implicit

    def is_present(self, holder: Op) -> bool:
        return any(region.blocks for region in self.all(holder))


class Body(RegionField[Region]):
    pass


class Bodies(RegionField[tuple[Region, ...]]):
    arity = "many"


class Successor(ListedField[Block]):
    among = "successors"


class Successors(ListedField[tuple[Block, ...]]):
    among = "successors"
    arity = "many"


class HasProperties(Protocol):
    @property
    def properties(self) -> Mapping[str, Attribute]: ...


class PropertyField(Field[T]):
    kind: Kind[Any]
    default: Attribute | None = None
    is_stored = False
    """Whether the default is filled in, so that the generic form shows it."""

    def __init__(self, kind: Kind[Any], key: str = "", only: Flavor | None = None) -> None:
        """`key` is its name in the text. `only` is the one version of MLIR that has it."""
        self.kind = kind
        self.key = key
        self.only = only

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.key = self.key or name

    def get(self, holder: HasProperties) -> T:
        attribute = holder.properties.get(self.key, self.default)
        return attribute and self.kind.decode(attribute)  # type: ignore[return-value]

    def _getter(self) -> Callable[[Any], T]:
        key, default, decode = self.key, self.default, self.kind.decode
        if type(self.kind).decode is Attr.decode:
            return lambda holder: holder.properties.get(key, default)
        return lambda holder: (value := holder.properties.get(key, default)) and decode(value)

    def encode(self, value: T) -> Attribute | None:
        return None if value is None else self.kind.encode(value)

    def __set__(self, op: Op, value: T) -> None:
        op.set_property(self.key, self.encode(value))

    def is_present(self, holder: HasProperties) -> bool:
        return holder.properties.get(self.key, self.default) is not self.default

    def presence_test(self) -> Callable[[Any], object]:
        key, default = self.key, self.default
        return lambda holder: holder.properties.get(key, default) is not default


class Property(PropertyField[T]):
    def __init__(
        self,
        kind: Kind[T],
        *,
        default: T | None = None,
        stored: bool = True,
        key: str = "",
        only: Flavor | None = None,
    ) -> None:
        super().__init__(kind, key, only)
        if default is not None:
            self.default = kind.encode(default)
            self.is_stored = stored


class OptionalProperty(PropertyField[T | None]):
    arity = "optional"

    def __init__(self, kind: Kind[T], *, key: str = "", only: Flavor | None = None) -> None:
        super().__init__(kind, key, only)


class _Unit(Kind[bool]):
    description = "a unit attribute"
    grammar = ""

    def accepts(self, attribute: Attribute) -> bool:
        return attribute is UNIT


class UnitProperty(PropertyField[bool]):
    """There or not. In a syntax it anchors the words that stand for it, and prints nothing."""

    arity = "optional"

    def __init__(self, *, key: str = "", only: Flavor | None = None) -> None:
        super().__init__(_Unit(), key, only)

    def get(self, holder: HasProperties) -> bool:
        return self.key in holder.properties

    def encode(self, value: bool) -> Attribute | None:
        return UNIT if value else None


_declared_in: dict[type, list[tuple[str, Field[Any]]]] = {}


def note_fields(cls: type) -> None:
    """Remembers which fields a class's own body has, before inherited ones are set on it."""
    if own := [each for each in vars(cls).items() if isinstance(each[1], Field)]:
        _declared_in[cls] = own


def collect_fields(cls: type) -> dict[str, Field[Any]]:
    """A class's fields in order, inherited ones first. One that it declares again moves last."""
    fields: dict[str, Field[Any]] = {}
    for own in filter(None, map(_declared_in.get, reversed(cls.__mro__))):
        for name, field in own:
            fields.pop(name, None)
            fields[name] = field
    return fields
