"""Conditionals and loops as ops with regions."""

from pyrepro_opt.dialects.scf import branches, loops, parallel

__all__ = ["branches", "loops", "parallel"]
