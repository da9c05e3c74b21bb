from __future__ import annotations

from pyrepro_opt.analysis.kernel.footprints import turn_of
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.symbolic import ZERO
from pyrepro_opt.dialects.hivm.scalar import PointerCast
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.hivm.memory.buffers import forget_multi_buffering
from pyrepro_opt.passes.hivm.sync.turns import count_turns, pick
from pyrepro_opt.pipeline import Pass, count


class EnableMultiBuffer(Pass, name="hivm-enable-multi-buffer", on=Function):
    """Turns a `pointer_cast` of several addresses into a select by the number of the iteration."""

    def run(self, function: Function) -> None:
        integers = Integers()
        for op in function.walk(PointerCast):
            if len(op.addrs) > 1:
                _lower(op, integers)
                count("multi-buffers")


def _lower(op: PointerCast, integers: Integers) -> None:
    loops, turn = integers.loops_around(op.memref.block), turn_of(op, integers)
    slot = (turn or ZERO) % len(op.addrs)
    if loops and turn is None:
        raise op.error("can take turns only in a nest of 'scf.for' loops")
    builder = Builder.before(op)
    fields = {"dynamic_sizes": op.dynamic_sizes, "memref": op.memref.type}
    due = op.addrs if slot.constant is None else [op.addrs[slot.constant]]
    copies = [builder.create(PointerCast, addrs=[each], **fields).memref for each in due]
    forget_multi_buffering(op.memref)
    if copies[1:]:
        nest = [loop for loop in loops if isinstance(loop, For)]
        copies = [pick(builder, count_turns(builder, nest, len(copies)), copies)]
    op.replace_with(copies)
