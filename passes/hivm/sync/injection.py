"""Takes one function through the solver, and writes the sync into it."""

from __future__ import annotations

from pyrepro_opt.analysis.kernel.hazards import Hazards
from pyrepro_opt.analysis.kernel.program import Program
from pyrepro_opt.dialects.hivm.cores import CORES, is_unsplit
from pyrepro_opt.ir.diagnostics import Diagnostic, emit
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.passes.hivm.sync.links import AddedBarrier
from pyrepro_opt.passes.hivm.sync.macros import complete_macros
from pyrepro_opt.passes.hivm.sync.matmuls import lend_l0_flags, overlap_matmuls
from pyrepro_opt.passes.hivm.sync.provisional import marking
from pyrepro_opt.passes.hivm.sync.selects import spell_out_beyond_the_vendor
from pyrepro_opt.passes.hivm.sync.solver import Solver
from pyrepro_opt.passes.hivm.sync.writer import Constants, Writer


def add_sync(function: Function) -> None:
    spell_out_beyond_the_vendor(function)
    constants = Constants(function)
    complete_macros(function, constants)
    with marking(function):
        lend_l0_flags(function)
        for core in CORES if is_unsplit(function) else (None,):
            _solve(Program(function, core=core), constants)


def _solve(program: Program, constants: Constants) -> None:
    solver = Solver(Hazards(program))
    solver.solve()
    Writer(program, constants).write(program.body)
    overlap_matmuls(program, constants)
    for sync in solver.added:
        if isinstance(sync, AddedBarrier) and sync.excuse:
            message = f"all pipes are drained here: {sync.excuse}"
            emit(Diagnostic("remark", (sync.before.op or program.function).location, message))
