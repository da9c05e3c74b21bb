"""Ops that stand for any work on a timeline, in tests of passes."""

from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.dialects.stream.families import ARROW, SIGNALS, Sizes, StreamOp, Timeline, fresh
from pyrepro_opt.dialects.stream.timepoint import relay
from pyrepro_opt.dialects.stream.types import RESOURCE, TEST_FENCE, TIMEPOINT, is_resource
from pyrepro_opt.dialects.util.ties import TIES
from pyrepro_opt.ir.effects import Bytes, Effect, Queue, Read
from pyrepro_opt.ir.fields import Operand, Operands, OptionalProperty, Result, Results
from pyrepro_opt.ir.kinds import Int


class TimelineOp(Timeline, name="stream.test.timeline_op"):
    """Waits for timepoints, reads its operands, makes its results and signals."""

    await_limit = OptionalProperty(Int())
    tied_operands = OptionalProperty(TIES)
    resource_operands = Operands(RESOURCE)
    resource_operand_sizes = Sizes("resource_operands")
    result_sizes = Sizes("outputs")
    await_operands = Operands(TIMEPOINT)
    outputs = Results(RESOURCE, hint="results")
    result_timepoint = Result(TIMEPOINT, hint="result_timepoint")

    syntax = (
        f"(`await_limit` `(` $await_limit^ `)`)? (`await` `(` $await_operands^ `)` {ARROW})?"
        " `with` `(` $resource_operands `)` attr-dict `:` util.shaped-function-type("
        "$resource_operands, $resource_operand_sizes, $outputs, $result_sizes, $tied_operands)"
        f" {SIGNALS}"
    )
    awaits = "await_operands"
    is_pure = True

    def work(self, on: Queue) -> Iterator[Effect]:
        for resource, size in self.sizes().items():
            if resource.op is self:
                yield from fresh(resource, size, on)
            else:
                yield Read(resource, Bytes(0, size), on)


class TimelineAware(StreamOp, name="stream.test.timeline_aware"):
    """Stands for a call that waits for fences and signals one."""

    args = Operands()
    wait_fence_likes = Operands(TEST_FENCE)
    signal_fence_like = Operand(TEST_FENCE)
    outputs = Results()

    syntax = (
        "`(` $args `)` `waits` `(` $wait_fence_likes `)` `signals` `(` $signal_fence_like `)`"
        " attr-dict `:` functional-type($args, $outputs)"
    )
    is_pure = True

    def work(self, on: Queue) -> Iterator[Effect]:
        yield from relay(self.wait_fence_likes, (), on)
        for resource in filter(is_resource, self.args):
            yield Read(resource, None, on)
        for resource in filter(is_resource, self.outputs):
            yield from fresh(resource, None, on)
        yield from relay((), [self.signal_fence_like], on)
