from __future__ import annotations

from pyrepro_opt.analysis.stage import Stage, host_functions, stage_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass

LEFT_OVER = {
    Stage.FLOW: "is of the Flow dialect",
    Stage.TENSORS: "is of the tensor phase",
    Stage.UNREFINED: "has a resource whose lifetime is `*`",
    Stage.UNSCHEDULED: "is outside of any execution region",
}


class VerifyLoweringToAsync(Pass, name="iree-stream-verify-lowering-to-async"):
    """Fails at the first op that is not yet refined and scheduled."""

    def run(self, op: Op) -> None:
        refuse_stages(op, LEFT_OVER, "scheduled")


def refuse_stages(root: Op, faults: dict[Stage, str], goal: str) -> None:
    for op in [each for function in host_functions(root) for each in function.walk()]:
        if (stage := stage_of(op)) and stage in faults:
            raise op.error(f"{faults[stage]}, so the program is not {goal}")
