"""Stream, before and after scheduling and allocation."""

from pyrepro_opt.run.semantics.stream import (
    collectives,
    dispatch,
    resources,
    tensors,
    timeline,
    transfers,
)

__all__ = ["collectives", "dispatch", "resources", "tensors", "timeline", "transfers"]
