"""Passes on Ascend's HIVM dialect."""
