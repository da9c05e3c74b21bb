"""Ascend's HFusion: what linalg lacks, for a kernel on its way to HIVM.

The ops of Triton kernels are declared. The others pass through as foreign ops.
"""
