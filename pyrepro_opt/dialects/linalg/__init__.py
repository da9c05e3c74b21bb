"""Loop nests over tensors and memrefs, given by indexing maps and a scalar body."""

from pyrepro_opt.dialects.linalg import (
    contractions,
    convolutions,
    elementwise,
    layout,
    pooling,
    structured,
    tensorwise,
)

__all__ = [
    "contractions",
    "convolutions",
    "elementwise",
    "layout",
    "pooling",
    "structured",
    "tensorwise",
]
