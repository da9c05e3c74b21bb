"""Holds a task's accesses against each other and against the past, and words what is wrong."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from pyrepro_opt.analysis.timeline.findings import Gap, Hazard, Kind, Note, Repair
from pyrepro_opt.analysis.timeline.memory import (
    BufferAccess,
    Conflict,
    History,
    Mode,
    Place,
    Ref,
    Task,
    TrackedBuffer,
)
from pyrepro_opt.analysis.timeline.repairs import repair
from pyrepro_opt.analysis.timeline.spans import Span, Truth, exceeds, least, never_negative
from pyrepro_opt.analysis.timeline.state import State
from pyrepro_opt.analysis.timeline.witness import circumstances, doubt_about, shared_bytes
from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.types import lifetime_of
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
        self.rough_loop: Op | None = None
        """A loop that comes round in several shapes, not all of which need be possible."""
        self._tries: dict[Hashable, int] = {}
        self._dominance = Dominance()

    def report(
        self, hazard: Hazard, state: State, other: Op | None = None, earlier: Place | None = None
    ) -> None:
        """Adds the witness. The hazard stays certain only if the witness surely can happen."""
        key = hazard.kind, hazard.op, other
        if (known := self.hazards.get(key)) and known.is_certain:
            return
        self._tries[key] = self._tries.get(key, 0) + 1
        if known and (not hazard.is_certain or self._tries[key] > _MOST_TRIES):
            return
        way = circumstances(earlier, state.place)
        if not hazard.is_certain:
            self.hazards[key] = hazard._replace(notes=(*hazard.notes[:-1], *way, hazard.notes[-1]))
            return
        hazard = hazard._replace(notes=(*hazard.notes, *way))
        if loop := self.rough_loop or (other if earlier and earlier.age else None):
            hazard = hazard.doubted(Note(loop, "the iterations that were tried do not show it"))
        is_about_owners = hazard.kind in ("double-free", "use-after-free", "leak")
        hazard = hazard.doubted(doubt_about(earlier or state.place, self.function, is_about_owners))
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
        task, earlier, later, spans, _ = conflict
        does, kind = _does(later, spans), _kind(earlier, later, is_host)
        message, other = (
            f"{does}, and nothing orders it after an earlier access",
            _does(earlier, spans),
        )
        if kind == "use-before-allocation":
            message = f"{_does(later)} without waiting for its allocation"
        elif kind == "use-after-free":
            message, other = f"{does} without waiting for work that uses it", _does(earlier)
        elif kind == "not-ready":
            message = f"{does} before the work that writes it is complete"
        notes = [Note(earlier.op, other)]
        if later.op is not op:
            notes.append(Note(op, "this submission does not wait for that"))
        fix = None if state.doubt else repair(task, op, later.value, state, self._dominance)
        hazard = _hazard(kind, conflict, message, notes, fix)
        if state.doubt:
            hazard = hazard.doubted(Note(state.doubt, "it is not known what this orders"))
        self.report(hazard, state, earlier.op, task.place)

    def side_by_side(
        self,
        op: Op,
        members: list[list[BufferAccess]],
        state: State,
        why: Note,
        fix: Repair | None = None,
    ) -> None:
        """The parts of `op` that nothing orders, each with its accesses."""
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
                if conflict := history.conflict(access, 0):
                    message = f"{_does(access, conflict.spans)} beside another access to them"
                    notes = [
                        Note(conflict.earlier.op, _does(conflict.earlier, conflict.spans)),
                        why,
                    ]
                    hazard = _hazard("race", conflict, message, notes, fix)
                    self.report(hazard, state, conflict.earlier.op)
            for history, access in at_stake:
                history.add(task, access)

    def after_free(self, access: BufferAccess, freed: BufferAccess, state: State) -> None:
        kind: Kind = "double-free" if access.mode is Mode.FREE else "use-after-free"
        notes = Note(freed.op, "it is freed here"), _origin(access)
        hazard = Hazard(kind, access.op, f"{_does(access)} that is already freed", notes)
        if freed.is_of_earlier_call:
            why = "it is not known whether the program is called in this order"
            hazard = hazard.doubted(Note(self.function, why))
        self.report(hazard, state, freed.op)

    def contents(self, access: BufferAccess, state: State) -> None:
        """What needs the bytes of every access: bounds, and what has been written."""
        op, ref, history = access.op, access.ref, state.histories[access.ref.buffer]
        if (declared := access.declared) and self.bounds(op, declared, access.value, ref, state):
            named = declared.moved(ref.offset)
            for span in access.spans:
                if exceeds(span, named.end) is not Truth.NO:
                    self._past_binding(access, span, named, state)
        if access.mode is Mode.WRITE:
            for span in access.spans if history.written is not None else ():
                history.note_written(span)
            is_constant = lifetime_of(access.value) == "constant" and ref.buffer.is_foreign
            if is_constant and self.function.symbol_name:  # An initializer may fill one in.
                message = f"'{op.name}' writes to a constant"
                self.report(Hazard("write-to-constant", op, message, (_origin(access),)), state)
        elif history.written is not None and not history.freed:
            for span in filter(history.is_blank, access.spans):
                message = f"{_does(access, [span])}, which nothing has written"
                self.report(Hazard("uninitialized-read", op, message, (_origin(access),)), state)

    def bounds(self, op: Op, span: Span, value: Value, ref: Ref, state: State) -> bool:
        """Whether a range of a value is surely inside it. The size that the op states counts,
        unless the real one is known to be too small."""
        numbers, size = state.numbers, ref.size
        truth = Truth.MAYBE if size is None else exceeds(span, size)
        if truth is Truth.MAYBE:
            stated = op.sizes().get(value) if isinstance(op, StreamOp) else None
            if stated:
                size = numbers.of(stated)
            elif not isinstance(op, StreamOp) and span.start.low == span.start.high >= 0:
                return True  # HAL states a size only as the length of such a range.
            if size is None:
                return True
            truth = exceeds(span, size)
        assert size is not None
        if truth is Truth.MAYBE:
            last = numbers.settled(numbers.integers.at_last_iterations(span.end))
            truth = Truth.NO if never_negative(size - last) else truth
        if span.start.high < 0:
            truth = Truth.YES
        elif truth is Truth.NO:
            return True
        notes = (Note(ref.buffer.origin, "the buffer comes from here"),)
        if truth is Truth.YES:
            message = f"'{op.name}' uses {shared_bytes(span)} of a resource of size {least(size)}"
            self.report(Hazard("out-of-bounds", op, message, notes), state)
        else:
            hazard = Hazard(
                "out-of-bounds", op, f"'{op.name}' may go past its resource's end", notes
            )
            self.report(hazard.doubted(_unknown([span, Span(size, size)], op)), state)
        return False

    def _past_binding(self, access: BufferAccess, span: Span, named: Span, state: State) -> None:
        message = f"{_does(access, [span])}, but is given only {shared_bytes(named)}"
        hazard = Hazard("out-of-bounds", access.op, message, (_origin(access),))
        if not span.is_exact or exceeds(span, named.end) is Truth.MAYBE:
            hazard = hazard._replace(message=f"'{access.op.name}' may go past the end of a binding")
            hazard = hazard.doubted(_unknown([span, named], access.op))
        self.report(hazard, state)


def _kind(earlier: BufferAccess, later: BufferAccess, is_host: bool) -> Kind:
    if later.mode is Mode.FREE:
        return "use-after-free"
    if earlier.mode is Mode.ALLOCATE and not isinstance(later.op, Return):
        return "use-before-allocation"
    return "not-ready" if earlier.makes or (is_host and later.mode is Mode.READ) else "race"


def _hazard(
    kind: Kind, conflict: Conflict, message: str, notes: list[Note], fix: Repair | None
) -> Hazard:
    later = conflict.later
    if later.ref.buffer.origin.op is not conflict.earlier.op:
        notes.append(_origin(later))
    hazard = Hazard(kind, later.op, message, tuple(notes), repair=fix)
    if conflict.truth is Truth.YES:
        return hazard
    doubtful = f"'{later.op.name}' {later.mode.value} bytes that unordered work may also use"
    notes[0] = Note(conflict.earlier.op, f"this {conflict.earlier.mode.value} the same buffer")
    hazard = hazard._replace(message=doubtful, notes=tuple(notes))
    vague = conflict.earlier if conflict.spans[1].is_exact else later
    return hazard.doubted(_unknown(conflict.spans, vague.op))


def _does(access: BufferAccess, spans: Sequence[Span] = ()) -> str:
    if isinstance(access.op, Return):
        return f"'{access.op.name}' hands the caller a buffer"
    has_bytes = spans and access.mode in (Mode.READ, Mode.WRITE)
    what = f"{shared_bytes(*spans)} of a buffer" if has_bytes else "a buffer"
    return f"'{access.op.name}' {access.mode.value} {what}"


def _origin(access: BufferAccess) -> Note:
    return Note(access.ref.buffer.origin, "the buffer comes from here")


def _unknown(spans: Sequence[Span], op: Op) -> Note:
    for atom in [atom for span in spans for atom in span.unknowns]:
        if isinstance(atom.subject, Value | Op) and all(span.is_exact for span in spans):
            return Note(atom.subject, "the bytes depend on this, which is not known")
    return Note(op, "it is not known just which bytes this touches")
