from __future__ import annotations

from pyrepro_opt.analysis.kernel.program import is_kernel
from pyrepro_opt.analysis.kernel.turns import is_variable
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.hivm.machine import lacks_space
from pyrepro_opt.dialects.memref.memory import Allocates
from pyrepro_opt.ir.constraints import ANY_TENSOR
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass


class Bufferize(Pass, name="hivm-bufferize"):
    """Gives a kernel's tensors buffers, in place where it can, and its memrefs address spaces.

    Tensor arguments and results live in global memory. An op that needs them on the chip gets a
    load or a store.
    """

    completed_by = "hivm-inject-sync"

    def run(self, op: Op) -> None:
        kernels = [each for each in host_functions(op) if is_kernel(each) and _is_unplaced(each)]
        if not kernels:
            return
        # Most kernels come with their buffers, and need not pay for these imports.
        from pyrepro_opt.passes.hivm.bufferization.rewriting import give_buffers
        from pyrepro_opt.passes.hivm.bufferization.spaces import give_spaces

        give_spaces(op, {kernel: give_buffers(kernel) for kernel in kernels})


def _is_unplaced(function: Function) -> bool:
    ops, arguments = function.walk(), function.regions[0].entry.arguments
    made = [op.memref for op in ops if isinstance(op, Allocates) and not is_variable(op.memref)]
    return any(lacks_space(each.type) for each in (*arguments, *made)) or any(
        ANY_TENSOR.accepts(each.type)
        for values in (arguments, *[op.results for op in ops])
        for each in values
    )
