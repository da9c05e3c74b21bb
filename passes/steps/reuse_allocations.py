from __future__ import annotations

from pyrepro_opt.analysis.stage import Stage
from pyrepro_opt.passes.steps.lowering import Lowering, on_host


class ReuseAllocations(Lowering, name="reuse-allocations"):
    """Step 4: allocates, and lets buffers whose lives do not overlap share their bytes.

    On Stream it lowers to commands, packs constants and frees every transient. On HIVM it gives
    the on-chip buffers addresses.
    """

    earliest = Stage.SCHEDULED

    def on_stream(self, stage: Stage) -> str:
        return ",".join(
            [
                "iree-stream-materialize-builtins",
                "iree-stream-schedule-allocation{borrow-results split-transients}",
                "iree-stream-pack-constants",
                "iree-stream-layout-slices{mix-sizes}",
                "iree-stream-automatic-reference-counting{with-calls}",
                "iree-stream-reuse-allocations",
                on_host("canonicalize,cse"),
            ]
        )

    def on_kernels(self) -> str:
        return "hivm-plan-memory"
