"""IREE's programs over whole tensors, before anything is scheduled."""

from pyrepro_opt.dialects.flow import collectives, dispatch, tensors

__all__ = ["collectives", "dispatch", "tensors"]
