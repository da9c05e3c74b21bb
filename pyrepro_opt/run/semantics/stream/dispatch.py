"""Dispatches: an executable's real body, run on the real bytes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from pyrepro_opt.dialects.hal import executables as hal
from pyrepro_opt.dialects.hal.types import DEVICE
from pyrepro_opt.dialects.iree_tensor_ext import DispatchTensorType
from pyrepro_opt.dialects.stream import async_ops, cmd, executable
from pyrepro_opt.dialects.stream.types import BINDING, is_resource
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.graph import Region
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.symbols import lookup
from pyrepro_opt.run.extents import Extent
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.queue import Queue
from pyrepro_opt.run.semantics.hal.executables import Launch
from pyrepro_opt.run.semantics.stream.claims import Launches
from pyrepro_opt.run.semantics.stream.resources import fresh
from pyrepro_opt.run.workgroups import Workgroup

_Around = Callable[[], AbstractContextManager[None]]


def launch(
    op: executable.Dispatch, bindings: list[Extent], uniforms: list[Any], frame: Frame
) -> None:
    if isinstance(export := lookup(op, op.entry_points[0]), hal.Export) and export.function():
        _launch_through_interface(op, export, bindings, uniforms, frame)
        return
    exports = op.exports()
    body = exports[0].function() if exports else None
    if body is None:
        raise ValueError(f"cannot be run: the body of {op.entry_points[0]} is not in this file")
    arguments = _arguments(body, bindings, uniforms)
    around: _Around = nullcontext
    if isinstance(op, cmd.CmdDispatch) and "arg_attrs" in body.properties:
        around = partial(frame.machine.state(Launches).checked, op, body, arguments)
    run_workgroups(op, body, exports[0].workgroup_count, arguments, frame, around)


def _launch_through_interface(
    op: executable.Dispatch,
    export: hal.Export,
    bindings: list[Extent],
    constants: list[Any],
    frame: Frame,
) -> None:
    """Executables become HAL's before their dispatches do."""
    machine, body, count = frame.machine, export.function(), [1, 1, 1]
    assert body is not None
    if (grid := export.workgroup_count).blocks:
        workload = iter(frame.all(op.workload))
        types = [each.type for each in grid.entry.arguments]
        count = Frame(machine).run(grid, [None if t is DEVICE else next(workload) for t in types])

    def work() -> None:
        interface = machine.state(Launch)
        interface.constants, interface.bindings = constants, bindings
        machine.state(Workgroup).run_all(op, body, count, [])

    machine.state(Queue).do(op, work, sum(each.size for each in bindings))


def run_workgroups(
    op: Any,
    body: Function,
    grid: Region,
    arguments: list[Any],
    frame: Frame,
    around: _Around = nullcontext,
) -> None:
    """Runs `body` once for each workgroup that `grid` counts for the op's `workload`."""
    machine, count = frame.machine, [1, 1, 1]
    if machine.state(Workgroup).is_asked_for_by(body):
        workload = frame.all(op.workload)
        count = Frame(machine).run(grid, workload) if grid.blocks else [*workload, 1, 1, 1][:3]
    size = sum(each.size for each in arguments if isinstance(each, Extent))

    def work() -> None:
        with around():
            machine.state(Workgroup).run_all(op, body, count, arguments)

    machine.state(Queue).do(op, work, size)


def _arguments(body: Function, bindings: list[Extent], uniforms: list[Any]) -> list[Any]:
    types = body.signature.inputs
    wanted = types.count(BINDING), len(types) - types.count(BINDING)
    if wanted != (len(bindings), len(uniforms)):
        takes = f"{counted(wanted[0], 'binding')} and {counted(wanted[1], 'other argument')}"
        raise ValueError(f"passes {len(bindings)} and {len(uniforms)} to a body that takes {takes}")
    sources = {True: iter(bindings), False: iter(uniforms)}
    return [next(sources[type is BINDING]) for type in types]


@semantics(async_ops.AsyncDispatch)
def dispatch(op: async_ops.AsyncDispatch, frame: Frame) -> Sequence[Any]:
    bindings = [frame[r.resource].part(frame[r.offset], frame[r.length]) for r in op.ranges()]
    results = []
    for tie, size in zip(op.ties(), frame.all(op.result_sizes), strict=True):
        results.append(frame[tie] if tie else fresh(op, size, frame))
        bindings += [] if tie else results[-1:]
    uniforms = [frame[each] for each in op.resource_operands if not is_resource(each)]
    launch(op, bindings, uniforms, frame)
    return results


@semantics(cmd.CmdDispatch)
def dispatch_command(op: cmd.CmdDispatch, frame: Frame) -> None:
    bindings = [frame[b.resource].part(frame[b.offset], frame[b.length]) for b in op.bindings()]
    launch(op, bindings, frame.all(op.uniform_operands), frame)


@semantics(executable.BindingSubspan)
def subspan(op: executable.BindingSubspan, frame: Frame) -> Sequence[Any]:
    if not isinstance(op.result.type, DispatchTensorType):
        raise ValueError(f"cannot be run for {op.result.type}, only for a dispatch tensor")
    return [frame[op.binding].part(frame[op.byte_offset])]


@semantics(executable.WorkgroupQuery)
def workgroup(op: executable.WorkgroupQuery, frame: Frame) -> Sequence[Any]:
    return [frame.machine.state(Workgroup).answer(op, op.dimension)]
