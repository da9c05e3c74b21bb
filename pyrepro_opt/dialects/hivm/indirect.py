"""Loads and stores of single elements of global memory, each at an index of its own."""

from __future__ import annotations

from pyrepro_opt.dialects.hivm.attributes import (
    CACHE_MODIFIER,
    EVICTION_POLICY,
)
from pyrepro_opt.dialects.hivm.machine import GLOBAL
from pyrepro_opt.dialects.hivm.work import (
    ARROW,
    BUFFER,
    Work,
    clause,
)
from pyrepro_opt.ir.constraints import MEMREF, TENSOR, one_of
from pyrepro_opt.ir.fields import Operand, OptionalOperand, OptionalProperty
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import BOOL
from pyrepro_opt.ir.types import I32, I64


def _pairs(*fields: str) -> str:
    return " `,` ".join([f"${field} `:` type(${field})" for field in fields])


_MASK = " (`,` $mask^ `:` type($mask))?"


class _Sparse(Work):
    cache = OptionalProperty(CACHE_MODIFIER)
    evict = OptionalProperty(EVICTION_POLICY)


class GatherLoad(_Sparse, name="hivm.hir.gather_load"):
    """Loads the element of `base` at each index, or `other` where the mask is false."""

    base = Operand(MEMREF)
    indices = Operand(TENSOR)
    burst_len = Operand(one_of(I32, I64))
    mask = OptionalOperand(TENSOR)
    other = OptionalOperand()
    dst = Operand(BUFFER)
    is_volatile = OptionalProperty(BOOL, key="isVolatile")

    has_even_operands = True
    syntax = (
        f"`ins` `(` {_pairs('base', 'indices', 'burst_len')}"
        " (`,` $mask^ `:` type($mask) `,` $other `:` type($other))? `)`"
        f"{clause('outs', 'dst')} attr-dict{ARROW}"
    )

    def verify(self) -> None:
        super().verify()
        self.expect_elements([self.indices], "i32 i64")
        self.expect_one_element([self.base, self.dst, self.other])
        self.expect_one_shape(self.indices, self.dst, self.mask, self.other)


class ScatterStore(_Sparse, name="hivm.hir.scatter_store"):
    """Stores each element at its index in `dst`, where the mask is true."""

    indices = Operand(TENSOR)
    data = Operand(TENSOR)
    burst_len = Operand(one_of(I32, I64))
    mask = OptionalOperand(TENSOR)
    dst = Operand(BUFFER)

    syntax = (
        f"`ins` `(` {_pairs('indices', 'data', 'burst_len')}{_MASK} `)`{clause('outs', 'dst')}"
        f" attr-dict{ARROW}"
    )
    elements = "i32 i64"

    def verify(self) -> None:
        super().verify()
        self.expect_one_element([self.data, self.dst])
        self.expect_one_shape(self.data, self.indices, self.mask)


class IndirectStore(Work, name="hivm.hir.indirect_store"):
    """Stores each element at its offset in `dst`, where the mask is true."""

    dst = Operand(MEMREF)
    offsets = Operand(BUFFER)
    src = Operand(BUFFER)
    mask = OptionalOperand(BUFFER)

    syntax = f"`ins` `(` {_pairs('src', 'offsets')}{_MASK} `)`{clause('outs', 'dst')} attr-dict"

    def space_for(self, operand: Value, is_written: bool) -> str:
        return GLOBAL if is_written else "ub"

    def verify(self) -> None:
        super().verify()
        self.expect_one_element([self.src, self.dst])
        self.expect_one_shape(self.src, self.offsets, self.mask)
