"""Ascend's HIVM: work on the pipes of an AI core, ordered by flags and barriers."""

from pyrepro_opt.dialects.hivm import cube, custom, dma, elementwise, indirect, scalar, sync, vector

__all__ = ["cube", "custom", "dma", "elementwise", "indirect", "scalar", "sync", "vector"]
