"""Tests numbers of a kernel at every step of a launch: on each core, in each iteration."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pyrepro_opt.analysis.kernel.places import Seat
from pyrepro_opt.analysis.kernel.program import Step
from pyrepro_opt.analysis.kernel.whole import Kernel
from pyrepro_opt.analysis.kernel.witness.scenarios import Scenario
from pyrepro_opt.analysis.kernel.witness.search import blocks_of, budget_for
from pyrepro_opt.analysis.kernel.witness.unrolling import Unrolling
from pyrepro_opt.analysis.kernel.witness.world import Lost
from pyrepro_opt.analysis.numbers.symbolic import Symbolic
from pyrepro_opt.lint.kernel import words

__all__ = ["Check", "Failure", "notes_on", "played"]


class Check(NamedTuple):
    """Each time that the step runs, the values of the numbers must pass the test."""

    step: Step
    numbers: tuple[Symbolic, ...]
    test: Callable[..., bool]


class Failure(NamedTuple):
    values: list[int]
    iterations: tuple[int, ...]
    seat: Seat
    arguments: dict[int, int]
    """Those that were not given, and had to be chosen."""


def played(kernel: Kernel, checks: Sequence[Check]) -> dict[Check, Failure | None]:
    """The first failure of each check, or None if it always passes. One left out is not decided."""
    if not (checks and kernel.is_launched):
        return {}
    waiting: dict[object, list[Check]] = {}
    for check in dict.fromkeys(checks):
        waiting.setdefault(check.step, []).append(check)
    found: dict[Check, Failure | None] = {}
    grid, budget = kernel.place.grid(1), budget_for([kernel])
    is_whole = True
    for seat in [Seat(grid, b, sub) for b in blocks_of(grid) for sub in range(kernel.sub_blocks)]:
        if budget.nodes < 0 or not any(waiting.values()):
            return found
        unrolling = Unrolling(kernel, Scenario(), budget, seat, only=waiting)
        for at in unrolling:
            for check in waiting[at.node][:]:
                try:
                    values = [unrolling.world.value(each) for each in check.numbers]
                    if check.test(*values):
                        continue
                    found[check] = Failure(values, at.iterations, seat, {})
                except Lost:
                    pass
                waiting[at.node].remove(check)
        is_whole &= unrolling.is_complete
    return found | {check: None for left in waiting.values() for check in left if is_whole}


def notes_on(kernel: Kernel, step: Step, found: Failure) -> list[words.Note]:
    notes: list[words.Note] = [
        (loop.op, f"in iteration {at} of this loop, counted from 0")
        for loop, at in zip(step.body.loops, found.iterations, strict=True)
    ]
    if found.seat.grid.blocks * kernel.sub_blocks > 1:
        notes.append((step.op, f"on {words.seat_name(kernel, found.seat)}"))
    return [*notes, *words.inputs(kernel, found.seat, found.arguments)]
