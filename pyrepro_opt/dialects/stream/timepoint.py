"""Making, joining and waiting for timepoints, and exchanging them for fences."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Self

from pyrepro_opt.dialects.stream.attributes import IMMEDIATE
from pyrepro_opt.dialects.stream.families import (
    ARROW,
    ATTRIBUTES,
    ON,
    SIGNALS,
    Passthrough,
    Placed,
    Size,
    Sizes,
    Timeline,
    may_be_callers,
)
from pyrepro_opt.dialects.stream.types import PRIMITIVE, RESOURCE, TIMEPOINT
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.effects import HOST, Effect, Free, Queue, Signal, Wait
from pyrepro_opt.ir.fields import Operand, Operands, Result, Results, UnitProperty
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder


def relay(awaited: Sequence[Value], signalled: Sequence[Value], on: Queue) -> list[Effect]:
    """The effects of passing events on. A number, such as a semaphore's value, is no event."""
    return [
        effect(value, on)
        for effect, values in ((Wait, awaited), (Signal, signalled))
        for value in values
        if not PRIMITIVE.accepts(value.type)
    ]


class TimepointImmediate(Timeline, name="stream.timepoint.immediate"):
    """A timepoint that is already reached."""

    result_timepoint = Result(TIMEPOINT)

    syntax = f"attr-dict {SIGNALS}"
    is_pure = True

    def constant(self) -> Attribute:
        return IMMEDIATE


class TimepointImport(Placed, name="stream.timepoint.import"):
    """A timepoint that is reached when a fence from outside is."""

    external_values = Operands()
    result_timepoint = Result(TIMEPOINT)

    syntax = f"{ON} $external_values `:` `(` type($external_values) `)` {SIGNALS} {ATTRIBUTES}"
    is_pure = True

    def work(self, on: Queue) -> Iterable[Effect]:
        return relay(self.operands, self.results, on)


class TimepointExport(Placed, name="stream.timepoint.export"):
    """A new fence that is reached when a timepoint is."""

    await_timepoint = Operand(TIMEPOINT)
    outputs = Results()

    syntax = f"{ON} $await_timepoint {ARROW} `(` type($outputs) `)` {ATTRIBUTES}"
    is_pure = True

    def work(self, on: Queue) -> Iterable[Effect]:
        return relay(self.operands, self.results, on)


class TimepointChainExternal(Placed, name="stream.timepoint.chain_external"):
    """Signals a fence from outside once a timepoint is reached."""

    await_timepoint = Operand(TIMEPOINT)
    external_values = Operands()

    syntax = (
        f"{ON} $await_timepoint {ARROW} `(` $external_values `:` type($external_values) `)`"
        f" {ATTRIBUTES}"
    )

    def work(self, on: Queue) -> Iterable[Effect]:
        return relay([self.await_timepoint], self.external_values, on)


class TimepointJoin(Timeline, name="stream.timepoint.join"):
    """A timepoint that is reached when all of the others are."""

    await_timepoints = Operands(TIMEPOINT)
    result_timepoint = Result(TIMEPOINT)

    syntax = f"`max` `(` $await_timepoints `)` {SIGNALS} {ATTRIBUTES}"
    awaits = "await_timepoints"
    is_pure = True

    @classmethod
    def of(cls, builder: Builder, timepoints: Iterable[Value]) -> Value | None:
        """A timepoint for all of these, with a join only if there are several."""
        distinct = list(dict.fromkeys(timepoints))
        if len(distinct) < 2:
            return next(iter(distinct), None)
        return builder.create(cls, await_timepoints=distinct).result_timepoint


class TimepointBarrier(Timeline, Placed, Passthrough, name="stream.timepoint.barrier"):
    """A resource, with a timepoint at which its contents are ready."""

    resource = Operand(RESOURCE)
    resource_size = Size("resource", "result")
    result = Result(Like("resource"), hint="result")
    result_timepoint = Result(TIMEPOINT, hint="result_timepoint")

    syntax = f"{ON} $resource `:` util.sized($resource, $resource_size) {SIGNALS} {ATTRIBUTES}"
    fixed_tie = "resource"
    is_pure = True


class TimepointAwait(Timeline, Passthrough, name="stream.timepoint.await"):
    """Blocks the host until a timepoint is reached, and gives resources as they are then."""

    sync = UnitProperty()
    resource_operands = Operands(RESOURCE)
    resource_operand_sizes = Sizes("resource_operands", "outputs")
    await_timepoint = Operand(TIMEPOINT)
    outputs = Results(Like("resource_operands"))

    syntax = (
        f"(`sync` $sync^)? $await_timepoint {ARROW} $resource_operands `:`"
        f" util.shaped-types($resource_operands, $outputs, $resource_operand_sizes) {ATTRIBUTES}"
    )
    fixed_tie = "resource_operands"
    is_pure = True

    def fits_syntax(self) -> bool:
        return bool(self.resource_operands)

    def is_removable(self) -> bool:
        """Not if it alone has work on the caller's memory end before the function does."""
        timepoint = self.await_timepoint
        is_own_work = isinstance(timepoint.op, Timeline) and timepoint.constant is None
        is_alone = all(user is self or _frees(user) for user in timepoint.users)
        return not (is_own_work and is_alone and any(map(may_be_callers, self.resource_operands)))

    @classmethod
    def of(cls, builder: Builder, timepoint: Value, resource: Value, size: Value) -> Self:
        """A wait that gives one resource."""
        return builder.create(
            cls,
            await_timepoint=timepoint,
            resource_operands=[resource],
            resource_operand_sizes=[size],
        )

    @property
    def queue(self) -> Queue:
        return HOST


def _frees(op: Op) -> bool:
    return Free in map(type, op.effects())
