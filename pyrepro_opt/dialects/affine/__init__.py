"""Index arithmetic and loops over affine maps."""

from pyrepro_opt.dialects.affine import accesses, control, indices

__all__ = ["accesses", "control", "indices"]
