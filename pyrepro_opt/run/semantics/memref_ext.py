"""Buffers in a workspace, of which each block has an equal share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrepro_opt.dialects.memref.views import memref_type
from pyrepro_opt.dialects.memref_ext import AllocWorkspace
from pyrepro_opt.dialects.tensor.slicing import merged
from pyrepro_opt.run.cores import this_core
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.semantics.hivm.scalar import in_turn
from pyrepro_opt.run.semantics.memref import allocated, within


@semantics(AllocWorkspace)
def alloc_workspace(op: AllocWorkspace, frame: Frame) -> Sequence[Any]:
    type, core = memref_type(op.memref), this_core()
    sizes = frame.all(merged(type.shape, op.dynamic_sizes))
    # Until the cores meet, each vector core works the cube's results out for itself.
    is_alone = core.grid.is_unsplit and core.is_in_order and not core.grid.has_meetings
    if is_alone or not (op.workspace and op.offsets):
        if len(core.grid.functions) > 1:
            raise ValueError("has no offset yet, so the halves of the kernel cannot share it")
        return [allocated(frame.machine, type, sizes, f"the workspace from {op.location}")]
    whole = frame[op.workspace]
    size = whole.byte_size // core.grid.blocks
    start = whole.start + core.block * size
    share = whole._replace(allocation=range(start, start + size), bits=8, dtype=np.dtype("u1"))
    return [within(op, share.laid_out(0, [size], [1]), in_turn(op, op.offsets, frame), sizes)]
