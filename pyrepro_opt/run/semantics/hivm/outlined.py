"""The vector work that the 950's compiler has outlined into functions of `vector` ops."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from pyrepro_opt.dialects.arith import casts, integers
from pyrepro_opt.dialects.arith.scalar import Scalar
from pyrepro_opt.dialects.builtin import UnrealizedCast
from pyrepro_opt.dialects.hfusion.elementwise import ROUND_MODE
from pyrepro_opt.dialects.hivm.attributes import attribute_of
from pyrepro_opt.dialects.hivm.dma import Copy
from pyrepro_opt.dialects.hivm.machine import PIPE_V
from pyrepro_opt.dialects.vector.registers import lanes_of
from pyrepro_opt.ir.constraints import VECTOR
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import VectorType, element_of
from pyrepro_opt.numerics.arrays import as_array, like
from pyrepro_opt.run.cores import running
from pyrepro_opt.run.interpreter import Frame
from pyrepro_opt.run.memrefs import MemRef
from pyrepro_opt.run.semantics.hivm.elementwise import converted_as_marked
from pyrepro_opt.run.semantics.memref import read, write


class _VectorUnit(Frame):
    """It computes all lanes, also those of the padding, so a division by zero cannot trap."""

    __slots__ = ()

    def execute(self, op: Op) -> Sequence[Any] | None:
        if isinstance(op, integers.Divides) and isinstance(op.results[0].type, VectorType):
            dividend, divisor = self.all(op.operands)
            return op.evaluate(dividend, np.where(divisor == 0, np.ones_like(divisor), divisor))
        if isinstance(op, UnrealizedCast) and _regroups_lanes(op):
            type, shape = op.outputs[0].type, lanes_of(op.outputs[0])
            given = [as_array(each, element_of(type)) for each in self.all(op.inputs)]
            lanes = np.concatenate(given, None)[: prod(shape)].reshape(shape)
            return [lanes if isinstance(type, VectorType) else like(lanes, ())]
        if isinstance(op, Copy) and not op.results and op.pad_mode is None:
            # It stands here until `-hivm-outline-copy-in-VF` makes vector ops of it.
            write(op, self, self[op.dst], read(op, self, self[op.src]))
            return None
        return super().execute(op)


def _regroups_lanes(op: UnrealizedCast) -> bool:
    """Whether it joins registers, or takes the first lanes of one. That is how the compiler fits
    interleaves and reductions to its registers."""
    values = (*op.inputs, *op.outputs)
    if len(op.outputs) != 1 or not any(isinstance(each.type, VectorType) for each in values):
        return False
    *given, wanted = (prod(lanes_of(each)) for each in values)
    elements = {element_of(e.type) if VECTOR.accepts(e.type) else e.type for e in values}
    return sum(given) >= wanted and len(elements) == 1


def call_vector_function(op: Op, function: Function, frame: Frame) -> Sequence[Any]:
    """All that it does is one task on the vector pipe."""
    core, arguments, results = running.get(), frame.all(op.operands), list[Any]()
    if core is None:
        return frame.machine.call(function, arguments)

    def action() -> None:
        # Off the core, an access is made at once, and so counts as this task's.
        token = running.set(None)
        try:
            results.extend(_VectorUnit(frame.machine).run(function.regions[0], arguments))
        finally:
            running.reset(token)

    sizes = [each.byte_size for each in arguments if isinstance(each, MemRef)]
    if not sizes:
        action()
        return results
    task = core.issue(op, PIPE_V, action, amount=max(sizes))
    if op.results or core.is_in_order:
        core.coroutine.finish(task)
    return results


def marked_conversion(op: Scalar, frame: Frame) -> Sequence[Any]:
    """A cast of `arith`, or a `math.round`, that stands for a `vcast` and bears its settings."""
    source, result = op.operands[0], op.results[0]
    mode = attribute_of(op, "round_mode", ROUND_MODE) or str(op.attributes["round_mode"])
    x = as_array(frame[source], element_of(source.type))
    is_unsigned = isinstance(op, casts.ExtUI | casts.UIToFP), isinstance(op, casts.FPToUI)
    return [like(converted_as_marked(op, x, result.type, mode, is_unsigned), [frame[source]])]
