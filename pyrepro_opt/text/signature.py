"""The directive for a function's arguments and results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyrepro_opt.ir.attributes import Attribute, DictionaryAttr, Type
from pyrepro_opt.ir.draft import Draft, Name, Parameter
from pyrepro_opt.ir.fields import PropertyField
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import FunctionType
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

ReadArgument = tuple[Name | None, Type, DictionaryAttr | None, Attribute | None]
ReadResult = tuple[Type, DictionaryAttr | None]
_EMPTY = DictionaryAttr(())


class Signature(Directive, name="signature"):
    """`(%a: i32 {x}) -> (f32 {y})`, for the fields: type, argument and result attributes, body."""

    is_glued = True
    ARGUMENTS = "`(` ((VALUE `:`)? TYPE DICTIONARY? LOCATION?),* `)`"
    grammar = f"{ARGUMENTS} (`->` (`(` (TYPE DICTIONARY?),* `)` | TYPE))?"

    def read(self, draft: Draft, arguments: list[ReadArgument], results: Any) -> None:
        listed: list[ReadResult] = [(results, None)] if isinstance(results, Type) else results or []
        type, argument_attributes, result_attributes, body = self.fields
        inputs, outputs = (tuple([a[1] for a in arguments]), tuple([r[0] for r in listed]))
        draft.set(type, FunctionType(inputs, outputs))
        _set_attributes(draft, argument_attributes, [argument[2] for argument in arguments])
        _set_attributes(draft, result_attributes, [result[1] for result in listed])
        named = [Parameter(name, type, loc) for name, type, _, loc in arguments if name is not None]
        if named and len(named) < len(arguments):
            raise ValueError("must name all of its arguments, or none")
        draft.parameters[body.name] = named

    def show(self, op: Op, out: Printer) -> str:
        arguments = self.show_arguments(op, out)  # Aliases are numbered as they are shown.
        outputs = self.fields[0].get(op).outputs
        attributes = self.attributes(op, self.fields[2], len(outputs), out)
        text = ", ".join([out.show(t) + a for t, a in zip(outputs, attributes, strict=True)])
        if len(outputs) > 1 or any(attributes) or text.startswith("("):
            text = f"({text})"
        return arguments + (f" -> {text}" if outputs else "")

    def show_arguments(self, op: Op, out: Printer) -> str:
        inputs, blocks = self.fields[0].get(op).inputs, self.fields[3].get(op).blocks
        attributes = self.attributes(op, self.fields[1], len(inputs), out)
        if blocks:
            texts = [out.argument(*p) for p in zip(blocks[0].arguments, attributes, strict=True)]
        else:
            texts = [out.show(t) + a for t, a in zip(inputs, attributes, strict=True)]
        return f"({', '.join(texts)})"

    def attributes(self, op: Op, field: PropertyField[Any], count: int, out: Printer) -> list[str]:
        """The text of each argument's or result's attributes, with its leading space."""
        return [f" {out.show(d)}" if d.entries else "" for d in field.get(op) or [_EMPTY] * count]


def _set_attributes(
    draft: Draft, field: PropertyField[Any], each: Sequence[DictionaryAttr | None]
) -> None:
    if any(dictionary and dictionary.entries for dictionary in each):
        draft.set(field, tuple([dictionary or _EMPTY for dictionary in each]))
