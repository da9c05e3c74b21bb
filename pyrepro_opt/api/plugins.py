"""Loads a user's Python. Only a flag or an installed entry point leads here, never the IR."""

from __future__ import annotations

import os
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from types import ModuleType

from pyrepro_opt.ir.diagnostics import UsageError
from pyrepro_opt.ir.loading import importing, plugins

ABORT_ON_CRASH = "PYREPRO_ABORT_ON_CRASH"
"""Set for golden tests, whose `not` tells a crash from a failure only by a signal."""
_PREFIX = "plugin:"


@importing()
def load_plugin(path: str | os.PathLike[str]) -> ModuleType:
    """Runs a file once. The ops, passes and semantics that it declares register themselves."""
    name = f"{_PREFIX}{os.path.realpath(path)}"
    if name not in sys.modules:
        loader = SourceFileLoader(name, os.fspath(path))
        spec = spec_from_loader(name, loader)
        assert spec is not None
        sys.modules[name] = module_from_spec(spec)
        plugins.append(name)
        try:
            loader.exec_module(sys.modules[name])
        except Exception as error:
            del sys.modules[name]
            why = _blame(error) or f"{path}: {type(error).__name__}: {error}"
            raise UsageError(f"cannot load {why}") from error
    return sys.modules[name]


def explain(error: Exception) -> str:
    """An exception that nothing expected: a plug-in's, if it came through one, and else ours."""
    return _blame(error) or f"internal error: {error!r}; PYTHONDEVMODE=1 shows where"


def _blame(error: Exception) -> str | None:
    """The exception, after the last line of a plug-in that it came through."""
    from traceback import walk_tb

    for frame, line in reversed(list(walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__", "").startswith(_PREFIX):
            return f"{frame.f_code.co_filename}: line {line}: {type(error).__name__}: {error}"
    return None
