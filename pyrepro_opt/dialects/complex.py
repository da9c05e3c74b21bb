"""Complex numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, Self

from pyrepro_opt.dialects.arith.flags import FASTMATH, FASTMATH_SYNTAX, WithFastMath
from pyrepro_opt.dialects.arith.scalar import Scalar
from pyrepro_opt.ir.attributes import ArrayAttr, Attribute, Speller, Type
from pyrepro_opt.ir.constants import FloatAttr, IntegerAttr, spell_scalar
from pyrepro_opt.ir.constraints import COMPLEX, SIGNLESS, Like, Where
from pyrepro_opt.ir.declared import DeclaredAttr
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.fields import Operand, OptionalProperty, Property, Result
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import Attr
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I1, INDEX, ComplexType, FloatType, bit_width
from pyrepro_opt.text import Directive
from pyrepro_opt.text.elements import scalar_bits

OF_FLOATS = Where(
    "a complex number of floats",
    lambda type: isinstance(type, ComplexType) and isinstance(type.element, FloatType),
)
SIZED = Where(
    "an integer, a float or a complex number",
    lambda type: type is not INDEX and bit_width(type) is not None,
)


def _part(type: Type) -> Type:
    return type.element if isinstance(type, ComplexType) else type


class Parts(Directive, name="complex.parts"):
    """`:f32 1.0, 2.0`."""

    grammar = "`:` TYPE (FLOAT | INTEGER) `,` (FLOAT | INTEGER)"

    def read(self, draft: Draft, type: Type, *parts: float) -> None:
        if not isinstance(type, FloatType):
            raise ValueError(f"is made of floats, not of {type}")
        for field, part in zip(self.fields, parts, strict=True):
            draft.set(field, FloatAttr(scalar_bits(part, type), type))

    def show(self, number: NumberAttr, out: Speller) -> str:
        parts = [spell_scalar(part.bits, part.type) for part in (number.real, number.imaginary)]
        return f":{out.show(number.real.type)} {', '.join(parts)}"


class NumberAttr(DeclaredAttr, name="#complex.number"):
    """A complex number."""

    real = Property(Attr(FloatAttr, "a float"))
    imaginary = Property(Attr(FloatAttr, "a float"))

    syntax = "`<` complex.parts($real, $imaginary) `>`"

    def with_type(self, type: Type) -> Self:
        return self

    def spell(self, out: Speller) -> str:
        return f"{super().spell(out)} : {out.show(ComplexType(self.real.type))}"


class Constant(Op, name="complex.constant"):
    """A complex number, from its real and its imaginary part."""

    value = Property(Attr(ArrayAttr, "an array"))
    result = Result(COMPLEX, hint="cst")

    syntax = "$value attr-dict `:` type($result)"
    is_pure = True

    def constant(self) -> Attribute:
        return self.value

    def verify(self) -> None:
        part = _part(self.result.type)
        types = [
            isinstance(each, FloatAttr | IntegerAttr) and each.type for each in self.value.items
        ]
        if types != [part, part]:
            raise self.error(f"needs two numbers of type {part} as its value")


class ComplexOp(Scalar):
    domain = "complexes"

    def fold(self) -> Sequence[Value | Attribute] | None:
        # As in MLIR, constants are not folded: a target may multiply and divide them another way.
        return (simple,) if (simple := self.simplified()) else None


class Create(ComplexOp, name="complex.create"):
    """A complex number from two floats."""

    real = Operand(Like("result", _part))
    imaginary = Operand(Like("result", _part))
    result = Result(OF_FLOATS)

    syntax = "$real `,` $imaginary attr-dict `:` type($result)"

    def simplified(self) -> Value | None:
        real, imaginary = self.real.op, self.imaginary.op
        if isinstance(real, Re) and isinstance(imaginary, Im) and real.operand is imaginary.operand:
            return real.operand
        return None


class Bitcast(ComplexOp, name="complex.bitcast"):
    """Reads the bits of a complex number as an integer or a float, or the other way round."""

    operand = Operand(SIZED)
    result = Result(SIZED)

    syntax = "$operand attr-dict `:` type($operand) `to` type($result)"

    def settings(self) -> tuple[Any, ...]:
        return self.operand.type, self.result.type

    def simplified(self) -> Value | None:
        source = inner.operand if isinstance(inner := self.operand.op, Bitcast) else None
        return next((v for v in (self.operand, source) if v and v.type is self.result.type), None)

    def verify(self) -> None:
        source, target = self.settings()
        if source is not target and COMPLEX.accepts(source) == COMPLEX.accepts(target):
            raise self.error("needs just one of its two types to be complex")
        if bit_width(source) != bit_width(target):
            raise self.error(f"cannot cast {source} to {target}, which has another width")


class Unary(ComplexOp, WithFastMath):
    operand = Operand(OF_FLOATS)
    result = Result(Like("operand"))

    syntax = f"$operand {FASTMATH_SYNTAX} attr-dict `:` type($operand)"


class Involution(Unary):
    """An op that undoes itself."""

    def simplified(self) -> Value | None:
        return inner.operand if isinstance(inner := self.operand.op, type(self)) else None


class ToReal(Unary):
    result = Result(Like("operand", _part))


class Part(ToReal):
    position: ClassVar[int]

    def simplified(self) -> Value | Attribute | None:
        if isinstance(whole := self.operand.op, Constant):
            return whole.value.items[self.position]
        return whole.operands[self.position] if isinstance(whole, Create) else None


class Binary(ComplexOp, WithFastMath):
    lhs = Operand(Like("result"))
    rhs = Operand(Like("result"))
    result = Result(OF_FLOATS)

    syntax = f"$lhs `,` $rhs {FASTMATH_SYNTAX} attr-dict `:` type($result)"


class Comparison(ComplexOp):
    lhs = Operand(OF_FLOATS)
    rhs = Operand(Like("lhs"))
    result = Result(I1)

    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"


class Re(Part, name="complex.re"):
    """The real part."""

    position = 0


class Im(Part, name="complex.im"):
    """The imaginary part."""

    position = 1


class Abs(ToReal, name="complex.abs"):
    """The distance from zero."""


class Angle(ToReal, name="complex.angle"):
    """The angle to the positive real axis."""


class Neg(Involution, name="complex.neg"):
    """Flips the sign of both parts."""


class Conj(Involution, name="complex.conj"):
    """Flips the sign of the imaginary part."""


class Sign(Unary, name="complex.sign"):
    """The number of the same angle on the unit circle, or zero."""


class Sqrt(Unary, name="complex.sqrt"):
    """The principal square root."""


class Rsqrt(Unary, name="complex.rsqrt"):
    """One over the principal square root."""


class Exp(Unary, name="complex.exp"):
    """e to a power."""


class ExpM1(Unary, name="complex.expm1"):
    """`exp(z) - 1`."""


class Log(Unary, name="complex.log"):
    """The principal logarithm."""


class Log1p(Unary, name="complex.log1p"):
    """`log(1 + z)`."""


class Sin(Unary, name="complex.sin"):
    """The sine."""


class Cos(Unary, name="complex.cos"):
    """The cosine."""


class Tan(Unary, name="complex.tan"):
    """The tangent."""


class Tanh(Unary, name="complex.tanh"):
    """The hyperbolic tangent."""


class Add(Binary, name="complex.add"):
    """The sum."""


class Sub(Binary, name="complex.sub"):
    """The difference."""


class Mul(Binary, name="complex.mul"):
    """The product."""


class Div(Binary, name="complex.div"):
    """The quotient."""


class Pow(Binary, name="complex.pow"):
    """A complex number to a complex power."""


class Atan2(Binary, name="complex.atan2"):
    """The inverse tangent of `lhs / rhs`, continued from the real one."""


class Eq(Comparison, name="complex.eq"):
    """Whether both parts are equal."""


class Neq(Comparison, name="complex.neq"):
    """Whether a part differs."""


class PowI(ComplexOp, name="complex.powi"):
    """A complex number to a signed integer's power."""

    lhs = Operand(Like("result"))
    rhs = Operand(SIGNLESS)
    result = Result(OF_FLOATS)
    fastmath = OptionalProperty(FASTMATH)

    syntax = f"$lhs `,` $rhs {FASTMATH_SYNTAX} attr-dict `:` type($result) `,` type($rhs)"

    def settings(self) -> tuple[Any, ...]:
        return self.lhs.type, self.rhs.type
