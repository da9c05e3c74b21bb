from __future__ import annotations

from pyrepro_opt.analysis.stage import Stage, host_functions, stage_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass

_LEFT_OVER = {
    Stage.FLOW: "is of the Flow dialect",
    Stage.TENSORS: "is of the tensor phase",
    Stage.UNREFINED: "has a resource whose lifetime is `*`",
    Stage.UNSCHEDULED: "is of the async phase",
    Stage.SCHEDULED: "is of the async phase",
}


class VerifyLoweringToCmd(Pass, name="iree-stream-verify-lowering-to-cmd"):
    """Fails at the first op that is left from a stage before commands."""

    def run(self, op: Op) -> None:
        for function in host_functions(op):
            for inner in function.walk():
                if (stage := stage_of(inner)) and stage in _LEFT_OVER:
                    raise inner.error(
                        f"{_LEFT_OVER[stage]}, so the program is not lowered to commands"
                    )
