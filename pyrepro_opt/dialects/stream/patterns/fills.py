"""Splats and fills, and the constants, copies and updates that come down to one."""

from __future__ import annotations

from pyrepro_opt.dialects.stream.async_ops import (
    AsyncAlloca,
    AsyncClone,
    AsyncConstant,
    AsyncFill,
    AsyncSlice,
    AsyncSplat,
    AsyncUpdate,
)
from pyrepro_opt.dialects.stream.families import writes_for_caller
from pyrepro_opt.dialects.stream.tensor import TensorSplat
from pyrepro_opt.dialects.stream.types import FILL_PATTERN
from pyrepro_opt.dialects.util.integers import is_aligned
from pyrepro_opt.ir.constants import DenseAttr, FloatAttr, IntegerAttr, wrap
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import pattern
from pyrepro_opt.ir.rewriter import Rewriter
from pyrepro_opt.ir.types import I8, I16, I32, I64, INDEX, bit_width

_TYPES = {1: I8, 2: I16, 4: I32, 8: I64}


def _unit(data: bytes) -> bytes:
    """The shortest pattern that repeats to the same bytes."""
    while len(data) > 1 and data[: (half := len(data) // 2)] == data[half:]:
        data = data[:half]
    return data


def _bytes(value: Value) -> bytes | None:
    constant = value.constant
    number = constant.bits if isinstance(constant, FloatAttr) else value.constant_int
    if number is None or value.type is INDEX or bit_width(value.type) not in (8, 16, 32, 64):
        return None
    return number.to_bytes(9, "little", signed=True)[: (bit_width(value.type) or 0) // 8]


def _scalar(rewriter: Rewriter, data: bytes) -> Value:
    type = _TYPES[len(data)]
    return rewriter.constant(IntegerAttr(wrap(int.from_bytes(data, "little"), type), type))


def _width(value: Value) -> int:
    data = _bytes(value)
    return len(_unit(data)) if data else (bit_width(value.type) or 0) // 8


def _is_in_step(offset: Value, value: Value) -> bool:
    """Whether a pattern that starts at the offset lines up with one that starts at zero."""
    return is_aligned(offset, _width(value), {})


@pattern(AsyncSplat, AsyncFill, TensorSplat)
def narrow_pattern(op: AsyncSplat | AsyncFill | TensorSplat, rewriter: Rewriter) -> bool:
    data = _bytes(op.value)
    if not data or _unit(data) == data:
        return False
    op.value = _scalar(rewriter, _unit(data))
    return True


@pattern(AsyncConstant)
def constant_to_splat(op: AsyncConstant, rewriter: Rewriter) -> bool:
    value = op.value
    if not isinstance(value, DenseAttr) or not value.is_splat:
        return False
    if not FILL_PATTERN.accepts(value.type.element):
        return False
    return rewriter.become(
        op,
        AsyncSplat,
        affinity=op.affinity,
        await_timepoint=op.await_timepoint,
        value=_scalar(rewriter, value.data),
        result_size=op.result_size,
        result=op.result.type,
    )


@pattern(AsyncClone, AsyncSlice)
def splat_in_place_of_copy(op: AsyncClone | AsyncSlice, rewriter: Rewriter) -> bool:
    splat = op.source.op
    if not isinstance(splat, AsyncSplat):
        return False
    if isinstance(op, AsyncSlice) and not _is_in_step(op.source_offset, splat.value):
        return False
    again = rewriter.insert(splat.clone())
    again.result_size, again.affinity = op.result_size, op.affinity or splat.affinity
    again.result.set_type(op.result.type)
    rewriter.replace(op, again.results)
    return True


@pattern(AsyncFill)
def fill_of_all_to_splat(op: AsyncFill, rewriter: Rewriter) -> bool:
    """Only where the target is made for it: any other may be memory that someone else holds."""
    made = op.target.op
    if op.target_length is not op.target_size or len(op.target.users) > 1:
        return False
    if not isinstance(made, AsyncAlloca | AsyncSplat | AsyncClone | AsyncSlice):
        return False
    return rewriter.become(
        op,
        AsyncSplat,
        affinity=op.affinity,
        await_timepoint=made.await_timepoint if isinstance(made, AsyncSplat) else None,
        value=op.value,
        result_size=op.target_size,
        result=op.result.type,
    )


@pattern(AsyncFill)
def drop_fill_of_same_splat(op: AsyncFill, rewriter: Rewriter) -> bool:
    splat = op.target.op
    if not isinstance(splat, AsyncSplat) or splat.value is not op.value:
        return False
    if len(op.target.users) > 1 or not _is_in_step(op.target_offset, op.value):
        return False
    rewriter.replace(op, [op.target])
    return True


@pattern(AsyncFill)
def merge_adjacent_fills(op: AsyncFill, rewriter: Rewriter) -> bool:
    first = op.target.op
    if not isinstance(first, AsyncFill) or first.value is not op.value or len(op.target.users) > 1:
        return False
    low, high = (first, op) if first.target_end is op.target_offset else (op, first)
    if low.target_end is not high.target_offset or first.affinity is not op.affinity:
        return False
    if writes_for_caller(first):  # Another import of that buffer may be read in between.
        return False
    length = rewriter.sum(low.target_length, high.target_length)
    op.target_offset, op.target_end = low.target_offset, high.target_end
    op.target, op.target_length = first.target, length
    return True


@pattern(AsyncUpdate)
def update_from_splat_to_fill(op: AsyncUpdate, rewriter: Rewriter) -> bool:
    splat = op.update.op
    if not isinstance(splat, AsyncSplat) or splat.awaited:
        return False
    if not is_aligned(op.target_offset, (bit_width(splat.value.type) or 0) // 8, {}):
        return False  # A device fills only at a multiple of the pattern's width.
    return rewriter.become(
        op,
        AsyncFill,
        affinity=op.affinity,
        **op.target_fields(),
        target_length=op.update_size,
        value=splat.value,
    )
