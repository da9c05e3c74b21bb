"""What the ops of `hivm` compute. `driver` orders them, by their declared effects alone."""

from pyrepro_opt.run.semantics.hivm import custom, elementwise, matrices, scalar, transfers, vector

__all__ = ["custom", "elementwise", "matrices", "scalar", "transfers", "vector"]
