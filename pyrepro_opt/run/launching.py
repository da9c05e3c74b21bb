"""Launches a kernel on its cores, and supplies the arguments that Triton's runtime would."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any, TypeVar

import numpy as np

from pyrepro_opt.dialects.hacc import runs_on_host
from pyrepro_opt.dialects.hivm import launch
from pyrepro_opt.dialects.hivm.machine import UnknownChipError, space_of, targeting
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.diagnostics import Diagnostic, UsageError
from pyrepro_opt.ir.interfaces import Call, Function, with_callees
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, MemRefType
from pyrepro_opt.run.cores import Core, Grid, running
from pyrepro_opt.run.interpreter import Frame, Machine
from pyrepro_opt.run.kernel_frame import KernelFrame
from pyrepro_opt.run.semantics.memref import allocated
from pyrepro_opt.run.turns import take_turns

F = TypeVar("F", bound=Function)
_LOCK_BYTES = 1024
"""Room for more locks than a kernel takes, where the module does not say how many it does."""
_LONE_HALF = "the other half is not in the text; dump with --mlir-print-ir-module-scope"
_NO_MEETINGS = "its halves have addresses, but not yet the last sync between them"


def kernels_among(functions: dict[str, F]) -> dict[str, F]:
    """Those that the host launches. A mixed kernel counts once."""
    entries = {name: each for name, each in functions.items() if launch.is_launched(each)}
    entries = {name: each for name, each in entries.items() if not launch.is_backup(each)}
    return {name: each for name, each in entries.items() if launch.halves_of(each)[0] is each}


def renamed(name: str, functions: dict[str, F]) -> str:
    """What a kernel is called here, if it has been split or joined since it had that name."""
    kernels = kernels_among(functions).items()
    return next((key for key, each in kernels if name in _names(launch.name_of(each))), name)


def _names(stem: str) -> tuple[str, ...]:
    return stem, f"{stem}_mix_aic", f"{stem}_mix_aiv"


def own_arguments(function: Function) -> list[int]:
    """Those that the caller gives beside a grid."""
    is_kernel = launch.is_launched(function) or any(op.dialect == "hivm" for op in function.walk())
    if function.is_external or runs_on_host(function) or not is_kernel:
        raise function.error("is no kernel, so it cannot take a grid")
    return launch.arguments_of(function).own


def _is_pointer(type: Type) -> bool:
    return isinstance(type, MemRefType) and type.shape == (DYNAMIC,) and type.layout is None


def shaped_like(type: Type, given: Any) -> Type:
    """A pointer takes an array of any shape, and the caller gets it back in that shape."""
    if isinstance(type, MemRefType) and _is_pointer(type) and np.ndim(given) > 1:
        return MemRefType(np.shape(given), type.element, None, type.space)
    return type


def why_not_whole(root: Op) -> Diagnostic | None:
    """Why a dump of the vendor's holds nothing to launch, although no pass has broken it."""
    kernels = [each for each in root.walk(Function) if launch.is_launched(each)]
    if not kernels:
        return Diagnostic("remark", root.location, "there is no kernel")
    for kernel in kernels:
        if launch.is_half(kernel) and len(launch.halves_of(kernel)) == 1:
            return Diagnostic("remark", kernel.location, _LONE_HALF)
        if launch.awaits_meetings(kernel):
            return Diagnostic("remark", kernel.location, _NO_MEETINGS)
        for call in kernel.walk(Call):
            if not call.defined_target():
                return Diagnostic("remark", call.location, "it calls functions that have no body")
    if op := next((each for each in root.walk() if each.dialect in ("ave", "llvm")), None):
        return Diagnostic("remark", op.location, "it is lowered to the instructions of the chip")
    return None


def unsynced(function: Function) -> Diagnostic | None:
    """A kernel with address spaces looks finished, so a run must not seem to vouch for its sync."""
    for half in launch.halves_of(function):
        if launch.awaits_sync(half) and any(map(space_of, half.signature.inputs)):
            message = f"@{half.symbol_name} has no flags yet, so its ops run one after another"
            return Diagnostic("remark", half.location, message)
    return None


def launch_kernel(machine: Machine, function: Function, arguments: Sequence[Any]) -> list[Any]:
    """Runs a kernel on every core to its end, and returns the first core's results."""
    if runs_on_host(function) or function.is_external:
        return machine.call(function, arguments)
    if launch.awaits_meetings(function):
        raise function.error(f"cannot be launched: {_NO_MEETINGS}")
    options = machine.options
    functions = with_callees(launch.halves_of(function)) if options.chip else ()
    try:
        with targeting(functions, options.chip):
            if options.grid is not None:
                return _on_grid(options.grid, machine, function, arguments)
            return _run(Grid(machine, function, options.cores), function, lambda block: arguments)
    except UnknownChipError as error:
        raise UsageError(str(error)) from None


def _on_grid(
    sizes: launch.Grid, machine: Machine, function: Function, own: Sequence[Any]
) -> list[Any]:
    if launch.is_half(function) and len(launch.halves_of(function)) == 1:
        raise function.error(f"cannot be launched: {_LONE_HALF}")
    roles = launch.arguments_of(function)
    given: dict[int, Any] = dict(zip(roles.grid_sizes, sizes, strict=False))
    for index, value in zip(roles.own, own, strict=True):
        is_pointer = _is_pointer(function.signature.inputs[index])
        given[index] = value.laid_out(0, [prod(value.sizes)], [1]) if is_pointer else value
    given |= {index: _hidden(machine, function, index, sizes.blocks) for index in roles.hidden}
    shared = [given[index] for index in sorted(given)]

    def arguments(block: int) -> list[Any]:
        return [*shared, *sizes.program_ids(block)[: len(roles.program_ids)]]

    return _run(Grid(machine, function, sizes.blocks), function, arguments)


def _hidden(machine: Machine, function: Function, index: int, blocks: int) -> Any:
    role, type = launch.hidden_arguments(function)[index], function.signature.inputs[index]
    if not isinstance(type, MemRefType):
        return 0
    if role == launch.LOCK:
        size = max(launch.lock_size(function) or 0, _LOCK_BYTES)
    elif (share := launch.workspace_size(function)) is not None:
        size = share * blocks
    else:
        raise function.error("cannot take a grid: the text does not say how large its workspace is")
    shape = [size if each == DYNAMIC else each for each in type.shape]
    memory = allocated(machine, type, shape, f"the {role.rpartition('_')[2]}")
    if role == launch.LOCK:
        memory.array()[...] = 0
    return memory


def _run(grid: Grid, function: Function, arguments: Callable[[int], Sequence[Any]]) -> list[Any]:
    grid.share(arguments(0))
    jobs = [
        (team[0].coroutine, partial(_interpret, team, arguments(team[0].block)))
        for team in grid.teams
    ]
    take_turns(grid.machine.device, jobs)
    grid.machine.device.drain()
    for core in grid.cores:
        core.check_end()
    return next(core.results for core in grid.cores if core.function is function)


def _interpret(team: Sequence[Core], arguments: Sequence[Any]) -> None:
    core = team[-1]
    machine, token = core.grid.machine, running.set(core)
    try:
        if core.is_in_order or core.grid.is_unsplit:
            results = KernelFrame(machine, team).results_of(core.function, arguments)
        else:
            results = Frame(machine).run(core.function.regions[0], arguments)
    finally:
        running.reset(token)
    for each in team:
        each.end(results)
