from __future__ import annotations

from pyrepro_opt.dialects.stream.tensor import TensorLoad, TensorOp, TensorStore
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.pipeline import Pass


class VerifyLoweringToAsyncResources(
    Pass, name="iree-stream-verify-lowering-to-async-resources", on=Function
):
    """Fails if an op of the tensor phase is left."""

    def run(self, function: Function) -> None:
        for op in function.walk(TensorOp):
            if isinstance(op, TensorLoad | TensorStore):
                raise op.error("is left: the host reads and writes only whole bytes of a tensor")
            raise op.error("cannot be in the async phase; the encoding passes lower it")
