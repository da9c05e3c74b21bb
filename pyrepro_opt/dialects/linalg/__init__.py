"""Loop nests over tensors and memrefs, given by indexing maps and a scalar body."""
