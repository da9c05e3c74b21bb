"""Loop nests over tensors and memrefs, given by indexing maps and a scalar body."""

from pyrepro_opt.dialects.linalg import elementwise, structured

__all__ = ["elementwise", "structured"]

DEFERRED = ("contractions", "tensorwise", "layout", "convolutions", "pooling")
