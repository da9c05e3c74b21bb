from __future__ import annotations

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.stream.timepoint import TimepointAwait
from pyrepro_opt.dialects.util.functions import Initializer
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass


class SyncInitializers(Pass, name="iree-stream-sync-initializers"):
    """Marks the host waits of initializers `sync`, so that no later pass defers them.

    What they wait for is then done when the module has loaded, and not during its first call.
    """

    def run(self, op: Op) -> None:
        for function in host_functions(op):
            for wait in function.walk(TimepointAwait) if isinstance(function, Initializer) else ():
                wait.sync = True
