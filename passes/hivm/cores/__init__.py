"""Sync between the cube and the vector cores of a mixed kernel. See docs/guides/kernel-plans.md."""
