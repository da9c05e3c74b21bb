"""Functions outside of the program that take part in a stream, and the calls to them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyrepro_opt.dialects.func import NamedFunction, WithArgumentAttributes
from pyrepro_opt.dialects.stream.async_ops import Invocation
from pyrepro_opt.dialects.stream.attributes import ACCESSES
from pyrepro_opt.dialects.stream.cmd import Binding, Bound
from pyrepro_opt.dialects.stream.families import ATTRIBUTES, ON, Sizes, StreamOp
from pyrepro_opt.dialects.stream.types import PRIMITIVE, ResourceType, is_resource, resource_type
from pyrepro_opt.dialects.util.ties import TIES, check_ties, expect_same_ties, places_tied_by
from pyrepro_opt.ir.attributes import DictionaryAttr, Type
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.fields import Operands, OptionalProperty, Property, Results
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import expect_types
from pyrepro_opt.ir.kinds import SYMBOL
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import lookup, resolve
from pyrepro_opt.ir.types import INDEX
from pyrepro_opt.text.signature import ReadArgument, Signature

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer


class ExternalFunction(NamedFunction, StreamOp):
    @classmethod
    def complete(cls, draft: Draft) -> None:
        # IREE keeps a dictionary for each argument and result, even if all are empty.
        type = cls.function_type.get(draft)
        for field, types in ((cls.arg_attrs, type.inputs), (cls.res_attrs, type.outputs)):
            if types and field.key not in draft.properties:
                draft.set(field, (DictionaryAttr(()),) * len(types))
        if "body" not in draft.regions:
            draft.parameters.clear()


class AsyncFunc(ExternalFunction, name="stream.async.func"):
    """Declares a function that `stream.async.call` can call."""

    tied_operands = OptionalProperty(TIES)

    syntax = (
        "util.visibility($sym_visibility) $sym_name"
        " util.signature($function_type, $arg_attrs, $res_attrs, $body, $tied_operands)"
        f" {ATTRIBUTES} ($body^)?"
    )
    phase = "async"

    def verify(self) -> None:
        super().verify()
        type = self.function_type
        check_ties(self, self.tied_operands or (), len(type.inputs), len(type.outputs))


class AsyncCall(Invocation, WithArgumentAttributes, name="stream.async.call"):
    """Calls an external function on ranges of resources, as a part of a stream."""

    callee = Property(SYMBOL)

    syntax = f"{ON} $callee {Invocation.ARGUMENTS}"
    involves_others = True

    def overwritten_places(self) -> list[int]:
        return places_tied_by(lookup(self, self.callee))

    def verify_symbols(self) -> None:
        if function := resolve(self, self.callee, AsyncFunc, "a stream.async.func"):
            type = function.function_type
            self._expect("argument", self.resource_operands, type.inputs)
            self._expect("result", self.outputs, type.outputs)

    def verify_meaning(self) -> None:
        expect_same_ties(self, resolve(self, self.callee, AsyncFunc, "a stream.async.func"))

    def _expect(self, what: str, values: Sequence[Value], declared: Sequence[Type]) -> None:
        """A resource of any lifetime fits one that is declared `*`."""
        wanted = list(declared)
        for index, value in enumerate(values[: len(wanted)]):
            if wanted[index] is resource_type() and is_resource(value):
                wanted[index] = value.type
        expect_types(self, what, values, wanted)


class RangedSignature(Signature, name="stream.ranged-signature"):
    """`(%a[%offset for %length]: T, %n: i32)`: a resource is three arguments."""

    grammar = Signature.grammar.replace(
        Signature.ARGUMENTS, "`(` (VALUE (`[` VALUE `for` VALUE `]`)? `:` TYPE DICTIONARY?),* `)`"
    )

    def read(self, draft: Draft, arguments: list[Any], results: Any) -> None:
        flat: list[ReadArgument] = []
        bounds: Sequence[Name] | None
        for name, bounds, type, attributes in arguments:
            flat.append((name, type, attributes, None))
            flat += [(bound, INDEX, None, None) for bound in bounds or ()]
        super().read(draft, flat, results)

    def show_arguments(self, op: Op, out: Printer) -> str:
        inputs = self.fields[0].get(op).inputs
        attributes = self.attributes(op, self.fields[1], len(inputs), out)
        texts, index = [], 0
        while index < len(inputs):
            is_ranged = isinstance(inputs[index], ResourceType)
            bounds = f"[%arg{index + 1} for %arg{index + 2}]" if is_ranged else ""
            texts.append(f"%arg{index}{bounds}: {out.show(inputs[index])}{attributes[index]}")
            index += 3 if is_ranged else 1
        return f"({', '.join(texts)})"


class CmdFunc(ExternalFunction, name="stream.cmd.func"):
    """Declares a function that `stream.cmd.call` can call."""

    syntax = (
        "util.visibility($sym_visibility) $sym_name"
        " stream.ranged-signature($function_type, $arg_attrs, $res_attrs, $body)"
        f" {ATTRIBUTES} ($body^)?"
    )
    phase = "cmd"


class CmdCall(Bound, WithArgumentAttributes, name="stream.cmd.call"):
    """Calls an external function on bound ranges, as a command."""

    callee = Property(SYMBOL)
    tied_operands = OptionalProperty(TIES)
    resource_operand_accesses = Property(ACCESSES)
    resource_operands = Operands()
    resource_operand_sizes = Sizes("resource_operands")
    resource_operand_offsets = Operands(INDEX)
    resource_operand_lengths = Operands(INDEX)
    result_sizes = Sizes("outputs")
    outputs = Results(PRIMITIVE)

    syntax = (
        "$callee `(` stream.call-operands($resource_operands, $resource_operand_offsets,"
        " $resource_operand_lengths, $resource_operand_accesses) `)` attr-dict `:`"
        " util.shaped-function-type($resource_operands, $resource_operand_sizes,"
        " $outputs, $result_sizes, $tied_operands)"
    )

    def bindings(self) -> list[Binding]:
        return list(
            map(
                Binding,
                filter(is_resource, self.resource_operands),
                self.resource_operand_sizes,
                self.resource_operand_offsets,
                self.resource_operand_lengths,
                self.resource_operand_accesses,
            )
        )

    def verify(self) -> None:
        super().verify()
        lists = [f"resource_operand_{each}" for each in ("offsets", "lengths", "accesses")]
        self.expect_each(len(self.resource_operand_sizes), "resource", *lists)

    def verify_symbols(self) -> None:
        resolve(self, self.callee, Op, "a function")
