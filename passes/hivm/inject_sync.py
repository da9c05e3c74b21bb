from __future__ import annotations

from pyrepro_opt.analysis.kernel.program import is_kernel
from pyrepro_opt.dialects.hivm.machine import GLOBAL, space_of
from pyrepro_opt.dialects.hivm.scalar import PointerCast
from pyrepro_opt.dialects.memref.memory import Allocates
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.passes.hivm.decomposition import decompose
from pyrepro_opt.passes.hivm.sync.injection import add_sync
from pyrepro_opt.pipeline import Pass


class InjectSync(Pass, name="hivm-inject-sync", on=Function):
    """Adds the flags and barriers that a kernel lacks, for every trip count.

    It keeps the sync that is there and the order of the work, and leaves host functions alone. An
    op that the vendor would decompose is first replaced by its parts, which need sync too.
    """

    def run(self, function: Function) -> None:
        if not is_kernel(function):
            return
        was_planned = _is_planned(function)
        if decompose(function) and was_planned:
            # No planner may follow, and the buffers between the parts need addresses.
            from pyrepro_opt.passes.hivm.plan_memory import plan

            plan(function, [function, *function.ancestors()][-1])
        add_sync(function)


def _is_planned(function: Function) -> bool:
    spaces = {space_of(op.memref.type) for op in function.walk(Allocates)}
    return spaces <= {None, GLOBAL} and bool(function.walk(PointerCast))
