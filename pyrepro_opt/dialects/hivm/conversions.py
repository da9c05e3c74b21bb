"""Which conversions the 910B's vector unit has, and how each can round."""

from __future__ import annotations

from functools import cache

from pyrepro_opt.ir.types import F16, F32

_CASTS = """
    f32 > f32 bf16 i8 i16 i32 i64: rint round floor ceil trunc
    f32 > f16: rint round floor ceil trunc odd
    f16 > i4 i8 ui8 i16 i32: rint round floor ceil trunc
    f16 > f32: rint round floor trunc
    f16 > f16: floor ceil
    bf16 > i32: rint round floor ceil trunc
    bf16 > f32: rint round
    bf16 > bf16: floor ceil
    i1 > f16 bf16 f32: rint trunc
    i1 > i8 i16 ui16 i32 ui32: rint
    i4 > f16 i8: rint
    i8 > f16: rint trunc
    i8 > i1 i16 i32: rint
    ui8 > f16: rint
    i16 > f16: rint round floor ceil trunc
    i16 > f32: rint trunc
    i16 > i1 i32: rint
    i16 > i8: truncwithoverflow
    i32 > f32: rint round floor ceil trunc
    i32 > i1 i64: rint
    i32 > i16: rint truncwithoverflow
    i32 > i8: truncwithoverflow
    i64 > f32: rint round floor ceil trunc
    i64 > i32: rint truncwithoverflow
"""


@cache
def round_modes() -> dict[tuple[str, ...], list[str]]:
    """How the hardware can round, by the two element types."""
    rows = [row.replace(">", ":").split(":") for row in _CASTS.strip().splitlines()]
    return {(src.strip(), dst): modes.split() for src, dsts, modes in rows for dst in dsts.split()}


DETOURS = {
    ("f32", "i8"): F16,
    ("i4", "i8"): F16,
    ("i1", "i8"): F16,
    ("i8", "i1"): F16,
    ("i16", "i1"): F16,
    ("i32", "i1"): F32,
}


def can_convert(source: str, target: str, mode: str) -> bool:
    return mode in round_modes().get((source, target), [])
