"""Floating-point formats: from Python's floats to bits, back, and to MLIR's text."""

from __future__ import annotations

import math
import struct
from typing import Literal

from pyrepro_opt.ir.tuples import NamedTuple


class FloatFormat(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    bias: int
    special: Literal["ieee", "nan is all ones", "nan is minus zero", "none"] = "ieee"
    signed: bool = True
    explicit_one: bool = False
    """Whether the leading one is stored, as in f80."""

    @property
    def width(self) -> int:
        return self.signed + self.exponent_bits + self.explicit_one + self.fraction_bits

    @property
    def _exponent_shift(self) -> int:
        return self.fraction_bits + self.explicit_one

    @property
    def _sign_bit(self) -> int:
        return 1 << self.exponent_bits + self._exponent_shift

    @property
    def _infinity(self) -> int:
        top_exponent = self._sign_bit - (1 << self._exponent_shift)
        return top_exponent | self.explicit_one << self.fraction_bits

    def exact(self, bits: int) -> tuple[int, int] | None:
        """The magnitude as `significand * 2**exponent`, or None for an infinity or a NaN."""
        magnitude = bits & self._sign_bit - 1
        if (
            (self.special == "ieee" and magnitude >= self._infinity)
            or (self.special == "nan is all ones" and magnitude == self._sign_bit - 1)
            or (self.special == "nan is minus zero" and bits == self._sign_bit)
        ):
            return None
        exponent, fraction = magnitude >> self._exponent_shift, bits % (1 << self.fraction_bits)
        if exponent == 0 and self.fraction_bits:
            return fraction, 1 - self.bias - self.fraction_bits
        return fraction | 1 << self.fraction_bits, exponent - self.bias - self.fraction_bits

    def to_float(self, bits: int) -> float:
        if exact := self.exact(bits):
            try:
                size = math.ldexp(*exact)
            except OverflowError:
                size = math.inf
        else:
            infinite = self.special == "ieee" and bits & self._sign_bit - 1 == self._infinity
            size = math.inf if infinite else math.nan
        return -size if bits & self._sign_bit else size

    def to_bits(self, value: float) -> int:
        """Rounds to nearest, ties to even."""
        if self is _F32 and abs(value) < 3.4e38:
            return int.from_bytes(struct.pack("<f", value), "little")
        sign = self._sign_bit if self.signed and math.copysign(1, value) < 0 else 0
        if math.isfinite(value):
            bits = self._round(abs(value))
            if bits == 0 and self.special == "nan is minus zero":
                return 0
            if bits < self._sign_bit and self.exact(bits):
                return sign | bits
        if self.special == "ieee":
            return sign | self._infinity | math.isnan(value) << self.fraction_bits - 1
        return self._sign_bit if self.special == "nan is minus zero" else sign | self._sign_bit - 1

    def _round(self, size: float) -> int:
        if size == 0:
            return 0
        lowest = 1 - self.bias if self.fraction_bits else -self.bias
        exponent = max(math.frexp(size)[1] - 1, lowest)
        significand = round(math.ldexp(size, self.fraction_bits - exponent))
        if self.explicit_one:
            return (exponent + self.bias) << self._exponent_shift | significand
        # The leading one, and a carry out of the fraction, each add one to the exponent.
        return max(((exponent + self.bias - 1) << self.fraction_bits) + significand, 0)

    def spell(self, bits: int) -> str:
        """Six digits if they read back the same, else all that it takes, else the bits in hex."""
        if exact := self.exact(bits):
            sign = "-" if bits & self._sign_bit else ""
            digits, point = _decimal(*exact, precision=6)
            short = f"{sign}{digits[0]}.{digits[1:]:0<6}e{point - 1:+03}"
            if self.to_bits(float(short)) == bits:
                return short
            precision = 2 + (self.fraction_bits + 1) * 59 // 196
            digits, point = _decimal(*exact, precision)
            if point < -2 or point > min(len(digits) + 3, max(precision, len(digits))):
                return f"{sign}{digits[0]}.{digits[1:] or '0'}E{point - 1:+}"
            if point <= 0:
                return f"{sign}0.{'0' * -point}{digits}"
            if point < len(digits):
                return f"{sign}{digits[:point]}.{digits[point:]}"
        return f"0x{bits:X}"


def _decimal(significand: int, exponent: int, precision: int) -> tuple[str, int]:
    """The digits and the place of the point. Like LLVM, it cuts first and then rounds half up."""
    if significand == 0:
        return "0", 1
    zeros = (significand & -significand).bit_length() - 1
    significand, exponent = significand >> zeros, exponent + zeros
    whole = significand << exponent if exponent > 0 else significand * 5**-exponent
    cut = max(whole.bit_length() - (precision * 196 + 58) // 59, 0) * 59 // 196
    whole //= 10**cut
    excess = max(len(str(whole)) - precision, 0)
    digits = str((whole + 10**excess // 2) // 10**excess)
    return digits.rstrip("0"), len(digits) + excess + cut + min(exponent, 0)


_F32 = FloatFormat(8, 23, 127)
FORMATS = {
    "f4E2M1FN": FloatFormat(2, 1, 1, "none"),
    "f6E2M3FN": FloatFormat(2, 3, 1, "none"),
    "f6E3M2FN": FloatFormat(3, 2, 3, "none"),
    "f8E3M4": FloatFormat(3, 4, 3),
    "f8E4M3": FloatFormat(4, 3, 7),
    "f8E4M3FN": FloatFormat(4, 3, 7, "nan is all ones"),
    "f8E4M3FNUZ": FloatFormat(4, 3, 8, "nan is minus zero"),
    "f8E4M3B11FNUZ": FloatFormat(4, 3, 11, "nan is minus zero"),
    "f8E5M2": FloatFormat(5, 2, 15),
    "f8E5M2FNUZ": FloatFormat(5, 2, 16, "nan is minus zero"),
    "f8E8M0FNU": FloatFormat(8, 0, 127, "nan is all ones", signed=False),
    "bf16": FloatFormat(8, 7, 127),
    "f16": FloatFormat(5, 10, 15),
    "tf32": FloatFormat(8, 10, 127),
    "f32": _F32,
    "f64": FloatFormat(11, 52, 1023),
    "f80": FloatFormat(15, 63, 16383, explicit_one=True),
    "f128": FloatFormat(15, 112, 16383),
}
