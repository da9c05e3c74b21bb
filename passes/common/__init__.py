"""Passes for every dialect."""
