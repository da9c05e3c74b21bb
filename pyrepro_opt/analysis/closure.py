"""The transitive closure of a relation, which is how most questions about a graph are asked."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def closure(start: Iterable[T], step: Callable[[T], Iterable[T | None]]) -> list[T]:
    """All that steps lead to from `start`, itself included, nearest first."""
    found = list(dict.fromkeys(start))
    seen = set(found)
    for item in found:
        for following in step(item):
            if following is not None and following not in seen:
                seen.add(following)
                found.append(following)
    return found
