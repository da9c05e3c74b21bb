"""Stream, before and after scheduling and allocation."""

from pyrepro_opt.run.semantics.stream import dispatch, resources, tensors, timeline, transfers

__all__ = ["dispatch", "resources", "tensors", "timeline", "transfers"]
