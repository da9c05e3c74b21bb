"""Lets each `mmadL1` fill one half of L0A and L0B while the one before still computes."""

from __future__ import annotations

from pyrepro_opt.analysis.kernel.outlined import vector_callee
from pyrepro_opt.analysis.kernel.program import Compound, Program
from pyrepro_opt.analysis.kernel.turns import is_plain_nest
from pyrepro_opt.analysis.numbers.symbolic import ZERO
from pyrepro_opt.dialects.arith.casts import IndexCast
from pyrepro_opt.dialects.hivm.cube import L0_FLAGS, FromL1, MmadL1
from pyrepro_opt.dialects.hivm.machine import PIPE_ALL, PIPE_M, PIPE_MTE1, chip_of
from pyrepro_opt.dialects.hivm.sync import PipeBarrier, SetFlag, WaitFlag
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.ir.effects import known
from pyrepro_opt.ir.interfaces import Call, Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import I64
from pyrepro_opt.passes.hivm.sync.turns import can_compute, compute
from pyrepro_opt.passes.hivm.sync.writer import Constants


def overlap_matmuls(program: Program, constants: Constants) -> None:
    """Left to itself, the op takes both halves and gives them back, so that no two overlap.

    Instead the flags that guard the halves stay up from the start of the kernel to its end. That
    is safe only if nothing else in the kernel uses L0A and L0B.
    """
    users = {s.op: s for s in program.steps if s.pipe in (PIPE_M, PIPE_MTE1, PIPE_ALL)}
    matmuls = [op for op in users if isinstance(op, MmadL1) and not op.shares_l0]
    flags = program.function.walk(SetFlag)
    is_guarded = any(op.flag[:2] == (PIPE_M, PIPE_MTE1) for op in flags)
    is_repeated = len(users) > 1 or any(step.body.loops for step in users.values())
    if is_guarded or not is_repeated or len(matmuls) < len(users):
        return
    by_loop: dict[tuple[Compound, ...], list[MmadL1]] = {}
    for op in matmuls:
        by_loop.setdefault(users[op].body.loops, []).append(op)
    for loops, ops in by_loop.items():
        done = program.integers.iteration(loops[-1].op) * len(ops) if loops else ZERO
        for index, op in enumerate(ops):
            half, builder = (done + index) % 2, Builder.before(op)
            nest = [loop.op for loop in loops]
            if is_plain_nest(nest) and can_compute(half, nest, program.integers):
                number = compute(builder, half, nest, program.integers)
                turn = builder.create(IndexCast, source=number, result=I64).result
            else:
                turn = constants.of(index % 2)
            events = op.sync_related_args[:4] or [constants.of(-1)] * 4
            op.sync_related_args = [*events, turn, *[constants.of(flag.id) for flag in L0_FLAGS]]
    _keep_up_from(matmuls[0], program.function)


def lend_l0_flags(function: Function) -> None:
    """On a chip whose matmuls wait for these flags without raising them, raises them."""
    matmuls = function.walk(FromL1) if chip_of(function).lends_l0_flags else []
    sets = [op.flag for op in function.walk(SetFlag)] if matmuls else []
    if not matmuls or any((*flag[:2], known(flag.id)) in L0_FLAGS for flag in sets):
        return
    others = [op for op in function.walk(Work) if not isinstance(op, FromL1)]
    has_rivals = any(flag[:2] == L0_FLAGS[0][:2] for op in others for flag in op.inner_flags())
    if not (has_rivals or any(not vector_callee(op) for op in function.walk(Call))):
        _keep_up_from(matmuls[0], function)
        return
    for op in matmuls:  # The others expect the flags to be down.
        assert op.next is not None
        _keep_up(op, op.next)


def _keep_up_from(matmul: Op, function: Function) -> None:
    block = function.regions[0].entry
    first, last = matmul.ancestor_in(block), block.terminator
    assert first is not None
    _keep_up(first, last.previous if isinstance(last.previous, PipeBarrier) else last)


def _keep_up(first: Op, last: Op) -> None:
    for flag in L0_FLAGS:
        Builder.before(first).insert(SetFlag.of(flag, first.location))
        Builder.before(last).insert(WaitFlag.of(flag, last.location))
