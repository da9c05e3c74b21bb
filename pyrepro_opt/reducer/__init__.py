"""Shrinks a program while a test still finds it interesting. docs/reduce.md describes it."""
