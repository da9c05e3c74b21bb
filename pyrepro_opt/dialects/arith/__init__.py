"""Constants, and arithmetic on integers and floats."""

from pyrepro_opt.dialects.arith import casts, comparisons, constant, floats, integers

__all__ = ["casts", "comparisons", "constant", "floats", "integers"]
