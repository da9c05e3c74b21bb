"""Loop nests over tensors and memrefs, given by indexing maps and a scalar body."""

from pyrepro_opt.dialects.linalg import contractions, elementwise, structured, tensorwise

__all__ = ["contractions", "elementwise", "structured", "tensorwise"]

DEFERRED = ("layout", "convolutions", "pooling")
