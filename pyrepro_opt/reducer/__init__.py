"""Shrinks a program while a test still finds it interesting. docs/guides/reduce.md describes it."""
