from __future__ import annotations

from pyrepro_opt.dialects.stream.timepoint import TimepointAwait, TimepointImport
from pyrepro_opt.dialects.util.globals import GlobalLoad, GlobalStore
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Forwarder, Function, Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.stream.allocation.timepoints import pin
from pyrepro_opt.pipeline import Pass, count


class PinForwardedAwaits(Pass, name="iree-stream-pin-forwarded-awaits", on=Function):
    """Puts an optimization barrier between a host wait and what hands its result on.

    IREE 3.14's `elide-timepoints` takes a value that control flow merges, that a call returns or
    that is loaded from a global, for the awaited resource among its sources. The program then reads
    the wrong buffer, or never finishes compiling.

    It steers round two more faults. Where a callee returns one value twice, callers get the first
    result for both, since `ipo` crashes if only a later one is used. A fence that the host waits
    for gets a barrier if inlining could show it to be null, which IREE then fails to lower.
    """

    def run(self, function: Function) -> None:
        loaded = {op.symbol for op in function.walk(GlobalLoad)}

        def hands_on(op: Op) -> bool:
            if isinstance(op, GlobalStore):
                # What an initializer stores and only other functions load, IREE leaves alone.
                return bool(function.symbol_name) or op.symbol in loaded
            is_yield = op.is_terminator and isinstance(op.parent, Structured)
            return is_yield or isinstance(op, Forwarder)

        for wait in function.walk(TimepointAwait):
            if not (any(each.users for each in wait.outputs) or wait.is_removable()):
                pin(wait.outputs[0], [])  # IREE would take it for dead.
            for ready in wait.outputs:
                if users := list(filter(hands_on, ready.users)):
                    pin(ready, users)
                    count("barriers")
            if function.allows_inlining and isinstance(
                op := wait.await_timepoint.op, TimepointImport
            ):
                _hide_fences(op)
        for call in function.walk(Call):
            _use_first_results(call)


def _hide_fences(op: TimepointImport) -> None:
    for place, fence in enumerate(op.operands):
        if not isinstance(fence.op, OptimizationBarrier):
            barrier = Builder.before(op).create(OptimizationBarrier, inputs=[fence])
            op.set_operand(place, barrier.results[0])
            count("barriers")


def _use_first_results(call: Call) -> None:
    ends = callee.returns() if (callee := call.target()) else []
    firsts: dict[tuple[Value, ...], Value] = {}
    for result in call.results if ends else ():
        returned = tuple([end.operands[result.index] for end in ends])
        if firsts.setdefault(returned, result) is not result:
            result.replace_with(firsts[returned])
