from __future__ import annotations

from pyrepro_opt.dialects.stream.timepoint import TimepointAwait
from pyrepro_opt.dialects.util.globals import GlobalStore
from pyrepro_opt.ir.interfaces import Forwarder, Function, Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.stream.allocation.timepoints import pin
from pyrepro_opt.pipeline import Pass, count


class PinForwardedAwaits(Pass, name="iree-stream-pin-forwarded-awaits", on=Function):
    """Puts an optimization barrier between a host wait and what hands its result on.

    IREE 3.14's `elide-timepoints` takes a value that control flow merges, that a call returns or
    that is loaded from a global, for the awaited resource among its sources. The program then reads
    the wrong buffer, or never finishes compiling.
    """

    def run(self, function: Function) -> None:
        # What an initializer stores is loaded in other functions, where IREE leaves it alone.
        takers = (Forwarder, GlobalStore) if function.symbol_name else Forwarder
        for wait in function.walk(TimepointAwait):
            for ready in wait.outputs:
                if users := [op for op in ready.users if isinstance(op, takers) or _yields(op)]:
                    pin(ready, users)
                    count("barriers")


def _yields(op: Op) -> bool:
    return op.is_terminator and isinstance(op.parent, Structured)
