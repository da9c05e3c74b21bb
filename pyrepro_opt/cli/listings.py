"""What `--list-passes`, `--show-dialects` and `--dump-grammar` print."""

from __future__ import annotations

from types import SimpleNamespace

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.diagnostics import UsageError, nearest
from pyrepro_opt.pipeline.base import spelled
from pyrepro_opt.pipeline.registry import all_passes
from pyrepro_opt.text.syntax import syntax_of


def listing(flags: SimpleNamespace) -> str:
    if flags.show_dialects:
        return f"Available Dialects: {','.join(registry.dialects())}\n"
    return _passes() if flags.list_passes else _grammar(flags.dump_grammar, flags.mlir_flavor)


def _passes() -> str:
    lines = []
    for name, kind in all_passes().items():
        summary = (kind.__doc__ or "").strip().partition("\n\n")[0]
        lines.append(f"--{name}\n    {' '.join(summary.split())}\n")
        for key, field in kind.options().items():
            lines.append(f"      {key}={spelled(field.default)}: {field.help}\n")
    return "".join(lines)


def _grammar(name: str, flavor: str | None) -> str:
    kind = registry.lookup(name)
    if not hasattr(kind, "syntax"):
        hint = nearest(name, registry.names_in(registry.dialect_of(name)))
        raise UsageError(f"there is no op '{name}'{hint}")
    if kind.syntax is None:
        raise UsageError(f"'{name}' has only the generic form")
    syntax = syntax_of(kind, older=flavor == "older")
    return f"// {name} {' '.join(syntax.text.split())}\n{syntax.grammar}"
