"""IREE's programs over whole tensors, before anything is scheduled."""

from pyrepro_opt.dialects.flow import dispatch, tensors

__all__ = ["dispatch", "tensors"]

DEFERRED = ("collectives",)
