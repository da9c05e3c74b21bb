"""Facts about a program that the passes and the linter share."""
