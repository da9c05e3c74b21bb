"""The on-chip buffers that a kernel allocates: how large each is, and who uses it when."""

from __future__ import annotations

from math import inf, lcm

from pyrepro_opt.analysis.kernel.program import Program, Step
from pyrepro_opt.analysis.kernel.turns import turn_of
from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.hivm.machine import Memory
from pyrepro_opt.dialects.hivm.work import memrefs
from pyrepro_opt.dialects.memref.memory import Allocates
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Loop
from pyrepro_opt.ir.types import aligned
from pyrepro_opt.passes.hivm.memory.lifetimes import Lifetimes

MULTI_BUFFER = "hivm.multi_buffer"
SIZE_MARK = "buffer_size_in_byte"


class OnChipBuffer:
    """An allocation that needs addresses."""

    def __init__(self, op: Allocates, program: Program, memory: Memory) -> None:
        self.op = op
        self.alignment = lcm(memory.alignment, op.alignment or 1)
        self.size = aligned(_size(op, program), memory.alignment)
        self.loops = program.integers.loops_around(op.memref.block)
        self.copies = 1
        """How many addresses it takes in turn."""
        if turn_of(op, program.integers):
            self.copies = max(marked(op.memref, MULTI_BUFFER) or 1, 1)
        self.names: list[Value] = []
        """Its own, and those of the loops and branches that may hand it on."""
        self.steps: list[Step] = []
        """Those that may touch it, in the order of the text."""


def find_uses(buffers: list[OnChipBuffer], lifetimes: Lifetimes) -> None:
    by_name: dict[Value, list[OnChipBuffer]] = {}
    for buffer in buffers:
        buffer.names = lifetimes.heirs[buffer.op.memref]
        for name in buffer.names:
            by_name.setdefault(name, []).append(buffer)

    def buffers_of(values: list[Value]) -> list[OnChipBuffer]:
        names = [name for value in values for name in lifetimes.names_of(value)]
        return list({buffer: None for name in names for buffer in by_name.get(name, ())})

    for step in lifetimes.program.steps:
        for buffer in buffers_of([access.buffer for access in step.accesses if access.buffer]):
            buffer.steps.append(step)
    for loop in lifetimes.program.function.walk(Loop):
        # For a multi-buffer that a loop yields, the vendor adds a copy that nothing orders.
        for buffer in buffers_of(memrefs(loop.yielded)):
            buffer.copies = 1


def forget_multi_buffering(buffer: Value) -> None:
    for mark in list(buffer.users):
        if isinstance(mark, Mark) and MULTI_BUFFER in mark.attributes:
            mark.set_attribute(MULTI_BUFFER, None)
            if not (mark.attributes or mark.values):
                mark.erase()


def marked(value: Value, key: str) -> int | None:
    found = [user.attributes.get(key) for user in value.users if isinstance(user, Mark)]
    return next((each.value for each in found if isinstance(each, IntegerAttr)), None)


def _size(op: Allocates, program: Program) -> int:
    (extent,) = program.footprints.of(op.memref)
    size, stated = extent.end.high, marked(op.memref, SIZE_MARK)
    if stated is not None and op.dynamic_sizes:
        size = min(size, stated)
    if size == inf:
        raise op.error(
            "has a size without a known bound, so it cannot be given an address on the chip;"
            f" bound its sizes, or mark it with '{SIZE_MARK}'"
        )
    return max(int(size), 0)
