"""What a HAL command buffer holds on one path."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from functools import reduce
from operator import or_
from typing import Any

from pyrepro_opt.analysis.memory.dispatches import BindingAccess
from pyrepro_opt.analysis.numbers.symbolic import Atom
from pyrepro_opt.analysis.timeline.memory import BufferAccess, Mode, Ref, TrackedBuffer
from pyrepro_opt.analysis.timeline.spans import ByteRange
from pyrepro_opt.dialects.hal.commands import CommandBufferCreate
from pyrepro_opt.dialects.hal.stages import STAGES, StageOrder
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple


class RecordedAccess(NamedTuple):
    """One access of a command. Its bytes count from the start of `target`."""

    op: Op
    value: Value
    mode: Mode
    usage: int
    target: TrackedBuffer | int
    """A buffer, or a slot of the binding table."""
    declared: ByteRange | None
    """The range that the command names, while that is yet to be held to the target's size."""
    spans: tuple[ByteRange, ...]
    causes: Sequence[BindingAccess | None]


class Command(NamedTuple):
    """What a command does at one stage of the device's pipeline."""

    stage: int
    uses: tuple[RecordedAccess, ...]
    follows_last: bool = False
    """Whether the entry before it is what the same command does at an earlier stage."""


class Replayed(BufferAccess):
    """A use, once its target is known."""

    __slots__ = ("_declared",)

    def __init__(self, use: RecordedAccess, ref: Ref) -> None:
        super().__init__(use.op, use.mode, use.value, ref)
        self._declared, self.causes = use.declared, use.causes
        self._spans = [span.moved(ref.offset) for span in use.spans]

    @property
    def declared(self) -> ByteRange | None:
        return self._declared


class Recording:
    def __init__(self, creation: CommandBufferCreate) -> None:
        self.creation = creation
        self.waves: list[list[Command | StageOrder]] = [[]]
        """What lies between each two barriers that order everything: commands, and the barriers
        that order only some stages."""
        self.captured: dict[TrackedBuffer, None] = {}
        self.finalized: Op | None = None
        self.submitted: Op | None = None
        """Set only for one that can be submitted just once."""

    def add(self, command: Command) -> None:
        self.waves[-1].append(command)
        uses = command.uses
        self.captured.update(
            {use.target: None for use in uses if isinstance(use.target, TrackedBuffer)}
        )

    def add_barrier(self, order: StageOrder) -> None:
        if self.waves[-1] and order.is_total:
            self.waves.append([])
        elif self.waves[-1]:
            self.waves[-1].append(order)

    def copy(self) -> Recording:
        other = copy(self)
        other.waves, other.captured = [*self.waves[:-1], list(self.waves[-1])], dict(self.captured)
        return other

    def forgetting(self, changes: Callable[[Atom], bool]) -> Recording:
        def is_stale(span: ByteRange) -> bool:
            return any(map(changes, span.unknowns))

        def widened(use: RecordedAccess) -> RecordedAccess:
            spans = tuple([each.widened() if is_stale(each) else each for each in use.spans])
            declared = None if use.declared and is_stale(use.declared) else use.declared
            return use._replace(declared=declared, spans=spans)

        other = self.copy()
        other.waves = [[_mapped(each, widened) for each in wave] for wave in self.waves]
        return other

    def shape(self, places: Mapping[TrackedBuffer, int]) -> Hashable:
        """It names no command, so that paths that dispatch different variants can merge."""

        def shape_of(use: RecordedAccess) -> Hashable:
            target = (places[use.target],) if isinstance(use.target, TrackedBuffer) else use.target
            return use.mode, use.usage, target, use.declared, use.spans

        waves = [tuple([_mapped(each, shape_of) for each in wave]) for wave in self.waves]
        return self.creation, tuple(waves), not self.finalized, not self.submitted


def _mapped(
    entry: Command | StageOrder, change: Callable[[RecordedAccess], Any]
) -> Command | StageOrder:
    if isinstance(entry, StageOrder):
        return entry
    return entry._replace(uses=tuple(map(change, entry.uses)))


def clocks_of(wave: Sequence[Command | StageOrder]) -> list[int]:
    """For each command of a wave, a bit for every one of its commands that it follows.

    A barrier passes on what its source stages have done, and what they were told to wait for.
    """
    clocks: list[int] = []
    issued, awaited = dict.fromkeys(STAGES, 0), dict.fromkeys(STAGES, 0)
    for entry in wave:
        if isinstance(entry, Command):
            own = clocks[-1] | 1 << len(clocks) - 1 if entry.follows_last else 0
            issued[entry.stage] |= 1 << len(clocks) | own
            clocks.append(awaited[entry.stage] | own)
            continue
        complete = reduce(or_, [issued[each] | awaited[each] for each in entry.sources], 0)
        for stage in entry.targets:
            awaited[stage] |= complete
    return clocks
