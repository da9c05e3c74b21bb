"""What the ops of a family compute, whatever their dialect."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.dialects.arith.scalar import Scalar
from pyrepro_opt.ir.interfaces import Call
from pyrepro_opt.run.interpreter import Frame, semantics


@semantics(Scalar)
def scalar(op: Scalar, frame: Frame) -> Sequence[Any]:
    return op.evaluate(*[frame[operand] for operand in op.operands])


@semantics(Call)
def call(op: Call, frame: Frame) -> Sequence[Any]:
    function = op.target()
    if function is None or function.is_external:
        raise ValueError(f"calls {op.callee_name}, whose body is not in this file")
    return frame.machine.call(function, frame.all(op.call_arguments))
