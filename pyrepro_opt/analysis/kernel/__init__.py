"""The hazards of an HIVM kernel, and what its sync orders. See docs/reference/hazards.md."""
