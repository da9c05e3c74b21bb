"""Buffers and views of them."""
