"""Executables that still have their source, and what their bodies ask of a dispatch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.dialects.hal import (
    executables,
    interface,
)
from pyrepro_opt.dialects.iree_tensor_ext import DispatchTensorType
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import lookup
from pyrepro_opt.ir.types import I64
from pyrepro_opt.numerics.arrays import from_bytes, like, to_bytes
from pyrepro_opt.run.extents import Extent
from pyrepro_opt.run.interpreter import Frame, Machine, semantics
from pyrepro_opt.run.workgroups import Workgroup


class Launch:
    """The arguments of the dispatch whose body is running."""

    def __init__(self, machine: Machine) -> None:
        self.constants: Sequence[int] = ()
        self.bindings: Sequence[Extent] = ()


def _symbol(op: Op, name: SymbolRef) -> Op:
    if found := lookup(op, name):
        return found
    raise ValueError(f"names {name}, which is not in this file")


def body_of(executable: Op | None, entry: Op | int) -> tuple[executables.Export, Function]:
    """An export, given as itself or as its ordinal, and its function."""
    if executable is None:
        raise ValueError("takes an executable that is null")
    exports = executable.walk(executables.Export)
    export = next((each for each in exports if entry in (each, each.ordinal)), None)
    if export and (body := export.function()):
        return export, body
    if exports and not export:
        raise ValueError(f"names an export that @{executable.symbol_name} does not have")
    raise ValueError(
        f"cannot be run: @{executable.symbol_name} is machine code already; take the IR from "
        "before iree-hal-translate-all-executables"
    )


@semantics(executables.ExecutableLookup)
def look_up(op: executables.ExecutableLookup, frame: Frame) -> Sequence[Any]:
    return [_symbol(op, SymbolRef((op.executable,)))]


@semantics(executables.ExecutableCreate)
def create(op: executables.ExecutableCreate, frame: Frame) -> Sequence[Any]:
    return [_symbol(op, op.executable_target)]


@semantics(executables.LookupFunction, executables.ExportOrdinal)
def ordinal(op: executables.NamesExport, frame: Frame) -> Sequence[Any]:
    """An export with no ordinal yet stands for itself."""
    export = lookup(op, op.entry_point)
    known = export.ordinal if isinstance(export, executables.Export) else 0
    return [export if known is None else known]


@semantics(executables.CalculateWorkgroups)
def count_workgroups(op: executables.CalculateWorkgroups, frame: Frame) -> Sequence[Any]:
    export = _symbol(op, op.entry_point)
    if isinstance(export, executables.Export) and export.workgroup_count.blocks:
        return Frame(frame.machine).run(export.workgroup_count, frame.all(op.operands))
    return [1, 1, 1]


def _entry(items: Sequence[Any], index: int, what: str) -> Any:
    if not 0 <= index < len(items):
        raise ValueError(f"takes {what} {index}, but its dispatch passes {len(items)}")
    return items[index]


@semantics(interface.ConstantLoad)
def load_constant(op: interface.ConstantLoad, frame: Frame) -> Sequence[Any]:
    number = _entry(frame.machine.state(Launch).constants, op.ordinal, "constant")
    return [like(from_bytes(to_bytes(number % 2**32, I64), op.result.type, ()), ())]


@semantics(interface.BindingSubspan)
def subspan(op: interface.BindingSubspan, frame: Frame) -> Sequence[Any]:
    if not isinstance(op.result.type, DispatchTensorType):
        raise ValueError(f"cannot be run for {op.result.type}, only for a dispatch tensor")
    binding = _entry(frame.machine.state(Launch).bindings, op.binding, "binding")
    return [binding.part(frame[op.byte_offset] if op.byte_offset else 0)]


@semantics(interface.WorkgroupQuery)
def workgroup(op: interface.WorkgroupQuery, frame: Frame) -> Sequence[Any]:
    return [frame.machine.state(Workgroup).answer(op, op.dimension)]
