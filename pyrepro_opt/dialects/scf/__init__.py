"""Conditionals and loops as ops with regions."""
