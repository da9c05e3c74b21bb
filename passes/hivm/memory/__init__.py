"""The planner of on-chip memory. See docs/guides/kernel-plans.md."""
