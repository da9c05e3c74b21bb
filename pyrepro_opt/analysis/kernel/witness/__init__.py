"""Concrete runs of a kernel's sync and addresses, which turn a doubt into a fault."""
