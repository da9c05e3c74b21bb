from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.func import NamedFunction
from pyrepro_opt.dialects.scf.base import Construct
from pyrepro_opt.dialects.scf.branches import Selection
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.dialects.stream.attributes import IMMEDIATE
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.dialects.stream.resource import ResourceSize
from pyrepro_opt.dialects.stream.testing import TimelineOp
from pyrepro_opt.dialects.stream.timepoint import (
    TimepointAwait,
    TimepointBarrier,
    TimepointImmediate,
    TimepointJoin,
)
from pyrepro_opt.dialects.stream.types import TIMEPOINT, ResourceType, is_resource
from pyrepro_opt.dialects.util.globals import Global, GlobalAddress, GlobalLoad, GlobalStore
from pyrepro_opt.ir.attributes import SymbolRef, Type
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import Branch, Call, Return, types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import FunctionType
from pyrepro_opt.passes.stream.signatures import widened_properties
from pyrepro_opt.pipeline import Pass


class PropagateTimepoints(Pass, name="iree-stream-propagate-timepoints"):
    """Hands each resource on with its timepoint, so that the wait for it comes where it is used.

    That goes for private globals and functions, branches and `scf` ops. A resource that is
    followed by a timepoint already is left as it is. `canonicalize` drops the waits left unused.
    """

    def run(self, op: Op) -> None:
        functions = [each for each in host_functions(op) if not each.is_external]
        ops = [inner for function in functions for inner in _host_ops(function)]
        propagation = _Propagation(ops)
        for inner in ops:
            propagation.receive(inner)
        for function in functions:
            for inner in _host_ops(function)[1:]:
                propagation.send(inner)
        for wait in propagation.tentative:
            if not wait.outputs[0].users:
                size = wait.resource_operand_sizes[0]
                wait.erase()
                if size.op:
                    size.op.erase()


class _Propagation:
    """First all that receives a resource gets a timepoint to await. Then all that sends one looks
    through such a wait, and sends its timepoint too."""

    def __init__(self, ops: Sequence[Op]) -> None:
        self.signatures = {
            op: op.signature for op in ops if isinstance(op, NamedFunction) and not op.is_public
        }
        """Those of the functions that change, as they were."""
        pointed_at = {op.target() for op in ops if isinstance(op, GlobalAddress)}
        accessed = [op.target() for op in ops if isinstance(op, GlobalLoad | GlobalStore)]
        self.companions: dict[Global | None, SymbolRef | None] = {
            each: _add_companion(each)
            for each in dict.fromkeys(accessed)
            if each and each not in pointed_at
        }
        self.tentative: list[TimepointAwait] = []

    def changes(self, call: Op) -> bool:
        return isinstance(call, Call) and call.target() in self.signatures

    def receive(self, op: Op) -> None:
        if isinstance(op, GlobalLoad) and (companion := self.companions.get(op.target())):
            timepoint = Builder.before(op).create(GlobalLoad, symbol=companion, result=TIMEPOINT)
            _await(Builder.after(op), op.result, timepoint.result)
        elif isinstance(op, NamedFunction) and op in self.signatures:
            old = op.signature
            _widen_properties(op, old.inputs, old.outputs)
            op.function_type = FunctionType(_widened(old.inputs), _widened(old.outputs))
            _widen_arguments(op.body.entry)
        elif self.changes(op):
            _widen_properties(op, types_of(op.operands), types_of(op.results))
            _widen_results(op)
        elif isinstance(op, For | While | Selection):
            for block in (region.entry for region in op.regions if region.blocks):
                self.tentative += _widen_arguments(block)
            op = _widen_results(op)
        for block in (block for region in op.regions for block in region.blocks[1:]):
            _widen_arguments(block)

    def send(self, op: Op) -> None:
        builder = Builder.before(op)
        if isinstance(op, GlobalStore) and (companion := self.companions.get(op.target())):
            op.value, timepoint = _sent(builder, [op.value])
            builder.create(GlobalStore, symbol=companion, value=timepoint)
        elif self.changes(op) or (isinstance(op, Return) and op.parent in self.signatures):
            op.set_operands(_sent(builder, op.operands))
        elif isinstance(op, Branch):
            for index in range(len(op.successors)):
                op.set_forwarded(index, _sent(builder, list(op.edges())[index].sources))
        elif isinstance(op, For | While) or (
            op.is_terminator and isinstance(op.parent, For | While | Selection)
        ):
            op.set_operands(_sent(builder, op.operands))  # Bounds and conditions are no resources.
        elif isinstance(op, TimepointBarrier) and (wait := _wait_for(op.resource)):
            op.replace_with([wait.operands[op.resource.index], wait.await_timepoint])
        elif isinstance(op, Timeline) and op.can_await and op.signalled:
            _wait_on_the_device(builder, op)


