"""IREE's functions, globals and buffers, and the syntax that its other dialects share."""
