"""Spells out the turns of a multi-buffer, as a select among its addresses."""

from __future__ import annotations

from pyrepro_opt.analysis.kernel.turns import is_plain_nest, turn_of
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.symbolic import ZERO
from pyrepro_opt.dialects.hivm.machine import chip_of
from pyrepro_opt.dialects.hivm.scalar import PointerCast
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.hivm.memory.buffers import forget_multi_buffering
from pyrepro_opt.passes.hivm.sync.counters import read_counter
from pyrepro_opt.passes.hivm.sync.turns import count_turns, pick


def spell_out(op: PointerCast, integers: Integers) -> None:
    loops, turn = integers.loops_around(op.memref.block), turn_of(op, integers)
    slot = (turn or ZERO) % len(op.addrs)
    if loops and turn is None:
        raise op.error("can take turns only in the bodies of 'scf.for' and 'scf.while' loops")
    is_counted = chip_of(op).has_running_counters or not is_plain_nest(loops)
    builder = Builder.before(op)
    fields = {"dynamic_sizes": op.dynamic_sizes, "memref": op.memref.type}
    due = op.addrs if slot.constant is None else [op.addrs[slot.constant]]
    copies = [builder.create(PointerCast, addrs=[each], **fields).memref for each in due]
    forget_multi_buffering(op.memref)
    if copies[1:] and is_counted:
        copies = [pick(builder, read_counter(builder, loops[-1], len(copies)), copies)]
    elif copies[1:]:
        nest = [loop for loop in loops if isinstance(loop, For)]
        copies = [pick(builder, count_turns(builder, nest, len(copies)), copies)]
    op.replace_with(copies)


def spell_out_beyond_the_vendor(function: Function) -> None:
    """Its compiler for the 910B turns no buffer under a `while`, so none may be left to it."""
    integers = Integers()
    for op in () if chip_of(function).has_running_counters else function.walk(PointerCast):
        is_plain = len(op.addrs) == 1 or is_plain_nest(integers.loops_around(op.memref.block))
        if not is_plain and turn_of(op, integers):
            spell_out(op, integers)
