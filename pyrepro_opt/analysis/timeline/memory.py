"""Buffers, the tasks that touch them, and which earlier accesses a task does not wait for.

Each task has a bit. A clock is the set of tasks that are complete at some moment, as an int.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import TYPE_CHECKING

from pyrepro_opt.analysis.memory.dispatches import BindingAccess
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic
from pyrepro_opt.analysis.timeline.flow import Loop
from pyrepro_opt.analysis.timeline.narrowing import Narrowing
from pyrepro_opt.analysis.timeline.numbers import Numbers
from pyrepro_opt.analysis.timeline.spans import EVERYTHING, LAST_BYTE, ByteRange, Truth, overlap
from pyrepro_opt.ir.effects import Bytes, Read, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

if TYPE_CHECKING:
    from pyrepro_opt.dialects.hal.buffers import Traits

_MOST_DOUBTS = 16


class TrackedBuffer:
    """One allocation, or a fence. `origin` is the first value to name it."""

    __slots__ = ("is_foreign", "origin", "traits")

    def __init__(self, origin: Value, is_foreign: bool = False) -> None:
        self.origin = origin
        self.is_foreign = is_foreign
        """Whether it came from outside, and is taken to share no bytes with any other."""
        self.traits: Traits | None = None
        """What a HAL buffer allows, if that is known."""


class Ref(NamedTuple):
    """What a value names of a buffer."""

    buffer: TrackedBuffer
    offset: Symbolic = ZERO
    size: Symbolic | None = None


class Mode(Enum):
    READ = "reads"
    WRITE = "writes"
    ALLOCATE = "allocates"
    FREE = "frees"


class BufferAccess:
    """Most accesses are ordered whatever their bytes, so those are worked out on demand."""

    __slots__ = (
        "_source",
        "_spans",
        "causes",
        "is_of_earlier_call",
        "makes",
        "mode",
        "op",
        "ref",
        "value",
    )

    def __init__(self, op: Op, mode: Mode, value: Value, ref: Ref) -> None:
        self.op = op
        self.mode = mode
        self.value = value
        self.ref = ref
        self.makes = False
        """Whether it gives a new resource its contents."""
        self.is_of_earlier_call = False
        self.causes: Sequence[BindingAccess | None] = ()
        """For a dispatch, the load or store behind each of its `spans`."""
        self._source: tuple[Read | Write, Numbers, Narrowing] | None = None
        self._spans: list[ByteRange] | None = [EVERYTHING]

    def of(self, effect: Read | Write, numbers: Numbers, narrowing: Narrowing) -> BufferAccess:
        self._source, self._spans = (effect, numbers, narrowing), None
        return self

    def over(self, span: ByteRange) -> BufferAccess:
        """A copy that covers just these bytes of the buffer."""
        copy = BufferAccess(self.op, self.mode, self.value, self.ref)
        copy.makes, copy._spans = self.makes, [span]
        return copy

    @property
    def declared(self) -> ByteRange | None:
        """The bytes that the op names, counted from the start of `value`."""
        if self._source is None or not isinstance(part := self._source[0].part, Bytes):
            return None
        return span_of(part, self._source[1])

    @property
    def spans(self) -> list[ByteRange]:
        """The bytes that it touches, counted from the start of the buffer."""
        if self._spans is None:
            assert self._source is not None
            effect, numbers, narrowing = self._source
            _, offset, size = self.ref
            if declared := self.declared:
                start, length = offset + declared.start, declared.end - declared.start
                touched = narrowing.touched(self.op, effect, length, numbers)
                self._spans = [span.moved(start) for span, _ in touched]
                self.causes = [cause for _, cause in touched]
            else:
                end = EVERYTHING.end if size is None else offset + size
                self._spans = [ByteRange(offset, end, is_exact=effect.part is None)]
        return self._spans

    def guards(self, span: ByteRange) -> list[Symbolic]:
        """Numbers that are not negative when it touches these bytes."""
        return self._source[1].guards(span.start, span.end) if self._source else []


def span_of(part: Bytes, numbers: Numbers) -> ByteRange | None:
    if part.length is None:
        return None
    start = numbers.of(part.offset)
    return ByteRange(start, start + numbers.of(part.length))


class Step(NamedTuple):
    """The last choice on a path, and the path before it."""

    previous: Step | None
    op: Op
    choice: str
    condition: Symbolic | None = None


class Trip(NamedTuple):
    loop: Loop
    iteration: int
    """From 0."""
    is_guess: bool = False
    """Whether the loop could have ended before."""


class Place(NamedTuple):
    """When a task starts, of all the times that its op may run."""

    calls: tuple[Op, ...] = ()
    trips: tuple[Trip, ...] = ()
    path: Step | None = None
    age: int = 0
    """How often a loop that is not unrolled has come round since."""


class Task:
    """What one op of the host starts: a submission, an allocation, or the host's own access."""

    __slots__ = ("clock", "number", "op", "place")

    def __init__(self, op: Op, number: int, place: Place) -> None:
        self.op = op
        self.number = number
        self.place = place
        self.clock = 1 << number
        """All that is complete once it is."""


