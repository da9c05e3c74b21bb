"""The on-chip buffers that a kernel allocates: how large each is, and when it is alive."""

from __future__ import annotations

from math import inf, lcm

from pyrepro_opt.analysis.kernel.footprints import roots_of, turn_of
from pyrepro_opt.analysis.kernel.program import Compound, Program, Step, StepAccess
from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.hivm.machine import Memory
from pyrepro_opt.dialects.hivm.work import memrefs
from pyrepro_opt.dialects.memref.memory import Allocates
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.types import aligned

MULTI_BUFFER = "hivm.multi_buffer"
SIZE_MARK = "buffer_size_in_byte"


class OnChipBuffer:
    """An allocation that needs addresses. It is alive from position `start` to `end`."""

    def __init__(self, op: Allocates, program: Program, memory: Memory) -> None:
        self.op = op
        self.alignment = lcm(memory.alignment, op.alignment or 1)
        self.size = aligned(_size(op, program), memory.alignment)
        self.fewest_copies = 1
        self.copies = 1
        """How many addresses it takes in turn."""
        if turn_of(op, program.integers):
            self.copies = max(_marked(op.memref, MULTI_BUFFER) or 1, 1)
        self.steps: dict[Step, None] = {}
        self.accesses: dict[StepAccess, None] = {}
        """All that its steps touch of it, as writes."""
        self.start, self.end = inf, -inf

    def keep_alive(self, start: float, end: float) -> None:
        self.start, self.end = min(self.start, start), max(self.end, end)


def find_lifetimes(buffers: list[OnChipBuffer], program: Program) -> None:
    by_value: dict[Value | None, OnChipBuffer] = {buffer.op.memref: buffer for buffer in buffers}
    for step in program.steps:
        for access in step.accesses:
            if access.extent.memory and (buffer := by_value.get(access.extent.memory.root)):
                buffer.steps[step] = buffer.accesses[access._replace(writes=True)] = None
                # What is made outside a loop keeps its contents through all of the loop.
                inner = program.integers.loops_around(buffer.op.memref.block)
                holder = next((each for each in step.body.loops if each.op not in inner), step)
                buffer.keep_alive(holder.head.position, holder.tail.end_position)
    for node in program.nodes:
        if isinstance(node, Compound) and node.is_loop:
            _carry(node, by_value, program)
    for end in program.function.returns():
        for root in [root for value in memrefs(end.operands) for root in roots_of(value)]:
            if root in by_value:
                by_value[root].keep_alive(0, len(program.nodes))
    for buffer in buffers:
        if buffer.start == inf:  # Nothing touches it.
            buffer.keep_alive(-1, -1)


def _carry(loop: Compound, by_value: dict[Value | None, OnChipBuffer], program: Program) -> None:
    """A buffer that is made in one iteration and used in the next needs two addresses."""
    op = loop.op
    handed = memrefs(loop.bodies[-1].region.entry.terminator.operands)
    for value in handed:
        for root in roots_of(value):
            if root not in by_value or op not in program.integers.loops_around(root.block):
                continue
            buffer = by_value[root]
            if not (
                isinstance(op, For)
                and root.block is op.body.entry
                and turn_of(buffer.op, program.integers)
                and [each for each in handed if root in roots_of(each)] == [root]
            ):
                raise buffer.op.error(
                    "makes a buffer that may outlive any number of iterations, so it has no"
                    " fixed address; allocate it outside the loop"
                ).note(op, "this loop hands it on")
            buffer.fewest_copies, buffer.copies = 2, max(buffer.copies, 2)
            buffer.keep_alive(loop.position, loop.end_position)


def _marked(value: Value, key: str) -> int | None:
    found = [user.attributes.get(key) for user in value.users if isinstance(user, Mark)]
    return next((each.value for each in found if isinstance(each, IntegerAttr)), None)


def _size(op: Allocates, program: Program) -> int:
    (extent,) = program.footprints.of(op.memref)
    size, marked = extent.end.high, _marked(op.memref, SIZE_MARK)
    if marked is not None and op.dynamic_sizes:
        size = min(size, marked)
    if size == inf:
        raise op.error(
            "has a size without a known bound, so it cannot be given an address on the chip;"
            f" bound its sizes, or mark it with '{SIZE_MARK}'"
        )
    return max(int(size), 0)
