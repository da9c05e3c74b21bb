"""Functions and calls."""

from __future__ import annotations

from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constraints import instance
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.fields import (
    Body,
    Operand,
    Operands,
    OptionalProperty,
    Property,
    Result,
    Results,
    UnitProperty,
)
from pyrepro_opt.ir.interfaces import Call, Function, Return, Symbol, expect_types
from pyrepro_opt.ir.kinds import DICTIONARY, SYMBOL, ArrayOf, Attr
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import resolve
from pyrepro_opt.ir.types import FunctionType

FUNCTION = instance("a function", FunctionType)


class WithArgumentAttributes(Op):
    arg_attrs = OptionalProperty(ArrayOf(DICTIONARY))
    res_attrs = OptionalProperty(ArrayOf(DICTIONARY))


class NamedFunction(Function, Symbol, WithArgumentAttributes):
    """The fields that the `signature` directive takes."""

    function_type = Property(Attr(FunctionType, "a function type"))
    body = Body("any")

    def verify(self) -> None:
        super().verify()
        type = self.function_type
        for attributes, types in ((self.arg_attrs, type.inputs), (self.res_attrs, type.outputs)):
            if attributes is not None and len(attributes) != len(types):
                raise self.error(f"has attributes for {len(attributes)} of {len(types)} values")


class Func(NamedFunction, name="func.func"):
    """A function. Without a body it is defined elsewhere."""

    no_inline = UnitProperty()

    syntax = (
        "($sym_visibility^)? $sym_name signature($function_type, $arg_attrs, $res_attrs, $body)"
        " attr-dict-with-keyword (headless($body)^)?"
    )
    default_dialect = "func"


class FuncReturn(Return, name="func.return"):
    """Leaves a `func.func`."""

    values = Operands()

    syntax = "attr-dict ($values^ `:` type($values))?"
    parents = ("func.func",)


class FuncCall(Call, WithArgumentAttributes, name="func.call"):
    """Calls a function by name."""

    callee = Property(SYMBOL)
    no_inline = UnitProperty()
    arguments = Operands()
    outputs = Results()

    syntax = "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $outputs)"


class CallIndirect(WithArgumentAttributes, name="func.call_indirect"):
    """Calls a function that is a value."""

    callee = Operand(FUNCTION)
    arguments = Operands()
    outputs = Results()

    syntax = "$callee `(` $arguments `)` attr-dict `:` type($callee)"

    @classmethod
    def complete(cls, draft: Draft) -> None:
        type: Type = draft.types["callee"][0]
        if not isinstance(type, FunctionType):
            raise ValueError(f"needs a function type, not {type}")
        draft.add_types("arguments", type.inputs)
        draft.add_types("outputs", type.outputs)

    def verify(self) -> None:
        type = self.callee.type
        assert isinstance(type, FunctionType)
        expect_types(self, "argument", self.arguments, type.inputs)
        expect_types(self, "result", self.outputs, type.outputs)


class FuncConstant(Op, name="func.constant"):
    """A function as a value."""

    value = Property(SYMBOL)
    result = Result(FUNCTION, hint="f")

    syntax = "attr-dict $value `:` type($result)"
    is_pure = True

    def verify_symbols(self) -> None:
        if function := resolve(self, self.value, Func, "a func.func"):
            expect_types(self, "result", self.results, [function.function_type])
