"""An mlir-opt for asynchronous accelerator IR. docs/guides/library.md describes these names."""

from functools import cache
from typing import TYPE_CHECKING, Any

from pyrepro_opt.ir.attributes import Speller
from pyrepro_opt.ir.loading import load_module

if TYPE_CHECKING:
    from pyrepro_opt.api.arguments import kernel_arguments, read_kernel_arguments
    from pyrepro_opt.api.fixing import fix
    from pyrepro_opt.api.library import compare, load, parse, parse_file, to_text, transform, verify
    from pyrepro_opt.api.linting import lint, write_baseline
    from pyrepro_opt.api.memory import memory_report
    from pyrepro_opt.compile.library import compile_file
    from pyrepro_opt.ir.diagnostics import Diagnostic, IRError, UsageError, listening
    from pyrepro_opt.ir.document import Document
    from pyrepro_opt.ir.graph import Block, Region, Value
    from pyrepro_opt.ir.op import Op
    from pyrepro_opt.ir.rewriter import Builder
    from pyrepro_opt.lint.findings import Finding, Verdict
    from pyrepro_opt.pipeline import Pass, option
    from pyrepro_opt.reducer.library import reduce

__version__ = "0.2.0"
__all__ = [
    "Block", "Builder", "Diagnostic", "Document", "Finding", "IRError", "Op", "Pass", "Region",
    "UsageError", "Value", "Verdict", "compare", "compile_file", "fix", "kernel_arguments", "lint",
    "listening", "load", "memory_report", "option", "parse", "parse_file", "read_kernel_arguments",
    "reduce", "to_text", "transform", "verify", "write_baseline",
]  # fmt: skip

_HOMES = (
    "ir.diagnostics", "ir.graph", "ir.rewriter", "pipeline", "api.library", "lint.findings",
    "api.linting", "api.fixing", "api.arguments", "compile.library", "api.memory",
    "reducer.library",
)  # fmt: skip

# The first import of a subpackage binds its name here, and `lint` is to mean the function.
load_module(f"{__name__}.lint")
del globals()["lint"]


@cache
def _syntax_module() -> Any:
    return load_module(f"{__name__}.text.syntax")


def _show_by_syntax(attribute: Any, out: Any) -> Any:
    return _syntax_module().syntax_of(type(attribute)).show(attribute, out)


Speller.show_by_syntax = _show_by_syntax


def __getattr__(name: str) -> object:
    # Importing the package costs little, so that the commands load only what they use.
    if name in __all__:
        for home in _HOMES:
            found = getattr(load_module(f"{__name__}.{home}"), name, None)
            if found and found.__module__.startswith(__name__):  # Not `functools.reduce`.
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
