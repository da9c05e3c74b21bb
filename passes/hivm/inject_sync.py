from __future__ import annotations

from pyrepro_opt.analysis.kernel.program import is_kernel
from pyrepro_opt.dialects.hivm.scalar import PointerCast
from pyrepro_opt.ir.diagnostics import Diagnostic, emit
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.passes.hivm.chips import CHIP_HELP, working_for
from pyrepro_opt.passes.hivm.decomposition import decompose
from pyrepro_opt.passes.hivm.sync.injection import add_sync
from pyrepro_opt.passes.hivm.sync.provisional import has_sync, unplaced_buffers
from pyrepro_opt.pipeline import Pass, option


class InjectSync(Pass, name="hivm-inject-sync", on=Function):
    """Adds the flags and barriers that a kernel lacks, for every trip count.

    It keeps the sync that is there and the order of the work, and leaves host functions alone. An
    op that the vendor would decompose is first replaced by its parts, which need sync too.
    """

    chip: str | None = option(None, CHIP_HELP)

    def run(self, function: Function) -> None:
        with working_for(self.chip, function, self.name):
            self._run(function)

    def _run(self, function: Function) -> None:
        if not is_kernel(function):
            return
        was_planned = not unplaced_buffers(function) and bool(function.walk(PointerCast))
        if decompose(function) and was_planned:
            # No planner may follow, and the buffers between the parts need addresses.
            from pyrepro_opt.passes.hivm.plan_memory import plan

            plan(function, [function, *function.ancestors()][-1])
        add_sync(function)

    def review(self, function: Function) -> None:
        buffers = unplaced_buffers(function)
        if buffers and has_sync(function):
            message = (
                "this kernel is synced, but its buffers have no addresses: the vendor's planner"
                " would overlay them, and it would race; run reuse-allocations too"
            )
            warning = Diagnostic("warning", function.location, message)
            emit(warning.note(buffers[0], "this buffer has none"))
