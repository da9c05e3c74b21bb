from __future__ import annotations

from pyrepro_opt.passes.hivm.inject_sync import InjectSync


class GraphSyncSolver(InjectSync, name="hivm-graph-sync-solver"):
    """The same as `hivm-inject-sync`, under the name of the vendor's other sync pass."""
