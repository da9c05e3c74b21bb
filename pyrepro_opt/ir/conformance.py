"""Checks one op against the fields that declare it."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constraints import Like, Where
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.fields import ListedField, ValueField
from pyrepro_opt.ir.foreign import UNKNOWN_TYPE, ForeignOp
from pyrepro_opt.ir.op import Op

_Rule = tuple[ValueField[Any], slice, slice]
"""A field, where it lies among an op's operands and results, and where its `Like` does."""


class Conformance:
    """Most ops repeat the counts, properties and types of an earlier one, so it remembers each."""

    def __init__(self) -> None:
        self._rules: dict[object, tuple[list[_Rule], set[Hashable]]] = {}

    def check(self, op: Op) -> tuple[object, ...]:
        """Returns the op's shape: its class, counts, properties and types."""
        values = op.operands + op.results
        counts = (
            type(op), op.bounds, len(op.operands), len(values), len(op.regions), len(op.successors)
        )  # fmt: skip
        if (known := self._rules.get(counts)) is None:
            known = self._rules[counts] = _rules_for(op), set()
        rules, sound = known
        if (properties := (None, *op.properties.items())) not in sound:
            _check_properties(op)
            sound.add(properties)
        if (types := tuple([value.type for value in values])) not in sound:
            if UNKNOWN_TYPE not in types:
                for field, own, like in rules:
                    _check_types(op, field, types[own], types[like])
            sound.add(types)
        return counts, properties, types


def _rules_for(op: Op) -> list[_Rule]:
    if isinstance(op, ForeignOp):
        return []
    _check_counts(op, "operand", op.operand_fields, op.bounds)
    _check_counts(op, "result", op.result_fields)
    _check_counts(op, "region", op.region_fields)
    _check_counts(op, "successor", op.successor_fields)

    def place(field: Any) -> slice:
        span, shift = field.span(op), len(op.operands) * (field.among == "results")
        return slice(span.start + shift, span.stop + shift)

    plain, derived = list[_Rule](), list[_Rule]()
    fields: list[ValueField[Any]] = [*op.operand_fields, *op.result_fields]
    for field in fields:
        if isinstance(field.constraint, Like):
            derived.append((field, place(field), place(op.fields[field.constraint.field])))
        elif field.all(op):
            plain.append((field, place(field), slice(0)))
    return plain + derived


def _check_counts(
    op: Op, noun: str, fields: Sequence[ListedField[Any]], bounds: tuple[int, ...] = ()
) -> None:
    count = len(getattr(op, f"{noun}s"))
    bounds = bounds or op.even_bounds(f"{noun}s")
    if len(bounds) != len(fields) + 1 or bounds[-1] != count:
        fixed = sum(field.arity == "one" for field in fields)
        if fixed == len(fields) or count < fixed:
            least = "" if fixed == len(fields) else "at least "
            raise op.error(f"needs {least}{counted(fixed, noun)}, but has {count}")
        raise op.error(f"has {counted(count, noun)}, which its groups do not add up to")
    for field, start, end in zip(fields, bounds, bounds[1:], strict=False):
        if end - start not in {"one": (1,), "optional": (0, 1)}.get(field.arity, range(count + 1)):
            raise op.error(f"cannot have {counted(end - start, noun)} as '{field.name}'")


def _check_properties(op: Op) -> None:
    for key, field in op.property_fields.items():
        value = op.properties.get(key, field.default)
        if value is None:
            if field.arity == "one" and not field.only:
                raise op.error(f"needs the attribute '{key}'")
        elif not field.kind.accepts(value):
            raise op.error(f"needs '{key}' to be {field.kind.description}, but it is {value}")


def _check_types(
    op: Op, field: ValueField[Any], types: Sequence[Type], like: Sequence[Type]
) -> None:
    rule = field.constraint
    if isinstance(rule, Where):
        for type in types:
            if not rule.accepts(type):
                raise op.error(f"needs '{field.name}' to be {rule.description}, not {type}")
        return
    wanted: list[Type] = list(map(rule.derive, like)) if isinstance(rule, Like) else [rule]
    if not isinstance(rule, Like) or op.fields[rule.field].arity != "many":
        wanted *= len(types)
    elif len(wanted) != len(types):
        raise op.error(f"needs as many '{field.name}' as '{rule.field}'")
    for type, right in zip(types, wanted, strict=False):
        if type is not right:
            raise op.error(f"needs '{field.name}' to be {right}, not {type}")
