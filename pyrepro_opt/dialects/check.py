"""What a test program expects of its results. A miss is reported, and the program goes on."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pyrepro_opt.ir.attributes import Attribute, Speller
from pyrepro_opt.ir.constants import ElementsAttr, FloatAttr, spell_scalar
from pyrepro_opt.ir.constraints import ANY_TENSOR, FLOAT, SIGNLESS, Like, Where, named, one_of
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.effects import Effect, Observable, Read
from pyrepro_opt.ir.fields import Operand, OptionalOperand, Property
from pyrepro_opt.ir.interfaces import Fallible
from pyrepro_opt.ir.kinds import Attr, Kind
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import F32, element_of
from pyrepro_opt.text.directive import Directive
from pyrepro_opt.text.elements import scalar_bits

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

_VIEW = named("!hal.buffer_view")


def _tensor_of(element: Where) -> Where:
    return Where(
        f"a tensor, each element {element.description}",
        lambda type: ANY_TENSOR.accepts(type) and element.accepts(element_of(type)),
    )


class Expectation(Fallible):
    syntax = "`(` $operand `)` attr-dict `:` type($operand)"

    def effects(self) -> Iterable[Effect]:
        yield from (Read(value) for value in self.operands if _VIEW.accepts(value.type))
        yield Observable()


class ExpectTrue(Expectation, name="check.expect_true"):
    """Expects an integer that is not zero."""

    operand = Operand(SIGNLESS)


class ExpectFalse(Expectation, name="check.expect_false"):
    """Expects zero."""

    operand = Operand(SIGNLESS)


class _OnDevice(Expectation):
    device = OptionalOperand(named("!hal.device"))


def _syntax(inside: str, typed: str = "lhs") -> str:
    return f"(`<` $device^ `>`)? `` `(` {inside} `)` attr-dict `:` type(${typed})"


class ExpectAllTrue(_OnDevice, name="check.expect_all_true"):
    """Expects that no element is zero."""

    operand = Operand(one_of(_VIEW, _tensor_of(SIGNLESS)))

    syntax = _syntax("$operand", "operand")


class _AgainstConstant(_OnDevice):
    lhs = Operand(ANY_TENSOR)
    value = Property(Attr(ElementsAttr, "a constant tensor"))

    def verify(self) -> None:
        if self.value.type is not self.lhs.type:
            raise self.error(f"needs a value of type {self.lhs.type}, not {self.value.type}")


class ExpectEq(_OnDevice, name="check.expect_eq"):
    """Expects two tensors to be the same."""

    lhs = Operand(one_of(_VIEW, ANY_TENSOR))
    rhs = Operand(Like("lhs"))

    syntax = _syntax("$lhs `,` $rhs")


class ExpectEqConst(_AgainstConstant, name="check.expect_eq_const"):
    """Expects a tensor to be a constant."""

    syntax = _syntax("$lhs `,` $value")


class _Tolerance(Kind[float]):
    description = "an f32"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, FloatAttr) and attribute.type is F32

    def encode(self, value: float) -> Attribute:
        return FloatAttr.of(value, F32)

    def show(self, value: float, out: Speller) -> str:
        return spell_scalar(FloatAttr.of(value, F32).bits, F32)


class Tolerances(Directive, name="check.tolerances"):
    """`, atol 0.1, rtol 0.2`. A default is left out."""

    grammar = "(`,` ('atol' | 'rtol') (FLOAT | INTEGER))*"
    is_glued = True

    def read(self, draft: Draft, given: list[tuple[str, float]]) -> None:
        for field in self.fields:
            for key, number in given:
                if key == field.key:
                    draft.set(field, FloatAttr(scalar_bits(number, F32), F32).value)

    def show(self, op: Op, out: Printer) -> str:
        # IREE reads `rtol` only after `atol`.
        count = max([i + 1 for i, f in enumerate(self.fields) if f.is_present(op)], default=0)
        return "".join([f", {f.key} {f.kind.show(f.get(op), out)}" for f in self.fields[:count]])


class Approximate(Op):
    """Holds where `abs(lhs - rhs) <= atol + rtol * abs(rhs)`."""

    atol = Property(_Tolerance(), default=1e-4)
    rtol = Property(_Tolerance(), default=0.0)


class ExpectAlmostEq(_OnDevice, Approximate, name="check.expect_almost_eq"):
    """Expects two tensors of floats to be close."""

    lhs = Operand(one_of(_VIEW, _tensor_of(FLOAT)))
    rhs = Operand(Like("lhs"))

    syntax = _syntax("$lhs `,` $rhs check.tolerances($atol, $rtol)")


class ExpectAlmostEqConst(_AgainstConstant, Approximate, name="check.expect_almost_eq_const"):
    """Expects a tensor of floats to be close to a constant."""

    lhs = Operand(_tensor_of(FLOAT))

    syntax = _syntax("$lhs `,` $value check.tolerances($atol, $rtol)")
