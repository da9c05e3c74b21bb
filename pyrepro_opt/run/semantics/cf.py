"""Which way a branch goes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pyrepro_opt.dialects.cf import Assert, Br, CondBr, Switch
from pyrepro_opt.run.interpreter import Frame, semantics


@semantics(Assert)
def assertion(op: Assert, frame: Frame) -> None:
    if not np.all(frame[op.condition]):
        raise ValueError(f"failed: {op.msg}")


@semantics(Br)
def branch(op: Br, frame: Frame) -> Sequence[int]:
    return [0]


@semantics(CondBr)
def conditional_branch(op: CondBr, frame: Frame) -> Sequence[int]:
    return [0 if frame[op.condition] else 1]


@semantics(Switch)
def switch(op: Switch, frame: Frame) -> Sequence[int]:
    cases, flag = op.cases, int(frame[op.flag])
    return [cases.index(flag) + 1 if flag in cases else 0]
