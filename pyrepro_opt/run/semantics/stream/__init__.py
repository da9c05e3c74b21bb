"""Stream, before and after scheduling and allocation."""

from pyrepro_opt.run.semantics.stream import dispatch, resources, timeline, transfers

__all__ = ["dispatch", "resources", "timeline", "transfers"]
