from __future__ import annotations

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.stream.async_ops import AsyncFill, AsyncSplat
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I64
from pyrepro_opt.passes.stream.builtins import dispatch_instead
from pyrepro_opt.pipeline import Pass, count


class MaterializeBuiltins(Pass, name="iree-stream-materialize-builtins"):
    """Turns 64-bit splats and fills, which devices have no command for, into dispatches."""

    def run(self, op: Op) -> None:
        for function in host_functions(op):
            for each in function.walk():
                if isinstance(each, (AsyncSplat, AsyncFill)) and each.value.type is I64:
                    dispatch_instead(each, [each.value])
                    count("dispatches")
