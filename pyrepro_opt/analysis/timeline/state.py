"""What is known at a point of a path, and the form in which it is compared and merged.

A snapshot has a shape, which says what each live value names, and facts: the accesses that may
still be running, each with the timepoints that cover it. Later code treats every fact on its own,
so snapshots of one shape merge by uniting their facts, and nothing is lost. There are only so many
shapes and facts once the numbers that a loop changes are widened, so loops come to a fixpoint.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeAlias

from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic
from pyrepro_opt.analysis.timeline.memory import (
    BufferAccess,
    History,
    Mode,
    Place,
    Ref,
    Task,
    TrackedBuffer,
)
from pyrepro_opt.analysis.timeline.numbers import Numbers
from pyrepro_opt.analysis.timeline.spans import ByteRange
from pyrepro_opt.dialects.stream.types import lifetime_of
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

if TYPE_CHECKING:
    from pyrepro_opt.analysis.timeline.recordings import Recording

Holder: TypeAlias = Value | str
"""A value, or the name of a global."""
Cover: TypeAlias = frozenset[Holder | int]
"""The timepoints that are reached only after a task; a fence is given by its buffer's place."""


_WIDEST_PATTERN = 8
_RECENT_EVENTS = 1024
_MEMO = "memo of "


def memo_name(result: Value) -> str:
    """The global that stands for a result of a memoize region."""
    return f"{_MEMO}{id(result)}"


class State:
    def __init__(self, numbers: Numbers) -> None:
        self.numbers = numbers
        self.refs: dict[Holder, Ref] = {}
        self.clocks: dict[Holder, int] = {}
        self.histories: dict[TrackedBuffer, History] = {}
        self.promises: dict[TrackedBuffer, Task] = {}
        """For each fence that is not yet signalled, a task that stands for whatever will."""
        self.awaited: set[TrackedBuffer] = set()
        """The fences whose promises other clocks may hold."""
        self.recordings: dict[TrackedBuffer, Recording] = {}
        self.stored: dict[str, None] = {}
        """The globals among the holders."""
        self.host = 0
        """What the host has waited for."""
        self.place = Place()
        self.doubt: Op | None = None
        """An op that may order work in a way that is not known."""
        self._tasks = 0
        self._recent: deque[tuple[Value, list[TrackedBuffer]]] = deque()

    def task(self, op: Op, place: Place | None = None) -> Task:
        return Task(op, self.new_number(), place or self.place)

    def new_number(self) -> int:
        self._tasks += 1
        return self._tasks - 1

    def new_buffer(self, origin: Value, is_foreign: bool = False) -> TrackedBuffer:
        buffer = TrackedBuffer(origin, is_foreign)
        self.histories[buffer] = History()
        return buffer

    def retire(self, event: Value, op: Op, buffers: list[TrackedBuffer]) -> None:
        """Notes an event that work on some buffers signals, and drops an old one that is spent.

        A clock has a bit for each earlier task, so keeping all would take quadratic memory.
        """
        self._recent.append((event, buffers))
        if len(self._recent) > _RECENT_EVENTS:
            old, touched = self._recent.popleft()
            is_past = old.block is op.block and all(
                user.block is op.block and user.is_before(op) for user in old.users
            )
            if is_past and old.op and all(self.histories[each].freed for each in touched):
                self.clocks.pop(old, None)

    def fork(self) -> State:
        """A copy to hand values on in and take a snapshot of. It shares the histories."""
        copy = State(self.numbers)
        vars(copy).update(vars(self), refs=dict(self.refs), clocks=dict(self.clocks))
        return copy

    def pending(
        self, buffer: TrackedBuffer, clock: int
    ) -> Iterator[tuple[Task, list[BufferAccess]]]:
        """The tasks that use a buffer, and are not in `clock`."""
        history = self.histories[buffer]
        if left := history.users & ~clock:
            yield from (entry for number, entry in history.entries.items() if left >> number & 1)


class Kept(NamedTuple):
    """A buffer in a snapshot."""

    buffer: TrackedBuffer
    freed: BufferAccess | None
    is_owed: bool
    is_blank: bool
    promise: tuple[Op, Cover] | None
    recording: Recording | None


