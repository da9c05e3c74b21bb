"""Index arithmetic and loops over affine maps."""

from pyrepro_opt.dialects.affine import indices

__all__ = ["indices"]

DEFERRED = ("control", "accesses")
