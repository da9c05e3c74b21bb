"""Ops that join timepoints, and that keep a wait in place."""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.dialects.stream.timepoint import TimepointImmediate, TimepointJoin
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder


def joined(builder: Builder, timepoints: Iterable[Value]) -> Value:
    """A timepoint that is reached when all of these are."""
    join = TimepointJoin.of(builder, timepoints)
    return join or builder.create(TimepointImmediate).result_timepoint


def pin(ready: Value, users: Iterable[Op]) -> None:
    """Passes what a host wait gives through an optimization barrier, on its way to `users`."""
    assert ready.op is not None
    barrier = OptimizationBarrier([ready], [ready.type], location=ready.location)
    ready.replace_with(Builder.after(ready.op).insert(barrier).results[0], users)
