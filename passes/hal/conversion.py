from __future__ import annotations

from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.hal.executables import Executable, Variant
from pyrepro_opt.passes.hal.base import ProgramPass, members
from pyrepro_opt.passes.hal.from_stream import commands, queues, resources, structure
from pyrepro_opt.passes.hal.from_stream.converter import Converter
from pyrepro_opt.pipeline import option

__all__ = ["Conversion", "commands", "queues", "resources", "structure"]  # They hold the patterns.


class Conversion(ProgramPass, name="iree-hal-conversion"):
    """Turns resources into buffers, timepoints into fences, and commands into command buffers.

    Commands that are the same in every call go into a `hal.device.memoize`, and take their buffers
    from a table at submission.
    """

    title = "ConvertToHALPass"

    defer_workgroup_counts: bool = option(
        False, "Leaves each count with its export, for a code generator that has yet to run."
    )
    memoize: bool = option(True, "Whether a command buffer may be recorded once for all calls.")

    def run_on(self, module: Module) -> None:
        converter = Converter(module, self.defer_workgroup_counts, self.memoize)
        for op in module.body.entry.ops:
            if not isinstance(op, Module):
                converter.convert(op)
        for executable in () if self.defer_workgroup_counts else members(module, Executable):
            for variant in members(executable, Variant):
                for export in variant.exports():
                    for block in list(export.workgroup_count.blocks):
                        block.erase()
