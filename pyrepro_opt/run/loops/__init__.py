"""Runs loop nests as array operations. Each array here has one axis for each loop."""
