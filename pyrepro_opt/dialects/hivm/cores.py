"""Which core does what in a mixed kernel that is still one function.

This is how the vendor's `-hivm-split-mix-kernel` shares the ops out.
"""

from __future__ import annotations

from pyrepro_opt.dialects.hivm import machine
from pyrepro_opt.dialects.hivm.attributes import CORE_TYPE, FUNC_CORE_TYPE, attribute_of
from pyrepro_opt.dialects.hivm.dma import Load
from pyrepro_opt.dialects.hivm.sync import FlagOp, PeerFlagOp, PipeBarrier
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.ir.effects import Read, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op

CORES = machine.CUBE, machine.VECTOR
_OWNERS = {
    **dict.fromkeys((machine.PIPE_M, machine.PIPE_MTE1, machine.PIPE_FIX), machine.CUBE),
    **dict.fromkeys((machine.PIPE_V, machine.PIPE_MTE3), machine.VECTOR),
}
"""Both kinds of core have the other pipes."""


def is_unsplit(function: Op) -> bool:
    return attribute_of(function, "hivm.func_core_type", FUNC_CORE_TYPE) == "MIX"


def cores_of(op: Op) -> tuple[str, ...]:
    """The kinds of core that run it: as it says itself, or by its pipes, or by its memories."""
    said = op.tcore_type if isinstance(op, PeerFlagOp) else None
    said = op.core_type if isinstance(op, Load) and op.core_type in CORES else said
    said = said or attribute_of(op, "hivm.tcore_type", CORE_TYPE)
    if said in CORES:
        return (said,)
    found = {_OWNERS[pipe] for pipe in _pipes(op) if pipe in _OWNERS} or _memory_owners(op)
    return tuple(found) if len(found) == 1 else CORES


def _pipes(op: Op) -> tuple[str | None, ...]:
    if isinstance(op, FlagOp):
        return op.set_pipe, op.wait_pipe
    return (op.pipe,) if isinstance(op, PipeBarrier | Work) else ()


def _memory_owners(op: Op) -> set[str]:
    buffers = [effect.buffer for effect in op.effects() if isinstance(effect, Read | Write)]
    spaces = [machine.space_of(each.type) for each in buffers if isinstance(each, Value)]
    return {machine.owner_of(space) for space in spaces if space and space != machine.GLOBAL}
