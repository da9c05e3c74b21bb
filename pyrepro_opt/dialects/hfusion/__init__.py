"""Ascend's HFusion: what linalg lacks, for a kernel on its way to HIVM.

The ops of Triton kernels for the 910B are declared. The others pass through as foreign ops.
"""

from pyrepro_opt.dialects.hfusion import atomics, elementwise, structured, whole

__all__ = ["atomics", "elementwise", "structured", "whole"]
