"""Bounds what short text can stand for, since an alias or a sum nests with no bracket to count."""

from __future__ import annotations

from functools import cache
from typing import TypeVar

from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.diagnostics import IRError, Location
from pyrepro_opt.ir.locations import LocationAttr
from pyrepro_opt.text.table import MAX_DEPTH

MAX_PARTS = 1_000_000

A = TypeVar("A", bound=Attribute)


def bounded(attribute: A) -> A:
    """The attribute, unless it is too deep or too large to spell. Then it raises ValueError."""
    depth, parts = _extent(attribute)
    if depth > MAX_DEPTH:
        raise ValueError(f"this nests deeper than the limit of {MAX_DEPTH}")
    # Fused locations share their members, and are printed by alias.
    if parts > MAX_PARTS and not isinstance(attribute, LocationAttr):
        raise ValueError(f"this expands to more parts than the limit of {MAX_PARTS}")
    return attribute


def check_spelled_out(location: Location) -> None:
    """Raises IRError if its `loc(...)` is too large to print without aliases."""
    if location.origin and _extent(location.origin)[1] > MAX_PARTS:
        message = f"without aliases, this location has more parts than the limit of {MAX_PARTS}"
        raise IRError(location, message)


def _extent(attribute: Attribute) -> tuple[int, int]:
    """Its depth, and how many types and attributes it has when written out."""
    return (1, 1) if attribute.bulky else _remembered_extent(attribute)


@cache
def _remembered_extent(attribute: Attribute) -> tuple[int, int]:
    depth = parts = 0
    for child in attribute.children():
        below, inside = _extent(child)
        depth, parts = max(depth, below), parts + inside
    return depth + 1, parts + 1
