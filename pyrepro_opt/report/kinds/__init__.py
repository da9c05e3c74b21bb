"""One file a report, named as its flag is. Each has `describe(request) -> Report`."""

from __future__ import annotations

from collections.abc import Callable
from pkgutil import iter_modules

from pyrepro_opt.ir.diagnostics import UsageError
from pyrepro_opt.ir.loading import load_module
from pyrepro_opt.report.content import Report
from pyrepro_opt.report.request import Request


def report_named(name: str) -> Callable[[Request], Report]:
    modules = {each.name.replace("_", "-"): each.name for each in iter_modules(__path__)}
    if name not in modules:
        raise UsageError(f"there is no report '{name}'; there is {', '.join(sorted(modules))}")
    describe: Callable[[Request], Report] = load_module(f"{__name__}.{modules[name]}").describe
    return describe
