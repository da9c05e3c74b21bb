"""An array has no layout, so an encoding changes nothing about it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.dialects.iree_encoding import ChangesEncoding
from pyrepro_opt.run.interpreter import Frame, semantics


@semantics(ChangesEncoding)
def same(op: ChangesEncoding, frame: Frame) -> Sequence[Any]:
    return [frame[op.source]]
