"""A mark is for passes to read, and computes nothing."""

from __future__ import annotations

from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.run.interpreter import Frame, semantics


@semantics(Mark)
def mark(op: Mark, frame: Frame) -> None:
    pass
