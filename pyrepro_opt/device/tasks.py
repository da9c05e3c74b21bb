"""Tasks, and the sets of them that say what happens before what."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from pyrepro_opt.device.errors import Party

Action = Callable[[], object]


class Ancestry(NamedTuple):
    """The tasks that happen before some point: all numbers below `floor`, then one bit a task.

    The floor rises as old work is joined, so most programs keep only a few bits.
    """

    floor: int
    bits: int

    def has(self, number: int) -> bool:
        return number < self.floor or bool(self.bits >> (number - self.floor) & 1)

    def adding(self, number: int) -> "Ancestry":
        return _settled(self.floor, self.bits | 1 << (number - self.floor))

    def union(self, other: "Ancestry") -> "Ancestry":
        low, high = (self, other) if self.floor <= other.floor else (other, self)
        extra = low.bits >> (high.floor - low.floor)
        return _settled(high.floor, high.bits | extra) if extra else high


def _settled(floor: int, bits: int) -> Ancestry:
    if not bits & 1:
        return Ancestry(floor, bits)
    ones = (bits ^ (bits + 1)).bit_length() - 1
    return Ancestry(floor + ones, bits >> ones)


class Lane:
    """A row of the timeline, busy with one task at a time. It never orders tasks."""

    __slots__ = ("last", "name", "priority")

    def __init__(self, name: str, priority: int = 0) -> None:
        self.name = name
        self.priority = priority
        self.last: Span | None = None


class Span:
    """A task's entry in the timeline, as in a profiler's trace: its name, lane, start and end.

    `cause` is what it last waited for, or was queued behind.
    """

    __slots__ = ("cause", "end", "lane", "name", "number", "origin", "start")

    def __init__(self, name: str, origin: object, lane: str | None) -> None:
        self.name = name
        self.origin = origin
        self.lane = lane
        self.start = self.end = 0.0
        self.cause: Span | None = None
        # Its place in an `Ancestry`. Tasks that touch no memory need none.
        self.number = -1

    def __str__(self) -> str:
        return f"{self.name} on {self.lane}" if self.lane else self.name

    def party(self, origin: object = None) -> Party:
        return Party(str(self), self.origin if origin is None else origin)


class State(Enum):
    WAITING = "waiting"
    SCHEDULED = "scheduled"
    DONE = "done"
    DROPPED = "dropped"


class Task:
    """A handle to submitted work, for later work and the host to wait for.

    The timeline keeps only the `span`, so a task's ancestry goes when its last handle does.
    """

    __slots__ = (
        "action",
        "after",
        "ancestry",
        "blockers",
        "dependents",
        "duration",
        "lane",
        "ordered",
        "span",
        "start_up",
        "state",
    )

    def __init__(
        self,
        span: Span,
        ancestry: Ancestry,
        action: Action | None = None,
        lane: Lane | None = None,
        duration: float = 0.0,
        start_up: float = 0.0,
    ) -> None:
        self.span = span
        self.ancestry = ancestry
        self.action = action
        self.lane = lane
        self.duration = duration
        self.start_up = start_up
        self.state = State.WAITING
        # Whether `ancestry` already includes everything in `after`.
        self.ordered = False
        self.after: tuple[Task, ...] = ()
        self.blockers = 0
        self.dependents: list[Task] = []

    @property
    def done(self) -> bool:
        """Whether it has run. Looking does not order the host after it, as a wait does."""
        return self.state is State.DONE

    @property
    def pending(self) -> bool:
        return self.state is State.WAITING or self.state is State.SCHEDULED


class Fence(Task):
    """A task that can be waited for before anyone has said what it stands for."""

    __slots__ = ("signalled",)

    def __init__(self, span: Span) -> None:
        super().__init__(span, Ancestry(0, 0))
        self.signalled = False
