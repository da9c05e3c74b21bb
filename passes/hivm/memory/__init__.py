"""The planner of on-chip memory. See docs/sync.md."""
