"""The interpreter. It shares declarations with the passes, but no analysis."""
