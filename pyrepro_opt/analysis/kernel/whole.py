"""All of a kernel: its callees, the lives of its buffers, and its meetings with other cores."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import cached_property
from itertools import zip_longest
from math import inf
from typing import NamedTuple

from pyrepro_opt.analysis.inputs import ArraySize, Inputs
from pyrepro_opt.analysis.kernel.exclusion import Exclusion
from pyrepro_opt.analysis.kernel.extents import Extent
from pyrepro_opt.analysis.kernel.footprints import roots_of
from pyrepro_opt.analysis.kernel.program import Body, Event, Node, Program, Step
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic, number, unknown
from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.hacc import is_entry
from pyrepro_opt.dialects.hivm import launch, machine, scalar
from pyrepro_opt.dialects.hivm.dma import Transfer
from pyrepro_opt.dialects.hivm.work import Work, memrefs
from pyrepro_opt.dialects.memref.views import Dim
from pyrepro_opt.dialects.memref_ext import AllocWorkspace
from pyrepro_opt.ir import effects
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import Call, Function, Return
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, MemRefType, StridedLayout

__all__ = ["BLOCK", "BLOCKS", "SUB_BLOCK", "Birth", "InnerEvent", "Kernel", "Meeting", "Touch"]

_MOST_BLOCKS = 1 << 16
_MOST_INLINED_OPS = 200_000
BLOCK = unknown("the block", 0, _MOST_BLOCKS - 1)
BLOCKS = unknown("the number of blocks", 1, _MOST_BLOCKS)
SUB_BLOCK = unknown("the sub-block", 0, machine.SUB_BLOCKS_PER_BLOCK - 1)


def _copied(function: Function) -> Function:
    """A copy outside of the program, in a module that names the same chip."""
    module = Module.build(body=Region([block := Block()]))
    for outer in reversed(list(function.ancestors())):
        for name, attribute in outer.attributes.items():
            module.set_attribute(name, attribute)
    block.insert(copy := function.clone(), None)
    return copy


def _sized(original: Function, function: Function, inputs: Mapping[int, object]) -> Function:
    """A copy whose arguments have the shapes of the given arrays, and are as dense."""
    arrays = {index: each for index, each in inputs.items() if isinstance(each, ArraySize)}
    copy = _copied(original) if arrays and function is original else function
    for index, array in arrays.items():
        argument = copy.regions[0].entry.arguments[index]
        if isinstance(type := argument.type, MemRefType):
            strided, layout = type.strided, type.layout
            if strided and DYNAMIC in strided.strides:
                layout = None
            elif strided and strided.offset == DYNAMIC:
                layout = StridedLayout(strided.strides, 0)
            argument.set_type(MemRefType(array.shape, type.element, layout, type.space))
    return copy


def _inlined(function: Function) -> Function:
    """A copy with bodies in place of calls. Calls that cannot be followed stay."""
    if not function.walk(Call):
        return function
    copy, room = _copied(function), _MOST_INLINED_OPS
    pairs = zip(copy.walk(Call), function.walk(Call), strict=True)
    pending: list[tuple[Call, Call, tuple[Function, ...]]] = [(*p, (function,)) for p in pairs]
    for call, original, callers in pending:
        callee = original.target()
        if not callee or callee in callers or len(callee.regions[0].blocks) != 1 or room < 0:
            continue
        block = callee.regions[0].entry
        *ops, end = block.ops
        if not isinstance(end, Return):
            continue
        values: dict[Value, Value] = dict(zip(block.arguments, call.call_arguments, strict=True))
        for op in ops:
            (twin := op.clone(values)).move_before(call)
            pairs = zip(twin.walk(Call), op.walk(Call), strict=True)
            pending += [(*pair, (*callers, callee)) for pair in pairs]
            room -= len(twin.walk())
        call.replace_with([values[each] for each in end.operands])
    return copy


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

    def excludes(self, other: Touch) -> bool:
        """Whether two cores can make the two accesses only one after the other."""
        return (self.is_atomic and other.is_atomic) or not self.locks.isdisjoint(other.locks)


class Kernel(Program):
    """A deallocation is a step that writes its buffer on the scalar pipe."""

    def __init__(self, function: Function, inputs: Inputs | None = None) -> None:
        self.original = function
        arguments = function.regions[0].entry.arguments
        self._inputs = {e.index: inputs[e] for e in arguments if inputs and e in inputs}
        self.kind = machine.core_of(function) or machine.VECTOR
        self.is_mixed = launch.is_half(function)
        self.sub_blocks = launch.sub_blocks_of(function)
        self.touches: dict[Step, list[Touch]] = {}
        self.frees: dict[Step, Value] = {}
        self.meetings: list[Meeting] = []
        self.function = _sized(function, _inlined(function), self._inputs)
        self._exclusion = Exclusion(self.function)
        super().__init__(self.function, Integers(self._given))
        self.is_entry = is_entry(function)
        self.events = [event for event in self.events if event.family == event.pipes]
        self.riddles = [step for step in self.steps if step.pipe == machine.PIPE_ALL]
        """Steps that may do anything."""

    @cached_property
    def has_grid(self) -> bool:
        """Whether it is written for several blocks. If not, it is taken to run on one."""
        return bool(self.function.walk(scalar.GetBlockIdx)) or any(
            each.peers in (machine.SAME_KIND, machine.ALL_CORES) for each in self.meetings
        )

    @cached_property
    def workspaces(self) -> set[Value]:
        """The arguments of which each block has a share of its own."""
        wholes = [op.workspace for op in self.function.walk(AllocWorkspace) if op.workspace]
        return {root for each in wholes for root in roots_of(each)}

    def is_argument(self, value: object) -> bool:
        return isinstance(value, Value) and not value.op and value.block.parent is self.function

    def _given(self, value: Value) -> Symbolic | None:
        if self.is_argument(value) and isinstance(given := self._inputs.get(value.index), int):
            return number(given)
        match op := value.op:
            case scalar.GetBlockIdx():
                return BLOCK
            case scalar.GetBlockNum():
                return BLOCKS
            case scalar.GetSubBlockIdx():
                return SUB_BLOCK if self.sub_blocks > 1 or not self.is_mixed else ZERO
            case scalar.GetSubBlockNum() if self.is_mixed:
                return number(self.sub_blocks)
            case Dim():
                return self.size_of(op.source, op.index.constant_int)
        return None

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

    def _touch(
        self, body: Body, op: Op, pipe: str, buffer: Value, effect: effects.Read | effects.Write
    ) -> None:
        super()._touch(body, op, pipe, buffer, effect)
        if memrefs([buffer]) and isinstance(step := self.nodes[-1], Step):
            footprints, part = self.footprints, effect.part
            writes = isinstance(effect, effects.Write)
            is_store = isinstance(op, Transfer) and op.route[1] == machine.GLOBAL and writes
            is_atomic = isinstance(effect, effects.AtomicWrite) or (
                is_store and self._exclusion.is_in_atomic_mode(op)
            )
            extents, is_exact = footprints.of(buffer, part), footprints.is_exact(buffer, part)
            touch = Touch(buffer, part, extents, writes, is_atomic, is_exact, self._locks(op))
            self.touches.setdefault(step, []).append(touch)

    def _locks(self, op: Op) -> frozenset[Hashable]:
        """A lock whose variable lies at another place on each core excludes nothing."""
        places = [self.footprints.of(each) for each in self._exclusion.locks_around(op)]
        return frozenset([first for first, *others in places if first.is_fixed and not others])

    def _order_around_meeting(self, body: Body, op: Op, pipe: str) -> None:
        """The linter needs no such bound: it follows each access to its peers."""

    def _leaf(self, body: Body, op: Op) -> None:
        declared = list(op.effects())
        for effect in declared:
            if isinstance(effect, effects.Allocate):
                self._append(Birth(body, op, effect.buffer))
        self._inner_events(body, op, is_before=True)
        super()._leaf(body, op)
        self._inner_events(body, op, is_before=False)
        for effect in declared:
            if isinstance(effect, effects.Free):
                self._append(step := Step(body, op, 0, machine.PIPE_S))
                self._touch(body, op, step.pipe, effect.buffer, effects.Write(effect.buffer))
                self.frees[step] = effect.buffer
            elif isinstance(effect, effects.SignalPeers | effects.WaitPeers):
                self._meet(body, op, effect)

    def _inner_events(self, body: Body, op: Op, is_before: bool) -> None:
        """An op takes a flag that it is given and puts it back. It raises and drains its own."""
        for flag, lent in (
            zip_longest(op.inner_flags(), op.lent_ids) if isinstance(op, Work) else ()
        ):
            if flag:
                is_lent = lent is not None and self.integers.of(lent).high >= 0
                id = self.integers.of(lent if is_lent else flag.id)
                pipes = flag.source, flag.target
                if set(pipes) <= set(machine.PIPES):
                    self._append(InnerEvent(body, op, 0, is_before != is_lent, pipes, id))

    def _meet(self, body: Body, op: Op, effect: effects.SignalPeers | effects.WaitPeers) -> None:
        peers = effect.peers if isinstance(effect, effects.SignalPeers) else None
        meeting = Meeting(body, op, self.integers.of(effect.id), machine.pipe_of(effect.on), peers)
        self._append(meeting)
        self.meetings.append(meeting)
