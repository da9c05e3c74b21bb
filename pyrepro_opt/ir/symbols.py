"""Finding symbols, and the ops that name them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from pyrepro_opt.ir.attributes import Attribute, SymbolRef
from pyrepro_opt.ir.caches import attribute_cache
from pyrepro_opt.ir.constants import ElementsAttr
from pyrepro_opt.ir.diagnostics import nearest
from pyrepro_opt.ir.foreign import ForeignOp, OpaqueOp
from pyrepro_opt.ir.op import Op

T = TypeVar("T")
_missing_are_external = ContextVar("missing_are_external", default=False)


def _table_around(op: Op) -> Op | None:
    while (block := op.block) and block.region and (table := block.region.parent):
        if table.is_symbol_table:
            return table
        op = table
    return None


def lookup_in(table: Op, name: SymbolRef) -> Op | None:
    found: Op | None = table
    for part in name.path:
        if found is None or not (found.is_symbol_table and (blocks := found.regions[0].blocks)):
            return None
        found = blocks[0].symbols.get(part)
    return found


def lookup(user: Op, name: SymbolRef) -> Op | None:
    """The symbol in the nearest table around `user`."""
    table = _table_around(user)
    return table and lookup_in(table, name)


def resolve(user: Op, name: SymbolRef, kind: type[T], description: str) -> T | None:
    """The symbol, or a located error. None if it is external, or a foreign op may define it."""
    found = lookup(user, name)
    if isinstance(found, kind):
        return found
    if found and not isinstance(found, ForeignOp):
        raise user.error(f"names {name}, which is not {description}").note(found, "it is this op")
    table = _table_around(user)
    opaque = table.walk(OpaqueOp) if table and not _missing_are_external.get() else []
    leaf = SymbolRef(name.path[-1:])
    if found or _missing_are_external.get() or any(leaf in op.text.parts for op in opaque):
        return None
    known = [f"@{each}" for each in table.regions[0].entry.symbols] if table else []
    raise user.error(f"names {name}, which is not defined{nearest(str(name), known)}").note(
        user, "if this is a part of a program, --allow-missing-symbols takes such names as external"
    )


@contextmanager
def allowing_missing_symbols(allow: bool = True) -> Iterator[None]:
    """Takes symbols that are not defined as external, as in the dump of a single function."""
    token = _missing_are_external.set(allow)
    try:
        yield
    finally:
        _missing_are_external.reset(token)


def is_lone_dump(op: Op) -> bool:
    """Whether it may be a symbol that was dumped without the op around it."""
    return op.symbol_name is not None and (op.parent is None or op.parent.parent is None)


def allows_missing_symbols() -> bool:
    return _missing_are_external.get()


def references(op: Op) -> list[SymbolRef]:
    """Each symbol that the op's own properties and attributes name, however deeply."""
    names: list[SymbolRef] = []
    for attribute in reversed((*op.properties.values(), *op.attributes.values())):
        names += (attribute,) if type(attribute) is SymbolRef else _named_in(attribute)
    return names


@attribute_cache
def _named_in(outermost: Attribute) -> list[SymbolRef]:
    pending, seen, names = [outermost], set(), []
    while pending:
        attribute = pending.pop()
        if isinstance(attribute, SymbolRef):
            names.append(attribute)
        elif attribute not in seen and not isinstance(attribute, ElementsAttr):
            seen.add(attribute)
            pending += attribute.children()
    return names


def fresh_name(table: Op, wanted: str) -> str:
    """`wanted`, or with the first suffix that no symbol in `table` has."""
    taken, name, suffix = table.regions[0].entry.symbols, wanted, 0
    while name in taken:
        name, suffix = f"{wanted}_{suffix}", suffix + 1
    return name
