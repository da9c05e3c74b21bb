"""Gives the tensors of a kernel buffers and address spaces. See docs/guides/kernel-plans.md."""
