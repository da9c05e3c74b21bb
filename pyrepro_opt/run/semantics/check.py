"""Expectations. A false one fails the run."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyrepro_opt.dialects import check
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.numerics.arrays import Array, array_of
from pyrepro_opt.run.calling import describe
from pyrepro_opt.run.extents import BufferView
from pyrepro_opt.run.interpreter import Frame, semantics


def _array(op: Op, value: Value, frame: Frame) -> Array:
    held = frame[value]
    return (
        held.array(frame.machine.device, op) if isinstance(held, BufferView) else np.asarray(held)
    )


@semantics(check.ExpectTrue, check.ExpectAllTrue)
def expect_true(op: check.ExpectTrue | check.ExpectAllTrue, frame: Frame) -> None:
    if not _array(op, op.operand, frame).all():
        raise ValueError("failed: the value is false")


@semantics(check.ExpectFalse)
def expect_false(op: check.ExpectFalse, frame: Frame) -> None:
    if frame[op.operand]:
        raise ValueError("failed: the value is true")


@semantics(check.ExpectEq, check.ExpectEqConst, check.ExpectAlmostEq, check.ExpectAlmostEqConst)
def expect_equal(op: Any, frame: Frame) -> None:
    got = _array(op, op.lhs, frame)
    wanted = _array(op, op.rhs, frame) if "rhs" in op.fields else np.asarray(array_of(op.value))
    if (got.shape, got.dtype) != (wanted.shape, wanted.dtype):
        raise ValueError(f"failed: it has {describe(got)}, and expects {describe(wanted)}")
    if isinstance(op, check.Approximate):
        wide = [each.astype(np.float64) for each in (got, wanted)]
        is_same = np.isclose(wide[0], wide[1], op.rtol, op.atol, equal_nan=True)
    else:
        is_same = (got == wanted) | ((got != got) & (wanted != wanted))
    if not is_same.all():
        index = tuple(map(int, np.argwhere(~np.asarray(is_same))[0]))
        raise ValueError(
            f"failed: at {list(index)} it has {got[index]}, and expects {wanted[index]}"
        )
