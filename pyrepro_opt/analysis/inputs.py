"""The values that a user gives for a function's arguments, as far as an analysis uses them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeAlias

from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.tuples import NamedTuple


class ArraySize(NamedTuple):
    shape: tuple[int, ...]
    bytes: int


Inputs: TypeAlias = Mapping[Value, int | ArraySize]
"""By argument. One that is left out may hold anything."""
