"""Which values are the same memory, who writes it, when it is needed, and in what order."""
