"""The hazards of an HIVM kernel, and what its flags and barriers order. See docs/sync.md."""
