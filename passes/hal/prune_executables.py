from __future__ import annotations

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.hal.executables import Executable, ExecutableCreate, Variant
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import references
from pyrepro_opt.passes.hal.base import ProgramPass, members
from pyrepro_opt.pipeline import count

Path = tuple[str, ...]


class PruneExecutables(ProgramPass, name="iree-hal-prune-executables"):
    """Removes the private executables that nothing names, and their unused variants and exports.

    Exports stay if they may be dispatched by ordinal: if none is named, or their variant is loaded.
    """

    def run_on(self, module: Module) -> None:
        outside = [op for op in module.body.entry.ops if not isinstance(op, Executable)]
        users = [op for each in outside for op in each.walk()]
        paths = {name.path for op in users for name in references(op)}
        named = {path[:length] for path in paths for length in range(1, len(path) + 1)}
        loaded = {op.executable_target.path for op in users if isinstance(op, ExecutableCreate)}
        for executable in members(module, Executable):
            if executable.is_public:
                continue
            name = executable.sym_name
            if (name,) not in named:
                _remove(executable)
                continue
            variants = {(name, each.sym_name): each for each in members(executable, Variant)}
            for path, variant in variants.items() if named.intersection(variants) else ():
                if path not in named:
                    _remove(variant)
                elif path not in loaded:
                    _prune_exports(variant, path, named)


def _prune_exports(variant: Variant, path: Path, named: set[Path]) -> None:
    exports = {export.sym_name: export for export in variant.exports()}
    used = [name for name in exports if (*path, name) in named]
    kept = set(closure(used, lambda name: [exports[name].condition_fallback]) or exports)
    for name, export in exports.items():
        if name not in kept:
            _remove(export)


def _remove(op: Op) -> None:
    count(f"removed {op.name}")
    op.erase()
