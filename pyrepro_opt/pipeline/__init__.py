"""Passes, their registry, and the manager that runs them."""
