"""A per-user cache of parse tables, and of where names are declared. It only speeds the start."""

from __future__ import annotations

import marshal
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from zlib import crc32

_FORMAT = 2


def _folder() -> str:
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(base, "pyrepro-opt", f"tables-{_FORMAT}-{sys.implementation.cache_tag}")


def _checksum(data: bytes) -> bytes:
    return crc32(data).to_bytes(4, "big")


def cached(key: str, compute: Callable[[], Any]) -> Any:
    """What `compute` gave for this key before, or gives now. It must be plain data."""
    path = os.path.join(_folder(), _checksum(key.encode()).hex())
    with suppress(OSError), open(path, "rb") as file:
        checksum, data = file.read(4), file.read()
        if data and checksum == _checksum(data) and (entry := marshal.loads(data))[0] == key:
            return entry[1]
    value = compute()
    data, draft = marshal.dumps((key, value)), f"{path}.{os.getpid()}"
    with suppress(OSError):
        os.makedirs(_folder(), exist_ok=True)
        try:
            with open(draft, "wb") as output:
                output.write(_checksum(data) + data)
            os.replace(draft, path)
        except OSError:
            os.remove(draft)
    return value
