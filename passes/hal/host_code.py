"""Building the host's side of HAL: initializers, branches, and questions to a device."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from pyrepro_opt.dialects.arith.comparisons import Select
from pyrepro_opt.dialects.arith.integers import AndI
from pyrepro_opt.dialects.hal.devices import DeviceQuery
from pyrepro_opt.dialects.hal.executables import Condition, Variant
from pyrepro_opt.dialects.scf.base import Yield
from pyrepro_opt.dialects.scf.branches import If, IndexSwitch
from pyrepro_opt.dialects.util.functions import Initializer, UtilReturn
from pyrepro_opt.dialects.util.globals import Global, GlobalLoad, GlobalStore
from pyrepro_opt.dialects.util.values import CmpEq, Null, StatusCheckOk
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.symbols import fresh_name
from pyrepro_opt.ir.types import I1, I32
from pyrepro_opt.passes.hal.base import members, symbol_of

Arm = Callable[[Builder], Sequence[Value]]
"""Builds one arm of a branch, and gives what it yields."""
FALSE = IntegerAttr(0, I1)


def new_global(at: Builder, name: str, type: Type) -> Global:
    assert at.block.parent is not None
    name = fresh_name(at.block.parent, name)
    return at.create(Global, sym_name=name, sym_visibility="private", global_type=type)


def new_initializer(at: Builder) -> Builder:
    """Adds one, and gives a builder for its body."""
    body = Builder(Block(), None, at.location)
    at.create(Initializer, body=Region([body.block]))
    return Builder.before(body.create(UtilReturn))


def load(at: Builder, variable: Global, is_final: bool = False) -> Value:
    """`is_final` promises that no initializer has yet to store to it."""
    return at.create(
        GlobalLoad,
        symbol=symbol_of(variable),
        is_immutable=is_final and not variable.is_mutable,
        result=variable.global_type,
    ).result


def store(at: Builder, variable: Global, value: Value) -> None:
    at.create(GlobalStore, symbol=symbol_of(variable), value=value)


def null(at: Builder, type: Type) -> Value:
    return at.create(Null, result=type).result


def is_null(at: Builder, value: Value) -> Value:
    return at.create(CmpEq, lhs=value, rhs=null(at, value.type)).result


def select(at: Builder, condition: Value, yes: Value, no: Value) -> Value:
    return at.create(Select, condition=condition, true_value=yes, false_value=no, result=yes).result


def both(at: Builder, first: Value, second: Value) -> Value:
    return at.create(AndI, lhs=first, rhs=second, result=I1).result


def fail(at: Builder, status: int, message: str) -> Sequence[Value]:
    at.create(StatusCheckOk, status=at.constant(IntegerAttr(status, I32)), message=message)
    return ()


def _region(at: Builder, arm: Arm) -> Region:
    inside = Builder(Block(), None, at.location)
    inside.create(Yield, values=arm(inside))
    return Region([inside.block])


def branch(at: Builder, condition: Value, yes: Arm, no: Arm = lambda _: ()) -> Sequence[Value]:
    then, otherwise = _region(at, yes), _region(at, no)
    outputs = then.entry.terminator.operands
    fields = {"then_region": then, "else_region": otherwise, "outputs": outputs}
    return at.create(If, condition=condition, **fields).outputs


def evaluate(at: Builder, owner: Op, region: Region, given: Sequence[Value]) -> Sequence[Value]:
    """Copies here a region that the host runs, and gives what it returns."""
    if len(region.blocks) != 1:
        raise owner.error("has a region of several blocks, which cannot be inlined on the host")
    values: dict[Value, Value] = dict(zip(region.entry.arguments, given, strict=False))
    *body, end = region.entry.ops
    for op in body:
        at.insert(op.clone(values))
    return [values[each] for each in end.operands]


def query(at: Builder, device: Value, category: str, key: str) -> Value:
    fields = {"category": category, "key": key, "default_value": FALSE}
    return at.create(DeviceQuery, device=device, value=I1, **fields).value


def can_load(at: Builder, device: Value, format: str) -> Value:
    return query(at, device, "hal.executable.format", format)


def for_first_variant(
    at: Builder,
    device: Value,
    variants: Sequence[Variant],
    arm: Callable[[Variant, Builder], Sequence[Value]],
    otherwise: Arm,
) -> Sequence[Value]:
    """Branches to the first of the variants that the device can use."""
    usable = [_can_use(at, device, variant) for variant in variants]
    chosen = at.index(-1)
    for place, condition in reversed(list(enumerate(usable))):
        chosen = select(at, condition, at.index(place), chosen)
    default = _region(at, otherwise)
    return at.create(
        IndexSwitch,
        selector=chosen,
        cases=tuple(range(len(variants))),
        case_regions=[_region(at, partial(arm, variant)) for variant in variants],
        default_region=default,
        outputs=default.entry.terminator.operands,
    ).outputs


def _can_use(at: Builder, device: Value, variant: Variant) -> Value:
    usable = can_load(at, device, variant.target.format)
    for condition in members(variant, Condition):
        usable = both(at, usable, *evaluate(at, condition, condition.body, [device]))
    return usable
