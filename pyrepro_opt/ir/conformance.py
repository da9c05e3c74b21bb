"""Checks one op against the fields that declare it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.caches import attribute_memo
from pyrepro_opt.ir.constraints import ANY, Constraint, Like, Where
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.fields import ListedField, ValueField
from pyrepro_opt.ir.foreign import UNKNOWN_TYPE, ForeignOp
from pyrepro_opt.ir.op import Op

_Rule = tuple[int, ValueField[Any], Constraint, int]
"""The place of a value among an op's operands and results, its field, that field's constraint,
and the place of the value that a `Like` means."""
_rules: dict[object, list[_Rule]] = {}
"""By an op's class and counts."""
_sound: set[object] = attribute_memo(set())
"""What has passed: a class with its properties, or with its counts and types. Most ops repeat
those of an earlier one."""


def check_conformance(op: Op) -> None:
    kind, operands = type(op), op.operands
    parts: list[Any] = [kind, op.bounds, len(operands), len(op.regions), len(op.successors)]
    for value in operands + op.results:
        parts.append(value.type)
    rules = None
    if (signature := tuple(parts)) not in _sound:
        counts = signature[:5], len(signature)
        if (rules := _rules.get(counts)) is None:
            rules = _rules[counts] = _rules_for(op)
    if kind.property_fields and (properties := (kind, *op.properties.items())) not in _sound:
        _check_properties(op)
        _sound.add(properties)
    if rules is not None:
        if rules and UNKNOWN_TYPE not in (types := parts[5:]):
            _check_types(op, rules, types)
        _sound.add(signature)


def _rules_for(op: Op) -> list[_Rule]:
    if isinstance(op, ForeignOp):
        return []
    _check_counts(op, "operand", op.operand_fields, op.bounds)
    _check_counts(op, "result", op.result_fields)
    _check_counts(op, "region", op.region_fields)
    _check_counts(op, "successor", op.successor_fields)

    def places(field: Any) -> range:
        span, shift = field.span(op), len(op.operands) * (field.among == "results")
        return range(span.start + shift, span.stop + shift)

    plain, derived = list[_Rule](), list[_Rule]()
    fields: list[ValueField[Any]] = [*op.operand_fields, *op.result_fields]
    for field in fields:
        rule, own = field.constraint, places(field)
        if isinstance(rule, Like):
            like = [*places(other := op.fields[rule.field])]
            if other.arity != "many":
                like *= len(own)
            elif len(like) != len(own):
                raise op.error(f"needs as many '{field.name}' as '{rule.field}'")
            derived += [(place, field, rule, at) for place, at in zip(own, like, strict=False)]
        elif rule is not ANY:
            plain += [(place, field, rule, 0) for place in own]
    return plain + derived


def _check_counts(
    op: Op, noun: str, fields: Sequence[ListedField[Any]], bounds: tuple[int, ...] = ()
) -> None:
    count = len(getattr(op, f"{noun}s"))
    if count == len(fields) and not bounds and all(field.arity == "one" for field in fields):
        return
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


def _check_types(op: Op, rules: list[_Rule], types: Sequence[Type]) -> None:
    for place, field, rule, like in rules:
        type = types[place]
        if isinstance(rule, Where):
            if not rule.accepts(type):
                raise op.error(f"needs '{field.name}' to be {rule.description}, not {type}")
        elif type is not rule:
            right = rule.derive(types[like]) if isinstance(rule, Like) else rule
            if type is not right:
                raise op.error(f"needs '{field.name}' to be {right}, not {type}")
