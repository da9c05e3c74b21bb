"""IREE's functions, globals and buffers, and the syntax that its other dialects share."""

from pyrepro_opt.dialects.util import shapes, signature, ties

__all__ = ["shapes", "signature", "ties"]
