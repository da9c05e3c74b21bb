"""Functions, initializers and calls."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from pyrepro_opt.dialects.func import NamedFunction, WithArgumentAttributes
from pyrepro_opt.dialects.util.shapes import RESULT, read_ties, spell_result
from pyrepro_opt.dialects.util.ties import TIES, Tied, check_ties, expect_same_ties, places_tied_by
from pyrepro_opt.dialects.util.types import INLINING_POLICY
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.draft import Draft, Name, Parameter
from pyrepro_opt.ir.effects import Effect, Observable
from pyrepro_opt.ir.fields import Body, Operands, OptionalProperty, Property, Results
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Edge, Fallible, Function, Return, Structured
from pyrepro_opt.ir.kinds import STRING, SYMBOL, SYMBOL_NAME, Attr
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import lookup, resolve
from pyrepro_opt.ir.types import FunctionType
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.ir.graph import Region
    from pyrepro_opt.text.printer import Printer


class TiedFunction(NamedFunction):
    """A function whose results may be tied to its arguments."""

    tied_operands = OptionalProperty(TIES)

    syntax = (
        "util.visibility($sym_visibility) $sym_name"
        " util.signature($function_type, $arg_attrs, $res_attrs, $body, $tied_operands)"
        " attr-dict-with-keyword (headless($body)^)?"
    )

    def verify(self) -> None:
        super().verify()
        type = self.function_type
        check_ties(self, self.tied_operands or (), len(type.inputs), len(type.outputs))


class UtilFunc(TiedFunction, name="util.func"):
    """A function whose results may be tied to its arguments."""

    inlining_policy = OptionalProperty(INLINING_POLICY)


class Initializer(Function, WithArgumentAttributes, name="util.initializer"):
    """Runs once when the module is loaded, after the initializers before it."""

    sym_name = OptionalProperty(SYMBOL_NAME)
    sym_visibility = OptionalProperty(STRING)
    function_type = Property(Attr(FunctionType, "a function type"), default=FunctionType((), ()))
    body = Body("any")

    syntax = "attr-dict-with-keyword $body"


class UtilReturn(Return, name="util.return"):
    """Leaves a function or an initializer."""

    values = Operands()

    syntax = "attr-dict ($values^ `:` type($values))?"
    parents = ("util.func", "util.initializer", "util.hoistable_conversion")


class TiedFunctionType(Directive, name="util.tied-function-type"):
    """`(T, i32) -> (%a, %a as U, i32)`, for the fields: operands, results, `tied_operands`."""

    grammar = f"`(` TYPE,* `)` `->` (`(` {RESULT},* `)` | {RESULT},+)"

    def read(self, draft: Draft, inputs: list[Type], results: list[Any]) -> None:
        operands, outputs, tied_operands = self.fields
        types, ties = read_ties(draft, draft.values.get(operands.name, ()), inputs, results)
        draft.add_types(operands.name, inputs)
        draft.add_types(outputs.name, types)
        draft.set(tied_operands, ties or None)

    def show(self, op: Op, out: Printer) -> str:
        text = ", ".join([spell_result(op, result, out) for result in op.results])
        is_bare = len(op.results) == 1 and not text.startswith("(")
        return f"({out.types(op.operands)}) -> {text if is_bare else f'({text})'}"


class TiedCall(Tied, Call, WithArgumentAttributes):
    """A call whose results are tied as those of its callee are."""

    callee = Property(SYMBOL)
    tied_operands = OptionalProperty(TIES)

    def overwritten_places(self) -> list[int]:
        return places_tied_by(lookup(self, self.callee))


class UtilCall(TiedCall, name="util.call"):
    """Calls a `util.func`."""

    arguments = Operands()
    outputs = Results()

    syntax = (
        "$callee `(` $arguments `)` attr-dict `:`"
        " util.tied-function-type($arguments, $outputs, $tied_operands)"
    )

    def target(self) -> UtilFunc | None:
        return resolve(self, self.callee, UtilFunc, "a util.func")

    def verify_symbols(self) -> None:
        super().verify_symbols()
        expect_same_ties(self, self.target())


class _Unreachable(Fallible):
    message = OptionalProperty(STRING)

    syntax = "($message^)? attr-dict"

    def effects(self) -> Iterable[Effect]:
        yield Observable()

    def fails(self, constant: Callable[[Value], int | None]) -> bool | None:
        return True


class Unreachable(_Unreachable, name="util.unreachable"):
    """Ends a block that control never gets to the end of."""

    is_terminator = True


class ScfUnreachable(_Unreachable, name="util.scf.unreachable"):
    """Marks a place that control never gets to, in a region with a terminator of its own."""


class Bindings(Directive, name="util.bindings"):
    """`(%inner = %outer)`, for the fields: operands, the region whose arguments they become."""

    grammar = "`(` (VALUE `=` VALUE),* `)`"

    def read(self, draft: Draft, pairs: list[tuple[Name, Name]]) -> None:
        draft.parameters[self.fields[1].name] = [Parameter(inner) for inner, _ in pairs]
        draft.add_values(self.fields[0].name, [outer for _, outer in pairs])

    def show(self, op: Op, out: Printer) -> str:
        pairs = zip(self.fields[1].get(op).entry.arguments, self.fields[0].all(op), strict=True)
        return f"({', '.join([f'{out.names[a]} = {out.names[b]}' for a, b in pairs])})"


class HoistableConversion(Structured, name="util.hoistable_conversion"):
    """A conversion that cancels against one whose tag is its inverse."""

    tag = Property(STRING)
    inverse_tag = Property(STRING, key="inverseTag")
    inputs = Operands()
    outputs = Results()
    body = Body(ends_with="util.return")

    syntax = (
        "$tag `inverts` `(` $inverse_tag `)` util.bindings($inputs, $body)"
        " `:` functional-type($inputs, $outputs) headless($body) attr-dict"
    )

    @classmethod
    def complete(cls, draft: Draft) -> None:
        # A difference in number is reported along with the operands.
        pairs = zip(draft.parameters["body"], draft.types["inputs"], strict=False)
        draft.parameters["body"] = [Parameter(each.name, type) for each, type in pairs]

    def edges(self) -> Iterable[Edge]:
        yield Edge(self, slice(None), self.body.entry.arguments)
        yield Edge(self.body.entry.terminator, slice(None), self.outputs)

    def always_runs(self, region: Region) -> bool:
        return True
