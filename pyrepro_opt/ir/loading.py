"""Lets one thread at a time import the modules that are loaded on demand.

Python's own locks are not enough. Two threads that import different modules of one package can
each wait for the other, and one of them then fails. And a declaration registers itself before the
rest of its module has run, so another thread could find it half made. Any import inside a function
that may be the first to reach a dialect, a pass or the runner therefore goes through here.
"""

from __future__ import annotations

from _thread import RLock
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

plugins: list[str] = []
"""Those whose code has run."""
_lock = RLock()
_PATIENCE_SECONDS = 10
"""A user's own import of a dialect can come here while it holds a lock of Python's that the thread
in here waits for. Going on after a while ends that wait."""


@contextmanager
def importing() -> Iterator[None]:
    is_held = _lock.acquire(timeout=_PATIENCE_SECONDS)
    try:
        yield
    finally:
        if is_held:
            _lock.release()


def load_module(name: str) -> ModuleType:
    with importing():
        return import_module(name)
