"""Changes dispatches so that a program needs less memory. See docs/guides/memory.md."""
