"""Compiles regular expressions, and keeps the result for the next process."""

from __future__ import annotations

import re
import sys
from functools import cache
from importlib import import_module
from typing import Any

from pyrepro_opt.ir.disk_cache import cached

_FIRST_UNTRIED = (3, 14)
"""`re` has no public way to save a pattern. Its inner parts are used only where they were tested,
and spare a short call 5% of its time."""


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Every pattern with a possessive group comes through here."""
    pattern = rewinding(pattern) if sys.version_info < (3, 11, 5) else pattern
    if sys.version_info >= _FIRST_UNTRIED or sys.implementation.name != "cpython":
        return re.compile(pattern, re.ASCII)
    program = cached(f"{sys.version}{pattern}", lambda: _program(pattern))
    made: re.Pattern[str] = import_module("_sre").compile(pattern, *program)
    return made


def _program(pattern: str) -> tuple[Any, ...]:
    """What the engine takes beside the pattern, as plain data."""
    whole, flags = re.compile(pattern, re.ASCII), re.ASCII.value
    code = import_module("re._compiler")._code(
        import_module("re._parser").parse(pattern, flags), flags
    )
    names = {number: name for name, number in whole.groupindex.items()}
    by_number = tuple(map(names.get, range(whole.groups + 1)))
    return int(whole.flags), [*map(int, code)], whole.groups, dict(whole.groupindex), by_number


def rewinding(pattern: str) -> str:
    """Before Python 3.11.5, as on Debian 12, a possessive group keeps what its last, failed try
    consumed (CPython's gh-100061). A last alternative that never matches gives that back."""
    return re.sub(r"(?s)(\\.)|(?=\)[*+?]\+)", lambda match: match[1] or "|(?!)", pattern)
