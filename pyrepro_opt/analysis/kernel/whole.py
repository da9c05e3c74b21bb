"""All of a kernel: its callees, the lives of its buffers, and its meetings with other cores."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from math import inf

from pyrepro_opt.analysis.kernel.extents import Extent, Memory
from pyrepro_opt.analysis.kernel.footprints import GLOBALS, Footprints, roots_of
from pyrepro_opt.analysis.kernel.places import Place
from pyrepro_opt.analysis.kernel.program import Body, Event, Node, Program, Step
from pyrepro_opt.analysis.kernel.sharing import coupling_of, owners_reached
from pyrepro_opt.analysis.kernel.witness.carried import CarriedFootprints
from pyrepro_opt.analysis.numbers.symbolic import Symbolic, number
from pyrepro_opt.dialects.hivm import machine
from pyrepro_opt.dialects.memref_ext import AllocWorkspace
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.ir import effects
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import DYNAMIC, MemRefType


class Meeting(Node):
    """Signals to `peers` from a pipe, or without them waits for other cores."""

    op: Op

    def __init__(self, body: Body, op: Op, id: Symbolic, pipe: str, peers: str | None) -> None:
        super().__init__(body, op, 0)
        self.id = id
        self.pipe = pipe
        self.peers = peers

    @property
    def closes_barrier(self) -> bool:
        """Whether it waits for a signal that this core has just given, with all others like it."""
        signal = self.previous
        if self.peers or not isinstance(signal, Meeting):
            return False
        return signal.id == self.id and signal.peers not in (None, machine.HALVES)


class InnerEvent(Event):
    """A flag that an op uses inside. It must take turns like any other, but orders nothing."""


class Birth(Node):
    """Each time that control passes it, `buffer` is fresh memory."""

    def __init__(self, body: Body, op: Op, buffer: Value) -> None:
        super().__init__(body, op, 0)
        self.buffer = buffer


class Touch(NamedTuple):
    """An access as its op declares it. It lies in one of the extents."""

    buffer: Value
    part: effects.Part
    extents: list[Extent]
    writes: bool
    is_atomic: bool
    is_exact: bool
    locks: frozenset[Hashable] = frozenset()
    """Those that the core holds meanwhile."""

    def rivals(self, other: Touch) -> bool:
        """Whether two cores race if they make the two accesses to one byte, in no order."""
        is_excluded = (self.is_atomic and other.is_atomic) or self.locks & other.locks
        return (self.writes or other.writes) and not is_excluded


class Kernel(Program):
    """What one kind of core runs. A deallocation is a step that writes its buffer on PIPE_S."""

    original: Function
    """The one in the user's text. `function` may be a copy."""
    place: Place
    is_launched: bool
    """Whether the user has said how it is launched."""
    kind: str
    is_before_sync: bool
    """If so, all of its steps are on PIPE_S, which keeps them in the order of the text."""
    is_entry: bool
    is_mixed: bool
    sub_blocks: int
    """On how many cores of each block it runs."""
    touches: dict[Step, list[Touch]]
    frees: dict[Step, Value]
    meetings: list[Meeting]
    unit_flags: dict[Step, list[tuple[Symbolic, str]]]
    """For each step on an accumulator that may use them: its modes, each with its condition."""
    riddles: list[Step]
    """Steps that may do anything."""

    @cached_property
    def meets_other_blocks(self) -> bool:
        return any(each.peers in (machine.SAME_KIND, machine.ALL_CORES) for each in self.meetings)

    @cached_property
    def carried_footprints(self) -> Footprints:
        return CarriedFootprints(self.integers)

    @cached_property
    def workspaces(self) -> set[Value]:
        """The arguments of which each block has a share of its own."""
        wholes = [op.workspace for op in self.function.walk(AllocWorkspace) if op.workspace]
        return {root for each in wholes for root in roots_of(each)}

    def shared_name(self, memory: Memory) -> Hashable:
        """What all cores that can reach a memory know it by. None if only this one can."""
        if memory.root and self.is_argument(memory.root):
            return memory.root.index
        if memory == GLOBALS:
            return -1  # Like an argument, it is there for all blocks.
        if self.is_mixed and memory.space in self.chip.shared_spaces:
            if memory.root is None:
                return memory
            return memory.root if self.core else coupling_of(memory.root)
        return memory.root if self.core and memory.space == machine.GLOBAL else None

    def owners(self, step: Step, memory: Memory, sub_block: int) -> range:
        """Which of a block's memories of that name the step touches. Each vector core has a UB."""
        if memory.space not in self.chip.shared_spaces:
            return range(1)
        return owners_reached(step.op, memory.space, self.kind, sub_block)

    def is_of_one_block(self, memory: Memory) -> bool:
        if memory == GLOBALS:
            return False
        return memory.root in self.workspaces or not self.is_argument(memory.root)

    def is_argument(self, value: object) -> bool:
        """Of this function or of its other half. Callees are inlined, so there are no others."""
        return (
            isinstance(value, Value) and not value.op and isinstance(value.block.parent, Function)
        )

    def size_of(self, buffer: Value, axis: int | None) -> Symbolic:
        extent, *others = self.footprints.of(buffer)
        shape = buffer.type.shape if isinstance(buffer.type, MemRefType) else None
        rank = -1 if shape is None else len(shape)
        if shape and axis in range(rank) and shape[axis or 0] != DYNAMIC:
            return number(shape[axis or 0])
        is_plain = not others and len(extent.axes) == rank
        if is_plain and axis in range(rank) and self.footprints.is_exact(buffer, effects.Bytes()):
            return extent.axes[axis or 0].size
        return self.integers.opaque(buffer, 0, inf)


def guards_around(body: Body) -> list[Symbolic | None]:
    """Each is 1 while the body runs. None stands for a condition that is not known."""
    guards = []
    while body.owner:
        guards.append(body.guard)
        body = body.owner.body
    return guards


def facts_within(kernel: Kernel, body: Body) -> list[Symbolic]:
    """Numbers that are not negative while the body runs."""
    of, loops = kernel.integers.of, [each.op for each in body.loops]
    counted = [each for each in loops if isinstance(each, For) and not each.is_unsigned]
    found = [of(loop.upper) - of(loop.counter) - 1 for loop in counted]
    found += [guard - 1 for guard in guards_around(body) if guard is not None]
    return found + kernel.place.facts
