from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from pyrepro_opt.analysis.stage import Stage
from pyrepro_opt.passes.steps.lowering import Lowering
from pyrepro_opt.pipeline import option


@dataclass(frozen=True)
class ScheduleExecution(Lowering, name="schedule-execution"):
    """Step 2: lets work run side by side.

    On Stream it puts the work in execution regions, by device, and in concurrent waves. On HIVM it
    reorders the work and multi-buffers transfers, so that the pipes overlap.
    """

    favor: Literal["concurrency", "memory"] = option(
        "concurrency", "`memory` takes more waves where that lowers the peak of transient bytes."
    )

    overlap: bool = option(True, "`false` leaves a kernel's order and buffers as they are.")
    chip: str | None = option(None, "The chip whose memory sizes a kernel has, as `--chip` says.")

    earliest = Stage.UNSCHEDULED

    def on_stream(self, stage: Stage) -> str:
        if stage > Stage.UNSCHEDULED:
            return ""
        waves = f"iree-stream-schedule-concurrency{{favor={self.favor} tie-results}}"
        return f"iree-stream-schedule-execution,{waves}"

    def on_kernels(self) -> str:
        # The buffers come first, as they gain more. The new order may leave room for more of them.
        chip = f"{{chip={self.chip}}}" if self.chip else ""
        passes = "hivm-mark-multi-buffer", "hivm-overlap-pipes", "hivm-mark-multi-buffer"
        return ",".join(name + chip for name in passes) if self.overlap else ""