class Conflict(NamedTuple):
    task: Task
    earlier: BufferAccess
    later: BufferAccess
    spans: tuple[ByteRange, ByteRange]
    truth: Truth


class History:
    """What has happened to one buffer on a path."""

    __slots__ = (
        "_backlog", "_indexes", "entries", "freed", "is_owed", "reached", "users", "writers",
        "written",
    )  # fmt: skip

    def __init__(self) -> None:
        self.entries: dict[int, tuple[Task, list[BufferAccess]]] = {}
        self.users = self.writers = 0
        self.freed: BufferAccess | None = None
        self.is_owed = False
        """Whether it is a transient that someone has yet to free."""
        self.written: list[tuple[int, int]] | None = None
        """The sorted ranges outside of which nothing was written. None if there is no telling."""
        self.reached = 0
        """For a fence, the clock that waiting for it gives."""
        self._backlog: list[tuple[int, BufferAccess]] = []
        self._indexes: dict[Symbolic, _Index] = {}

    def add(self, task: Task, access: BufferAccess) -> None:
        bit = 1 << task.number
        self.users |= bit
        if access.mode is not Mode.READ:
            self.writers |= bit
        self.entries.setdefault(task.number, (task, []))[1].append(access)
        self._backlog.append((task.number, access))

    def forget(self) -> None:
        """For a freed buffer, any use of which is a fault whatever came before."""
        self.entries, self._backlog, self._indexes = {}, [], {}
        self.users = self.writers = 0

    def conflict(self, access: BufferAccess, clock: int) -> Conflict | None:
        """The latest task outside of `clock` that surely conflicts, or else one that may."""
        suspects = (self.writers if access.mode is Mode.READ else self.users) & ~clock
        if not suspects:
            return None
        suspects &= self._near(access)
        doubts: list[Conflict] = []
        while suspects and len(doubts) < _MOST_DOUBTS:
            number = suspects.bit_length() - 1
            suspects ^= 1 << number
            for found in self._conflicts(number, access):
                if found.truth is Truth.YES:
                    return found
                doubts.append(found)
        return doubts[0] if doubts else None

    def _conflicts(self, number: int, later: BufferAccess) -> Iterator[Conflict]:
        task, accesses = self.entries[number]
        for earlier in reversed(accesses):
            if earlier.mode is Mode.READ is later.mode:
                continue
            is_lifetime = earlier.mode is Mode.ALLOCATE or later.mode is Mode.FREE
            for a in earlier.spans:
                for b in later.spans:
                    truth = Truth.YES if is_lifetime else overlap(a, b, later.guards(b))
                    if truth is not Truth.NO:
                        yield Conflict(task, earlier, later, (a, b), truth)

    def _near(self, access: BufferAccess) -> int:
        """The tasks whose bytes could meet those of the access."""
        for number, earlier in self._backlog:
            for base, low, high in map(_placed, earlier.spans):
                if base not in self._indexes:
                    self._indexes[base] = _Index()
                self._indexes[base].add(low, high, 1 << number, earlier.mode is not Mode.READ)
        self._backlog.clear()
        near = 0
        for span in access.spans:
            base, low, high = _placed(span)
            for other, index in self._indexes.items():
                within = (low, high) if other == base else (-LAST_BYTE, LAST_BYTE)
                near |= index.tasks(*within, only_writers=access.mode is Mode.READ)
        return near


def _placed(span: ByteRange) -> tuple[Symbolic, int, int]:
    """A base, and constant distances from it that the span lies between."""
    if span.start.constant is None and (length := (span.end - span.start).constant) is not None:
        return span.start - span.start.offset, span.start.offset, span.start.offset + length
    return ZERO, *span.limits


class _Index:
    """Cuts a buffer into stretches, each with the tasks that use it and those that write it."""

    def __init__(self) -> None:
        self._starts = [-LAST_BYTE]
        self._users = [0]
        self._writers = [0]

    def add(self, low: int, high: int, bit: int, writes: bool) -> None:
        for place in range(self._cut(low), self._cut(max(low, high))):
            self._users[place] |= bit
            if writes:
                self._writers[place] |= bit

    def tasks(self, low: int, high: int, only_writers: bool) -> int:
        found, first = 0, max(bisect_right(self._starts, low) - 1, 0)
        clocks = self._writers if only_writers else self._users
        for clock in clocks[first : bisect_left(self._starts, high)]:
            found |= clock
        return found

    def _cut(self, at: int) -> int:
        place = bisect_left(self._starts, at)
        if place == len(self._starts) or self._starts[place] != at:
            self._starts.insert(place, at)
            self._users.insert(place, self._users[place - 1])
            self._writers.insert(place, self._writers[place - 1])
        return place
