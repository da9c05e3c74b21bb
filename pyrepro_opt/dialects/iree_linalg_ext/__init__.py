"""IREE's ops on whole tensors that a linalg loop nest cannot express."""

from pyrepro_opt.dialects.iree_linalg_ext import mapped

__all__ = ["mapped"]

DEFERRED = ("indexing", "ordering", "transforms")
