"""Holds a task's accesses against each other and against the past, and keeps what is wrong.

A walk comes to one op on many paths. Of the hazards of one kind between the same two ops it keeps
one: the first whose path can surely be taken, or else the first of all.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from pyrepro_opt.analysis.timeline.findings import (
    Assumption,
    Gap,
    Hazard,
    Kind,
    Note,
    OneAccess,
    Repair,
    Unordered,
)
from pyrepro_opt.analysis.timeline.memory import (
    BufferAccess,
    Conflict,
    History,
    Mode,
    Place,
    Task,
    TrackedBuffer,
)
from pyrepro_opt.analysis.timeline.repairs import repair
from pyrepro_opt.analysis.timeline.spans import ByteRange, Truth
from pyrepro_opt.analysis.timeline.state import State
from pyrepro_opt.analysis.timeline.witness import circumstances, doubt_about
from pyrepro_opt.ir.dominance import Dominance
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function, Return
from pyrepro_opt.ir.op import Op

_MOST_ROUNDS = 64
_MOST_TRIES = 8
"""How often a fault that is in doubt is looked at again, on other paths."""


class Checks:
    """What one walk over a function finds."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.hazards: dict[Hashable, Hazard] = {}
        self.gap: Gap | None = None
        self.assumed: set[Assumption] = set()
        self.rough_loop: Op | None = None
        """A loop that comes round in several shapes, not all of which need be possible."""
        self._tries: dict[Hashable, int] = {}
        self._dominance = Dominance()

    def report(self, hazard: Hazard, state: State, earlier: Place | None = None) -> None:
        """Adds the path that led here. The hazard stays certain only if that can surely be taken.

        `earlier` is when the other party started.
        """
        key = hazard.kind, hazard.op, hazard.other
        if (known := self.hazards.get(key)) and known.is_certain:
            return
        self._tries[key] = self._tries.get(key, 0) + 1
        if known and (not hazard.is_certain or self._tries[key] > _MOST_TRIES):
            return
        hazard = hazard._replace(path=tuple(circumstances(earlier, state.place)))
        if loop := self.rough_loop or (hazard.other if earlier and earlier.age else None):
            hazard = hazard.doubted(Note(loop, "the iterations that were tried do not show it"))
        if hazard.is_certain:
            is_about_owners = hazard.kind in ("double-free", "use-after-free", "leak")
            place = earlier or state.place
            hazard = hazard.doubted(doubt_about(place, self.function, is_about_owners))
        self.hazards[key] = hazard

    def cannot_see(self, op: Op, reason: str) -> None:
        self.gap = self.gap or Gap(op, reason)

    def against_the_past(
        self, op: Op, accesses: Sequence[BufferAccess], clock: int, state: State, is_host: bool
    ) -> int:
        """The clock that the task would have if its faults were repaired, so each shows once."""
        settled = clock
        for _ in range(_MOST_ROUNDS):
            found = [
                conflict
                for access in accesses
                if (conflict := state.histories[access.ref.buffer].conflict(access, settled))
            ]
            found.sort(key=lambda each: (-each.task.number, each.truth is not Truth.YES))
            for conflict in found:
                if not settled >> conflict.task.number & 1:
                    settled |= conflict.task.clock
                    self._unordered(op, conflict, state, is_host)
                    if conflict.truth is Truth.YES:
                        clock |= conflict.task.clock
            if not found:
                break
        return clock

    def _unordered(self, op: Op, conflict: Conflict, state: State, is_host: bool) -> None:
        task, earlier, later, _, _ = conflict
        fix = None if state.doubt else repair(task, op, later.value, state, self._dominance)
        hazard = _hazard(_kind(earlier, later, is_host), Unordered(conflict, op), fix)
        if state.doubt:
            hazard = hazard.doubted(Note(state.doubt, "it is not known what this orders"))
        self.report(hazard, state, task.place)

    def side_by_side(
        self,
        op: Op,
        members: list[list[BufferAccess]],
        state: State,
        fix: Repair | None = None,
        clocks: Sequence[int] = (),
    ) -> None:
        """`members` are the parts of `op`, each with its accesses. Nothing orders them, unless
        `clocks` has for each a bit for every member that it follows."""
        first_user: dict[TrackedBuffer, int] = {}
        shared: dict[TrackedBuffer, bool] = {}
        written = set()
        for number, accesses in enumerate(members):
            for access in accesses:
                if first_user.setdefault(buffer := access.ref.buffer, number) != number:
                    shared[buffer] = True
                if access.mode is not Mode.READ:
                    written.add(buffer)
        histories = {buffer: History() for buffer in shared if buffer in written}
        for number, accesses in enumerate(members if histories else ()):
            task = Task(op, number, state.place)
            at_stake = [(histories[b], a) for a in accesses if (b := a.ref.buffer) in histories]
            for history, access in at_stake:
                if conflict := history.conflict(access, clocks[number] if clocks else 0):
                    evidence = Unordered(conflict, op, is_same_task=True)
                    self.report(_hazard("race", evidence, fix), state)
            for history, access in at_stake:
                history.add(task, access)

    def after_free(self, access: BufferAccess, freed: BufferAccess, state: State) -> None:
        kind: Kind = "double-free" if access.mode is Mode.FREE else "use-after-free"
        hazard = Hazard(kind, access.op, OneAccess(access), freed.op)
        if freed.is_of_earlier_call:
            why = "it is not known whether the program is called in this order"
            hazard = hazard.doubted(Note(self.function, why))
        self.report(hazard, state)


def _kind(earlier: BufferAccess, later: BufferAccess, is_host: bool) -> Kind:
    if later.mode is Mode.FREE:
        return "use-after-free"
    if earlier.mode is Mode.ALLOCATE and not isinstance(later.op, Return):
        return "use-before-allocation"
    return "not-ready" if earlier.makes or (is_host and later.mode is Mode.READ) else "race"


def _hazard(kind: Kind, evidence: Unordered, fix: Repair | None) -> Hazard:
    _, earlier, later, spans, truth = evidence.conflict
    hazard = Hazard(kind, later.op, evidence, earlier.op, fix)
    if truth is Truth.YES:
        return hazard
    return hazard.doubted(why_unknown(spans, (earlier if spans[1].is_exact else later).op))


def why_unknown(spans: Sequence[ByteRange], op: Op) -> Note:
    """The doubt about bytes of `op` that could not be told apart."""
    for atom in [atom for span in spans for atom in span.unknowns]:
        if isinstance(atom.subject, Value | Op) and all(span.is_exact for span in spans):
            return Note(atom.subject, "the bytes depend on this, which is not known")
    return Note(op, "it is not known just which bytes this touches")
