"""Buffers and views of them."""

from pyrepro_opt.dialects.memref import accesses, memory, views

__all__ = ["accesses", "memory", "views"]
