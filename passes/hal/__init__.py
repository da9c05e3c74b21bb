"""From command-level Stream to HAL, and the passes that finish a HAL program's host code."""
