"""Limits the depth and the size of attributes.

The parser's own limit counts open brackets. But aliases can use each other, and `a + b + c` nests
without any, so a short text can stand for an attribute that is too deep or too large to print.
"""

from __future__ import annotations

from typing import TypeVar

from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.caches import attribute_cache
from pyrepro_opt.ir.diagnostics import IRError, Location
from pyrepro_opt.ir.locations import LocationAttr
from pyrepro_opt.text.table import MAX_DEPTH

MAX_PARTS = 1_000_000
MAX_GROWTH = 2**28
"""How many more bytes of strings and data an alias may hold than its file does."""

A = TypeVar("A", bound=Attribute)


def bounded(attribute: A, file_size: int = 0) -> A:
    """The attribute, unless it is too deep or too large to spell. Then it raises ValueError."""
    depth, parts, size = _extent(attribute)
    if depth > MAX_DEPTH:
        raise ValueError(f"this nests deeper than the limit of {MAX_DEPTH}")
    # Fused locations share their members, and are printed by alias.
    if isinstance(attribute, LocationAttr):
        return attribute
    if parts > MAX_PARTS:
        raise ValueError(f"this expands to more parts than the limit of {MAX_PARTS}")
    if size > file_size + MAX_GROWTH:
        raise ValueError(f"this outgrows its file by more bytes than the limit of {MAX_GROWTH}")
    return attribute


def check_spelled_out(attribute: Attribute, where: Location) -> None:
    """Raises IRError if it is too large to print without aliases, as a fused location can be."""
    if _extent(attribute)[1] > MAX_PARTS:
        message = f"without aliases, this has more parts than the limit of {MAX_PARTS}"
        raise IRError(where, message)


@attribute_cache
def _extent(attribute: Attribute) -> tuple[int, int, int]:
    """Its depth, and when written out, its types and attributes and its bytes of data."""
    depth, parts, size = 0, 0, _size(attribute.parameters())
    for child in attribute.children():
        below, inside, held = _extent(child)
        depth, parts, size = max(depth, below), parts + inside, size + held
    return depth + 1, parts + 1, size


def _size(parameter: object) -> int:
    if isinstance(parameter, tuple):
        return sum(map(_size, parameter))
    return len(parameter) if isinstance(parameter, str | bytes) else 1
