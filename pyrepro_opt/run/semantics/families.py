"""What the ops of a family compute, whatever their dialect."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.dialects.arith.scalar import Scalar
from pyrepro_opt.ir.interfaces import Call
from pyrepro_opt.ir.loading import load_module
from pyrepro_opt.run.interpreter import Frame, semantics


def _outlined() -> Any:
    """Only the 950's kernels need it."""
    return load_module("pyrepro_opt.run.semantics.hivm.outlined")


@semantics(Scalar)
def scalar(op: Scalar, frame: Frame) -> Sequence[Any]:
    if op.attributes and op.has_own_rounding:
        return _outlined().marked_conversion(op, frame)  # type: ignore[no-any-return]
    return op.evaluate(*[frame[operand] for operand in op.operands])


@semantics(Call)
def call(op: Call, frame: Frame) -> Sequence[Any]:
    function = op.target()
    if function is None or function.is_external:
        raise ValueError(f"calls {op.callee_name}, whose body is not in this file")
    if "hivm.vector_function" in function.attributes:
        return _outlined().call_vector_function(op, function, frame)  # type: ignore[no-any-return]
    return frame.machine.call(function, frame.all(op.call_arguments))
