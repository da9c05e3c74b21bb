"""Reductions that the 950's compiler has left without a start.

It drops the `linalg.fill` of the neutral element, so that the reduction starts from a
`tensor.empty`, maybe through the argument of a fused function. Its vectorizer puts the element
back, so that is what such a reduction means on this chip.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrepro_opt.dialects.hivm.machine import is_register_based
from pyrepro_opt.dialects.linalg.structured import Generic, LoopNest
from pyrepro_opt.dialects.linalg.tensorwise import Reduce
from pyrepro_opt.dialects.memref.accesses import ATOMIC_KIND
from pyrepro_opt.dialects.tensor.whole import Empty
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.run.interpreter import Frame, Machine
from pyrepro_opt.run.semantics.affine import neutral


class NeutralStarts(Frame):
    __slots__ = ("_empty_arguments",)

    def __init__(self, machine: Machine, empty_arguments: Sequence[Value] = ()) -> None:
        super().__init__(machine)
        self._empty_arguments = empty_arguments

    def execute(self, op: Op) -> Sequence[Any] | None:
        is_generic = isinstance(op, Generic) and "reduction" in op.iterator_types
        if (is_generic or isinstance(op, Reduce)) and is_register_based(op):
            assert isinstance(op, LoopNest)
            return self._reduce(op)
        if isinstance(op, Call) and not self._empty_arguments and (callee := _fused_callee(op)):
            pairs = zip(callee.regions[0].entry.arguments, op.call_arguments, strict=True)
            if empty := [argument for argument, given in pairs if isinstance(given.op, Empty)]:
                inner = NeutralStarts(self.machine, empty)
                return inner.run(callee.regions[0], self.all(op.call_arguments))
        return super().execute(op)

    def _reduce(self, op: LoopNest) -> Sequence[Any] | None:
        before = {value: self[value] for value in op.outs}
        for value, old in zip(op.outs, op.scalar_body().arguments[len(op.ins) :], strict=False):
            # `arith.maxsi` combines as the atomic kind `maxs` does, and so on.
            kinds = [re.sub(r"^arith\.|(?<=m..[su])i$", "", user.name) for user in old.users]
            is_empty = isinstance(value.op, Empty) or value in self._empty_arguments
            if is_empty and len(kinds) == 1 and kinds[0] in ATOMIC_KIND.numbers:
                self[value] = np.full_like(before[value], neutral(kinds[0], old.type))
        try:
            return super().execute(op)
        finally:
            self.update(before)


def _fused_callee(op: Call) -> Function | None:
    """A vector function is past the vectorizer, and runs on its own pipe."""
    callee = op.defined_target()
    return callee if callee and "hivm.vector_function" not in callee.attributes else None
