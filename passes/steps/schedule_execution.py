from __future__ import annotations

from pyrepro_opt.analysis.stage import Stage
from pyrepro_opt.passes.steps.lowering import Lowering, on_host


class ScheduleExecution(Lowering, name="schedule-execution"):
    """Step 2: puts the work in execution regions, by device, and in concurrent waves."""

    earliest = Stage.UNSCHEDULED

    def on_stream(self, stage: Stage) -> str:
        if stage > Stage.UNSCHEDULED:
            return ""
        return on_host(
            "iree-stream-schedule-execution,iree-stream-schedule-concurrency,canonicalize"
        )
