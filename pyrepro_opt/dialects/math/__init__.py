"""Functions beyond plain arithmetic."""
