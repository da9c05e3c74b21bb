"""Making, slicing and reshaping tensors."""
