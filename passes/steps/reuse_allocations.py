from __future__ import annotations

from typing import Literal

from pyrepro_opt.analysis.stage import Stage, host_functions
from pyrepro_opt.ir.diagnostics import UsageError
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.steps.lowering import Lowering, on_host
from pyrepro_opt.pipeline import option

_IN_CALLERS_STORAGE = (
    "iree-stream-emplace-transients",
    "iree-stream-materialize-transient-size-queries",
    "iree-stream-layout-slices",
)


class ReuseAllocations(Lowering, name="reuse-allocations"):
    """Step 4: allocates, and lets buffers whose lives do not overlap share their bytes.

    On Stream it lowers to commands, packs constants and frees every transient. On HIVM it gives
    the on-chip buffers addresses.
    """

    max_bytes: int | None = option(
        None, "Fails if a Stream function needs more transient bytes on a device, and says why."
    )
    dim: int | None = option(None, "The value that `max-bytes` takes for each dynamic dimension.")
    effort: Literal["default", "max"] = option("default", "`max` searches seconds for a layout.")
    chip: str | None = option(None, "The chip that a kernel is for, as `--chip` says.")

    earliest = Stage.SCHEDULED

    def on_stream(self, op: Op, stage: Stage) -> str:
        finish = [on_host("canonicalize,cse"), "iree-stream-defer-host-waits"]
        return ",".join(
            [
                "iree-stream-materialize-builtins",
                "iree-stream-schedule-allocation{borrow-results split-transients}",
                "iree-stream-pack-constants",
                f"iree-stream-layout-slices{{mix-sizes effort={self.effort}}}",
                *(_IN_CALLERS_STORAGE if _is_given_storage(op) else []),
                "iree-stream-automatic-reference-counting{thorough}",
                "iree-stream-reuse-allocations",
                *(finish if stage < Stage.COMMANDS else []),
                "iree-stream-pin-forwarded-awaits",
                *self._budget(),
            ]
        )

    def _budget(self) -> list[str]:
        dim = "" if self.dim is None else f" dim={self.dim}"
        check = f"iree-stream-verify-memory-budget{{max-bytes={self.max_bytes}{dim}}}"
        return [] if self.max_bytes is None else [check]

    def on_kernels(self) -> str:
        if self.max_bytes is not None:
            raise UsageError("max-bytes is for Stream; a kernel's budget is its chip's memory")
        return "hivm-plan-memory" + (f"{{chip={self.chip}}}" if self.chip else "")


def _is_given_storage(root: Op) -> bool:
    ops = [op for function in host_functions(root) for op in function.walk()]
    return any(op.name == "stream.resource.transients" for op in ops)
