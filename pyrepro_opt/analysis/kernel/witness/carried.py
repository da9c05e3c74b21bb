"""Extents for a run, which knows where each buffer that a loop or branch hands on lies."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyrepro_opt.analysis.kernel.extents import Memory
from pyrepro_opt.analysis.kernel.footprints import Footprints, _Window
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Structured
from pyrepro_opt.ir.types import DYNAMIC, MemRefType

__all__ = ["CarriedFootprints", "is_followed"]


def is_followed(value: Value) -> bool:
    """Whether it is handed on, and its address is all that can change."""
    type, op = value.type, value.op or value.block.parent
    if not (isinstance(op, Structured) and isinstance(type, MemRefType) and type.strided):
        return False
    return DYNAMIC not in (*type.shape, *type.strided.strides, type.strided.offset)


class CarriedFootprints(Footprints):
    """Such a buffer starts at an unknown of its own, in a memory that only the run can name."""

    def _rule(self, value: Value) -> tuple[Sequence[Value], Callable[..., list[_Window]]]:
        if is_followed(value):
            return (), lambda: [self._framed(Memory(""), self._integers.opaque(value), value)]
        return super()._rule(value)
