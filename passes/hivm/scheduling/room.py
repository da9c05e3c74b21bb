"""Whether a schedule leaves room for its buffers."""

from __future__ import annotations

from collections import defaultdict
from math import inf, prod

from pyrepro_opt.dialects.hivm.machine import memories_of, space_of
from pyrepro_opt.dialects.hivm.scalar import PointerCast
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Function
from pyrepro_opt.ir.types import MemRefType, aligned, bit_width
from pyrepro_opt.passes.hivm.memory.buffers import MULTI_BUFFER, marked
from pyrepro_opt.passes.hivm.plan_memory import copies_that_fit
from pyrepro_opt.passes.hivm.sync.provisional import unplaced_buffers

_ALIGNMENT = 512
"""The coarsest that any memory has."""


def fitting_copies(function: Function) -> dict[Value, int] | None:
    """As `copies_that_fit`, but with no trial plan if the buffers fill half a memory at most."""
    copies = {op.memref: marked(op.memref, MULTI_BUFFER) or 1 for op in unplaced_buffers(function)}
    totals: dict[str | None, float] = defaultdict(float)
    for buffer, number in copies.items():
        totals[space_of(buffer.type)] += number * _bytes_of(buffer)
    memories, root = memories_of(function), [function, *function.ancestors()][-1]
    is_roomy = all(2 * totals[space] <= memory.size for space, memory in memories.items())
    is_alone = not function.walk(PointerCast) and not root.walk(Call)
    return copies if not copies or (is_roomy and is_alone) else copies_that_fit(function)


def _bytes_of(buffer: Value) -> float:
    type = buffer.type
    if not isinstance(type, MemRefType) or type.dynamic_rank or type.layout:
        return inf
    return aligned(prod(type.shape) * (bit_width(type.element) or 64) // 8, _ALIGNMENT)
