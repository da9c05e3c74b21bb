from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from pyrepro_opt.analysis.stage import Stage
from pyrepro_opt.passes.steps.lowering import Lowering
from pyrepro_opt.pipeline import option


@dataclass(frozen=True)
class ScheduleExecution(Lowering, name="schedule-execution"):
    """Step 2: puts the work in execution regions, by device, and in concurrent waves."""

    favor: Literal["concurrency", "memory"] = option(
        "concurrency", "`memory` takes more waves where that lowers the peak of transient bytes."
    )

    earliest = Stage.UNSCHEDULED

    def on_stream(self, stage: Stage) -> str:
        if stage > Stage.UNSCHEDULED:
            return ""
        waves = f"iree-stream-schedule-concurrency{{favor={self.favor} tie-results}}"
        return f"iree-stream-schedule-execution,{waves}"
