"""`Op`, the base of every declaration. Parser, printer, verifier and effects all come from it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.diagnostics import NOWHERE, IRError, Location
from pyrepro_opt.ir.effects import Allocate, Effect, Place, Read, Signal, Unknown, View, Wait
from pyrepro_opt.ir.fields import (
    Field,
    ListedField,
    OperandField,
    PropertyField,
    RegionField,
    ResultField,
    ValueField,
    collect_fields,
    note_fields,
)
from pyrepro_opt.ir.graph import NO_ATTRIBUTES, Block, Node, Region, Value
from pyrepro_opt.ir.loading import importing

if TYPE_CHECKING:
    from pyrepro_opt.ir.draft import Draft
    from pyrepro_opt.ir.formulas import N, Terms
    from pyrepro_opt.ir.rewriter import Rewriter

Pattern = Callable[[Any, "Rewriter"], bool]


class Op(Node):
    """Subclass it with `name="dialect.op"` to declare an op, or without a name for a family."""

    syntax: ClassVar[str | None] = None
    """The custom form. Without one, the op is written in generic form."""
    older_syntax: ClassVar[str | None] = None
    """The custom form in the older version of MLIR, where it differs."""

    is_only_older: ClassVar[bool] = False
    """Whether only that version has the op, so that a file with one is for it."""

    is_pure: ClassVar[bool] = False
    """Whether its results depend on its operands alone, and it does nothing else."""
    is_commutative: ClassVar[bool] = False
    is_increasing: ClassVar[bool] = False
    """Whether its result grows with each operand, as a size does with each dimension."""
    is_terminator: ClassVar[bool] = False
    is_isolated: ClassVar[bool] = False
    """Whether its regions may not use values from outside."""
    keeps_constants: ClassVar[bool] = False
    """Whether constants stay in its regions, although it is not isolated."""
    needs_terminator: ClassVar[bool] = True
    is_graph: ClassVar[bool] = False
    """Whether the ops in its regions may use values that are defined later."""
    parents: ClassVar[tuple[str, ...]] = ()
    """The names of the ops that it may stand directly in. Empty means any."""
    default_dialect: ClassVar[str] = ""
    """The dialect whose prefix is left out directly inside it."""
    is_verified_by_shape: ClassVar[bool] = False
    """Whether its checks look only at its properties, types and symbols, so that they need not be
    repeated for an op that is alike in those. It is only ever a matter of speed."""
    has_even_operands: ClassVar[bool] = False
    """Whether its variadic operands are all as long, so that no sizes are written."""
    variant_properties: ClassVar[tuple[str, ...]] = ()
    """Attributes that another compiler's variant has as properties. It reads them either way."""
    lacks_last_operand_with: ClassVar[str] = ""
    """A property that marks another compiler's variant, whose sizes leave the last field out."""

    fields: ClassVar[dict[str, Field[Any]]]
    operand_fields: ClassVar[list[OperandField[Any]]]
    result_fields: ClassVar[list[ResultField[Any]]]
    region_fields: ClassVar[list[RegionField[Any]]]
    successor_fields: ClassVar[list[ListedField[Any]]]
    property_fields: ClassVar[dict[str, PropertyField[Any]]]
    """By their keys in the text."""
    defaults: ClassVar[dict[str, Attribute]]
    has_bounds: ClassVar[bool]
    patterns: ClassVar[list[Pattern]]
    _fixed_hints: ClassVar[Sequence[str] | None] = ()
    """The names of its results, unless they depend on how many there are."""

    def __init_subclass__(cls, name: str = "") -> None:
        cls.patterns = []
        note_fields(cls)
        if name:
            # A plug-in's faults should show at once. A base's layout would hide `_OnDemand`.
            is_urgent = hasattr(cls, "name") or not registry.is_built_in(cls)
            cls.name = name
            if is_urgent:
                cls._declare()
            else:
                cls.__init__ = _declare_and_init  # type: ignore[assignment,method-assign]
            registry.register(name, cls)

    @classmethod
    def _declare(cls) -> None:
        """Gives it its own copy of each field, and says where each lies."""
        if vars(cls).get("__init__") is _declare_and_init:
            del cls.__init__
        fields, properties = {}, {}
        lists: dict[str, Any] = {"operands": [], "results": [], "regions": [], "successors": []}
        for name, field in collect_fields(cls).items():
            if name in _RESERVED:
                raise TypeError(f"{cls.name} cannot have a field called '{name}'")
            fields[name] = own = field.copy()
            setattr(cls, name, own)
            if isinstance(own, ListedField):
                lists[own.among].append(own)
            elif isinstance(own, PropertyField):
                properties[own.key] = own
        for listed in filter(None, lists.values()):
            _lay_out(listed)
        for own in fields.values():
            own.bind()
        cls.take_fields(fields)
        cls.fields, cls.property_fields = fields, properties
        cls.operand_fields, cls.result_fields, cls.region_fields, cls.successor_fields = (
            lists.values()
        )
        cls._fixed_hints = _fixed_hints(cls.result_fields)
        cls.has_bounds = bool(cls.operand_fields) and cls.operand_fields[0].stretch is None
        cls.defaults = {
            key: f.default for key, f in properties.items() if f.default and f.is_stored
        }

    @classmethod
    def take_fields(cls, fields: Mapping[str, Field[Any]]) -> None:
        """Lets a family work out what follows from a member's fields, before that is first used."""

    @classmethod
    def build(
        cls,
        location: Location = NOWHERE,
        attributes: Mapping[str, Attribute] = NO_ATTRIBUTES,
        /,
        **given: Any,
    ) -> Self:
        """A detached op from its fields: values for operands, types for results, Python values
        for properties. What is optional, empty or implied by the declaration can be left out.
        """
        if not given.keys() <= cls.fields.keys():
            raise TypeError(f"{cls.name} has no field {min(given.keys() - cls.fields.keys())}")
        operands: list[Value] = []
        bounds = [0]
        for operand in cls.operand_fields:
            if (value := given.get(operand.name)) is not None:
                operands += value if operand.arity == "many" else (value,)
            bounds.append(len(operands))
        properties = cls.defaults.copy()
        for key, field in cls.property_fields.items():
            if field.name in given and (attribute := field.encode(given[field.name])):
                properties[key] = attribute
        types: list[Type] = []
        for result in cls.result_fields:
            if isinstance(type := given.get(result.name), Type):
                types.append(type)
            else:
                types += cls._built_types(result, given)
        regions: list[Region] = []
        for body in cls.region_fields:
            regions += body.listed(given.get(body.name)) or [Region()] * (body.arity == "one")
        successors: list[Block] = []
        for successor in cls.successor_fields:
            successors += successor.listed(given.get(successor.name))
        return cls(
            operands, types, properties, attributes, regions, successors, location,
            tuple(bounds) if cls.has_bounds else (),
        )  # fmt: skip

    @classmethod
    def _built_types(cls, field: ValueField[Any], given: Mapping[str, Any]) -> Sequence[Type]:
        if field.name in given:
            items = field.listed(given[field.name])
            return [item.type if isinstance(item, Value) else item for item in items]
        if isinstance(like := field.constraint, Like):
            other = cls.fields[like.field]
            assert isinstance(other, ValueField)
            return [like.derive(type) for type in cls._built_types(other, given)]
        if field.arity != "one":
            return ()
        if isinstance(field.constraint, Type):
            return (field.constraint,)
        for operand in cls.operand_fields:
            if operand.constraint == Like(field.name) and given.get(operand.name):
                return cls._built_types(operand, given)[:1]
        raise TypeError(f"{cls.name} needs its field '{field.name}'")

    @classmethod
    @cache
    def share_evenly(cls, among: str, count: int) -> tuple[int, ...]:
        """The bounds of the fields of a list, if those that vary are all as long."""
        fields = getattr(cls, f"{among[:-1]}_fields")
        fixed = sum(field.arity == "one" for field in fields)
        each = max(count - fixed, 0) // max(len(fields) - fixed, 1)
        return tuple(accumulate((1 if f.arity == "one" else each for f in fields), initial=0))

    def even_bounds(self, among: str) -> tuple[int, ...]:
        return self.share_evenly(among, len(getattr(self, among)))

    @property
    def is_versioned(self) -> bool:
        """Whether the two versions of MLIR store any of its properties differently."""
        return any(field.kind.is_versioned for field in self.property_fields.values())

    @property
    def dialect(self) -> str:
        return self.name.partition(".")[0]

    def error(self, message: str) -> IRError:
        """An error to raise about this op. The message follows its name: "needs a body"."""
        return IRError(self.location, f"'{self.name}' op {message}")

    def __repr__(self) -> str:
        return f"<{self.name} at {self.location}>"

    # What a declaration may override.

    def verify(self) -> None:
        """Raises `self.error(...)` for what the fields cannot say. Its regions are sound."""

    def verify_symbols(self) -> None:
        """Checks the symbols that it names, once all ops are otherwise sound."""

    def verify_meaning(self) -> None:
        """Raises for a fault that the vendor's verifier lets through, so that ours must too. The
        linter and a run call it, and so does a pass that relies on it."""

    def fits_syntax(self) -> bool:
        """Whether its custom form can be read back. If not, it prints in generic form."""
        return True

    def disambiguate(self) -> None:
        """Settles what its custom form left open, by what it refers to. Called once the whole file
        is read, before anything is verified, if reading the op compared the names of values."""

    def effects(self) -> Iterable[Effect]:
        """What the op itself does, in order. The ops in its regions speak for themselves."""
        return () if self.is_pure or self.is_terminator else (Unknown(),)

    @property
    def only_reads_operands(self) -> bool:
        """A quick way to say that `effects` would link and write none of them."""
        return False

    def result_users(self) -> list[Op]:
        """The ops that use any of its results, each once."""
        return list({user: None for result in self.results for user in result.users})

    def inherited(self, key: str) -> Attribute | None:
        """Its attribute of this name, or else that of the nearest op around it that has one."""
        op: Op | None = self
        while op and key not in op.attributes:
            op = op.parent
        return op.attributes[key] if op else None

    def constant(self) -> Attribute | None:
        """Its result's value, if it is a constant."""
        return None

    def fold(self) -> Sequence[Value | Attribute] | None:
        """An existing value or a constant for each result, if that can replace the op."""
        return None

    def integer_formula(self, value: Value, terms: Terms[N]) -> N | None:
        """The integer that a result, or an argument of a region, holds. None if it may be any."""
        return None

    def keeps_places(self, operand: int) -> bool:
        """Whether each element of that tensor goes only into the element of each result that has
        the same place in row-major order."""
        return False

    def result_names(self) -> Sequence[str]:
        """The names that its results print under. An empty one is numbered, or follows on."""
        if self._fixed_hints is not None:
            return self._fixed_hints
        groups = [(field.hint, len(field.all(self))) for field in self.result_fields]
        return ["" if i else hint for hint, count in groups for i in range(count)]

    def argument_names(self, region: Region) -> Sequence[str]:
        """The names that the arguments of a region print under."""
        return ()

    @classmethod
    def complete(cls, draft: Draft) -> None:
        """Fills in types and properties that the custom form implies."""

    @classmethod
    def implied(cls, block: Block, location: Location) -> Self:
        """The terminator of a block whose text leaves it out."""
        return cls.build(location)

    def spell_out(self, older: bool) -> None:
        """Builds what the custom form implies, for the generic form of one version to show."""

    def verify_newer(self) -> None:
        """Raises for what only the older version of MLIR allows. Called on reading the newer."""

    def convert(self, older: bool) -> None:
        """Replaces the op if that version of MLIR gives it other results."""

    def is_removable(self) -> bool:
        """Whether nothing is lost if it goes while its results are unused."""
        if self.is_terminator:
            return False
        return all(map(_leaves_no_trace, self.walk())) if self.regions else _leaves_no_trace(self)


