"""Gathers the buffers that get one address: a result and the operand that dies for it, or the
buffers that the sides of a branch yield."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from math import lcm

from pyrepro_opt.dialects.hivm.machine import PIPE_V
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.passes.hivm.memory.buffers import OnChipBuffer
from pyrepro_opt.passes.hivm.memory.interference import Tenants
from pyrepro_opt.passes.hivm.memory.lifetimes import Lifetimes


class Joining(IntEnum):
    """Which buffers are joined. Each level includes those before it."""

    NONE = 0
    FREE = 1
    """Those of one size, where no pipe has to wait for another."""
    ONE_WAY = 2
    """Those of one size, unless a loop would then load into the very bytes that it stores."""
    EQUAL = 3
    """Those of one size."""
    EXACT = 4
    """All whose elements have the same addresses."""
    NARROWING = 5
    """Also an output with the start of a wider input."""


class Group:
    """Buffers that start at the same address, or take the same addresses in turn."""

    def __init__(self, buffer: OnChipBuffer, lifetimes: Lifetimes) -> None:
        self._lifetimes = lifetimes
        self.buffers = [buffer]
        self.tenants = Tenants(lifetimes, buffer.names)
        self.size, self.alignment, self.copies = buffer.size, buffer.alignment, buffer.copies
        self.steps = list(buffer.steps)
        self.pipes = {step.pipe for step in buffer.steps}

    def take(self, other: Group) -> None:
        self.buffers += other.buffers
        self.tenants.take(other.tenants)
        self.size, self.copies = max(self.size, other.size), max(self.copies, other.copies)
        self.alignment = lcm(self.alignment, other.alignment)
        self.steps = sorted(self.steps + other.steps, key=lambda step: step.position)
        self.pipes |= other.pipes

    def stalls_for(self, earlier: Group) -> bool:
        """Whether one pipe would wait for another, if this came after that in the same bytes."""
        if not (self.steps and earlier.steps):
            return False
        first, last = self.steps[0], earlier.steps[-1]
        repeats = bool(first.body.loops) and first.body.loops[:1] == last.body.loops[:1]
        return first.pipe != last.pipe or (repeats and earlier.steps[0].pipe != self.steps[-1].pipe)

    def rank_as_input(self, pipe: str | None) -> tuple[bool, int, float]:
        """The lowest is the best to write over. No pipe waits for what the op's own pipe made.
        Next come a multi-buffer, and what was loaded last, so that earlier loads can go ahead."""
        return self.steps[0].pipe != pipe, -self.copies, -self.steps[0].position

    def busy(self, holds: bool) -> int:
        """The points at which it needs its bytes.

        Pipes run ahead of each other in a loop, so what passes between two is in use all through
        it. A multi-buffer always keeps its bytes for that long, and with `holds` any buffer does.
        """
        is_held = self.copies > 1 or (holds and len(self.pipes) > 1)
        return self.tenants.life.busy | (self._loops_of_use if is_held else 0)

    @cached_property
    def _loops_of_use(self) -> int:
        points = 0
        for loop in {step.body.loops[-1] for step in self.steps if step.body.loops}:
            points |= self._lifetimes.inside(loop.op)
        return points


def grouped(buffers: Sequence[OnChipBuffer], lifetimes: Lifetimes, level: Joining) -> list[Group]:
    groups = {buffer: Group(buffer, lifetimes) for buffer in buffers}
    for old, new in _candidates(groups, lifetimes) if level else ():
        one, other = groups[old], groups[new]
        if (
            one is not other
            and _pays(one, other, level)
            and one.tenants.can_take(other.tenants, narrows=level is Joining.NARROWING)
        ):
            one.take(other)
            groups |= dict.fromkeys(other.buffers, one)
    return list(dict.fromkeys(groups.values()))


def _candidates(
    groups: Mapping[OnChipBuffer, Group], lifetimes: Lifetimes
) -> Iterator[tuple[OnChipBuffer, OnChipBuffer]]:
    holders: dict[Value, list[OnChipBuffer]] = {}
    for buffer in groups:
        for name in buffer.names:
            holders.setdefault(name, []).append(buffer)
    for each in holders.values():
        yield from pairwise(each)

    def behind(values: Sequence[Value]) -> list[OnChipBuffer]:
        names = [name for value in values for name in lifetimes.names_of(value)]
        return [buffer for name in names for buffer in holders.get(name, ())]

    for op, accesses in lifetimes.accesses.items():
        if op in lifetimes.program.vector_calls:
            inputs = [each.buffer for each in accesses if each.buffer and not each.writes]
            outputs = [each.buffer for each in accesses if each.buffer and each.writes]
            pipe: str | None = PIPE_V
        elif isinstance(op, Work):
            inputs, outputs, pipe = [*op.in_place_inputs], op.outputs, op.pipe
        else:
            continue
        ranks = {each: groups[each].rank_as_input(pipe) for each in behind(inputs)}
        for old in sorted(ranks, key=ranks.__getitem__):
            yield from [(old, new) for new in behind(outputs)]


def _pays(one: Group, other: Group, level: Joining) -> bool:
    takes_turns = max(one.copies, other.copies) > 1  # Then all must count the same iterations.
    if takes_turns and len({buffer.loops for buffer in (*one.buffers, *other.buffers)}) > 1:
        return False
    if level >= Joining.EXACT or one.size != other.size:
        return level >= Joining.EXACT
    if level is Joining.FREE:
        return not other.stalls_for(one)
    return level is Joining.EQUAL or len(one.pipes | other.pipes) < 3 or not other.stalls_for(one)
