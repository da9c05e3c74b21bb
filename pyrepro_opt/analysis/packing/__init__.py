"""The search for offsets, for Stream's transients and for on-chip memory."""
