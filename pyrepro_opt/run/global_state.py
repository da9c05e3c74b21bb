"""The globals whose contents mean the same in every version of a program.

Passes rename, split, pack and remove globals, so in general only later calls can tell whether they
are right. But a mutable global that keeps its name and its size, and that some code still reads,
must keep its contents too. Comparing those finds faults that a few calls would not bring out.
"""

from __future__ import annotations

import numpy as np

from pyrepro_opt.dialects.hal.queues import Submission
from pyrepro_opt.dialects.memref import memory
from pyrepro_opt.dialects.stream.regions import CmdExecute
from pyrepro_opt.dialects.util import globals as variables
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import IndexType, ShapedType, bit_width, element_of
from pyrepro_opt.numerics.arrays import Array, as_array
from pyrepro_opt.run.extents import Extent
from pyrepro_opt.run.interpreter import Machine
from pyrepro_opt.run.semantics.memref import memref_globals
from pyrepro_opt.run.semantics.util import Globals


def has_state(root: Op) -> bool:
    """Whether one call can leave something for the next."""
    return any(
        op.is_mutable if isinstance(op, variables.Global) else not op.is_constant
        for op in root.walk()
        if isinstance(op, variables.Global | memory.Global)
    )


def is_allocated(root: Op) -> bool:
    """If so, a global's buffer may hold other things too, wherever the plan has put them."""
    return any(isinstance(op, CmdExecute | Submission) for op in root.walk())


def contents_of_globals(machine: Machine) -> dict[str, Array]:
    """By name, while the device is idle. A resource or a buffer gives raw bytes."""
    found = {
        op.symbol_name or "": memref.array().copy()
        for op, memref in machine.state(memref_globals).items()
    }
    read = {
        op.target()
        for op in machine.root.walk(variables.GlobalAccess)
        if not isinstance(op, variables.GlobalStore)
    }
    for variable in machine.root.walk(variables.Global):
        type = variable.global_type
        # An index is likely an offset or a size that a pass has chosen.
        if not variable.is_mutable or isinstance(type, IndexType):
            continue
        if variable in read or variable.is_public:
            try:
                value = machine.state(Globals)[variable]
            except ValueError:  # Its initial value was elided, and no call has needed it.
                continue
            if isinstance(value, Extent) and not value.buffer.freed:
                found[variable.sym_name] = value.unchecked.view("V1").copy()
            elif value is not None and (isinstance(type, ShapedType) or bit_width(type)):
                found[variable.sym_name] = np.array(as_array(value, element_of(type)))
    return found
