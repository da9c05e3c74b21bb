"""Finds a pass by name, and imports no other on the way."""

from __future__ import annotations

import os

from pyrepro_opt.ir.diagnostics import UsageError, nearest
from pyrepro_opt.ir.loading import importing, load_module
from pyrepro_opt.ir.registry import load_installed_plugins
from pyrepro_opt.pipeline.base import Pass, declared

_PASSES = "pyrepro_opt.passes"
_FOLDERS = {
    "stream": "iree-stream-",
    "hal": "iree-hal-",
    "util": "iree-util-",
    "hivm": "hivm-",
    "steps": "",
    "common": "",
}
"""A pass lives in the file of its name, less its folder's prefix."""


@importing()
def find_pass(name: str) -> type[Pass] | None:
    if name in declared:
        return declared[name]
    passes = load_module(_PASSES)
    for folder, prefix in _FOLDERS.items():
        stem = name.removeprefix(prefix).replace("-", "_")
        is_candidate = name not in declared and name.startswith(prefix) and stem.isidentifier()
        if is_candidate and os.path.isfile(f"{passes.__path__[0]}/{folder}/{stem}.py"):
            load_module(f"{_PASSES}.{folder}.{stem}")
    return declared.get(name) or all_passes().get(name)


def pass_named(name: str) -> type[Pass]:
    if found := find_pass(name):
        return found
    hint = nearest(name, all_passes()) or "; --list-passes shows them all"
    raise UsageError(f"there is no pass '{name}'{hint}")


@importing()
def all_passes() -> dict[str, type[Pass]]:
    from pkgutil import iter_modules

    for folder in _FOLDERS:
        for module in iter_modules(load_module(f"{_PASSES}.{folder}").__path__):
            load_module(f"{_PASSES}.{folder}.{module.name}")
    load_installed_plugins()
    return dict(sorted(declared.items()))
