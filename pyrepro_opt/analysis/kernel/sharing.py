"""The on-chip memory in which the cube and the vector cores of a block meet."""

from __future__ import annotations

from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.hivm.attributes import TightlyCoupledBuffer
from pyrepro_opt.dialects.hivm.dma import Fixpipe
from pyrepro_opt.dialects.hivm.machine import CUBE, SUB_BLOCKS_PER_BLOCK, owner_of
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op

__all__ = ["coupling_of", "owners_reached"]


def coupling_of(buffer: Value) -> Attribute | None:
    """The mark by which an allocation in each half of a kernel is one and the same buffer."""
    marks = [each for each in buffer.users if isinstance(each, Mark) and each.src is buffer]
    found = [each for mark in marks for each in mark.attributes.values()]
    return next((each for each in found if isinstance(each, TightlyCoupledBuffer)), None)


def owners_reached(op: Op, space: str, kind: str, sub_block: int) -> range:
    """Whose memory an op on a core of that kind touches, among the cores that have such a one."""
    if owner_of(space) == CUBE:
        return range(1)
    if kind != CUBE:
        return range(sub_block, sub_block + 1)
    is_split = isinstance(op, Fixpipe) and op.dual_dst_mode not in (None, "NO_DUAL")
    return range(SUB_BLOCKS_PER_BLOCK if is_split else 1)
