from __future__ import annotations

from pyrepro_opt.analysis.stage import Stage, host_functions
from pyrepro_opt.dialects.stream.resource import ResourceSubview
from pyrepro_opt.dialects.util.globals import GlobalStore
from pyrepro_opt.ir.interfaces import Forwarder
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.steps.lowering import Lowering, on_host
from pyrepro_opt.pipeline import option

_SUBRANGES = (
    "iree-util-propagate-subranges",
    on_host("canonicalize,cse,iree-stream-pin-forwarded-awaits"),
)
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
        subranges = _SUBRANGES if _hands_on_views(op) else ()
        return ",".join([*subranges, *_CONVERT, *(_LINK if self.link else ()), _FINISH])


def _hands_on_views(root: Op) -> bool:
    """IREE's runtime can hang on a subspan of a buffer whose allocation is still in its queue.

    Commands take a view's source instead, unless control flow, a call or a global hides that.
    """
    views = [op for f in host_functions(root) if f.symbol_name for op in f.walk(ResourceSubview)]
    users = [user for view in views for user in view.result.users]
    return any(isinstance(op, Forwarder | GlobalStore) or op.is_terminator for op in users)
