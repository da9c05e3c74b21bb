"""Making, slicing and reshaping tensors."""

from pyrepro_opt.dialects.tensor import slicing

__all__ = ["slicing"]
