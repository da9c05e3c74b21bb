"""Shrinks a program while a test still finds it interesting. See docs/guides/debugging.md."""
