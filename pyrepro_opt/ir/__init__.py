"""The op graph."""
