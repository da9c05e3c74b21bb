"""Gives the tensors of a kernel buffers and address spaces. See docs/kernel-memory.md."""
