"""Conditionals and loops. A parallel loop runs its iterations one after another."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np

from pyrepro_opt.dialects.scf.branches import ExecuteRegion, If, IndexSwitch
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.dialects.scf.parallel import Forall, Nest, Parallel
from pyrepro_opt.dialects.tensor.parts import ParallelInsertSlice
from pyrepro_opt.ir.constants import wrap
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.ir.op import Op
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.semantics.tensor import write_slice


@semantics(If)
def conditional(op: If, frame: Frame) -> Sequence[Any]:
    region = op.then_region if frame[op.condition] else op.else_region
    return frame.run(region) if region.blocks else ()


@semantics(IndexSwitch)
def switch(op: IndexSwitch, frame: Frame) -> Sequence[Any]:
    return frame.run(op.region_for(int(frame[op.selector])))


@semantics(ExecuteRegion)
def once(op: ExecuteRegion, frame: Frame) -> Sequence[Any]:
    return frame.run(op.body)


def _own(loop: Op, trips: range) -> range:
    """Of a loop over the vector cores of a block, the trip of the core that is running."""
    if "mapping" not in loop.attributes and "mapping" not in loop.properties:
        return trips
    with importing():
        from pyrepro_opt.dialects.hivm.launch import is_over_sub_blocks
        from pyrepro_opt.run.cores import running

    if (core := running.get()) and is_over_sub_blocks(loop):
        return trips[core.sub_block :: len(core.siblings(core.kind))]
    return trips


@semantics(For)
def counted_loop(op: For, frame: Frame) -> Sequence[Any]:
    lower, upper, step = (int(frame[bound]) for bound in (op.lower, op.upper, op.step))
    carried, type = frame.all(op.inits), op.lower.type
    frame.expect_steps(op, counters := op.steps(lower, upper, step))
    for counter in _own(op, counters):
        carried = frame.run(op.body, [wrap(counter, type), *carried])  # type: ignore[arg-type]
        frame.trips[op] = frame.trips.get(op, 0) + 1
    return carried


@semantics(While)
def conditional_loop(op: While, frame: Frame) -> Sequence[Any]:
    carried = frame.all(op.inits)
    while True:
        goes_on, *values = frame.run(op.before, carried)
        if not goes_on:
            return values
        carried = frame.run(op.after, values)
        frame.trips[op] = frame.trips.get(op, 0) + 1


def _points(op: Nest, frame: Frame) -> Iterable[tuple[int, ...]]:
    axes = [[int(bound) for bound in frame.all(axis)] for axis in op.axes]
    if any(step <= 0 for _, _, step in axes):
        raise ValueError("needs positive steps")
    frame.expect_steps(op, *(ranges := [range(*axis) for axis in axes]))
    return product(*[_own(op, each) for each in ranges])


@semantics(Parallel)
def parallel(op: Parallel, frame: Frame) -> Sequence[Any]:
    totals, combiners = frame.all(op.inits), op.body.entry.terminator.regions
    for point in _points(op, frame):
        pairs = zip(combiners, totals, frame.run(op.body, point), strict=True)
        totals = [frame.run(combine, [total, part])[0] for combine, total, part in pairs]
    return totals


@semantics(Forall)
def for_all(op: Forall, frame: Frame) -> Sequence[Any]:
    inits = frame.all(op.inits)
    outputs: dict[Value, Any] = dict(zip(op.shared, map(np.array, inits), strict=True))
    for point in _points(op, frame):
        frame.run(op.body, [*point, *inits])
        for update in op.updates:
            if not isinstance(update, ParallelInsertSlice):
                raise update.error("cannot be run: there are no numpy semantics for it")
            write_slice(update, frame, outputs[update.dest])
    return list(outputs.values())
