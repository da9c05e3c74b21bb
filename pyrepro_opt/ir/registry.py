"""Finds declarations by name, importing a dialect when one of its names is first asked for.

An op is `dialect.op`, a type `!dialect.type`, an attribute `#dialect.attr`, and a directive of
the syntax language `dialect.directive()`.
"""

from __future__ import annotations

import os
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from pyrepro_opt.ir.diagnostics import UsageError
from pyrepro_opt.ir.disk_cache import cached
from pyrepro_opt.ir.loading import importing, load_module, plugins
from pyrepro_opt.ir.vendors import VENDOR_DIALECTS

if TYPE_CHECKING:
    from pyrepro_opt.ir.op import Op

_DIALECTS = "pyrepro_opt.dialects"
_declared: dict[str, Any] = {}
_ready: dict[str, Any] = {}
"""Those whose module no other thread is still importing."""


def register(name: str, declaration: type) -> None:
    if _declared.setdefault(name, declaration) is not declaration:
        raise TypeError(f"{name} is declared twice")


def is_built_in(declaration: type) -> bool:
    return declaration.__module__.startswith(f"{_DIALECTS}.")


def dialect_of(name: str) -> str:
    return name.lstrip("#!").partition(".")[0]


def lookup(name: str) -> Any:
    """The class that declares `name`, or None."""
    if name not in _ready:
        with importing():
            if name not in _declared and (home := _homes(dialect_of(name)).get(name)):
                load_module(home)
            if name not in _declared:
                _load_all(dialect_of(name))
            if name in _declared:
                _ready[name] = _declared[name]
    return _ready.get(name)


def op_named(name: str) -> type[Op]:
    """An op that is known to be declared."""
    declaration: type[Op] | None = lookup(name)
    assert declaration is not None, name
    return declaration


def names_in(dialect: str) -> list[str]:
    """All that a dialect declares. Nothing, if we do not know it."""
    _load_all(dialect)
    return [name for name in list(_declared) if dialect_of(name) == dialect]


def dialects() -> list[str]:
    from pkgutil import iter_modules

    load_installed_plugins()
    built_in = {module.name for module in iter_modules(load_module(_DIALECTS).__path__)}
    return sorted(built_in | {dialect_of(name) for name in list(_declared) if "." in name})


@cache
def _load(dialect: str) -> bool:
    # The name comes from the text, and must only ever reach a module of our own.
    is_ours = dialect.isidentifier() and dialect[0] != "_" and find_spec(f"{_DIALECTS}.{dialect}")
    if is_ours:
        load_module(f"{_DIALECTS}.{dialect}")
    elif dialect and dialect not in VENDOR_DIALECTS:
        load_installed_plugins()
    return bool(is_ours)


@cache
def _files(dialect: str) -> list[str]:
    """Loads a dialect, or its package alone if it is one, and lists that package's files."""
    package = load_module(f"{_DIALECTS}.{dialect}") if _load(dialect) else None
    return sorted(
        name for folder in getattr(package, "__path__", ()) for name in os.listdir(folder)
    )


def _modules(dialect: str) -> list[str]:
    stems = [name.removesuffix(".py") for name in _files(dialect) if name.endswith(".py")]
    return [f"{_DIALECTS}.{dialect}.{s}" for s in stems if s not in ("__init__", "patterns")]


@cache
def _load_all(dialect: str) -> None:
    for module in _modules(dialect):
        load_module(module)


@cache
def _homes(dialect: str) -> dict[str, str]:
    """The module of each name in a dialect's package, as an earlier process found it. It is only
    a hint, which spares a file the import of the ops that it does not use."""

    def found() -> dict[str, str]:
        homes = {name: _declared[name].__module__ for name in names_in(dialect)}
        return {name: home for name, home in homes.items() if home in modules}

    modules = _modules(dialect)
    return cached(str(modules), found) if modules else {}


@cache
@importing()
def load_installed_plugins() -> None:
    """Imports the `pyrepro_opt.plugins` entry points. Finding them is slow, so this waits until
    some name is not one of ours."""
    from importlib.metadata import entry_points

    for entry in entry_points(group="pyrepro_opt.plugins"):
        plugins.append(entry.name)
        try:
            entry.load()
        except Exception as error:
            raise UsageError(f"cannot load the plug-in '{entry.name}': {error!r}") from error


@cache
def load_patterns(dialect: str) -> None:
    """Imports the `patterns` module of a dialect's package. Only canonicalization needs it."""
    if {"patterns", "patterns.py"}.intersection(_files(dialect)):
        load_module(f"{_DIALECTS}.{dialect}.patterns")
