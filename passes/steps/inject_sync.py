from __future__ import annotations

from pyrepro_opt.analysis.stage import Stage
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.steps.lowering import Lowering


class InjectSync(Lowering, name="inject-sync"):
    """Step 3: adds the timepoint waits, or the flags and barriers, that a hazard lacks."""

    earliest = Stage.SCHEDULED

    def on_stream(self, op: Op, stage: Stage) -> str:
        return "iree-stream-inject-sync"

    def on_kernels(self) -> str:
        return "hivm-inject-block-sync,hivm-inject-sync"
