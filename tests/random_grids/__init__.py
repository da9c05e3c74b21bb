"""Random kernels in Triton's style, each with its launch and the arrays that it must leave.

As in `random_kernels`, each op is kept as a line of IR and as a step of plain numpy.
"""

from random_grids.mixed import MixedKernel
from random_grids.vector import VectorKernel

__all__ = ["MixedKernel", "VectorKernel"]
