from __future__ import annotations

from pyrepro_opt.analysis.stage import Stage
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.stream.verify_lowering_to_async import LEFT_OVER, refuse_stages
from pyrepro_opt.pipeline import Pass


class VerifyLoweringToCmd(Pass, name="iree-stream-verify-lowering-to-cmd"):
    """Fails at the first op that is left from a stage before commands."""

    def run(self, op: Op) -> None:
        phases = dict.fromkeys((Stage.UNSCHEDULED, Stage.SCHEDULED), "is of the async phase")
        refuse_stages(op, LEFT_OVER | phases, "lowered to commands")
