from __future__ import annotations

from pyrepro_opt.dialects.stream.timepoint import TimepointAwait
from pyrepro_opt.dialects.util.globals import GlobalStore
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Forwarder, Function, Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.stream.allocation.timepoints import pin
from pyrepro_opt.pipeline import Pass, count


class PinForwardedAwaits(Pass, name="iree-stream-pin-forwarded-awaits", on=Function):
    """Puts an optimization barrier between a host wait and what hands its result on.

    IREE 3.14's `elide-timepoints` takes a value that control flow merges, that a call returns or
    that is loaded from a global, for the awaited resource among its sources. The program then reads
    the wrong buffer, or never finishes compiling.

    Where a callee returns one value twice, callers get the first result for both. IREE's `ipo`
    crashes if only a later one is used.
    """

    def run(self, function: Function) -> None:
        # What an initializer stores is loaded in other functions, where IREE leaves it alone.
        takers = (Forwarder, GlobalStore) if function.symbol_name else Forwarder
        for wait in function.walk(TimepointAwait):
            for ready in wait.outputs:
                if users := [op for op in ready.users if isinstance(op, takers) or _yields(op)]:
                    pin(ready, users)
                    count("barriers")
        for call in function.walk(Call):
            if (callee := call.target()) and (ends := callee.returns()):
                firsts: dict[tuple[Value, ...], Value] = {}
                for result in call.results:
                    returned = tuple([end.operands[result.index] for end in ends])
                    if firsts.setdefault(returned, result) is not result:
                        result.replace_with(firsts[returned])


def _yields(op: Op) -> bool:
    return op.is_terminator and isinstance(op.parent, Structured)
