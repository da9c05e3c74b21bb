"""What the spans of a run say: who was busy, who stood still, and what set the length."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from pyrepro_opt.device import Span
from pyrepro_opt.ir.op import Op

HOST_LANE = "the host"
"""Where work goes that no queue was named for."""


class Cause(NamedTuple):
    work: Span | None
    """What had to finish first. None at the start of the run."""
    through: tuple[Op, ...]
    """The sync that passed that on, in order."""


class Stall(NamedTuple):
    """A lane was idle for `length`, until `work` could start."""

    work: Span
    length: float
    cause: Cause


def lane_of(span: Span) -> str:
    """A Stream queue goes by its device's name, less the attribute around it."""
    return re.sub(r"^#hal\.device\.affinity<(.*)>$", r"\1", span.lane or HOST_LANE)


class Run:
    def __init__(self, spans: Sequence[Span], host_waits: Sequence[Span], start: float) -> None:
        self.start = start
        self.work = [s for s in spans if s.end > s.start and isinstance(s.origin, Op)]
        self.length = max([span.end for span in self.work], default=start) - start
        self.lanes: dict[str, list[Span]] = {}
        for span in sorted(self.work, key=lambda span: span.start):
            self.lanes.setdefault(lane_of(span), []).append(span)
        self._is_work = set(self.work)
        # What was submitted late names no cause, since it was the submitter that had to wait.
        self._ending_at = {span.end: span for span in (*self.work, *host_waits)}

    def busy(self, lane: str) -> float:
        return sum(span.end - span.start for span in self.lanes[lane])

    def cause_of(self, work: Span) -> Cause:
        """Follows the zero-length sync before some work back to the work that ended last."""
        through: dict[Op, None] = {}
        span, seen = work, {work}
        while work.start > self.start:
            is_direct = span.cause is not None and span.cause.end == work.start
            earlier = span.cause if is_direct else self._ending_at.get(work.start)
            if earlier is None or earlier in seen:
                break
            if earlier in self._is_work:
                return Cause(earlier, tuple(reversed(through)))
            if isinstance(earlier.origin, Op):
                through[earlier.origin] = None
            seen.add(span := earlier)
        return Cause(None, ())

    def critical_path(self) -> list[Span]:
        """A chain of work from the start to the end, each piece held up by the one before."""
        path: list[Span] = []
        span = max(self.work, key=lambda span: span.end, default=None)
        while span:
            path.append(span)
            span = self.cause_of(span).work
        return path[::-1]

    def stalls(self) -> list[Stall]:
        found = []
        for spans in self.lanes.values():
            idle_since = self.start
            for span in spans:
                if span.start > idle_since:
                    found.append(Stall(span, span.start - idle_since, self.cause_of(span)))
                idle_since = max(idle_since, span.end)
        return found
