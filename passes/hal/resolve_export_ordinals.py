from __future__ import annotations

from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.hal.executables import Export, ExportOrdinal
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.symbols import lookup
from pyrepro_opt.passes.hal.base import ProgramPass, host_ops


class ResolveExportOrdinals(ProgramPass, name="iree-hal-resolve-export-ordinals"):
    """Makes each `hal.executable.export.ordinal` a constant. Linking must come first."""

    def run_on(self, module: Module) -> None:
        for op in host_ops(module, ExportOrdinal):
            export = lookup(op, op.entry_point)
            if not isinstance(export, Export) or export.ordinal is None:
                raise op.error(f"names {op.entry_point}, which is not an export with an ordinal")
            op.replace_with([Builder.before(op).index(export.ordinal)])
