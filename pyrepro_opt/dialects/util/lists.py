"""Lists that can grow."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pyrepro_opt.dialects.util.types import OBJECT, VARIANT, ListType, is_reference
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constraints import ANY_TENSOR, instance
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.effects import Allocate, Effect, Read, Write
from pyrepro_opt.ir.fields import Operand, Operands, OptionalOperand, Result
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Storing
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import INDEX
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

LIST = instance("a !util.list", ListType)


def _element(type: Type) -> Type:
    if not isinstance(type, ListType):
        raise ValueError(f"needs a !util.list, not {type}")
    return type.element


def _expect_element(op: Op, container: Value, item: Value) -> None:
    types = _element(container.type), item.type
    if types[0] is types[1] or VARIANT in types or all(map(ANY_TENSOR.accepts, types)):
        return
    if not (OBJECT in types and all(map(is_reference, types))):
        raise op.error(f"cannot have {item.type} as an item of {container.type}")


class Conversion(Directive, name="util.list-conversion"):
    """`!util.list<?> -> i32` or the reverse, for two fields in that order.

    The item's type is left out if it is the list's element type.
    """

    grammar = "TYPE (`->` TYPE)?"

    def read(self, draft: Draft, first: Type, second: Type | None) -> None:
        if second is None:
            types = [
                first if field.name == "container" else _element(first) for field in self.fields
            ]
        else:
            types = [first, second]
        for field, type in zip(self.fields, types, strict=True):
            draft.add_types(field.name, [type])

    def show(self, op: ListGet | ListSet, out: Printer) -> str:
        types, container = [field.get(op).type for field in self.fields], op.container.type
        return (
            out.show(container)
            if _element(container) in types
            else " -> ".join(map(out.show, types))
        )


class _NewList(Op):
    result = Result(LIST)

    def effects(self) -> Iterable[Effect]:
        yield Allocate(self.result)


class ListCreate(_NewList, name="util.list.create"):
    """A new list with no items."""

    initial_capacity = OptionalOperand(INDEX)

    syntax = "($initial_capacity^)? attr-dict `:` type($result)"


class ListConstruct(_NewList, Storing, name="util.list.construct"):
    """A new list of some values."""

    values = Operands()

    syntax = "` ` `[` ($values `:` type($values)),* `]` attr-dict `:` type($result)"

    def verify(self) -> None:
        for value in self.values:
            _expect_element(self, self.result, value)

    def transfers(self) -> list[tuple[Value, Value]]:
        return [(value, self.result) for value in self.values]


class _OnList(Op):
    container = Operand(LIST)


class ListSize(_OnList, name="util.list.size"):
    """How many items a list has."""

    result = Result(INDEX)

    syntax = "$container attr-dict `:` type($container)"

    def effects(self) -> Iterable[Effect]:
        yield Read(self.container)


class ListResize(_OnList, name="util.list.resize"):
    """Cuts a list short, or fills it up with zeros or nulls."""

    new_size = Operand(INDEX)

    syntax = "$container `,` $new_size attr-dict `:` type($container)"

    def effects(self) -> Iterable[Effect]:
        yield Write(self.container)


class ListGet(_OnList, Storing, name="util.list.get"):
    """The item at an index."""

    index = Operand(INDEX)
    result = Result()

    syntax = "$container `[` $index `]` attr-dict `:` util.list-conversion($container, $result)"

    def verify(self) -> None:
        _expect_element(self, self.container, self.result)

    def transfers(self) -> list[tuple[Value, Value]]:
        return [(self.container, self.result)]

    def effects(self) -> Iterable[Effect]:
        yield Read(self.container)


class ListSet(_OnList, Storing, name="util.list.set"):
    """Sets the item at an index."""

    index = Operand(INDEX)
    value = Operand()

    syntax = (
        "$container `[` $index `]` `,` $value attr-dict"
        " `:` util.list-conversion($value, $container)"
    )

    def verify(self) -> None:
        _expect_element(self, self.container, self.value)

    def transfers(self) -> list[tuple[Value, Value]]:
        return [(self.value, self.container)]

    def effects(self) -> Iterable[Effect]:
        yield Write(self.container)