class Fact(NamedTuple):
    buffer: int
    mode: Mode
    span: ByteRange
    cover: Cover


class Cause(NamedTuple):
    """One way in which a fact comes about."""

    access: BufferAccess
    op: Op
    place: Place


class Named(NamedTuple):
    holder: Holder
    buffer: int
    offset: Symbolic
    size: Symbolic | None


class Snapshot(NamedTuple):
    names: tuple[Named, ...]
    buffers: tuple[Kept, ...]
    timepoints: tuple[Holder, ...]
    facts: dict[Fact, Cause]
    numbers: Numbers
    place: Place
    doubt: Op | None

    @property
    def shape(self) -> Hashable:
        buffers = [
            (each.buffer.is_foreign, each.buffer.traits, not each.freed, each.is_owed, each.promise)
            for each in self.buffers
        ]
        places = {each.buffer: place for place, each in enumerate(self.buffers)}
        recordings = [each.recording and each.recording.shape(places) for each in self.buffers]
        return self.names, tuple(buffers), tuple(recordings), self.place.trips, not self.doubt

    def merged(self, other: Snapshot) -> Snapshot:
        """With another of its shape. Of the numbers, it keeps what both agree on."""
        ours, theirs = self.numbers, other.numbers
        pairs = zip(self.buffers, other.buffers, strict=True)
        return self._replace(
            buffers=tuple([a._replace(is_blank=a.is_blank and b.is_blank) for a, b in pairs]),
            timepoints=tuple(dict.fromkeys((*self.timepoints, *other.timepoints))),
            facts={**other.facts, **self.facts},
            numbers=Numbers(
                ours.integers,
                {a: value for a, value in ours.bound.items() if theirs.bound.get(a) == value},
                {a: value for a, value in ours.decided.items() if theirs.decided.get(a) == value},
            ),
        )

    def forgetting(
        self, changes: Callable[[Atom], bool], kept_in_facts: Atom | None = None
    ) -> Snapshot:
        """Says nothing any more in terms of the unknowns that are about to change."""

        def stays(value: Symbolic) -> bool:
            return not any(map(changes, value.unknowns))

        def name(each: Named) -> Named:
            if each.size is not None and not stays(each.size):
                each = each._replace(size=None)
            if stays(each.offset):
                return each
            anywhere = numbers.integers.somewhere_in(each.holder)
            return each._replace(offset=anywhere)

        def widened(fact: Fact) -> Fact:
            is_stale = any(changes(atom) for atom in fact.span.unknowns if atom != kept_in_facts)
            return fact._replace(span=fact.span.widened()) if is_stale else fact

        def kept(each: Kept) -> Kept:
            return each._replace(recording=each.recording and each.recording.forgetting(changes))

        numbers = self.numbers
        bound = {a: v for a, v in numbers.bound.items() if not changes(a) and stays(v)}
        decided = {a: n for a, n in numbers.decided.items() if stays(a.value)}
        return self._replace(
            names=tuple(map(name, self.names)),
            buffers=tuple(map(kept, self.buffers)),
            facts={widened(fact): cause for fact, cause in self.facts.items()},
            numbers=Numbers(numbers.integers, bound, decided),
        )

    def restored(self) -> State:
        state = State(self.numbers)
        state.place, state.doubt = self.place, self.doubt
        histories = [History() for _ in self.buffers]
        # Each timepoint may also stand for work that is no concern of this function's.
        state.clocks = {holder: 1 << state.new_number() for holder in self.timepoints}

        def covered(op: Op, place: Place, cover: Cover) -> Task:
            task = state.task(op, place)
            for holder in cover:
                if isinstance(holder, int):
                    histories[holder].reached |= task.clock
                else:
                    state.clocks[holder] |= task.clock
            return task

        for kept, history in zip(self.buffers, histories, strict=True):
            state.histories[kept.buffer] = history
            history.freed, history.is_owed = kept.freed, kept.is_owed
            history.written = [] if kept.is_blank else None
            if kept.recording:
                state.recordings[kept.buffer] = kept.recording.copy()
            if kept.promise:
                state.awaited.add(kept.buffer)
                state.promises[kept.buffer] = covered(kept.promise[0], self.place, kept.promise[1])
        for holder, place, offset, size in self.names:
            state.refs[holder] = Ref(self.buffers[place].buffer, offset, size)
        state.stored = {
            each: None for each in (*state.refs, *state.clocks) if isinstance(each, str)
        }
        tasks: dict[Hashable, Task] = {}
        for fact, cause in self.facts.items():
            key = cause.op, id(cause.place), fact.cover
            if key not in tasks:
                tasks[key] = covered(cause.op, cause.place, fact.cover)
            histories[fact.buffer].add(tasks[key], cause.access.over(fact.span))
        return state


