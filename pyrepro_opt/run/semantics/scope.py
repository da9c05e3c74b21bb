"""A scope only groups its ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.dialects.scope import Scope
from pyrepro_opt.run.interpreter import Frame, semantics


@semantics(Scope)
def scope(op: Scope, frame: Frame) -> Sequence[Any]:
    return frame.run(op.body)
