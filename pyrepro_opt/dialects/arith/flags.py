"""The flags that arithmetic can carry."""

from __future__ import annotations

from pyrepro_opt.ir.declared import Wrapped
from pyrepro_opt.ir.fields import Property
from pyrepro_opt.ir.kinds import BitEnum, Enum
from pyrepro_opt.ir.op import Op

FAST_FLAGS = BitEnum(
    {"none": 0, "reassoc": 1, "nnan": 2, "ninf": 4, "nsz": 8, "arcp": 16, "contract": 32,
     "afn": 64, "fast": 127},
    ",",
)  # fmt: skip
FASTMATH = Wrapped("#arith.fastmath", FAST_FLAGS)
OVERFLOW_FLAGS = BitEnum({"none": 0, "nsw": 1, "nuw": 2}, ", ")
OVERFLOW = Wrapped("#arith.overflow", OVERFLOW_FLAGS)
ROUNDING = Enum("to_nearest_even downward upward toward_zero to_nearest_away")

FASTMATH_SYNTAX = "(`fastmath` `` $fastmath^)?"
OVERFLOW_SYNTAX = "(`overflow` `` $overflow_flags^)?"
ROUNDING_SYNTAX = f"($roundingmode^)? {FASTMATH_SYNTAX}"


class WithFastMath(Op):
    fastmath = Property(FASTMATH, default=0)
