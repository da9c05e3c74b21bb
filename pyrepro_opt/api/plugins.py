"""Loads a user's Python. Only a flag or an installed entry point leads here, never the IR."""

from __future__ import annotations

import os
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from types import ModuleType

from pyrepro_opt.ir.diagnostics import UsageError


def load_plugin(path: str | os.PathLike[str]) -> ModuleType:
    """Runs a file once. The ops, passes and semantics that it declares register themselves."""
    name = f"plugin:{os.path.realpath(path)}"
    if name not in sys.modules:
        loader = SourceFileLoader(name, os.fspath(path))
        spec = spec_from_loader(name, loader)
        assert spec is not None
        sys.modules[name] = module_from_spec(spec)
        try:
            loader.exec_module(sys.modules[name])
        except Exception as error:
            del sys.modules[name]
            raise UsageError(f"cannot load {path}: {describe_failure(error, path)}") from error
    return sys.modules[name]


def describe_failure(error: Exception, path: str | os.PathLike[str]) -> str:
    """An exception from a user's file, with the line there that it came through."""
    from traceback import extract_tb

    lines = [f.lineno for f in extract_tb(error.__traceback__) if f.filename == os.fspath(path)]
    return f"{f'line {lines[-1]}: ' if lines else ''}{type(error).__name__}: {error}"
