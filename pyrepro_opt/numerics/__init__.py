"""What each scalar op computes, on ints, floats and arrays alike.

An integer is a Python int, wrapped and signed, or an array of the signed dtype. An i1 is 0 or 1, or
an array of bools. Floats and complex numbers are numpy scalars or arrays of their own dtype.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, Literal, TypeAlias

from pyrepro_opt.ir.loading import load_module

Number: TypeAlias = Any
"""A Python int, a numpy scalar or a numpy array."""
Kernel: TypeAlias = Callable[..., Number]
Domain: TypeAlias = Literal["integers", "floats", "complexes"]


@cache
def kernel(domain: Domain, name: str) -> Kernel:
    """The function for an op, by the op's name less its dialect. Only floats import numpy."""
    found: Kernel = getattr(load_module(f"{__name__}.{domain}"), name)
    return found
