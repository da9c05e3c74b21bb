"""The route through IREE."""
