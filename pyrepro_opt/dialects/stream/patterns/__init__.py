"""Stream's canonicalizations."""

from pyrepro_opt.dialects.stream.patterns import closures, copies, fills, sinking, timepoints

__all__ = ["closures", "copies", "fills", "sinking", "timepoints"]
