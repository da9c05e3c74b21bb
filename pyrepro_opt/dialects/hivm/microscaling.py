"""The 950's product of matrices of 8-bit floats, where each 32 along `k` share a power of two."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyrepro_opt.dialects.hivm.cube import SYNC_ARGS, ins_syntax
from pyrepro_opt.dialects.hivm.dma import Transfer
from pyrepro_opt.dialects.hivm.machine import GLOBAL, PIPE_M, PIPE_MTE1, PIPE_MTE2
from pyrepro_opt.dialects.hivm.work import ARROW, BUFFER, INS_OUTS, Corner, Work, clause, settings
from pyrepro_opt.ir.effects import Effect, Flag, Unknown
from pyrepro_opt.ir.fields import Operand, Operands, OptionalProperty
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import BOOL, Int
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I1, I32, I64, INDEX

SCALED_TOGETHER = 32


class ScaledProduct(Op):
    """A scale is a byte: its power of two, plus 127. Those of `b` have a row for each column."""

    a = Operand(BUFFER)
    b = Operand(BUFFER)
    a_scales = Operand(BUFFER)
    b_scales = Operand(BUFFER)
    a_format = OptionalProperty(Int(I32), key="lhsFormat")
    """For integer elements: 1 is `f8E5M2`, 2 is `f8E4M3FN`, and 3 is pairs of `f4E2M1FN`."""
    b_format = OptionalProperty(Int(I32), key="rhsFormat")


class MmadMxL1(ScaledProduct, Work, name="hivm.hir.mmadmxL1"):
    """Adds the scaled `a` times the scaled `b` to `c`, which starts from zero if the condition
    holds."""

    init_condition = Operand(I1)
    real_m = Operand(INDEX)
    real_k = Operand(INDEX)
    real_n = Operand(INDEX)
    c = Operand(BUFFER)
    sync_related_args = Operands(I64)

    syntax = (
        ins_syntax("a", "b", "a_scales", "b_scales", "init_condition", "real_m", "real_k", "real_n")
        + f"{clause('outs', 'c')}{SYNC_ARGS}{ARROW}"
    )
    output_fields = ("c",)
    input_pipe = PIPE_MTE1
    pipe = PIPE_M

    @property
    def multiply_adds(self) -> tuple[Value, ...]:
        return self.real_m, self.real_k, self.real_n

    @property
    def corners(self) -> Sequence[Corner]:
        return [Corner(self.c, self.real_m, self.real_n)]

    @property
    def has_event_ids(self) -> bool:
        """The vendor's passes give it none, and its releases differ on what they would mean."""
        return any(each.constant_int != -1 for each in self.sync_related_args)

    def effects(self) -> Iterable[Effect]:
        return [*[Unknown()] * self.has_event_ids, *super().effects()]

    def inner_flags(self) -> Iterable[Flag]:
        """It guards L0A and L0B with flags of its own, which it raises and drains."""
        return Flag(PIPE_M, PIPE_MTE1, 6), Flag(PIPE_M, PIPE_MTE1, 7)


class LoadScale(Transfer, name="hivm.hir.load_scale"):
    """Loads scales into L1, in tiles of 16 by 2 that lie row by row."""

    is_transposed = OptionalProperty(BOOL)
    """It marks the scales of `b`, which are moved just as those of `a` are."""

    syntax = f"attr-dict{INS_OUTS}{settings('is_transposed')}{ARROW}"
    pipe = PIPE_MTE2

    def space_for(self, operand: Value, is_written: bool) -> str:
        return "cbuf" if is_written else GLOBAL
