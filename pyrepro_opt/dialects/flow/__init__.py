"""IREE's programs over whole tensors, before anything is scheduled."""
