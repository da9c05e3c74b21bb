"""What the ops of `hivm` compute. `driver` orders them, by their declared effects alone."""

from pyrepro_opt.run.semantics.hivm import (
    convolutions,
    custom,
    elementwise,
    indirect,
    matrices,
    microscaling,
    scalar,
    transfers,
    vector,
)

__all__ = [
    "convolutions",
    "custom",
    "elementwise",
    "indirect",
    "matrices",
    "microscaling",
    "scalar",
    "transfers",
    "vector",
]
