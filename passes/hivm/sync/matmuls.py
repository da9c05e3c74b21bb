"""Lets each `mmadL1` fill one half of L0A and L0B while the one before still computes."""

from __future__ import annotations

from pyrepro_opt.analysis.kernel.program import Compound, Program
from pyrepro_opt.analysis.kernel.turns import is_plain_nest
from pyrepro_opt.analysis.numbers.symbolic import ZERO
from pyrepro_opt.dialects.arith.casts import IndexCast
from pyrepro_opt.dialects.hivm.cube import L0_FLAGS, MmadL1
from pyrepro_opt.dialects.hivm.machine import PIPE_ALL, PIPE_M, PIPE_MTE1
from pyrepro_opt.dialects.hivm.sync import PipeBarrier, SetFlag, WaitFlag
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
    block = program.function.regions[0].entry
    first, last = matmuls[0].ancestor_in(block), block.terminator
    assert first is not None
    if isinstance(last.previous, PipeBarrier):
        last = last.previous
    for flag in L0_FLAGS:
        Builder.before(first).insert(SetFlag.of(flag, first.location))
        Builder.before(last).insert(WaitFlag.of(flag, last.location))