def snapshot(
    state: State, live: Iterable[Holder], later: Callable[[Place], Place]
) -> tuple[Snapshot, list[TrackedBuffer]]:
    """Also gives the transients that are lost. `later` adds the way taken to a task's place."""
    holders = dict.fromkeys(live)
    holders.update(dict.fromkeys(_busy_globals(state, holders)))
    places: dict[TrackedBuffer, int] = {}
    names = tuple(
        Named(holder, places.setdefault(ref.buffer, len(places)), ref.offset, ref.size)
        for holder in holders
        if (ref := state.refs.get(holder))
    )
    recordings = {
        each: state.recordings[each].copy() for each in places if each in state.recordings
    }
    for buffer in [each for recording in recordings.values() for each in recording.captured]:
        places.setdefault(buffer, len(places))
    timepoints = tuple([holder for holder in holders if holder in state.clocks])
    clocks: list[tuple[Holder | int, int]] = [(each, state.clocks[each]) for each in timepoints]
    clocks += [(n, clock) for each, n in places.items() if (clock := state.histories[each].reached)]

    def cover(task: Task) -> Cover:
        bit = 1 << task.number
        return frozenset([holder for holder, clock in clocks if clock & bit])

    promises = {buffer: (task.op, cover(task)) for buffer, task in state.promises.items()}
    for buffer, (_, waiters) in promises.items():
        if waiters and not buffer.is_foreign:
            places.setdefault(buffer, len(places))
    kept, facts = [], {}
    seen: dict[Task, tuple[Cover, Place]] = {}
    for buffer, place in places.items():
        history = state.histories[buffer]
        is_blank = history.written == []
        promise, recording = promises.get(buffer), recordings.get(buffer)
        kept.append(Kept(buffer, history.freed, history.is_owed, is_blank, promise, recording))
        for task, accesses in () if history.freed else state.pending(buffer, state.host):
            if task not in seen:
                seen[task] = cover(task), later(task.place)
            waiters, when = seen[task]
            for access in accesses:
                for span in access.spans:
                    facts[Fact(place, access.mode, span, waiters)] = Cause(access, task.op, when)
    lost = [b for b, history in state.histories.items() if history.is_owed and b not in places]
    taken = Snapshot(
        names, tuple(kept), timepoints, facts, state.numbers, later(state.place), state.doubt
    )
    return taken, lost


def _busy_globals(state: State, live: Iterable[Holder]) -> list[str]:
    """The rest hold what a fresh load is taken to give: an aligned buffer of their own, at rest."""
    named: dict[TrackedBuffer, int] = {}
    for holder in state.stored:
        if ref := state.refs.get(holder):
            is_constant = lifetime_of(ref.buffer.origin) == "constant"
            named[ref.buffer] = named.get(ref.buffer, 0) + (not is_constant)
    in_use = {ref.buffer for holder in live if (ref := state.refs.get(holder))}
    in_use.update(*[(buffer, *each.captured) for buffer, each in state.recordings.items()])

    def is_busy(name: str) -> bool:
        if (ref := state.refs.get(name)) is None or name.startswith(_MEMO):
            return True
        if ref.offset.divisor % _WIDEST_PATTERN:
            return True
        history = state.histories[ref.buffer]
        is_shared = named[ref.buffer] > 1 or ref.buffer in in_use
        is_running = (history.users | history.reached) & ~state.host
        return bool(is_shared or is_running or history.freed or ref.buffer.traits)

    return sorted(filter(is_busy, state.stored))
