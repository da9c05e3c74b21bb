from __future__ import annotations

from pyrepro_opt.analysis.stage import Stage
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.steps.lowering import Lowering
from pyrepro_opt.pipeline import option


class InjectSync(Lowering, name="inject-sync"):
    """Step 3: adds the timepoint waits, or the flags and barriers, that a hazard lacks."""

    chip: str | None = option(None, "The chip that a kernel is for, as `--chip` says.")

    earliest = Stage.SCHEDULED

    def on_stream(self, op: Op, stage: Stage) -> str:
        return "iree-stream-inject-sync"

    def on_kernels(self) -> str:
        chip = f"{{chip={self.chip}}}" if self.chip else ""
        return f"hivm-inject-block-sync{chip},hivm-inject-sync{chip}"
