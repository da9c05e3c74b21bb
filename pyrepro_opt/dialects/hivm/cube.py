"""Matrix products and convolutions. Each spans two pipes: one reads, and the other writes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from pyrepro_opt.dialects.hivm.attributes import DESCALE_MODE, UNIT_FLAG
from pyrepro_opt.dialects.hivm.machine import PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, chip_of
from pyrepro_opt.dialects.hivm.work import (
    ARROW,
    BUFFER,
    Corner,
    Work,
    clause,
    integer_width,
    optional_clause,
    settings,
    shape_of,
    typed_settings,
)
from pyrepro_opt.dialects.tensor.shapes import can_be_equal
from pyrepro_opt.ir.attributes import ArrayAttr
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.declared import Spelled
from pyrepro_opt.ir.effects import Effect, Flag, Index, Signal, Unknown, Wait, known
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalOperand,
    OptionalProperty,
    Property,
    UnitProperty,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import ATTRIBUTE, ArrayOf, Int
from pyrepro_opt.ir.types import I1, I32, I64, INDEX

UNIT_FLAG_SYNTAX = (
    " (`unit_flag_mode` `(` $unit_flag_mode^ `)`)? (`unit_flag_cond` `(` $unit_flag_cond^ `)`)?"
)
SYNC_ARGS = optional_clause("sync_related_args")
L0_FLAGS = Flag(PIPE_M, PIPE_MTE1, 0), Flag(PIPE_M, PIPE_MTE1, 1)
"""Each is up while a half of L0A and L0B is free."""


def ins_syntax(*fields: str, optional: str = "") -> str:
    """The syntax `ins(%a, %b : f32, f32)`, for several fields."""
    values = " `,` ".join([f"${field}" for field in fields])
    types = " `,` ".join([f"type(${field})" for field in fields])
    if optional:
        values, types = f"{values} (`,` ${optional}^)?", f"{types} (`,` type(${optional})^)?"
    return f"attr-dict `ins` `(` {values} `:` {types} `)`"


class UnitFlagged(Work):
    """Unit flags let the hardware hand an accumulator between M and FIX piece by piece."""

    unit_flag_cond = Operands(I1)
    unit_flag_mode = OptionalProperty(ArrayOf(Spelled(UNIT_FLAG, in_full=True)))

    @property
    def accumulator(self) -> Value:
        return self.outputs[0]

    @property
    def uses_unit_flags(self) -> bool:
        return any(mode.startswith("ENABLED") for mode in self.unit_flag_mode or ())

    def unit_flag_effects(self) -> list[Effect]:
        return [Unknown()] if self.uses_unit_flags else []

    def verify(self) -> None:
        super().verify()
        modes, conditions = len(self.unit_flag_mode or ()), len(self.unit_flag_cond)
        if conditions != modes and (conditions or modes > 1):
            raise self.error("needs a unit flag condition for each unit flag mode")


class FromL1(Work):
    """MTE1 reads its operands from L1, and M adds their product to the accumulators in L0C.

    `sync_related_args` is empty, or seven event ids where -1 is none: the two to wait for on
    MTE2 to MTE1 before reading `a` and `b`, the two to set on MTE1 to MTE2 after reading them,
    and three with which the op guards L0A and L0B, which no other op sees.
    """

    a = Operand(BUFFER)
    b = Operand(BUFFER)
    bias = OptionalOperand(BUFFER)
    c = Operand(BUFFER)
    init_condition = Operand(I1)
    sync_related_args = Operands(I64)

    output_fields = ("c",)
    input_pipe = PIPE_MTE1
    pipe = PIPE_M

    def effects(self) -> Iterable[Effect]:
        ids = self.sync_related_args or (-1,) * 4
        for index, read in enumerate(([self.a], [self.b, self.bias] if self.bias else [self.b])):
            if len(ids) > index + 2:
                yield Wait(Flag(PIPE_MTE2, PIPE_MTE1, ids[index]), on=PIPE_MTE1)
            yield from self.reads(read)
            if len(ids) > index + 2:
                yield Signal(Flag(PIPE_MTE1, PIPE_MTE2, ids[index + 2]), on=PIPE_MTE1)
        yield from self.writes()

    @property
    def shares_l0(self) -> bool:
        """Whether it was given a flag for a half of L0A and L0B, which it shares with others."""
        return any(known(id) != -1 for id in self.lent_ids)

    @property
    def lent_ids(self) -> Sequence[Index]:
        if chip_of(self).lends_l0_flags:
            return [flag.id for flag in L0_FLAGS]
        return self.sync_related_args[5:]

    def inner_flags(self) -> Iterable[Flag]:
        return L0_FLAGS


class LocalMmad(UnitFlagged, FromL1):
    a = Operand(BUFFER)
    b = Operand(BUFFER)
    init_condition = Operand(I1)
    real_m = Operand(INDEX)
    real_k = Operand(INDEX)
    real_n = Operand(INDEX)
    c = Operand(BUFFER)
    sync_related_args = Operands(I64)
    unit_flag_cond = Operands(I1)
    bias = OptionalOperand(BUFFER)
    a_transpose = UnitProperty()
    b_transpose = UnitProperty()
    enable_hf32 = UnitProperty(key="enable_HF32")
    enable_i4 = UnitProperty(key="enable_I4")

    syntax = (
        ins_syntax("a", "b", "init_condition", "real_m", "real_k", "real_n", optional="bias")
        + f"{clause('outs', 'c')}{SYNC_ARGS}{UNIT_FLAG_SYNTAX}{ARROW}"
    )
    SYNC_ARG_COUNT: ClassVar[int] = 7

    @property
    def multiply_adds(self) -> tuple[Value, ...]:
        return self.real_m, self.real_k, self.real_n

    @property
    def packs_i4s(self) -> bool:
        """Whether each element of its factors holds two. `real_k` and `real_n` then count pairs."""
        return self.enable_i4 and (integer_width(self.a), integer_width(self.b)) != (4, 4)

    @property
    def corners(self) -> Sequence[Corner]:
        m, k, n = self.multiply_adds
        a = Corner(self.a, k, m) if self.a_transpose else Corner(self.a, m, k)
        b = Corner(self.b, n, k) if self.b_transpose else Corner(self.b, k, n)
        return [Corner(self.c, m, n)] + [a, b] * (not self.enable_i4)

    def effects(self) -> Iterable[Effect]:
        return [*self.unit_flag_effects(), *super().effects()]

    def verify(self) -> None:
        super().verify()
        if len(self.sync_related_args) not in (0, self.SYNC_ARG_COUNT):
            raise self.error(f"needs {self.SYNC_ARG_COUNT} 'sync_related_args', or none")


class MmadL1(LocalMmad, name="hivm.hir.mmadL1"):
    """Adds `a` times `b` to `c`, which starts from the bias or zero if the condition holds."""


class BatchMmadL1(LocalMmad, name="hivm.hir.batchMmadL1"):
    """An `mmadL1` for each index of the first axis."""


class Convolution(FromL1):
    groups = Property(Int(I32))
    padding = Property(ATTRIBUTE)

    syntax = (
        ins_syntax("a", "b", "init_condition", optional="bias")
        + f"{clause('outs', 'c')}{SYNC_ARGS}{ARROW}"
    )
    spatial_rank: ClassVar[int]

    @property
    def paddings(self) -> list[int]:
        """The zeros on either side of each spatial axis."""
        given = self.padding
        sizes = given.items if isinstance(given, ArrayAttr) else (given,) * self.spatial_rank
        return [size.value for size in sizes if isinstance(size, IntegerAttr)]

    def verify(self) -> None:
        super().verify()
        padding, rank = self.padding, self.spatial_rank
        if len(self.paddings) != rank:
            raise self.error(f"needs 'padding' to be an integer or {rank} of them, not {padding}")


class Conv1dL1(Convolution, name="hivm.hir.Conv1dL1"):
    """Convolves `a` with the weights `b` along one axis."""

    spatial_rank = 1


class Conv2dL1(Convolution, name="hivm.hir.Conv2dL1"):
    """Convolves `a` with the weights `b` along two axes."""

    spatial_rank = 2


class Conv3dL1(Convolution, name="hivm.hir.Conv3dL1"):
    """Convolves `a` with the weights `b` along three axes."""

    spatial_rank = 3


def _global_syntax(ins: str, *mixed: str) -> str:
    return (
        f"{ins}{''.join(map(optional_clause, mixed))}{clause('outs', 'c')}"
        f"{typed_settings('tiling_params', *['comm_params'] * bool(mixed), 'bias', 'descale')}"
        " (`a_transpose` $a_transpose^)? (`b_transpose` $b_transpose^)?"
        f"{settings('descale_mode')}{optional_clause('block_sizes')}"
        f"{optional_clause('process_sizes')}"
        f"{typed_settings('swizzle_offset', 'swizzle_direction', 'epilogue_p_tiles')}{ARROW}"
    )


# Inherited fields stand last base first, which is how each op puts its own in the middle.
class _Factors(Work):
    a = Operand(BUFFER)
    b = Operand(BUFFER)


class _Tiled(_Factors):
    tiling_params = OptionalOperand(BUFFER)


class _Fused(_Factors):
    post_vector_func_ins = Operands(BUFFER)


class _Grouped(_Factors):
    tokens_per_expert = Operand(BUFFER)
    post_vector_func_ins = Operands(BUFFER)
    post_vector_func_outs = Operands(BUFFER)


class _Mixed(_Factors):
    workspace_ins = Operands(BUFFER)
    tiling_params = OptionalOperand(BUFFER)
    comm_params = OptionalOperand(BUFFER)


class GlobalMatmul(_Factors):
    """A whole product from and to global memory: `c = descale * (a * b + bias)`."""

    bias = OptionalOperand(BUFFER)
    descale = OptionalOperand(BUFFER)
    block_sizes = Operands(I64)
    process_sizes = Operands(I64)
    swizzle_offset = OptionalOperand(I64)
    swizzle_direction = OptionalOperand(I64)
    epilogue_p_tiles = OptionalOperand(I64)
    c = Operand(BUFFER)
    a_transpose = UnitProperty(key="aTranspose")
    b_transpose = UnitProperty(key="bTranspose")
    descale_mode = OptionalProperty(DESCALE_MODE, key="descaleMode")

    output_fields = ("c",)
    scratch_fields = ("workspace_ins", "post_vector_func_outs")
    input_pipe = PIPE_MTE2
    pipe = PIPE_MTE3
    ranks: ClassVar[dict[str, int]] = {"a": 2, "b": 2, "bias": 1, "descale": 1}

    def verify(self) -> None:
        super().verify()
        for name, rank in self.ranks.items():
            value: Value | None = getattr(self, name)
            if value and len(shape_of(value)) != rank:
                raise self.error(f"needs '{name}' to have rank {rank}, unlike {value.type}")
        for name, value, size in self._vectors():
            if value is None or not can_be_equal(shape_of(value), [size]):
                raise self.error(f"needs a '{name}' of length {size if size >= 0 else '?'}")
        if {len(self.block_sizes), len(self.process_sizes)} - {0, 3}:
            raise self.error("needs three block sizes and three process sizes: m, n and k")
        if self._operands_of(["tiling_params"]) and (self.block_sizes or self.process_sizes):
            raise self.error("cannot have both 'tiling_params' and sizes of its own")

    def _vectors(self) -> Iterator[tuple[str, Value | None, int]]:
        columns = shape_of(self.b)[0 if self.b_transpose else 1]
        if self.bias:
            yield "bias", self.bias, columns
        if self.descale_mode not in (None, "DescaleNull"):
            yield "descale", self.descale, 1 if self.descale_mode == "DescalePerTensor" else columns


class Matmul(GlobalMatmul, _Tiled, name="hivm.hir.matmul"):
    """Multiplies two matrices in global memory."""

    syntax = _global_syntax(ins_syntax("a", "b"))


class MixMatmul(GlobalMatmul, _Mixed, _Fused, name="hivm.hir.mix_matmul"):
    """A `matmul` that hands each tile of its result to a vector function."""

    syntax = _global_syntax(ins_syntax("a", "b"), "post_vector_func_ins", "workspace_ins")


class MixGroupMatmul(GlobalMatmul, _Mixed, _Grouped, name="hivm.hir.mix_group_matmul"):
    """A `mix_matmul` of each expert's weights with its share of the tokens."""

    syntax = _global_syntax(
        ins_syntax("a", "b", "tokens_per_expert"),
        "post_vector_func_ins",
        "post_vector_func_outs",
        "workspace_ins",
    )
    ranks: ClassVar[dict[str, int]] = {**GlobalMatmul.ranks, "a": 3, "tokens_per_expert": 1}
