from __future__ import annotations

from pyrepro_opt.analysis.kernel.hazards import Hazards
from pyrepro_opt.analysis.kernel.program import Program, is_kernel
from pyrepro_opt.ir.diagnostics import Diagnostic, emit
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.passes.hivm.sync.links import Barrier
from pyrepro_opt.passes.hivm.sync.macros import complete_macros
from pyrepro_opt.passes.hivm.sync.matmuls import overlap_matmuls
from pyrepro_opt.passes.hivm.sync.solver import Solver
from pyrepro_opt.passes.hivm.sync.writer import Constants, Writer
from pyrepro_opt.pipeline import Pass


class InjectSync(Pass, name="hivm-inject-sync", on=Function):
    """Adds the flags and barriers that a kernel lacks, for every trip count.

    It keeps the sync that is there and the order of the work, and leaves host functions alone.
    """

    def run(self, function: Function) -> None:
        if not is_kernel(function):
            return
        constants = Constants(function)
        complete_macros(function, constants)
        program = Program(function)
        solver = Solver(Hazards(program))
        solver.solve()
        Writer(program, constants).write(program.body)
        overlap_matmuls(program, constants)
        for sync in solver.added:
            if isinstance(sync, Barrier) and sync.excuse:
                message = f"all pipes are drained here: {sync.excuse}"
                emit(Diagnostic("remark", (sync.before.op or function).location, message))
