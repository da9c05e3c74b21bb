"""The sync solver. See docs/guides/kernel-plans.md."""
