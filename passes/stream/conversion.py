from __future__ import annotations

from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.flow.dispatch import Executable, FlowFunc
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.passes.stream.to_tensors import boundary, collectives, structure, work
from pyrepro_opt.passes.stream.to_tensors.converter import Converter
from pyrepro_opt.passes.stream.to_tensors.executables import convert_executable
from pyrepro_opt.passes.stream.to_tensors.variables import convert_globals
from pyrepro_opt.pipeline import Pass, option

__all__ = ["Conversion", "boundary", "collectives"]  # Importing those registers their patterns.


class Conversion(Pass, name="iree-stream-conversion", on=Module):
    """Turns each tensor into a resource and its size, and Flow's ops into `stream.tensor` ops.

    Each op gets the device that it will run on, and a tensor that is on another is transferred.
    """

    title = "ConvertToStreamPass"

    static_sizes: bool = option(
        True, "Whether the size of a statically shaped tensor is stored and passed along too."
    )
    share_initializers: bool = option(
        False, "Whether neighbouring globals get their initial values from one initializer."
    )
    simplify: bool = option(
        False,
        "Whether to share equal sizes, and clone within a device, now as `canonicalize` and `cse`"
        " would later.",
    )

    def run(self, module: Module) -> None:
        ops = module.body.entry.ops
        for nested in ops:
            if isinstance(nested, Module):
                self.run(nested)
        converter = Converter(module, self.static_sizes, self.simplify)
        for op in ops:
            if isinstance(op, Executable):
                convert_executable(op)
            elif isinstance(op, FlowFunc):
                work.convert_declaration(op)
            elif isinstance(op, Function) and op.dialect != "stream":
                structure.convert_function(op, converter)
        convert_globals(module.body.entry, converter, self.share_initializers)
