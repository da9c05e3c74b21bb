from __future__ import annotations

from collections import defaultdict

from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.stream.attributes import IMMEDIATE
from pyrepro_opt.dialects.stream.timepoint import TimepointImmediate
from pyrepro_opt.dialects.util.functions import Initializer
from pyrepro_opt.dialects.util.globals import Global, GlobalLoad, GlobalStore
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.constants import FloatAttr, IntegerAttr
from pyrepro_opt.ir.interfaces import Function, function_of, with_callees
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.symbols import references
from pyrepro_opt.pipeline import Pass, count


class FoldGlobals(Pass, name="iree-util-fold-globals", on=Module):
    """Puts the number or timepoint that a global always holds in place of its loads.

    A private global that nothing reads is removed, with its stores.
    """

    def run(self, module: Module) -> None:
        ops = module.body.entry.ops
        initializers: list[Function] = [op for op in ops if isinstance(op, Initializer)]
        early = set(with_callees(initializers))
        while _fold_once(module, early):
            pass


def _fold_once(module: Module, early: set[Function]) -> bool:
    """`early` are the functions that may run before all initializers are done."""
    users: dict[str, list[Op]] = defaultdict(list)
    for op in module.walk():
        for name in references(op):
            users[name.path[0]].append(op)
    changed = False
    for variable in module.body.entry.ops:
        if isinstance(variable, Global):
            loads = [op for op in users[variable.sym_name] if isinstance(op, GlobalLoad)]
            stores = [op for op in users[variable.sym_name] if isinstance(op, GlobalStore)]
            is_only_accessed = len(loads) + len(stores) == len(users[variable.sym_name])
            if is_only_accessed and all(op.target() is variable for op in (*loads, *stores)):
                changed |= _fold(variable, loads, stores, early)
    return changed


def _fold(
    variable: Global, loads: list[GlobalLoad], stores: list[GlobalStore], early: set[Function]
) -> bool:
    if not (loads or variable.is_public):
        for op in (*stores, variable):
            op.erase()
        count("removed globals")
        return True
    if (held := _always_held(variable, loads, stores, early)) is None:
        return False
    variable.initial_value = held
    for store in stores:
        store.erase()
    if not variable.is_public:
        variable.is_mutable = False
    if variable.is_mutable or str(variable.inlining_policy) == "#util.inline.never":
        return bool(stores)
    for load in loads:
        at = Builder.before(load)
        value = at.create(TimepointImmediate).results[0] if held is IMMEDIATE else at.constant(held)
        load.replace_with([value])
        count("inlined loads")
    return bool(stores or loads)


def _always_held(
    variable: Global, loads: list[GlobalLoad], stores: list[GlobalStore], early: set[Function]
) -> Attribute | None:
    values = {store.value.constant for store in stores} or {variable.initial_value}
    value = values.pop()
    if values or not (value is IMMEDIATE or isinstance(value, IntegerAttr | FloatAttr)):
        return None
    if value is IMMEDIATE:  # A timepoint starts so. If one is set from outside, it only waits more.
        is_so_already = variable.initial_value in (None, value)
    elif variable.is_public and variable.is_mutable:
        return None
    else:
        is_so_already = variable.initial_value is value
    is_set_first = any(
        isinstance(f := op.parent, Initializer) and op.block is f.regions[0].entry for op in stores
    ) and early.isdisjoint(map(function_of, loads))
    return value if is_so_already or is_set_first else None
