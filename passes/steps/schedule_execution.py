from __future__ import annotations

from functools import partial
from typing import Literal

from pyrepro_opt.analysis.stage import Stage
from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.ir.diagnostics import UsageError
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.steps.lowering import Lowering
from pyrepro_opt.pipeline import option


class ScheduleExecution(Lowering, name="schedule-execution"):
    """Step 2: lets work run side by side.

    On Stream it has dispatches write in place where that lowers the peak, and puts the work in
    execution regions, by device, and in concurrent waves. On HIVM it reorders the work and
    multi-buffers transfers, so that the pipes overlap.
    """

    favor: Literal["concurrency", "memory"] = option(
        "concurrency", "`memory` takes more waves, and cuts chains of dispatches into slices."
    )
    max_bytes: int | None = option(
        None, "Takes only the waves and slices that so many transient bytes on a device call for."
    )
    dim: int | None = option(None, "The size that each dynamic dimension is taken to have.")
    overlap: bool = option(True, "`false` leaves a kernel's order and buffers as they are.")
    chip: str | None = option(None, "The chip that a kernel is for, as `--chip` says.")

    earliest = Stage.UNSCHEDULED

    def on_stream(self, op: Op, stage: Stage) -> str:
        if min(self.max_bytes or 0, self.dim or 0) < 0:
            raise UsageError("'max-bytes' and 'dim' cannot be negative")
        if self.max_bytes is not None and self.favor == "memory":
            raise UsageError(
                "give max-bytes or favor=memory: one saves enough, the other all it can"
            )
        if stage > Stage.UNSCHEDULED:
            return ""
        pipeline = partial(_pipeline, isinstance(op, Module))
        if self.max_bytes is not None:
            if not isinstance(op, Module):
                raise UsageError("max-bytes needs the whole module, since it changes executables")
            from pyrepro_opt.passes.steps.budget import within_budget

            return within_budget(op, self.max_bytes, self.dim, pipeline)
        slices = f"dim={self.dim}" if self.dim else ""
        return pipeline(self.favor, slices if self.favor == "memory" else None)

    def on_kernels(self) -> str:
        if self.max_bytes is not None:
            raise UsageError("max-bytes is for Stream; a kernel's budget is its chip's memory")
        # The buffers come first, as they gain more. The new order may leave room for more of them.
        chip = f"{{chip={self.chip}}}" if self.chip else ""
        passes = "hivm-mark-multi-buffer", "hivm-overlap-pipes", "hivm-mark-multi-buffer"
        return ",".join(name + chip for name in passes) if self.overlap else ""


def _pipeline(has_executables: bool, favor: str, slices: str | None) -> str:
    changing_executables = [
        "iree-stream-forward-stores",
        *([] if slices is None else [f"iree-stream-slice-chains{{{slices}}}"]),
        f"iree-stream-write-in-place{{may-wait={favor == 'memory'}}}",
    ]
    waves = f"iree-stream-schedule-concurrency{{favor={favor} tie-results}}"
    return ",".join(
        [
            "iree-stream-hoist-checks",
            *changing_executables * has_executables,
            "iree-stream-schedule-execution",
            waves,
        ]
    )
