from __future__ import annotations

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass


class VerifyLoweringToTensors(Pass, name="iree-stream-verify-lowering-to-tensors"):
    """Fails if an op of Flow or `tensor`, or one of HAL's ops on tensors, is left on the host."""

    def run(self, op: Op) -> None:
        symbols = [each for block in op.regions[0].blocks for each in block.ops]
        for each in (*symbols, *(o for function in host_functions(op) for o in function.walk())):
            if each.name.startswith(("flow.", "tensor.", "hal.tensor.")):
                raise each.error("cannot be in the tensor phase; iree-stream-conversion lowers it")
