"""Arithmetic on integers. It wraps around, and each op says how it reads the sign."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar

from pyrepro_opt.dialects.arith.constant import filled, number_of, numbers_in, uniform, uniform_int
from pyrepro_opt.dialects.arith.flags import OVERFLOW, OVERFLOW_FLAGS, OVERFLOW_SYNTAX
from pyrepro_opt.dialects.arith.scalar import INTEGERS, Scalar, booleans_like, width_of
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.fields import Operand, Property, Result, UnitProperty
from pyrepro_opt.ir.formulas import N, Terms
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Fallible


class IntegerBinary(Scalar):
    lhs = Operand(Like("result"))
    rhs = Operand(Like("result"))
    result = Result(INTEGERS)

    syntax = "$lhs `,` $rhs attr-dict `:` type($result)"
    domain = "integers"

    neutral: ClassVar[int | None] = None
    """The right operand that leaves the left one as it is."""
    absorbing: ClassVar[int | None] = None
    """The right operand that is the result, whatever the left one."""
    is_idempotent: ClassVar[bool] = False
    cancels_itself: ClassVar[bool] = False
    """Whether it gives zero for equal operands."""

    def special_operands(self) -> tuple[int | None, int | None]:
        """The neutral and the absorbing one."""
        return self.neutral, self.absorbing

    def simplified(self) -> Value | Attribute | None:
        lhs, rhs = self.operands
        if lhs is rhs and (self.is_idempotent or self.cancels_itself):
            return lhs if self.is_idempotent else filled(lhs.type, 0)
        if known := uniform(rhs.constant):
            for number, result in zip(self.special_operands(), (lhs, rhs), strict=True):
                if number is not None and known is number_of(number, known.type):
                    return result
        return self.undone(lhs, rhs)

    def undone(self, lhs: Value, rhs: Value) -> Value | Attribute | None:
        """The result, if the op only undoes or repeats what made its operands."""
        return None

    def from_unsigned(self, term: N, terms: Terms[N]) -> N:
        """The signed reading of a result that was worked out on unsigned operands."""
        is_natural = all(terms.of(each).low >= 0 for each in self.operands)
        return term if is_natural else terms.truncated(term, self.result)


def _parts(term: N, terms: Terms[N]) -> tuple[N, N]:
    """How far it is above zero, and how far below. Dividing each rounds towards zero."""
    return terms.maximum(term, terms.of(0)), terms.maximum(-term, terms.of(0))


def _other_operand(value: Value, kind: type[IntegerBinary], operand: Value) -> Value | None:
    """`x`, if `value` is `kind(x, operand)` or can be read as that."""
    if not isinstance(op := value.op, kind):
        return None
    if op.rhs is operand:
        return op.lhs
    return op.rhs if op.is_commutative and op.lhs is operand else None


class Overflowing(IntegerBinary):
    overflow_flags = Property(OVERFLOW, default=0, key="overflowFlags")

    syntax = f"$lhs `,` $rhs {OVERFLOW_SYNTAX} attr-dict `:` type($result)"


class MaybeExact(IntegerBinary):
    is_exact = UnitProperty(key="isExact", only="newer")

    syntax = "$lhs `,` $rhs (`exact` $is_exact^)? attr-dict `:` type($result)"
    older_syntax = IntegerBinary.syntax


class Shift(IntegerBinary):
    neutral = 0

    def folds_to(self, operands: Sequence[Attribute], result: Attribute) -> bool:
        return all(0 <= distance < width_of(self.result) for distance in numbers_in(operands[1]))

    def scale(self, terms: Terms[N]) -> int | None:
        """The power of two that it shifts by, if that is known and the shift is defined."""
        bits = terms.of(self.rhs).constant
        return 1 << bits if bits is not None and 0 <= bits < width_of(self.result) else None


class Divides(IntegerBinary, Fallible):
    precondition = "no divisor is zero"

    def fails(self, constant: Callable[[Value], int | None]) -> bool | None:
        divisor = uniform_int(self.rhs)
        divisor = constant(self.rhs) if divisor is None else divisor
        return None if divisor is None else divisor == 0


class Remainder(Divides):
    cancels_itself = True

    def undone(self, lhs: Value, rhs: Value) -> Attribute | None:
        return filled(lhs.type, 0) if uniform_int(rhs) == 1 else None


class Extremum(IntegerBinary):
    is_commutative = True
    is_idempotent = True

    @property
    def lowest_signed(self) -> int:
        return -1 << width_of(self.result) - 1


class AddI(Overflowing, name="arith.addi"):
    """The sum."""

    is_commutative = is_increasing = True
    neutral = 0

    def undone(self, lhs: Value, rhs: Value) -> Value | None:
        return _other_operand(lhs, SubI, rhs) or _other_operand(rhs, SubI, lhs)

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.signed(self.lhs) + terms.signed(self.rhs)


class SubI(Overflowing, name="arith.subi"):
    """The difference."""

    neutral = 0
    cancels_itself = True

    def undone(self, lhs: Value, rhs: Value) -> Value | None:
        if isinstance(inner := rhs.op, SubI) and inner.lhs is lhs:
            return inner.rhs
        return _other_operand(lhs, AddI, rhs)

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.signed(self.lhs) - terms.signed(self.rhs)


class MulI(Overflowing, name="arith.muli"):
    """The low half of the product."""

    is_commutative = is_increasing = True
    neutral = 1
    absorbing = 0

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.signed(self.lhs) * terms.signed(self.rhs)


class DivSI(MaybeExact, Divides, name="arith.divsi"):
    """The signed quotient, rounded towards zero."""

    neutral = 1

    def undone(self, lhs: Value, rhs: Value) -> Value | None:
        return _exact_factor(lhs, rhs, "nsw")

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        divisor = terms.signed(self.rhs)
        size, sign = terms.maximum(divisor, -divisor), terms.of(1)
        above, below = _parts(terms.signed(self.lhs), terms)
        return (above // size - below // size) * terms.minimum(terms.maximum(divisor, -sign), sign)


class DivUI(MaybeExact, Divides, name="arith.divui"):
    """The unsigned quotient, rounded down."""

    neutral = 1

    def undone(self, lhs: Value, rhs: Value) -> Value | None:
        return _exact_factor(lhs, rhs, "nuw")

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return self.from_unsigned(terms.unsigned(self.lhs) // terms.unsigned(self.rhs), terms)


class CeilDivSI(Divides, name="arith.ceildivsi"):
    """The signed quotient, rounded up."""

    neutral = 1

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.signed(self.lhs).ceildiv(terms.signed(self.rhs))


class CeilDivUI(Divides, name="arith.ceildivui"):
    """The unsigned quotient, rounded up."""

    neutral = 1

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return self.from_unsigned(terms.unsigned(self.lhs).ceildiv(terms.unsigned(self.rhs)), terms)


class FloorDivSI(Divides, name="arith.floordivsi"):
    """The signed quotient, rounded down."""

    neutral = 1

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.signed(self.lhs) // terms.signed(self.rhs)


class RemSI(Remainder, name="arith.remsi"):
    """The signed remainder, which has the sign of `lhs`."""

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        size = terms.maximum(terms.signed(self.rhs), -terms.signed(self.rhs))
        above, below = _parts(terms.signed(self.lhs), terms)
        return above % size - below % size


class RemUI(Remainder, name="arith.remui"):
    """The unsigned remainder."""

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return self.from_unsigned(terms.unsigned(self.lhs) % terms.unsigned(self.rhs), terms)


class AndI(IntegerBinary, name="arith.andi"):
    """The bits that are set in both."""

    is_commutative = True
    is_idempotent = True
    neutral = -1
    absorbing = 0

    def undone(self, lhs: Value, rhs: Value) -> Value | Attribute | None:
        if _are_complements(lhs, rhs):
            return filled(lhs.type, 0)
        if _other_operand(lhs, AndI, rhs):
            return lhs
        return rhs if _other_operand(rhs, AndI, lhs) else None

    def integer_formula(self, value: Value, terms: Terms[N]) -> N | None:
        a, b = terms.of(self.lhs), terms.of(self.rhs)
        if width_of(value) == 1:
            return terms.minimum(a, b)
        if a.constant is not None and b.constant is not None:
            return terms.of(a.constant & b.constant)
        for term, mask in ((a, b.constant), (b, a.constant)):
            if mask is not None and mask >= 0 and mask & mask + 1 == 0:
                return term % (mask + 1)
            if mask is not None and mask < 0 and -mask & ~mask == 0:
                return term // -mask * -mask
        return None


class OrI(IntegerBinary, name="arith.ori"):
    """The bits that are set in either."""

    is_commutative = True
    is_idempotent = True
    neutral = 0
    absorbing = -1

    def undone(self, lhs: Value, rhs: Value) -> Attribute | None:
        return filled(lhs.type, -1) if _are_complements(lhs, rhs) else None

    def integer_formula(self, value: Value, terms: Terms[N]) -> N | None:
        a, b = terms.of(self.lhs), terms.of(self.rhs)
        if width_of(value) == 1:
            return terms.maximum(a, b)
        if a.constant is not None and b.constant is not None:
            return terms.of(a.constant | b.constant)
        for low, high in ((a, b), (b, a)):  # With no bit in common, it is their sum.
            if high.constant == 0 or (low.low >= 0 and low.high < high.divisor & -high.divisor):
                return terms.truncated(a + b, value)
        return None


class XOrI(IntegerBinary, name="arith.xori"):
    """The bits that are set in just one."""

    is_commutative = True
    cancels_itself = True
    neutral = 0

    def undone(self, lhs: Value, rhs: Value) -> Value | None:
        return _other_operand(lhs, XOrI, rhs) or _other_operand(rhs, XOrI, lhs)

    def integer_formula(self, value: Value, terms: Terms[N]) -> N | None:
        a, b = terms.of(self.lhs), terms.of(self.rhs)
        if a.constant is not None and b.constant is not None:
            return terms.of(a.constant ^ b.constant)
        for term, other in ((a, b), (b, a)):
            if other.constant == 1:
                return term + 1 - term % 2 * 2
        return a + b if width_of(value) == 1 else None


class ShLI(Overflowing, Shift, name="arith.shli"):
    """Shifts left."""

    def integer_formula(self, value: Value, terms: Terms[N]) -> N | None:
        return terms.signed(self.lhs) * scale if (scale := self.scale(terms)) else None


class ShRSI(MaybeExact, Shift, name="arith.shrsi"):
    """Shifts right, and repeats the sign bit."""

    def integer_formula(self, value: Value, terms: Terms[N]) -> N | None:
        return terms.signed(self.lhs) // scale if (scale := self.scale(terms)) else None


class ShRUI(MaybeExact, Shift, name="arith.shrui"):
    """Shifts right, and fills with zeros."""

    def integer_formula(self, value: Value, terms: Terms[N]) -> N | None:
        scale = self.scale(terms)
        return self.from_unsigned(terms.unsigned(self.lhs) // scale, terms) if scale else None


class MaxSI(Extremum, name="arith.maxsi"):
    """The greater, read as signed."""

    def special_operands(self) -> tuple[int, int]:
        return self.lowest_signed, ~self.lowest_signed

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.maximum(terms.signed(self.lhs), terms.signed(self.rhs))


class MinSI(Extremum, name="arith.minsi"):
    """The lesser, read as signed."""

    def special_operands(self) -> tuple[int, int]:
        return ~self.lowest_signed, self.lowest_signed

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.minimum(terms.signed(self.lhs), terms.signed(self.rhs))


class MaxUI(Extremum, name="arith.maxui"):
    """The greater, read as unsigned."""

    neutral = 0
    absorbing = -1

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return self.from_unsigned(
            terms.maximum(terms.unsigned(self.lhs), terms.unsigned(self.rhs)), terms
        )


class MinUI(Extremum, name="arith.minui"):
    """The lesser, read as unsigned."""

    neutral = -1
    absorbing = 0

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return self.from_unsigned(
            terms.minimum(terms.unsigned(self.lhs), terms.unsigned(self.rhs)), terms
        )


def _exact_factor(product: Value, factor: Value, flag: str) -> Value | None:
    """The other factor of a product that is promised not to overflow."""
    is_exact = isinstance(op := product.op, MulI) and op.overflow_flags & OVERFLOW_FLAGS.of(flag)
    return _other_operand(product, MulI, factor) if is_exact else None


def negated(value: Value) -> Value | None:
    """`x`, if `value` is `x` with all bits flipped."""
    if isinstance(op := value.op, XOrI) and (mask := uniform(op.rhs.constant)):
        return op.lhs if mask is number_of(-1, mask.type) else None
    return None


def _are_complements(a: Value, b: Value) -> bool:
    return negated(a) is b or negated(b) is a


class WithCarry(Scalar):
    lhs = Operand(Like("result"))
    rhs = Operand(Like("result"))
    result = Result(INTEGERS)
    carry = Result(Like("result", booleans_like))

    syntax = "$lhs `,` $rhs attr-dict `:` type($result) `,` type($carry)"
    domain = "integers"

    def fold(self) -> Sequence[Value | Attribute] | None:
        if uniform_int(self.rhs) == 0 and (no_carry := filled(self.carry.type, 0)):
            return self.lhs, no_carry
        return super().fold()


class AddUIExtended(WithCarry, name="arith.addui_extended"):
    """The unsigned sum, and whether it overflowed."""

    is_commutative = True

    def result_names(self) -> Sequence[str]:
        return "sum", "overflow"


class SubUIExtended(WithCarry, name="arith.subui_extended"):
    """The unsigned difference, and whether it borrowed."""

    def result_names(self) -> Sequence[str]:
        return "diff", "borrow"


class WideProduct(Scalar):
    lhs = Operand(INTEGERS)
    rhs = Operand(Like("lhs"))
    low = Result(Like("lhs"), hint="low")
    high = Result(Like("lhs"), hint="high")

    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"
    domain = "integers"
    is_commutative = True

    def fold(self) -> Sequence[Value | Attribute] | None:
        return (self.rhs, self.rhs) if uniform_int(self.rhs) == 0 else super().fold()


class MulSIExtended(WideProduct, name="arith.mulsi_extended"):
    """Both halves of the signed product."""


class MulUIExtended(WideProduct, name="arith.mului_extended"):
    """Both halves of the unsigned product."""
