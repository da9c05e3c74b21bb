"""What IREE's ops on whole tensors compute."""

from pyrepro_opt.run.semantics.iree_linalg_ext import indexing, mapped, ordering, transforms

__all__ = ["indexing", "mapped", "ordering", "transforms"]
