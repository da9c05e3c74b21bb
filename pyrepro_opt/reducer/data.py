"""Removes attributes, and shrinks the data of constants and the shapes of types."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cache

from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constants import (
    DenseArrayAttr,
    DenseAttr,
    IntegerAttr,
    ResourceAttr,
    storage_size,
)
from pyrepro_opt.ir.foreign import ForeignOp, OpaqueOp
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import INDEX, ShapedType

Table = DenseAttr | ResourceAttr


def optional_attributes(root: Op) -> list[tuple[Op, str]]:
    """The discardable ones, and the properties that the declaration can do without."""
    found = []
    for op in root.walk():
        keys = [key for key in op.properties if _is_optional(op, key)]
        found += [(op, key) for key in (*keys, *op.attributes)]
    return found


def _is_optional(op: Op, key: str) -> bool:
    if isinstance(op, ForeignOp):
        return not isinstance(op, OpaqueOp)
    field = op.property_fields[key]
    # A symbol without a visibility is public, which is more and not less.
    can_go = (field.arity == "optional" or field.default is not None) and key != "sym_visibility"
    return can_go and field.is_present(op)


def drop_attributes(root: Op, places: Sequence[tuple[Op, str]]) -> None:
    for op, key in places:
        if key in op.attributes:
            op.set_attribute(key, None)
        else:
            op.set_property(key, op.defaults.get(key))


def tables(root: Op) -> list[Table]:
    """The constants that spell out each element, wherever they stand."""
    return [
        each
        for each in _attributes(root)
        if isinstance(each, ResourceAttr) or (isinstance(each, DenseAttr) and not each.is_splat)
    ]


def flatten(root: Op, chosen: Sequence[Table], keeps_first: bool) -> None:
    """Each becomes a splat of zero, or of its first element."""
    splats: dict[Attribute, Attribute] = {}
    for table in chosen:
        size = storage_size(table.type.element)
        splats[table] = DenseAttr(
            table.type, (_bytes(table) if keeps_first else b"")[:size].ljust(size, b"\0")
        )
    _rewrite(root, splats.get)


def _bytes(table: Table) -> bytes:
    return table.data if isinstance(table, DenseAttr) else table.blob.data or b""


def sizes(root: Op) -> list[int]:
    """The static sizes of dimensions that could be less."""
    shapes = [each.shape for each in _attributes(root) if isinstance(each, ShapedType)]
    return sorted({size for shape in shapes for size in shape if size > 1})


def resize(root: Op, chosen: Sequence[int], smaller: Callable[[int], int]) -> None:
    """A size changes in all shapes, indices and lists at once, so that they still fit together."""

    def resized(numbers: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(smaller(each) if each in chosen else each for each in numbers)

    def change(attribute: Attribute) -> Attribute | None:
        if isinstance(attribute, ShapedType):
            return attribute.with_shape(resized(attribute.shape))
        if isinstance(attribute, IntegerAttr) and attribute.type is INDEX:
            return IntegerAttr(resized((attribute.value,))[0], INDEX)
        if isinstance(attribute, DenseArrayAttr):
            return DenseArrayAttr(attribute.element, resized(attribute.values))
        if isinstance(attribute, Table):
            type = attribute.type.with_shape(resized(attribute.type.shape))
            if type is attribute.type or not _bytes(attribute):
                return (
                    attribute
                    if isinstance(attribute, DenseAttr)
                    else ResourceAttr(type, attribute.blob)
                )
            return DenseAttr(
                type, _bytes(attribute)[: (type.count or 0) * storage_size(type.element)]
            )
        return None

    _rewrite(root, change)


def _values(op: Op) -> list[Value]:
    return [*op.results, *[e for r in op.regions for block in r.blocks for e in block.arguments]]


def _attributes(root: Op) -> list[Attribute]:
    """Each type and attribute of the program, however deep, once."""
    seen: dict[Attribute, None] = {}
    for op in root.walk():
        pending = [*op.properties.values(), *op.attributes.values(), *[e.type for e in _values(op)]]
        while pending:
            if (attribute := pending.pop()) not in seen:
                seen[attribute] = None
                pending += attribute.children()
    return list(seen)


def _rewrite(root: Op, change: Callable[[Attribute], Attribute | None]) -> None:
    """Where `change` gives None, it is asked about what lies inside."""

    @cache
    def rewritten(attribute: Attribute) -> Attribute:
        if changed := change(attribute):
            return changed
        old = attribute.parameters()
        new = tuple(map(part, old))
        return attribute if new == old else type(attribute)(*new)

    def part(old: Hashable) -> Hashable:
        if isinstance(old, tuple):
            return tuple(map(part, old))
        return rewritten(old) if isinstance(old, Attribute) else old

    for op in root.walk():
        for entries, assign in (
            (op.properties, op.set_property),
            (op.attributes, op.set_attribute),
        ):
            for key, attribute in entries.items():
                if rewritten(attribute) is not attribute:
                    assign(key, rewritten(attribute))
        for value in _values(op):
            new_type = rewritten(value.type)
            assert isinstance(new_type, Type)
            value.set_type(new_type)
