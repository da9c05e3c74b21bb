"""Channels between ranks, and the collectives on them.

A rank's n-th collective on a channel meets the n-th of every other rank. Each is two tasks: one
hands in what the rank sends, and one takes what it receives once all have handed in.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyrepro_opt.device import Device, Mode, Task
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import FloatType, IntegerType
from pyrepro_opt.numerics.arrays import Array, dtype_of
from pyrepro_opt.run.extents import Extent
from pyrepro_opt.run.interpreter import Machine
from pyrepro_opt.run.queue import Queue

_REDUCTIONS: dict[str, np.ufunc] = {
    "sum": np.add,
    "average": np.add,
    "product": np.multiply,
    "minimum": np.minimum,
    "maximum": np.maximum,
}
_ROOTED = ("broadcast", "reduce")


class Meeting:
    """One collective, as its ranks arrive."""

    def __init__(self, ranks: Sequence[int], device: Device, op: Op) -> None:
        self.ranks = ranks
        self.device = device
        self.complete = device.fence(origin=op)
        self.sent: dict[int, Any] = {}
        self._arrivals: dict[int, tuple[Op, str, Task]] = {}

    def arrive(self, rank: int, op: Op, what: str, handed_in: Task) -> None:
        """`what` describes all that the ranks must agree on."""
        self._arrivals[rank] = op, what, handed_in
        if len({each for _, each, _ in self._arrivals.values()}) > 1:
            error = IRError(op.location, "the ranks of a channel disagree on a collective")
            for other, (where, theirs, _) in sorted(self._arrivals.items()):
                error.note(where, f"rank {other} does {theirs}")
            raise error
        absent = ", ".join(str(each) for each in self.ranks if each not in self._arrivals)
        self.complete.span.name = f"{what}, which rank {absent} does not reach" if absent else what
        if not absent:
            self.device.signal(self.complete, [task for _, _, task in self._arrivals.values()])


class Group:
    """The ranks that a channel joins."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._meetings: dict[Hashable, Meeting] = {}
        self._counts: Counter[Hashable] = Counter()

    def meeting(self, rank: int, ranks: Sequence[int], device: Device, op: Op) -> Meeting:
        """The next collective that this rank takes part in on this channel."""
        self._counts[rank, ranks] += 1
        key = ranks, self._counts[rank, ranks]
        if key not in self._meetings:
            self._meetings[key] = Meeting(ranks, device, op)
        return self._meetings[key]


class Channel(NamedTuple):
    group: Group
    rank: int

    @staticmethod
    def of(value: Channel | None) -> Channel:
        if value is None:
            raise ValueError("takes a channel that is null")
        return value

    @staticmethod
    def open(machine: Machine, name: Hashable, rank: int, size: int) -> Channel:
        """A negative rank or size is that of the run."""
        world = machine.world
        rank, size = world.rank if rank < 0 else rank, world.size if size < 0 else size
        if not 0 <= rank < size <= world.size:
            raise ValueError(f"is rank {rank} of {size}, but the run has --ranks={world.size}")
        return Channel(world.groups.setdefault((name, size), Group(size)), rank)

    def split(self, color: int, key: int, op: Op, machine: Machine) -> Channel | None:
        """Waits for the other ranks. One with a negative color joins no new channel."""
        meeting = self.group.meeting(self.rank, range(self.group.size), machine.device, op)
        meeting.sent[self.rank] = color, key
        meeting.arrive(self.rank, op, "a split", machine.device.immediate)
        machine.device.wait(meeting.complete, origin=op)
        members = sorted((k, rank) for rank, (c, k) in meeting.sent.items() if c == color)
        group = machine.world.groups.setdefault((meeting, color), Group(len(members)))
        return Channel(group, members.index((key, self.rank))) if color >= 0 else None


class Collective(NamedTuple):
    """One rank's part in a collective, whose kind, reduction and element type are in `op.op`."""

    op: Any
    channel: Channel
    length: int
    peer: int | None
    source: Extent | None
    target: Extent | None

    def submit(self, machine: Machine, after: Sequence[Task]) -> Task:
        (group, rank), kind, device = self.channel, self.op.op.kind, machine.device
        if kind in (*_ROOTED, "send", "recv") and self.peer not in range(group.size):
            raise ValueError(f"names rank {self.peer}, but its channel has {group.size}")
        pairs = {"send": (rank, self.peer or 0), "recv": (self.peer or 0, rank)}
        meeting = group.meeting(rank, pairs.get(kind, range(group.size)), device, self.op)

        def hand_in() -> None:
            if kind != "recv" and (kind != "broadcast" or rank == self.peer):
                count = self.length * (group.size if kind == "reduce_scatter" else 1)
                meeting.sent[rank] = self._elements(self.source, count, Mode.READ, device).copy()

        def take() -> None:
            if kind != "send" and (kind != "reduce" or rank == self.peer):
                data = self._received(meeting.sent)
                self._elements(self.target, data.size, Mode.WRITE, device)[:] = data

        queue, size = machine.state(Queue), self.length * self._dtype.itemsize
        handed_in = queue.submit(self.op, hand_in, size, after)
        meeting.arrive(rank, self.op, self._agreement(), handed_in)
        return queue.submit(self.op, take, size, [handed_in, meeting.complete])

    @property
    def _dtype(self) -> np.dtype[Any]:
        name = self.op.op.element_type
        return dtype_of(IntegerType(int(name[2:]), name[0]) if name[1] == "i" else FloatType(name))

    def _agreement(self) -> str:
        what = self.op.op
        kind = "a transfer" if what.kind in ("send", "recv") else what.kind
        reduction = f" with {what.reduction}" if what.reduction else ""
        root = f" at rank {self.peer}" if what.kind in _ROOTED else ""
        return f"{kind}{reduction} of {self.length} {what.element_type}{root}"

    def _elements(self, extent: Extent | None, count: int, mode: Mode, device: Device) -> Array:
        if extent is None:
            raise ValueError(f"has no buffer that it {mode.value}")
        part = extent.part(0, count * self._dtype.itemsize)
        return part.access(device, mode, None).view(self._dtype)

    def _received(self, sent: dict[int, Array]) -> Array:
        (group, rank), kind = self.channel, self.op.op.kind
        if kind in ("broadcast", "recv"):
            return sent[self.peer or 0]
        if kind == "send_recv":  # The source is the high half of the pair, and -1 is none.
            return sent.get((self.peer or 0) >> 16, np.zeros(self.length, self._dtype))
        each = [sent[other] for other in range(group.size)]
        if kind == "all_gather":
            return np.concatenate(each)
        if kind == "all_to_all":
            if self.length % group.size:
                raise ValueError(f"cannot share {self.length} elements among {group.size} ranks")
            return np.concatenate([np.split(data, group.size)[rank] for data in each])
        if (reduction := self.op.op.reduction) not in _REDUCTIONS:
            raise ValueError(f"needs a reduction for {kind}")
        total = _REDUCTIONS[reduction].reduce(
            each, dtype=None if reduction == "average" else self._dtype
        )
        total = (total / group.size if reduction == "average" else total).astype(self._dtype)
        return np.asarray(np.split(total, group.size)[rank] if kind == "reduce_scatter" else total)
