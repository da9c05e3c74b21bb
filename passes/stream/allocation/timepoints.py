"""Joining timepoints, and what reaching one implies."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.timepoint import TimepointImmediate, TimepointJoin
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.rewriter import Builder


def joined(builder: Builder, timepoints: Iterable[Value]) -> Value:
    """A timepoint that is reached when all of these are."""
    distinct = list(dict.fromkeys(timepoints))
    if len(distinct) > 1:
        return builder.create(TimepointJoin, await_timepoints=distinct).result_timepoint
    return distinct[0] if distinct else builder.create(TimepointImmediate).result_timepoint


def implied(timepoints: Iterable[Value]) -> Iterator[Value]:
    """The timepoints, and then those that are surely reached before them, nearest first."""
    found = list(dict.fromkeys(timepoints))
    seen = set(found)
    for timepoint in found:
        yield timepoint
        for earlier in timepoint.op.awaited if isinstance(timepoint.op, Timeline) else ():
            if earlier not in seen:
                seen.add(earlier)
                found.append(earlier)
