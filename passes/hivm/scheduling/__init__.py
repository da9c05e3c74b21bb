"""Orders a kernel's work so that its pipes overlap. See docs/guides/kernel-plans.md."""
