from __future__ import annotations

from pyrepro_opt.dialects.stream.timepoint import TimepointAwait
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.interfaces import ControlFlow, Function, Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.pipeline import Pass, count


class PinForwardedAwaits(Pass, name="iree-stream-pin-forwarded-awaits", on=Function):
    """Puts an optimization barrier between a host wait and the control flow that takes its result.

    IREE 3.14's `elide-timepoints` takes a value that control flow merges for the awaited resource
    among its sources. The program then reads the wrong buffer, or never finishes compiling.
    """

    def run(self, function: Function) -> None:
        for wait in function.walk(TimepointAwait):
            for ready in wait.outputs:
                if users := list(filter(_hands_on, ready.users)):
                    barrier = OptimizationBarrier([ready], [ready.type], location=wait.location)
                    ready.replace_with(Builder.after(wait).insert(barrier).results[0], users)
                    count("barriers")


def _hands_on(op: Op) -> bool:
    return isinstance(op, ControlFlow) or (op.is_terminator and isinstance(op.parent, Structured))