def _host_ops(op: Op) -> list[Op]:
    return [inner for inner in op.walk() if not isinstance(inner.parent, WorkRegion)]


def _lacking(types: Sequence[Type]) -> list[bool]:
    """For each type, whether it is a resource with no timepoint after it."""
    pairs = pairwise([*types, None])
    return [isinstance(type, ResourceType) and after is not TIMEPOINT for type, after in pairs]


def _groups(types: Sequence[Type]) -> list[tuple[Type, ...]]:
    pairs = zip(types, _lacking(types), strict=True)
    return [(type, TIMEPOINT) if lacks else (type,) for type, lacks in pairs]


def _widened(types: Sequence[Type]) -> tuple[Type, ...]:
    return tuple(chain.from_iterable(_groups(types)))


def _places(types: Sequence[Type]) -> list[int]:
    """Where each goes once the timepoints are there."""
    return list(accumulate(map(len, _groups(types)), initial=0))[:-1]


def _add_companion(holder: Global) -> SymbolRef | None:
    name = f"{holder.sym_name}__timepoint"
    if not isinstance(holder.global_type, ResourceType) or holder.is_public:
        return None
    if holder.block is None or name in holder.block.symbols:
        return None
    Builder.before(holder).create(
        Global,
        sym_name=name,
        sym_visibility=holder.sym_visibility,
        is_mutable=True,
        global_type=TIMEPOINT,
        initial_value=IMMEDIATE,
    )
    return SymbolRef((name,))


def _widen_properties(op: Op, inputs: Sequence[Type], outputs: Sequence[Type]) -> None:
    for key, value in widened_properties(op, _groups(inputs), _groups(outputs)).items():
        op.set_property(key, value)


def _widen_arguments(block: Block) -> list[TimepointAwait]:
    builder = Builder(block, block.first)
    arguments, waits = [], []
    old = list(block.arguments)
    for argument, lacks in zip(old, _lacking(types_of(old)), strict=True):
        arguments.append(argument)
        if lacks:
            builder.location = argument.location
            arguments.append(block.add_argument(TIMEPOINT, argument.location))
            waits.append(_await(builder, argument, arguments[-1]))
    block.set_arguments(arguments)
    return waits


def _widen_results(op: Op) -> Op:
    types = types_of(op.results)
    if not any(_lacking(types)):
        return op
    regions = [region.take() for region in op.regions]
    wider = type(op)(
        op.operands,
        _widened(types),
        op.properties,
        op.attributes,
        regions,
        location=op.location,
    )
    wider.move_before(op)
    op.replace_with([wider.results[place] for place in _places(types)])
    builder = Builder.after(wider)
    for place, lacks in zip(_places(types), _lacking(types), strict=True):
        if lacks:
            _await(builder, *wider.results[place : place + 2])
            if isinstance(wider, Construct):  # IREE has these in reverse.
                builder = Builder.after(wider)
    return wider


def _await(builder: Builder, resource: Value, timepoint: Value) -> TimepointAwait:
    users = [user for user in resource.users if not isinstance(user, ResourceSize)]
    size = builder.create(ResourceSize, operand=resource).result
    wait = TimepointAwait.of(builder, timepoint, resource, size)
    resource.replace_with(wait.outputs[0], within=users)
    return wait


def _wait_for(resource: Value) -> TimepointAwait | None:
    wait = resource.op
    return wait if isinstance(wait, TimepointAwait) and not wait.sync else None


def _sent(builder: Builder, values: Sequence[Value]) -> list[Value]:
    sent: list[Value] = []
    for value, lacks in zip(values, _lacking(types_of(values)), strict=True):
        if not lacks:
            sent.append(value)
        elif wait := _wait_for(value):
            sent += wait.operands[value.index], wait.await_timepoint
        else:
            sent += value, builder.create(TimepointImmediate).result_timepoint
    return sent


def _wait_on_the_device(builder: Builder, op: Timeline) -> None:
    operands, waits = list(op.operands), list(op.awaited)
    for index, operand in enumerate(op.operands):
        if wait := _wait_for(operand):
            operands[index] = wait.operands[operand.index]
            waits.append(wait.await_timepoint)
        elif is_resource(operand) and not op.awaited:
            waits.append(builder.create(TimepointImmediate).result_timepoint)
    if tuple(waits) != op.awaited:
        op.set_operands(operands)
        waits = list(dict.fromkeys(waits))
        if isinstance(op, TimelineOp) and len(waits) <= (op.await_limit or len(waits)):
            op.await_operands = tuple(waits)
        else:
            op.set_awaited(TimepointJoin.of(builder, waits))
