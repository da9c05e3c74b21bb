"""The planner of on-chip memory. See docs/kernel-memory.md."""
