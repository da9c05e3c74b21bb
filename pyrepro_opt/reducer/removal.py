"""Removes ops, and with them whatever cannot do without them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.effects import Flag, Signal, SignalPeers, Wait, WaitPeers, Write, known
from pyrepro_opt.ir.interfaces import Function, Symbol, types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import lookup, references
from pyrepro_opt.ir.types import FunctionType
from pyrepro_opt.reducer.stand_ins import Need, Supplier, any_value, calls_of, supply


def _optional(root: Op) -> list[Op]:
    return [op for op in root.walk()[1:] if not (op.is_terminator or op.successors)]


def _is_definition(op: Op) -> bool:
    return bool(op.parent and op.parent.is_symbol_table)


def definitions(root: Op) -> list[Op]:
    """What stands directly in a module, an executable or another symbol table."""
    return [op for op in _optional(root) if _is_definition(op)]


def functions(root: Op) -> list[Op]:
    """Those of the host. The ones in executables go when nothing dispatches them."""
    return [op for op in root.regions[0].entry.ops if isinstance(op, Function)]


def inner_ops(root: Op) -> list[Op]:
    return [op for op in _optional(root) if not _is_definition(op)]


def used_ops(root: Op) -> list[Op]:
    return [op for op in _optional(root) if any(each.users for each in op.results)]


def computing_ops(root: Op) -> list[Op]:
    """A constant says more than the argument that could replace it."""
    return [op for op in used_ops(root) if op.constant() is None]


def last_users(root: Op) -> list[Op]:
    """The ops that are there for their effects alone: nothing uses a result of theirs.

    A store to a global is used by its loads, and goes with the global once they have gone.
    """
    ops = inner_ops(root)
    return [op for op in ops if not (op.result_users() or op.is_removable() or _is_store(op))]


def _is_store(op: Op) -> bool:
    writes = (each for each in op.effects() if isinstance(each, Write))
    return not op.results and any(isinstance(each.buffer, SymbolRef) for each in writes)


def unused(root: Op) -> list[Op]:
    """The ops that leave no trace, and the private symbols that are at most stored to."""
    dead: dict[Op, None] = {}
    ops, namers = _optional(root), _namers(root)
    for op in reversed(ops):
        if op.results and all(user in dead for user in op.result_users()) and op.is_removable():
            dead[op] = None
    for op in ops:
        is_private = isinstance(op, Symbol) and not op.is_public
        if is_private and all(each in dead or _is_store(each) for each in namers[op]):
            dead[op] = None
    return [op for op in ops if op in dead]


def _namers(root: Op) -> dict[Op, list[Op]]:
    """For each symbol, the ops that name it or something inside it."""
    found = defaultdict(list)
    for op in root.walk()[1:]:
        for name in references(op):
            for length in range(1, len(name.path) + 1):
                if symbol := lookup(op, SymbolRef(name.path[:length])):
                    found[symbol].append(op)
    return found


def flag_groups(root: Op) -> list[list[Op]]:
    """The ops that signal or wait for one flag. Any of them alone would leave it unbalanced."""
    groups = defaultdict[object, list[Op]](list)
    for op in inner_ops(root):
        for effect in op.effects():
            if isinstance(effect, Signal | Wait) and isinstance(flag := effect.event, Flag):
                groups[flag._replace(id=known(flag.id) or 0)].append(op)
            elif isinstance(effect, SignalPeers | WaitPeers):
                groups[known(effect.id)].append(op)
    return list(groups.values())


def remove_groups(root: Op, groups: Sequence[list[Op]]) -> None:
    remove(root, [op for group in groups for op in group])


def remove(root: Op, ops: Sequence[Op], suppliers: Sequence[Supplier] = ()) -> None:
    """The ops that name one of them go too. So do the users of a result that has no stand-in."""
    _erase(_doom(root, ops, suppliers))


def remove_and_return(root: Op, ops: Sequence[Op]) -> None:
    """A function returns what these ops and their users took, so earlier work is still seen."""
    doomed = _doom(root, ops, ())
    for function in root.walk(Function):
        ends = function.returns()
        if len(ends) != 1 or not any(each.op in doomed for each in ends[0].operands):
            continue
        if function in doomed or calls_of(function):
            continue
        (end,) = ends
        assert end.block is not None
        kept = [each for each in end.operands if each.op not in doomed]
        for op in end.block.ops:
            for value in () if op in doomed or op.constant() else op.results:
                if value.users and all(user in doomed for user in value.users):
                    kept.append(value)
        end.set_operands(kept)
        signature = FunctionType(function.signature.inputs, types_of(kept))
        function.set_property("function_type", signature)
        for key in ("res_attrs", "tied_operands"):
            function.set_property(key, None)
    _erase(doomed)


def _doom(root: Op, ops: Iterable[Op], suppliers: Sequence[Supplier]) -> dict[Op, None]:
    """All that has to go. Afterwards only terminators, outside of that, use any of its results."""
    doomed = {inner: None for op in ops for inner in op.walk()}
    pending = list(doomed)
    namers = _namers(root) if any(op.symbol_name is not None for op in pending) else {}
    for op in pending:  # It grows. In the order of the text, a chain is bypassed link by link.
        dependents = list(namers.get(op, ()))
        for result in op.results:
            if users := [each for each in result.users if each not in doomed]:
                if stand_in := supply(Need(result.type, op, doomed), suppliers):
                    result.replace_with(stand_in)
                else:
                    dependents += users
        for each in dependents:
            if each not in doomed and not (each.is_terminator or each.successors):
                pending += (inner := [inner for inner in each.walk() if inner not in doomed])
                doomed |= dict.fromkeys(inner)
    return doomed


def _erase(doomed: dict[Op, None]) -> None:
    outermost = [op for op in doomed if op.parent not in doomed]
    for op in outermost:
        for result in op.results:
            if any(each not in doomed for each in result.users):
                result.replace_with(any_value(Need(result.type, op, doomed)))
    for op in outermost:
        op.erase()
