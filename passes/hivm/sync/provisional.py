"""Sync that was placed before the buffers had addresses.

It holds for the kernel as it stands. But the planner lets buffers take turns and share bytes, and
sync that is placed after that is better than this with more added. So such sync is marked, and the
planner takes it out and has it placed again. The two passes then give one plan in either order.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from pyrepro_opt.dialects.hivm.attributes import attribute_of
from pyrepro_opt.dialects.hivm.cube import MmadL1
from pyrepro_opt.dialects.hivm.machine import GLOBAL, space_of
from pyrepro_opt.dialects.hivm.sync import FlagOp, PipeBarrier
from pyrepro_opt.dialects.memref.memory import Allocates
from pyrepro_opt.dialects.scf.branches import If
from pyrepro_opt.ir.attributes import UNIT
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.kinds import IntArray
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.hivm.sync.writer import Constants

_PROVISIONAL = "provisional"
"""On a flag or barrier, a unit. On a matmul, the places of the ids that it was given."""


def unplaced_buffers(function: Function) -> list[Allocates]:
    return [op for op in function.walk(Allocates) if space_of(op.memref.type) not in (None, GLOBAL)]


def has_sync(function: Function) -> bool:
    return any(isinstance(op, FlagOp | PipeBarrier) for op in function.walk())


@contextmanager
def marking(function: Function) -> Iterator[None]:
    """Marks the sync that is added meanwhile, if any on-chip buffer lacks an address."""
    before = {op: _given_ids(op) for op in function.walk()} if unplaced_buffers(function) else None
    yield
    for op in function.walk() if before is not None else ():
        assert before is not None
        if isinstance(op, FlagOp | PipeBarrier) and op not in before:
            op.set_attribute(_PROVISIONAL, UNIT)
        elif new := _given_ids(op) - before.get(op, set()):
            places = sorted(new.union(attribute_of(op, _PROVISIONAL, IntArray()) or ()))
            op.set_attribute(_PROVISIONAL, IntArray().encode(tuple(places)))


def _given_ids(op: Op) -> set[int]:
    ids = op.sync_related_args if isinstance(op, MmadL1) else ()
    return {at for at, id in enumerate(ids) if id.constant_int != -1}


def withdraw(function: Function) -> bool:
    """Takes the marked sync out, with all that only computed its ids. False if there is none."""
    marked = [op for op in function.walk() if _PROVISIONAL in op.attributes]
    used = [value for op in marked for value in op.operands]
    for op in marked:
        if isinstance(op, FlagOp | PipeBarrier):
            parent = op.parent
            op.erase()
            if isinstance(parent, If) and parent.else_block and not parent.results:
                _drop_empty_else(parent)
        elif isinstance(op, MmadL1):
            _take_ids_back(op, function)
    _erase_unused(used)
    return bool(marked)


def _take_ids_back(op: MmadL1, function: Function) -> None:
    kept = _given_ids(op).difference(attribute_of(op, _PROVISIONAL, IntArray()) or ())
    ids = enumerate(op.sync_related_args if kept else ())
    constants = Constants(function)
    op.sync_related_args = [id if at in kept else constants.of(-1) for at, id in ids]
    op.set_attribute(_PROVISIONAL, None)


def _drop_empty_else(branch: If) -> None:
    if (block := branch.else_block) and block.first is block.last:
        block.erase()


def _erase_unused(values: list[Value]) -> None:
    while values:
        op = values.pop().op
        if op and op.block and op.is_pure and not any(each.users for each in op.results):
            values += op.operands
            op.erase()
