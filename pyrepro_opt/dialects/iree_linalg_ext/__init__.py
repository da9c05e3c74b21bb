"""IREE's ops on whole tensors that a linalg loop nest cannot express."""

from pyrepro_opt.dialects.iree_linalg_ext import indexing, mapped, ordering, transforms

__all__ = ["indexing", "mapped", "ordering", "transforms"]
