"""Conditionals and loops as ops with regions."""

from pyrepro_opt.dialects.scf import loops

__all__ = ["loops"]

DEFERRED = ("branches", "parallel")
