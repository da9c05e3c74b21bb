"""A per-user cache of parse tables and the like. Without it, only the start is slower."""

from __future__ import annotations

import marshal
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import source_hash
from typing import Any

_FORMAT = 3


def _folder() -> str:
    return _folder_under(os.environ.get("XDG_CACHE_HOME"))


@cache
def _folder_under(base: str | None) -> str:
    base = base or os.path.expanduser("~/.cache")
    return os.path.join(base, "pyrepro-opt", f"tables-{_FORMAT}-{sys.implementation.cache_tag}")


def cached(key: str, compute: Callable[[], Any]) -> Any:
    """What `compute` gave for this key before, or gives now. It must be plain data."""
    path = f"{_folder()}{os.sep}{source_hash(key.encode(errors='surrogatepass')).hex()}"
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        whole = file.read()
        checksum, data = whole[:8], whole[8:]
        if data and checksum == source_hash(data) and (entry := marshal.loads(data))[0] == key:
            return entry[1]
    value = compute()
    data, draft = marshal.dumps((key, value)), f"{path}.{os.getpid()}"
    with suppress(OSError):
        os.makedirs(_folder(), exist_ok=True)
        try:
            with open(draft, "wb") as output:
                output.write(source_hash(data) + data)
            os.replace(draft, path)
        except OSError:
            os.remove(draft)
    return value
