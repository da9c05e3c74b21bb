from __future__ import annotations

from pyrepro_opt.dialects.stream.timepoint import TimepointAwait
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.globals import GlobalLoad, GlobalStore
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.interfaces import Forwarder, Function, Structured, is_public
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.stream.allocation.timepoints import pin
from pyrepro_opt.pipeline import Pass, count


class PinForwardedAwaits(Pass, name="iree-stream-pin-forwarded-awaits", on=Function):
    """Puts an optimization barrier between a host wait and what hands its result on.

    IREE 3.14's `elide-timepoints` takes a value that control flow merges, that a call returns or
    that is loaded from a global, for the awaited resource among its sources. The program then reads
    the wrong buffer, or never finishes compiling. A value that a private function returns twice
    gets a barrier too, since IREE's `ipo` crashes on that.
    """

    def run(self, function: Function) -> None:
        loaded = {op.symbol for op in function.walk(GlobalLoad)}

        def hands_on(op: Op) -> bool:
            if isinstance(op, GlobalStore):
                # What only an initializer stores and only other functions load, IREE leaves alone.
                return bool(function.symbol_name) or op.symbol in loaded
            return isinstance(op, Forwarder) or (
                op.is_terminator and isinstance(op.parent, Structured)
            )

        for wait in function.walk(TimepointAwait):
            for ready in wait.outputs:
                if users := list(filter(hands_on, ready.users)):
                    pin(ready, users)
                    count("barriers")
        for end in () if is_public(function) else function.returns():
            for place, value in enumerate(end.operands):
                if is_resource(value) and value in end.operands[:place]:
                    barrier = Builder.before(end).create(OptimizationBarrier, inputs=[value])
                    end.set_operand(place, barrier.results[0])
                    count("barriers")
