"""Roughly how long a kernel's steps take, at their largest."""

from __future__ import annotations

from math import inf, prod

from pyrepro_opt.analysis.kernel.program import Program, Step
from pyrepro_opt.dialects.hivm.machine import PIPE_M, cycles
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.ir.tuples import NamedTuple

_UNBOUNDED = 4096
"""The amount of work that stands in for one without a bound."""


class Cost(NamedTuple):
    """A step keeps its pipe `busy` for some cycles, and is complete `latency` cycles later."""

    pipe: str
    busy: int
    latency: int


def cost_of(step: Step, program: Program) -> Cost:
    amounts = [
        extent.width * prod([max(min(axis.size.high, axis.limit.high), 1) for axis in extent.axes])
        for _, extent, _ in step.accesses
    ]
    if step.pipe == PIPE_M and isinstance(step.op, Work) and step.op.multiply_adds:
        amounts = [prod([max(program.integers.of(n).high, 1) for n in step.op.multiply_adds])]
    amount = max([each for each in amounts if each < inf], default=_UNBOUNDED)
    latency, total = cycles(step.pipe, int(amount))
    return Cost(step.pipe, total - latency, latency)
