from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import references
from pyrepro_opt.pipeline import Pass, count


class SymbolDce(Pass, name="symbol-dce"):
    """Removes the private symbols that nothing live refers to.

    A reference counts for every table around it that could mean it, since attributes such as
    device affinities name symbols of an outer module.
    """

    title = "SymbolDCEPass"

    def run(self, op: Op) -> None:
        if not op.is_symbol_table:
            raise op.error("has no symbols, so symbol-dce cannot run on it")
        live: dict[Op, None] = {}
        pending = [op]
        while pending:
            if (owner := pending.pop()) not in live:
                live[owner] = None
                pending += _kept_by(owner)
        for table in [each for each in live if each.is_symbol_table]:
            for member in _members(table):
                if member not in live:
                    member.erase()
                    count("removed symbols")


def _members(table: Op) -> list[Op]:
    return [op for block in table.regions[0].blocks for op in block.ops]


def _can_go(op: Op) -> bool:
    is_private = getattr(op, "sym_visibility", None) == "private" and op.symbol_name is not None
    return is_private and not any(result.users for result in op.results)


def _kept_by(owner: Op) -> Iterator[Op]:
    if owner.is_symbol_table:
        yield from (member for member in _members(owner) if not _can_go(member))
    for user in [owner] if owner.is_symbol_table else owner.walk():
        if user.regions and user is not owner and user.is_symbol_table:
            yield user
        if (user.properties or user.attributes) and (names := references(user)):
            for table in [each for each in (user, *user.ancestors()) if each.is_symbol_table]:
                for name in names:
                    yield from _along(name, table)


def _along(name: SymbolRef, table: Op) -> Iterator[Op]:
    """The symbols that the parts of a name lead through."""
    for part in name.path:
        blocks = table.regions[0].blocks if table.is_symbol_table else ()
        if not (blocks and (found := blocks[0].symbols.get(part))):
            return
        yield (table := found)