_RESERVED = {"name", *dir(Op)}


class _OnDemand:
    """Stands for what `_declare` sets, until it is first read. A file uses few of the ops that
    its dialects have, and declaring them all would slow every start."""

    def __init__(self, attribute: str) -> None:
        self.attribute = attribute

    def __get__(self, _: Op | None, kind: type[Op]) -> Any:
        named = next((base for base in kind.__mro__ if "name" in vars(base)), None)
        if named is None or not issubclass(named, Op):
            raise AttributeError(f"the family {kind.__name__} has no {self.attribute}")
        with importing():
            if self.attribute not in vars(named):
                named._declare()
        return vars(named)[self.attribute]


def _declare_and_init(op: Op, *parts: Any, **named: Any) -> None:
    """The constructor until `_declare` has run, without which an op's fields could not be read."""
    op.fields  # noqa: B018  # Reading it declares the op.
    Node.__init__(op, *parts, **named)


for _attribute in (
    "fields", "operand_fields", "result_fields", "region_fields", "successor_fields",
    "property_fields", "defaults", "has_bounds",
):  # fmt: skip
    setattr(Op, _attribute, _OnDemand(_attribute))


def _fixed_hints(fields: list[ResultField[Any]]) -> Sequence[str] | None:
    hints = [field.hint for field in fields]
    if not any(hints):
        return ()
    return hints if all(field.arity == "one" for field in fields) else None


def _leaves_no_trace(op: Op) -> bool:
    if op.is_pure:
        return True
    return op.symbol_name is None and all(
        isinstance(effect, (Read, Allocate, Place, View))
        # A wait that yields nothing is there to order what follows.
        or (isinstance(effect, Wait) and isinstance(effect.event, Value) and bool(op.results))
        or (isinstance(effect, Signal) and effect.event in op.results)
        for effect in op.effects()
    )


def _lay_out(fields: list[ListedField[Any]]) -> None:
    varying = [i for i, field in enumerate(fields) if field.arity != "one"]
    for i, field in enumerate(fields):
        field.position, after = i, len(fields) - i - 1
        if len(varying) > 1:
            field.stretch = None
        elif not varying or i < varying[0]:
            field.stretch = slice(i, i + 1)
        else:
            field.stretch = slice(i if i == varying[0] else -after - 1, -after or None)


def pattern(*ops: type[Op]) -> Callable[[Pattern], Pattern]:
    """Makes `rule(op, rewriter)` a canonicalization of these ops or families.

    The rule returns whether it changed anything.
    """

    def register(rule: Pattern) -> Pattern:
        for op in ops:
            op.patterns.append(rule)
        return rule

    return register
