"""What can take the place of a value that goes. A supplier gives one of its type, or None."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

from pyrepro_opt.dialects.arith.constant import filled
from pyrepro_opt.ir.attributes import ArrayAttr, DictionaryAttr, Type
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Function, Symbol
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import (
    FloatType,
    FunctionType,
    IndexType,
    IntegerType,
    TensorType,
    VectorType,
)


class CannotEdit(Exception):
    """The edit has no way to leave a whole program."""


class Need(NamedTuple):
    type: Type
    before: Op
    """The value must be there for this op, which is the one that goes, if any does."""
    doomed: Container[Op] = ()
    """The ops whose results will not do."""


Supplier = Callable[[Need], Value | None]


def supply(need: Need, suppliers: Sequence[Supplier]) -> Value | None:
    return next(filter(None, (supplier(need) for supplier in suppliers)), None)


def any_value(need: Need) -> Value:
    """For a use that cannot go, such as a terminator's."""
    if value := supply(need, (zero, earlier_value, new_argument)):
        return value
    raise CannotEdit


def first_operand(need: Need) -> Value | None:
    return _first_fitting(need, need.before.operands)


def last_operand(need: Need) -> Value | None:
    return _first_fitting(need, reversed(need.before.operands))


def earlier_value(need: Need) -> Value | None:
    """The nearest in its block, or in those around it."""
    op: Op | None = need.before
    while op and op.block and not (op is not need.before and op.is_isolated):
        earlier = op.previous
        while earlier:
            if value := _first_fitting(need, earlier.results):
                return value
            earlier = earlier.previous
        if value := _first_fitting(need, op.block.arguments):
            return value
        op = op.parent
    return None


def _first_fitting(need: Need, values: Iterable[Value]) -> Value | None:
    return next((e for e in values if e.type is need.type and e.op not in need.doomed), None)


def zero(need: Need) -> Value | None:
    return _constant(need, 0)


def one(need: Need) -> Value | None:
    """For where 0 would hide the fault, or be one: a step, a divisor, a condition."""
    return _constant(need, 1)


def _constant(need: Need, number: int) -> Value | None:
    element = need.type.element if isinstance(need.type, TensorType | VectorType) else need.type
    is_signless = isinstance(element, IntegerType) and not element.sign
    if not (is_signless or isinstance(element, IndexType | FloatType)):
        return None
    constant = filled(need.type, number)
    return Builder.before(need.before).constant(constant) if constant else None


def new_argument(need: Need) -> Value | None:
    """One more argument of the function. Its callers pass what they have, or a zero."""
    function = next((each for each in need.before.ancestors() if each.is_isolated), None)
    if not (isinstance(function, Function) and isinstance(function, Symbol)):
        return None
    calls = [each for each in calls_of(function) if each not in need.doomed]
    passed = [supply(Need(need.type, each, need.doomed), (zero, earlier_value)) for each in calls]
    if None in passed:
        return None
    for call, value in zip(calls, filter(None, passed), strict=True):
        call.set_operands([*call.operands, value])
    signature = function.signature
    longer = FunctionType((*signature.inputs, need.type), signature.outputs)
    function.set_property("function_type", longer)
    if isinstance(attributes := function.properties.get("arg_attrs"), ArrayAttr):
        function.set_property("arg_attrs", ArrayAttr((*attributes.items, DictionaryAttr(()))))
    return function.regions[0].entry.add_argument(need.type, need.before.location)


def calls_of(function: Function) -> list[Call]:
    calls = function.parent.walk(Call) if function.parent else []
    named = [each for each in calls if each.callee_name.path[-1] == function.symbol_name]
    return [each for each in named if each.target() is function]
