from __future__ import annotations

from pyrepro_opt.analysis.stage import Stage
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.steps.lowering import Lowering


class RefineUsage(Lowering, name="refine-usage"):
    """Step 1: resolves the lifetime of every resource, and removes needless casts and copies.

    On HIVM it gives tensors buffers and address spaces.
    """

    earliest = Stage.UNREFINED

    def on_stream(self, op: Op, stage: Stage) -> str:
        if stage > Stage.UNSCHEDULED:
            return ""
        return ",".join(
            [
                "iree-stream-separate-bindings",
                "iree-stream-refine-usage",
                "iree-stream-elide-async-copies",
                "iree-stream-update-arguments-in-place",
            ]
        )

    def on_kernels(self) -> str:
        return "hivm-bufferize"
