"""Runs a scalar body for many points at once. A value that differs between them is an array."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from pyrepro_opt.dialects.arith.scalar import Scalar
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import ShapedType
from pyrepro_opt.numerics.arrays import Array, as_array, dtype_of
from pyrepro_opt.run.interpreter import Frame
from pyrepro_opt.run.loops.space import Box, positions

LOOP_INDICES = ("linalg.index", "iree_linalg_ext.index")
_TAKE_ARRAYS = (
    "tensor.extract", "affine.apply", "affine.min", "affine.max", "affine.linearize_index",
    "affine.delinearize_index",
)  # fmt: skip
"""Besides the scalar ops, those whose semantics are written for arrays of indices too."""


class Lanes:
    """A body, ready to run. It gives the values `wanted`, by default those that it yields."""

    def __init__(
        self, block: Block, wanted: Sequence[Value] | None = None, without: Collection[Op] = ()
    ) -> None:
        self._block = block
        self._wanted = block.terminator.operands if wanted is None else wanted
        self._inner: dict[Op, list[Lanes]] = {}
        self._steps: list[tuple[Op, list[Value], list[Value]]] = []
        """Each op, what it uses, and the body's own values that nothing needs after it."""
        needed = set(self._wanted)
        for op in reversed([op for op in block.ops[:-1] if op not in without]):
            inputs = list(dict.fromkeys(op.used_values()))
            dying = [value for value in inputs if value not in needed and value.block is block]
            needed.update(inputs)
            self._steps.append((op, inputs, dying))
        self._steps.reverse()

    def run(
        self, frame: Frame, arguments: Sequence[Any], box: Box = (), active: Array | None = None
    ) -> list[Array]:
        """Points that are not `active` compute garbage, but neither fail nor have effects."""
        frame.update(zip(self._block.arguments, arguments, strict=False))
        for op, inputs, dying in self._steps:
            if op.name in LOOP_INDICES:
                results: Sequence[Any] | None = (positions(box, op.dim),)  # type: ignore[attr-defined]
            elif isinstance(op, Scalar):
                results = self._compute(op, frame, active)
            else:
                varying = [value for value in inputs if _varies(value, frame)]
                results = self._execute(op, varying, frame, active)
            frame.update(zip(op.results, results or (), strict=True))
            for value in dying:
                del frame[value]
        outcome = [as_array(frame[value], value.type) for value in self._wanted]
        for value in (*self._block.arguments, *self._wanted):
            if _varies(value, frame) and value.block is self._block:
                del frame[value]
        return outcome

    def _compute(self, op: Scalar, frame: Frame, active: Array | None) -> Sequence[Any] | None:
        try:
            return frame.execute(op)
        except IRError:
            if active is None:
                raise
        # It may have divided by zero only at points that are not active, so leave those out.
        return self._execute(op, [v for v in op.operands if _varies(v, frame)], frame, active)

    def _execute(
        self, op: Op, varying: list[Value], frame: Frame, active: Array | None
    ) -> Sequence[Any] | None:
        if not varying:
            return frame.execute(op)
        if op.name == "scf.if":
            return self._branch(op, frame, active)
        if op.name == "scf.for" and not set(varying) & set(op.operands[:3]):
            carried = frame.all(op.operands[3:])
            for index in range(*map(int, frame.all(op.operands[:3]))):
                carried = self._bodies(op)[0].run(frame, [index, *carried], active=active)
            return carried
        # The op runs on the active points alone, which lie side by side for it.
        *arrays, chosen = np.broadcast_arrays(
            *frame.all(varying), True if active is None else active
        )
        inner = Frame(frame.machine)
        inner.update({value: frame[value] for value in op.used_values()})
        takes_arrays = op.name in _TAKE_ARRAYS or isinstance(op, Scalar)
        if takes_arrays and active is None:
            return inner.execute(op)
        results = [np.zeros(chosen.shape, dtype_of(result.type)) for result in op.results]
        for where in [chosen] if takes_arrays else map(tuple, np.argwhere(chosen)):
            picked = [_plain(array[where]) for array in arrays]
            inner.update(zip(varying, picked, strict=True))
            for result, value in zip(results, inner.execute(op) or (), strict=True):
                result[where] = value
        return results

    def _branch(self, op: Op, frame: Frame, active: Array | None) -> Sequence[Any]:
        condition, outcomes = np.asarray(frame[op.operands[0]], bool), []
        for body, taken in zip(self._bodies(op), (condition, ~condition), strict=False):
            if (chosen := taken if active is None else taken & active).any():
                outcomes.append(body.run(frame, (), active=chosen))
        if not outcomes:
            return ()
        return [np.where(condition, *pair) for pair in zip(outcomes[0], outcomes[-1], strict=True)]

    def _bodies(self, op: Op) -> list[Lanes]:
        if op not in self._inner:
            self._inner[op] = [Lanes(region.entry) for region in op.regions if region.blocks]
        return self._inner[op]


def _varies(value: Value, frame: Frame) -> bool:
    return isinstance(frame.get(value), np.ndarray) and not isinstance(value.type, ShapedType)


def _plain(picked: Any) -> Any:
    """An integer scalar as the interpreter holds it."""
    return int(picked) if isinstance(picked, np.integer | np.bool_) else picked
