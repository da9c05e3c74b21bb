"""Making, slicing and reshaping tensors."""

from pyrepro_opt.dialects.tensor import parts, whole

__all__ = ["parts", "whole"]
