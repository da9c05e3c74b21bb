"""IREE's functions, globals and buffers, and the syntax that its other dialects share."""

from pyrepro_opt.dialects.util import (
    buffers,
    functions,
    globals,
    integers,
    lists,
    parameters,
    values,
)

__all__ = ["buffers", "functions", "globals", "integers", "lists", "parameters", "values"]
