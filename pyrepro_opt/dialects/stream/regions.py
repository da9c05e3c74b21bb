"""The ops that hold work: submissions to a device, and the waves and sequences inside them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

from pyrepro_opt.dialects.stream.families import (
    ATTRIBUTES,
    AWAIT_ARROW,
    ON,
    SIGNALS,
    Placed,
    Sizes,
    Streamable,
    StreamOp,
    Timeline,
)
from pyrepro_opt.dialects.stream.types import RESOURCE, TIMEPOINT, is_resource
from pyrepro_opt.dialects.util.ties import TIES, UNTIED, Tied, tied_base
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.diagnostics import Location
from pyrepro_opt.ir.effects import Effect, Queue, View
from pyrepro_opt.ir.fields import (
    Body,
    Operands,
    OptionalOperand,
    OptionalProperty,
    Result,
    Results,
    UnitProperty,
)
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import expect_types, types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

_WITH = "`with` `(` stream.captures($resource_operands, $resource_operand_sizes, $body) `)`"
_RESULTS = (
    "(`->` util.shaped-result-group($resource_operands, $outputs, $result_sizes, $tied_operands)^)?"
)
_COMMAND_REGIONS = ("stream.cmd.execute", "stream.cmd.serial", "stream.cmd.concurrent")
_ASYNC_REGIONS = ("stream.async.execute", "stream.async.concurrent")


class Capture(NamedTuple):
    resource: Value
    size: Value


class Output(NamedTuple):
    type: Type
    size: Value
    tie: int = UNTIED
    """The place of the capture that it writes in place."""


class Yield(StreamOp, name="stream.yield"):
    """Ends a region of work, with the resources that become its results."""

    resource_operands = Operands(RESOURCE)
    resource_operand_sizes = Sizes("resource_operands")

    syntax = (
        "attr-dict ($resource_operands^ `:`"
        " util.shaped-types($resource_operands, $resource_operand_sizes))?"
    )
    is_terminator = has_even_operands = True
    parents = _ASYNC_REGIONS + _COMMAND_REGIONS


class WorkRegion(StreamOp):
    """Holds device work, which runs in order unless `is_concurrent`."""

    body = Body(implicit="stream.yield")

    is_concurrent = False

    def contents(self) -> list[Op]:
        """The ops directly inside, less the yield."""
        return self.body.entry.ops[:-1]

    def is_removable(self) -> bool:
        return all(op.is_removable() for op in self.contents())

    def verify(self) -> None:
        super().verify()
        for op in self.contents() if self.phase == "cmd" else ():
            if not (isinstance(op, Streamable) or (isinstance(op, StreamOp) and op.phase == "cmd")):
                raise op.error(f"is not a command, so it cannot stand in '{self.name}'")


class Closure(Placed, WorkRegion):
    """A region that sees outside resources only as its arguments."""

    resource_operands = Operands(RESOURCE)
    resource_operand_sizes = Sizes("resource_operands")

    @classmethod
    def capturing(cls, location: Location, captures: Sequence[Capture], **fields: Any) -> Self:
        """A detached op whose body has an argument for each capture, and no ops or yield yet."""
        resources = [capture.resource for capture in captures]
        return cls.build(
            location,
            resource_operands=resources,
            resource_operand_sizes=[capture.size for capture in captures],
            body=Region([Block(types_of(resources), location)]),
            **fields,
        )

    def finish(self, yielded: Sequence[Value] = ()) -> None:
        """Ends the body with a yield of one value for each resource result."""
        sizes = [self.size_of_result(result) for result in self.results[: len(yielded)]]
        self.body.entry.append(
            Yield.build(self.location, resource_operands=yielded, resource_operand_sizes=sizes)
        )

    def captures(self) -> list[Capture]:
        return list(map(Capture, self.resource_operands, self.resource_operand_sizes))

    def capture_of(self, argument: Value) -> Capture:
        index = argument.index
        return Capture(self.operands[index], self.operands[self.bounds[1] + index])

    def work(self, on: Queue) -> Iterable[Effect]:
        return map(View, self.body.entry.arguments, self.resource_operands)

    def verify(self) -> None:
        super().verify()
        block = self.body.entry
        expect_types(self, "region argument", block.arguments, types_of(self.resource_operands))
        usable: set[Value] = set(block.arguments)
        for op in block.ops:
            for operand in () if usable.issuperset(op.operands) else op.operands:
                if operand not in usable and is_resource(operand):
                    raise op.error(f"uses a resource that '{self.name}' does not capture").note(
                        operand, "it is defined here"
                    )
            usable.update(op.operands, op.results)


class AsyncRegion(Closure, Tied):
    tied_operands = OptionalProperty(TIES)
    result_sizes = Sizes("outputs")
    outputs = Results(RESOURCE)
    body = Body(ends_with="stream.yield")

    phase = "async"
    ties_among = "resource_operands"

    @classmethod
    def producing(
        cls,
        location: Location,
        captures: Sequence[Capture],
        outputs: Sequence[Output],
        **fields: Any,
    ) -> Self:
        """As `capturing`, with results."""
        return cls.capturing(
            location,
            captures,
            outputs=[output.type for output in outputs],
            result_sizes=[output.size for output in outputs],
            tied_operands=tuple([output.tie for output in outputs]) or None,
            **fields,
        )

    @property
    def yielded(self) -> tuple[Value, ...]:
        return Yield.resource_operands.all(self.body.entry.terminator)

    def tie_results(self) -> bool:
        """Ties each result that is a capture written in place, and says if any was not yet."""
        old = [*(self.tied_operands or ()), *[UNTIED] * len(self.outputs)][: len(self.outputs)]
        ties = [
            base.index if tie == UNTIED and (base := tied_base(inner)).op is None else tie
            for tie, inner in zip(old, self.yielded, strict=True)
        ]
        if ties != old:
            self.set_ties(ties)
        return ties != old

    def work(self, on: Queue) -> Iterator[Effect]:
        yield from super().work(on)
        for result, inner in zip(self.outputs, self.yielded, strict=True):
            yield View(result, self.tied_operand(result) or inner)

    def verify(self) -> None:
        super().verify()
        end = self.body.entry.terminator
        expect_types(end, "operand", self.yielded, types_of(self.outputs))
        sizes = zip(Yield.resource_operand_sizes.all(end), self.result_sizes, strict=True)
        for index, (inner, outer) in enumerate(sizes):
            if inner is not outer:
                raise end.error(f"gives operand #{index} another size than its result has")


class AsyncExecute(Timeline, AsyncRegion, name="stream.async.execute"):
    """Submits work to a device. Its results are ready once its timepoint is reached."""

    await_timepoint = OptionalOperand(TIMEPOINT)
    outputs = Results(RESOURCE, hint="results")
    result_timepoint = Result(TIMEPOINT, hint="result_timepoint")

    syntax = f"{ON} {AWAIT_ARROW} {_WITH} {_RESULTS} headless($body) {SIGNALS} {ATTRIBUTES}"


class AsyncConcurrent(AsyncRegion, Streamable, name="stream.async.concurrent"):
    """A wave: ops that may all run at the same time."""

    syntax = f"{ON} {_WITH} {_RESULTS} headless($body) {ATTRIBUTES}"
    parents = _ASYNC_REGIONS
    is_concurrent = True


class CmdExecute(Timeline, Closure, name="stream.cmd.execute"):
    """Submits commands to a device. They are complete once its timepoint is reached."""

    once = UnitProperty()
    await_timepoint = OptionalOperand(TIMEPOINT)
    result_timepoint = Result(TIMEPOINT)

    syntax = f"(`once` $once^)? {ON} {AWAIT_ARROW} {_WITH} headless($body) {SIGNALS} {ATTRIBUTES}"
    phase = "cmd"


class CommandGroup(WorkRegion, Streamable):
    syntax = f"$body {ATTRIBUTES}"
    phase = "cmd"
    parents = _COMMAND_REGIONS

    @classmethod
    def holding(cls, location: Location, commands: Iterable[Op]) -> Self:
        """A detached op with these commands, which it takes from wherever they were."""
        block = Block()
        for command in (*commands, Yield.build(location)):
            block.append(command)
        return cls.build(location, body=Region([block]))


class CmdSerial(CommandGroup, name="stream.cmd.serial"):
    """Commands that run one after another."""


class CmdConcurrent(CommandGroup, name="stream.cmd.concurrent"):
    """Commands that may all run at the same time."""

    is_concurrent = True
