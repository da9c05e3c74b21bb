from __future__ import annotations

from pyrepro_opt.analysis.stage import Stage
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.steps.lowering import Lowering, on_host
from pyrepro_opt.pipeline import option

_CONVERT = (
    "iree-stream-annotate-dispatch-assumptions",
    "iree-stream-pack-dispatch-operands",
    on_host("canonicalize"),
    "iree-hal-materialize-interfaces",
    "iree-hal-prune-executables",
    "iree-hal-conversion{defer-workgroup-counts}",
    "iree-hal-outline-memoize-regions",
)
_LINK = (
    "iree-hal-link-all-executables",
    "iree-hal-resolve-export-ordinals",
    "iree-hal-materialize-resource-caches",
    "iree-hal-initialize-devices",
)
# IREE moves loads and stores of a global across an `scf` op that stores to it, but not a branch.
_FINISH = on_host("convert-scf-to-cf,canonicalize,cse")


class ConvertToHal(Lowering, name="convert-to-hal"):
    """Lowers what `reuse-allocations` leaves to HAL.

    `iree-compile --compile-from=executable-sources` makes the machine code from there.
    """

    link: bool = option(
        False,
        "Also links the executables, and adds the initializers that find devices and load them.",
    )

    earliest = Stage.COMMANDS

    def on_stream(self, op: Op, stage: Stage) -> str:
        return ",".join([*_CONVERT, *(_LINK if self.link else ()), _FINISH])
