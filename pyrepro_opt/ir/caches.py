"""Caches that may hold types and attributes without keeping those of dropped documents alive.

All of them are emptied whenever a document is freed. That costs a lookup nothing, and the documents
that remain soon fill them again.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast
from weakref import finalize

F = TypeVar("F", bound=Callable[..., Any])
C = TypeVar("C", bound=dict[Any, Any] | set[Any])

_emptiers: list[Callable[[], None]] = []


def attribute_cache(function: F) -> F:
    """As `functools.cache`, for a function of a module that takes or gives types or attributes."""
    cached = cache(function)
    _emptiers.append(cached.cache_clear)
    return cast(F, cached)


def attribute_memo(memo: C) -> C:
    """The same for a dict or a set that lives as long as the process."""
    _emptiers.append(memo.clear)
    return memo


def empty_caches_after(owner: object) -> None:
    """Has the caches emptied once `owner`, a part of a document, is freed."""
    finalize(owner, _empty_caches).atexit = False


def _empty_caches() -> None:
    for empty in _emptiers:
        empty()
