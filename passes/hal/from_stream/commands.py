"""An execution region becomes a command buffer, with barriers where its commands are in order."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from pyrepro_opt.dialects.hal import commands as hal
from pyrepro_opt.dialects.hal import executables, queues
from pyrepro_opt.dialects.hal.channels import Collective
from pyrepro_opt.dialects.hal.devices import DeviceMemoize, HalReturn
from pyrepro_opt.dialects.hal.enums import COMMAND_BUFFER_MODE, COMMAND_CATEGORY, EXECUTION_STAGE
from pyrepro_opt.dialects.hal.executables import CalculateWorkgroups, Export, Variant
from pyrepro_opt.dialects.hal.types import BUFFER, COMMAND_BUFFER
from pyrepro_opt.dialects.stream import cmd
from pyrepro_opt.dialects.stream.calls import CmdCall, CmdFunc
from pyrepro_opt.dialects.stream.regions import CmdExecute, CommandGroup, WorkRegion, Yield
from pyrepro_opt.dialects.stream.types import ResourceType, is_resource
from pyrepro_opt.dialects.util.functions import Initializer, UtilCall, UtilFunc
from pyrepro_opt.ir.attributes import SymbolRef, Type
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.symbols import lookup
from pyrepro_opt.ir.types import I32, INDEX, FunctionType
from pyrepro_opt.passes.hal.devices import fixed_global, is_fixed
from pyrepro_opt.passes.hal.from_stream.converter import (
    Converter,
    Queue,
    Recording,
    converts,
    hal_type,
)
from pyrepro_opt.passes.hal.from_stream.queues import moved_range
from pyrepro_opt.passes.hal.host_code import branch, evaluate, for_first_variant

_BEFORE = EXECUTION_STAGE.of("Dispatch", "Transfer", "CommandRetire")
_AFTER = EXECUTION_STAGE.of("CommandIssue", "Dispatch", "Transfer")


@converts(CmdExecute)
def execute(op: CmdExecute, to: Converter) -> Sequence[Value]:
    queue = to.queue(op)
    arguments: Sequence[Value] = op.body.entry.arguments
    buffers = dict(zip(arguments, op.resource_operands, strict=True))
    match work := _work(op):  # A lone transfer needs no command buffer.
        case []:
            return to.submit(queues.QueueBarrier, op, queue)
        case [cmd.CmdFill() as only]:
            target = buffers[only.target]
            return to.submit(queues.QueueFill, op, queue, target=target, **_filled(only))
        case [cmd.CmdCopy() as only]:
            fields = {key: buffers.get(each, each) for key, each in moved_range(only).items()}
            return to.submit(queues.QueueCopy, op, queue, **fields)
    if to.memoizes and _is_reusable(op, work):
        return _submit_reusable(op, queue, buffers, to)
    commands = _record(op, queue, buffers, None, to)
    return to.submit(queues.QueueExecute, op, queue, command_buffer=commands)


def _submit_reusable(
    op: CmdExecute, queue: Queue, buffers: dict[Value, Value], to: Converter
) -> Sequence[Value]:
    """The buffers of immutable globals are recorded as they are. All others take slots."""
    slots = [argument for argument, buffer in buffers.items() if not fixed_global(buffer)]
    memoize = to.create(
        DeviceMemoize, outputs=[COMMAND_BUFFER], body=Region([Block()]), **queue._asdict()
    )
    to.block, to.anchor = memoize.body.entry, None
    bound = buffers | {argument: to.index(slot) for slot, argument in enumerate(slots)}
    to.create(HalReturn, values=[_record(op, queue, bound, len(slots), to)])
    to.stand_before(op)
    if not slots:
        return to.submit(queues.QueueExecute, op, queue, command_buffer=memoize.outputs[0])
    return to.submit(
        queues.QueueExecuteIndirect,
        op,
        queue,
        command_buffer=memoize.outputs[0],
        binding_buffers=[buffers[each] for each in slots],
        binding_offsets=[to.index(0)] * len(slots),
        binding_lengths=[op.capture_of(each).size for each in slots],
    )


def _is_reusable(op: CmdExecute, work: list[Op]) -> bool:
    """Whether nothing but its buffers differs from one call to the next."""
    if op.once or op.ancestor(Initializer) is not None:
        return False
    # A subview needs its buffer, and an external function may record anything.
    recorded = all(isinstance(each, cmd.Command) and not isinstance(each, CmdCall) for each in work)
    return recorded and all(map(is_fixed, op.body.captures()))


def _work(op: CmdExecute) -> list[Op]:
    """The ops inside that leave something in HAL."""
    idle = WorkRegion | Yield | cmd.CacheCommand
    return [each for each in op.body.walk() if not isinstance(each, idle)]


def _record(
    op: CmdExecute, queue: Queue, buffers: dict[Value, Value], slots: int | None, to: Converter
) -> Value:
    """With no number of slots, the command buffer is for one submission."""
    categories = ["Transfer", "Dispatch"] if op.walk(cmd.Bound) else ["Transfer"]
    commands = to.create(
        hal.CommandBufferCreate,
        modes=COMMAND_BUFFER_MODE.of("OneShot") if slots is None else 0,
        command_categories=COMMAND_CATEGORY.of(*categories),
        binding_capacity=to.index(slots) if slots else None,
        **queue._asdict(),
    ).result
    end = to.create(hal.Finalize, command_buffer=commands)
    to.recording = Recording(commands, queue.device, buffers)
    _inline(op, end, to)
    to.recording = None
    assert end.block is not None
    to.block, to.anchor, to.location = end.block, end.next, op.location
    return commands


def _inline(op: WorkRegion, place: Op, to: Converter) -> None:
    for command in op.contents():
        command.move_before(place)
        if not isinstance(command, cmd.Command | WorkRegion):
            _unbind(command, to)
        to.convert(command)
        last = place.previous
        if not (
            op.is_concurrent or isinstance(last, hal.ExecutionBarrier | hal.CommandBufferCreate)
        ):
            to.stand_before(place)
            fields = {"source_stage_mask": _BEFORE, "target_stage_mask": _AFTER, "flags": 0}
            _add(hal.ExecutionBarrier, op, to, **fields)


def _unbind(op: Op, to: Converter) -> None:
    """Gives an op that is not a command, such as a subview, the buffers themselves."""
    op.set_operands([_buffer(each, op, to) for each in op.operands])


def _recording(op: Op, to: Converter) -> Recording:
    if to.recording is None:
        raise op.error("cannot be converted outside of a 'stream.cmd.execute'")
    return to.recording


def _buffer(resource: Value, op: Op, to: Converter) -> Value:
    return _recording(op, to).buffers.get(resource, resource)


def _add(kind: type[Op], op: Op, to: Converter, /, **fields: Any) -> Sequence[Value]:
    return to.create(kind, command_buffer=_recording(op, to).command_buffer, **fields).results


@converts(CommandGroup)
def group(op: CommandGroup, to: Converter) -> Sequence[Value]:
    _inline(op, op, to)
    return ()


@converts(cmd.CacheCommand)
def cache_command(op: cmd.CacheCommand, to: Converter) -> Sequence[Value]:
    """The fences around a submission already make its writes visible."""
    return ()


def _filled(op: cmd.CmdFill) -> dict[str, Value]:
    return {"target_offset": op.target_offset, "length": op.target_length, "pattern": op.value}


@converts(cmd.CmdFill)
def fill(op: cmd.CmdFill, to: Converter) -> Sequence[Value]:
    target = _buffer(op.target, op, to)
    return _add(hal.FillBuffer, op, to, target_buffer=target, flags=0, **_filled(op))


@converts(cmd.CmdCopy)
def copy(op: cmd.CmdCopy, to: Converter) -> Sequence[Value]:
    fields = moved_range(op)
    for side in ("source", "target"):
        fields[f"{side}_buffer"] = _buffer(fields.pop(side), op, to)
    return _add(hal.CopyBuffer, op, to, flags=0, **fields)


@converts(cmd.CmdCollective)
def collective(op: cmd.CmdCollective, to: Converter) -> Sequence[Value]:
    fields = {"channel": op.channel, "element_count": op.element_count, "param": op.param}
    sides = [op.op.kind] if op.op.kind in ("send", "recv") else ["send", "recv"]
    for side, binding in zip(sides, op.bindings(), strict=True):
        fields[f"{side}_buffer"] = _buffer(binding.resource, op, to)
        fields[f"{side}_offset"], fields[f"{side}_length"] = binding.offset, binding.length
    what = Collective.of(
        kind=op.op.kind, reduction=op.op.reduction, element_type=op.op.element_type
    )
    return _add(hal.CollectiveCommand, op, to, op=what, **fields)


@converts(CmdFunc)
def declaration(op: CmdFunc, to: Converter) -> Sequence[Value]:
    """The function gets the command buffer, and a slot before each buffer."""
    if not op.is_external:
        raise op.error("cannot be converted: only a function from outside can record commands")
    inputs: list[Type] = [COMMAND_BUFFER]
    for type in op.signature.inputs:
        inputs += (INDEX, BUFFER) if isinstance(type, ResourceType) else (hal_type(type),)
    signature = FunctionType(tuple(inputs), op.signature.outputs)
    fields = {"sym_name": op.sym_name, "sym_visibility": op.sym_visibility}
    to.insert(UtilFunc.build(op.location, op.attributes, function_type=signature, **fields))
    return ()


@converts(CmdCall)
def call(op: CmdCall, to: Converter) -> Sequence[Value]:
    arguments = [_recording(op, to).command_buffer]
    ranges = zip(op.resource_operand_offsets, op.resource_operand_lengths, strict=True)
    for operand in op.resource_operands:
        if is_resource(operand) or operand.type is BUFFER:
            arguments += (to.index(0), _buffer(operand, op, to), *next(ranges))
        else:
            arguments.append(operand)
    return to.create(UtilCall, callee=op.callee, arguments=arguments, outputs=op.outputs).results


@converts(cmd.CmdDispatch)
def dispatch(op: cmd.CmdDispatch, to: Converter) -> Sequence[Value]:
    if unpacked := [each.type for each in op.uniform_operands if each.type is not I32]:
        raise op.error(f"passes {unpacked[0]}: run iree-stream-pack-dispatch-operands first")
    names: dict[Variant, SymbolRef] = {}
    for name in op.entry_points:
        if not isinstance(variant := _export(op, name).parent, Variant):
            raise op.error(f"names {name}: run iree-hal-materialize-interfaces first")
        names.setdefault(variant, name)
    if len(names) == 1:
        return _launch(op, op.entry_points[0], to, to)
    return for_first_variant(
        to,
        _recording(op, to).device,
        list(names),
        lambda variant, at: _launch(op, names[variant], to, at),
        otherwise=lambda _: (),  # Loading the executable has failed by then.
    )


def _export(op: Op, name: SymbolRef) -> Export:
    if not isinstance(export := lookup(op, name), Export):
        raise op.error(f"names {name}, which is not the export of a 'hal.executable'")
    return export


def _launch(op: cmd.CmdDispatch, name: SymbolRef, to: Converter, at: Builder) -> Sequence[Value]:
    """Dispatches the export if its condition holds, and else its fallback."""
    export = _export(op, name)
    if export.condition_fallback is None:
        return _launch_export(op, name, to, at)
    (holds,) = evaluate(at, export, export.condition, [_recording(op, to).device, *op.workload])
    fallback = SymbolRef((*name.path[:-1], export.condition_fallback))
    return branch(
        at, holds, partial(_launch_export, op, name, to), partial(_launch, op, fallback, to)
    )


def _launch_export(
    op: cmd.CmdDispatch, name: SymbolRef, to: Converter, at: Builder
) -> Sequence[Value]:
    commands, device, buffers = _recording(op, to)
    loaded = at.create(executables.ExecutableLookup, device=device, executable=name.path[0]).result
    function = at.create(executables.LookupFunction, executable=loaded, entry_point=name).result
    if to.defers_workgroup_counts:
        fields = {"device": device, "entry_point": name, "workload": op.workload}
        x, y, z = at.create(CalculateWorkgroups, **fields).results
    else:
        x, y, z = _workgroup_count(_export(op, name), device, op.workload, at)
    return at.create(
        hal.Dispatch,
        command_buffer=commands,
        executable=loaded,
        entry_point=function,
        workgroup_x=x,
        workgroup_y=y,
        workgroup_z=z,
        constants=op.uniform_operands,
        binding_buffers=[buffers.get(each, each) for each in op.resources],
        binding_offsets=op.resource_offsets,
        binding_lengths=op.resource_lengths,
        flags=0,
    ).results


@converts(CalculateWorkgroups)
def calculate(op: CalculateWorkgroups, to: Converter) -> Sequence[Value] | None:
    if to.defers_workgroup_counts:
        return None
    return _workgroup_count(_export(op, op.entry_point), op.device, op.workload, to)


def _workgroup_count(
    export: Export, device: Value, workload: Sequence[Value], at: Builder
) -> Sequence[Value]:
    if export.workgroup_count.blocks:
        if (wanted := len(export.workgroup_count.entry.arguments) - 1) != len(workload):
            raise export.error(f"takes a workload of {wanted}, but is given {len(workload)} values")
        return evaluate(at, export, export.workgroup_count, [device, *workload])
    if len(workload) > len(executables.GRID):
        raise export.error(f"needs a `count` region to take a workload of {len(workload)} values")
    return [*workload, *[at.index(1)] * (len(executables.GRID) - len(workload))]
