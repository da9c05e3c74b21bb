from __future__ import annotations

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.stream.affinities import declared_affinity, is_placed
from pyrepro_opt.dialects.hal.tensors import Pinning
from pyrepro_opt.dialects.stream.resource import ResourceSize
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import TensorType
from pyrepro_opt.pipeline import Pass


class VerifyAffinities(Pass, name="iree-stream-verify-affinities"):
    """Fails at the first op or global tensor that needs a device, if nothing names one for it."""

    def run(self, op: Op) -> None:
        tensors = [each for each in op.walk(Global) if isinstance(each.global_type, TensorType)]
        work = [
            each for function in host_functions(op) for each in function.walk() if is_placed(each)
        ]
        for each in (*tensors, *work):
            if not (declared_affinity(each) or isinstance(each, Pinning | ResourceSize)):
                raise each.error("does not have an affinity assigned").note(
                    each, "give it one, or `stream.affinity` to an op around it"
                )
