"""Functions, calls and control flow, which hand on a size beside each resource."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyrepro_opt.dialects.arith.comparisons import Select
from pyrepro_opt.dialects.flow.collectives import CHANNEL as FLOW_CHANNEL
from pyrepro_opt.dialects.scf.base import Construct, Yield
from pyrepro_opt.dialects.scf.loops import Condition
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.dominance import reverse_postorder
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import Branch, Call, Function, Return, Symbol, types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I1, INDEX, FunctionType
from pyrepro_opt.passes.stream.signatures import widened_properties
from pyrepro_opt.passes.stream.to_tensors.boundary import cross_boundary
from pyrepro_opt.passes.stream.to_tensors.converter import (
    Converter,
    Held,
    converts,
    is_tensor,
    stream_type,
)


def _is_public(op: Op | None) -> bool:
    """Whether code outside of the module may depend on its signature."""
    if not isinstance(op, Function):
        return op is None
    return op.is_external or (isinstance(op, Symbol) and op.is_public)


def _changes(types: Sequence[Type]) -> bool:
    return any(stream_type(type) is not type for type in types)


def _expanded_types(types: Sequence[Type], to: Converter, is_public: bool) -> list[list[Type]]:
    return [[stream_type(type), *[INDEX] * to.carries_size(type, is_public)] for type in types]


def _flat(groups: list[list[Type]]) -> tuple[Type, ...]:
    return tuple([type for group in groups for type in group])


def _expanded(values: Sequence[Value], to: Converter, is_public: bool = False) -> list[Value]:
    expanded = []
    for value in values:
        held = to.held.get(value)
        expanded.append(held.resource if held else value)
        if held and to.carries_size(value.type, is_public):
            expanded.append(held.size)
    return expanded


def _received(old: Value, new: Iterator[Value], to: Converter, is_public: bool) -> Held | Value:
    """What stands for `old`, which takes one or two of the values `new`."""
    first = next(new)
    if not is_tensor(old):
        return first
    place = to.origin_of(old)
    is_given = to.carries_size(old.type, is_public)
    return Held(first, next(new) if is_given else to.size_of(old.type, (), place), place)


def convert_function(function: Function, to: Converter) -> None:
    signature, is_public = function.signature, _is_public(function)
    if _changes(signature.inputs + signature.outputs):
        inputs = _expanded_types(signature.inputs, to, is_public)
        outputs = _expanded_types(signature.outputs, to, is_public)
        function.properties = widened_properties(function, inputs, outputs)
        function.set_property("function_type", FunctionType(_flat(inputs), _flat(outputs)))
    _convert_region(function.regions[0], to, is_public)


def _convert_region(region: Region, to: Converter, is_public: bool = False) -> None:
    # In this order each tensor is converted before its uses, which unreachable blocks may break.
    blocks = reverse_postorder(region) if len(region.blocks) > 1 else list(region.blocks)
    for block in set(region.blocks).difference(blocks):
        block.erase()
    for block in blocks:
        ops = block.ops
        if ops and _changes(types_of(block.arguments)):
            to.stand_before(ops[0])
            _convert_arguments(block, to, is_public and block is region.entry)
        for op in ops:
            to.convert(op)


def _convert_arguments(block: Block, to: Converter, is_public: bool) -> None:
    old = list(block.arguments)
    groups = zip(old, _expanded_types(types_of(old), to, is_public), strict=True)
    new = [block.add_argument(type, each.location) for each, types in groups for type in types]
    block.set_arguments(new)
    remaining = iter(new)
    for argument in old:
        to.bind(argument, _received(argument, remaining, to, is_public))


@converts(Return, Yield, Condition)
def leave(op: Op, to: Converter) -> None:
    op.set_operands(_expanded(op.operands, to, _is_public(op.parent)))


@converts(Branch)
def branch(op: Branch, to: Converter) -> None:
    for index, sources in enumerate([edge.sources for edge in op.edges()]):
        op.set_forwarded(index, _expanded(sources, to))


@converts(Construct, Call)
def enter(op: Construct | Call, to: Converter) -> Sequence[Held | Value] | None:
    if op.has_bounds:
        return opaque(op, to)
    for region in op.regions:
        _convert_region(region, to)
    to.stand_before(op)
    if not _changes(types_of(op.operands + op.results)):
        return None
    is_public = isinstance(op, Call) and _is_public(op.target())
    inputs = _expanded_types(types_of(op.operands), to, is_public)
    outputs = _expanded_types(types_of(op.results), to, is_public)
    new = type(op)(
        _expanded(op.operands, to, is_public),
        _flat(outputs),
        widened_properties(op, inputs, outputs),
        op.attributes,
        [region.take() for region in op.regions],
        location=op.location,
    )
    remaining = iter(to.insert(new).results)
    return [_received(result, remaining, to, is_public) for result in op.results]


@converts(Select)
def select(op: Select, to: Converter) -> Sequence[Held] | None:
    if op.condition.type is not I1 or not is_tensor(op.result):
        opaque(op, to)
        return None
    yes, no = to.held[op.true_value], to.held[op.false_value]
    resource, size = (
        to.create(Select, condition=op.condition, true_value=a, false_value=b, result=a).result
        for a, b in ((yes.resource, no.resource), (yes.size, no.size))
    )
    return [Held(resource, size, yes.place if yes.place is no.place else None)]


@converts(OptimizationBarrier)
def hide(op: OptimizationBarrier, to: Converter) -> Sequence[Held | Value] | None:
    if not _changes(types_of(op.results)):
        return None
    inputs = [to.held[each].resource if is_tensor(each) else each for each in op.inputs]
    outputs = to.create(OptimizationBarrier, inputs=inputs).outputs
    pairs = zip(op.inputs, outputs, strict=True)
    return [to.held[old]._replace(resource=new) if is_tensor(old) else new for old, new in pairs]


@converts(Op)
def opaque(op: Op, to: Converter) -> None:
    """An op that is not Flow's keeps its tensors, which are exported to it and imported from it."""
    if op.dialect == "flow":
        raise op.error("cannot be converted: `iree-compile --compile-to=flow` outlines it first")
    for result in op.results:
        if result.type is FLOW_CHANNEL:
            result.set_type(stream_type(result.type))
    if any(map(is_tensor, op.operands)) or any(map(is_tensor, op.results)):
        cross_boundary(op, to)
    for region in op.regions if not op.is_isolated else ():
        _convert_region(region, to)
