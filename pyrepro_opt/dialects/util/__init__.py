"""IREE's functions, globals and buffers, and the syntax that its other dialects share."""

from pyrepro_opt.dialects.util import functions, globals, parameters, types, values

__all__ = ["functions", "globals", "parameters", "types", "values"]

DEFERRED = ("integers", "buffers", "lists")
