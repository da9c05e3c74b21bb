"""Computes a value again at another place, from a function's arguments alone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.globals import GlobalLoad
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder


def recipe(values: Iterable[Value]) -> list[Op] | None:
    """The ops that compute them, each after its inputs. None if they depend on more than the
    function's arguments and what never changes."""
    ops: dict[Op, None] = {}
    pending = [(value, False) for value in reversed(list(values))]
    while pending:
        value, has_inputs = pending.pop()
        op = value.op
        if op is None:
            function = value.block.parent
            if not isinstance(function, Function) or value.block is not function.regions[0].entry:
                return None
        elif has_inputs:
            ops[op] = None
        elif op not in ops:
            if not all(map(_is_repeatable, op.walk())):
                return None
            pending += [(value, True), *[(each, False) for each in reversed(op.used_values())]]
    return list(ops)


def recomputed(
    values: Sequence[Value], builder: Builder, arguments: Sequence[tuple[Value, Value]] = ()
) -> list[Value]:
    """They must have a recipe. `arguments` pairs the function's with those to use instead."""
    ops, copies = recipe(values), dict(arguments)
    assert ops is not None
    for op in ops:
        builder.insert(op.clone(copies))
    return [copies.get(value, value) for value in values]


def _is_repeatable(op: Op) -> bool:
    if isinstance(op, GlobalLoad):
        variable = op.target()
        return variable is not None and not variable.is_mutable
    # A second name for a resource is as good as the first; a second allocation is not.
    makes_memory = any(map(is_resource, op.results)) and not getattr(op, "pins_affinity", False)
    return not makes_memory and (op.is_pure or not list(op.effects()))
