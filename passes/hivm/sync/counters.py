"""Running counters of loops, written as the vendor's compiler for the 950 writes and finds them."""

from __future__ import annotations

from pyrepro_opt.analysis.kernel.turns import counter_in
from pyrepro_opt.dialects.arith.casts import IndexCast
from pyrepro_opt.dialects.arith.integers import AddI, RemUI
from pyrepro_opt.dialects.memref.accesses import Load, Store
from pyrepro_opt.dialects.memref.memory import Alloca
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import I64, INDEX, MemRefType

_LOOP_ID, _COUNTER_FOR = "hivm.multi_buffer_loop_id", "hivm.multi_buffer_counter_for"


def read_counter(builder: Builder, loop: Op, modulus: int) -> Value:
    """An index: the loop's running count, modulo a number. The builder is in the loop's body."""
    count = builder.create(Load, memref=_cell_of(loop), indices=[builder.index(0)], result=I64)
    divisor = builder.constant(IntegerAttr(modulus, I64))
    residue = builder.create(RemUI, lhs=count.result, rhs=divisor, result=I64).result
    return builder.create(IndexCast, source=residue, result=INDEX).result


def _cell_of(loop: Op) -> Value:
    function = loop.ancestor(Function)
    assert function is not None
    entry, body = function.regions[0].entry, loop.regions[-1].entry
    cells = [op for op in entry.ops if isinstance(op, Alloca) and _COUNTER_FOR in op.attributes]
    for cell in cells:
        counter = counter_in(cell.memref)
        if counter and counter.loop is loop and _is_at_the_end(counter.step):
            return cell.memref
    ids = [op.attributes.get(key) for op in function.walk() for key in (_LOOP_ID, _COUNTER_FOR)]
    last = max([each.value for each in ids if isinstance(each, IntegerAttr)], default=-1)
    top = Builder(entry, loop.ancestor_in(entry), loop.location)
    cell, zero = top.create(Alloca, memref=MemRefType((1,), I64)), top.index(0)
    cell.set_attribute(_COUNTER_FOR, IntegerAttr(last + 1, I64))
    loop.set_attribute(_LOOP_ID, IntegerAttr(last + 1, I64))
    top.create(Store, value=top.constant(IntegerAttr(0, I64)), memref=cell.memref, indices=[zero])
    one, end = top.constant(IntegerAttr(1, I64)), Builder.before(body.terminator)
    head = Builder(body, body.first, loop.location)
    count = head.create(Load, memref=cell.memref, indices=[zero], result=I64).result
    raised = end.create(AddI, lhs=count, rhs=one, result=I64).result
    end.create(Store, value=raised, memref=cell.memref, indices=[zero])
    return cell.memref


def _is_at_the_end(step: Op) -> bool:
    """Whether no multi-buffer can follow it in its iteration, and so read the next one's count."""
    op = step.next
    while op and not (op.results or op.regions):
        op = op.next
    return op is None
