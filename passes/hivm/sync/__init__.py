"""The sync solver. See docs/sync.md."""
