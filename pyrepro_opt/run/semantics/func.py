"""Functions as values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.dialects.func import CallIndirect, FuncConstant
from pyrepro_opt.ir.symbols import lookup
from pyrepro_opt.run.interpreter import Frame, semantics


@semantics(FuncConstant)
def constant(op: FuncConstant, frame: Frame) -> Sequence[Any]:
    if function := lookup(op, op.value):
        return [function]
    raise ValueError(f"names {op.value}, which is not in this file")


@semantics(CallIndirect)
def call_indirect(op: CallIndirect, frame: Frame) -> Sequence[Any]:
    return frame.machine.call(frame[op.callee], frame.all(op.arguments))
