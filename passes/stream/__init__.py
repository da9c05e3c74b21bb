"""Passes on IREE's Stream dialect."""
