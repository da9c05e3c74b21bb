"""The directives that IREE's symbols share: visibility, aliases, values and tied signatures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyrepro_opt.dialects.util.shapes import RESULT, read_ties, spell_tied
from pyrepro_opt.dialects.util.ties import UNTIED
from pyrepro_opt.ir.attributes import Attribute, DictionaryAttr, SymbolRef, Type, quoted
from pyrepro_opt.ir.draft import Draft, Name, Parameter
from pyrepro_opt.ir.kinds import VISIBILITY
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import FunctionType
from pyrepro_opt.text.directive import Directive
from pyrepro_opt.text.signature import ReadArgument, Signature

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer


def type_of(attribute: Attribute | None) -> Type | None:
    """The type of an attribute that has one."""
    type = getattr(attribute, "type", None)
    return type if isinstance(type, Type) else None


class Visibility(Directive, name="util.visibility"):
    """`private`. It may be left out, but `public` is always printed."""

    grammar = f"{VISIBILITY.grammar}?"

    def read(self, draft: Draft, word: str | None) -> None:
        draft.set(self.fields[0], word)

    def show(self, op: Op, out: Printer) -> str:
        return self.fields[0].get(op) or "public"


class SymbolAlias(Directive, name="util.symbol-alias"):
    """`@function as("name")`, for the fields: the op's own name, the symbol that it stands for."""

    grammar = "SYMBOL (`as` `(` STRING `)`)?"

    def read(self, draft: Draft, target: SymbolRef, name: str | None) -> None:
        if len(target.path) > 1:
            raise ValueError(f"needs a name of one part, unlike {target}")
        draft.set(self.fields[0], target.path[0] if name is None else name)
        draft.set(self.fields[1], target)

    def show(self, op: Op, out: Printer) -> str:
        name, target = (field.get(op) for field in self.fields)
        return out.show(target) + ("" if target.path == (name,) else f" as({quoted(name)})")


class EntryPoints(Directive, name="util.entry-points"):
    """`@executable::@export`, or several in braces."""

    grammar = "(SYMBOL | `{` SYMBOL,+ `}`)"

    def read(self, draft: Draft, names: SymbolRef | list[SymbolRef]) -> None:
        draft.set(self.fields[0], tuple(names) if isinstance(names, list) else (names,))

    def show(self, op: Op, out: Printer) -> str:
        names = self.fields[0].get(op)
        return out.listed(names) if len(names) == 1 else f"{{{out.listed(names)}}}"


class TypeOrValue(Directive, name="util.type-or-value"):
    """`: i32`, `= 4 : i32` or `: i32 = 4 : index`, for the properties: type, value."""

    grammar = "(`:` TYPE)? (`=` ATTRIBUTE)?"

    def read(self, draft: Draft, type: Type | None, value: Attribute | None) -> None:
        if not (type := type or type_of(value)):
            raise ValueError("needs a type, or a value that has one")
        draft.set(self.fields[0], type)
        draft.set(self.fields[1], value)

    def show(self, op: Op, out: Printer) -> str:
        type, value = (field.get(op) for field in self.fields)
        parts = [] if type_of(value) is type else [f": {out.show(type)}"]
        return " ".join([*parts, f"= {out.show(value)}"] if value else parts)


class Arguments(Directive, name="util.arguments"):
    """`(%a: index)`, the arguments of a region that follows."""

    grammar = "`(` (VALUE `:` TYPE DICTIONARY? LOCATION?),* `)`"
    is_glued = True

    def read(
        self, draft: Draft, arguments: list[tuple[Name, Type, object, Attribute | None]]
    ) -> None:
        draft.parameters[self.fields[0].name] = [Parameter(n, t, at) for n, t, _, at in arguments]

    def show(self, op: Op, out: Printer) -> str:
        return f"({', '.join(map(out.argument, self.fields[0].get(op).entry.arguments))})"


COUNT_REGION = (
    "util.arguments($workgroup_count)^ `->` `(` `index` `,` `index` `,` `index` `)`"
    " headless($workgroup_count)"
)


class TiedSignature(Signature, name="util.signature"):
    """`(%a: T {x}) -> (%a {y}, %a as U)`.

    Its fields: type, argument and result attributes, body, and `tied_operands`.
    """

    grammar = f"{Signature.ARGUMENTS} (`->` ('(' ({RESULT} DICTIONARY?),* `)` | {RESULT},+))?"

    def __init__(self, *fields: Any) -> None:
        super().__init__(*fields[:4])
        self.ties = fields[4]

    def read(self, draft: Draft, arguments: list[ReadArgument], results: Any) -> None:
        listed = results[1] if isinstance(results, tuple) else [(r, None) for r in results or ()]
        names, types = [each[0] for each in arguments], [each[1] for each in arguments]
        outputs, ties = read_ties(draft, names, types, [result for result, _ in listed])
        super().read(draft, arguments, [(t, r[1]) for t, r in zip(outputs, listed, strict=True)])
        draft.set(self.ties, ties or None)

    def show(self, op: Op, out: Printer) -> str:
        type, ties = self.fields[0].get(op), self.ties.get(op) or ()
        attributes = self.attributes(op, self.fields[2], len(type.outputs), out)
        arguments, texts = self.show_arguments(op, out), []
        for index, output in enumerate(type.outputs):
            tie = ties[index] if index < len(ties) else UNTIED
            if tie == UNTIED:
                texts.append(out.show(output) + attributes[index])
            else:
                tied = spell_tied(f"%arg{tie}", type.inputs[tie], output, out)
                texts.append(tied + attributes[index])
        text = ", ".join(texts)
        if len(texts) > 1 or any(attributes) or text.startswith("("):
            text = f"({text})"
        return arguments + (f" -> {text}" if texts else "")

    def show_arguments(self, op: Op, out: Printer) -> str:
        if self.fields[3].get(op).blocks:
            return super().show_arguments(op, out)
        inputs = self.fields[0].get(op).inputs
        each = zip(inputs, self.attributes(op, self.fields[1], len(inputs), out), strict=True)
        return f"({', '.join([f'%arg{i}: {out.show(t)}{a}' for i, (t, a) in enumerate(each)])})"


class DeclaredSignature(TiedSignature, name="util.declared-signature"):
    """As `util.signature`, but each argument and result has a dictionary, even an empty one."""

    def read(self, draft: Draft, arguments: list[ReadArgument], results: Any) -> None:
        super().read(draft, arguments, results)
        type = draft.properties[self.fields[0].key]
        assert isinstance(type, FunctionType)
        for field, types in zip(self.fields[1:3], (type.inputs, type.outputs), strict=True):
            if types and field.key not in draft.properties:
                draft.set(field, (DictionaryAttr(()),) * len(types))


class Properties(Directive, name="util.properties"):
    """`<alignment = 64, mime_type = "x">`, for optional properties. It may be left out."""

    is_glued = True

    def __init__(self, *fields: Any) -> None:
        super().__init__(*fields)
        entry = " | ".join([f"'{field.key}' `=` {field.kind.grammar}" for field in fields])
        self.grammar = f"(`<` (DICTIONARY | ({entry}),+) `>`)?"

    def read(self, draft: Draft, entries: DictionaryAttr | list[tuple[str, Any]] | None) -> None:
        if isinstance(entries, DictionaryAttr):
            draft.attributes.update(entries.entries)
            return
        fields = {field.key: field for field in self.fields}
        for key, captured in entries or ():
            if key in draft.properties:
                raise ValueError(f"has '{key}' twice")
            draft.set(fields[key], fields[key].kind.read(captured))

    def show(self, op: Op, out: Printer) -> str:
        present = [field for field in self.fields if field.is_present(op)]
        text = ", ".join([f"{f.key} = {f.kind.show(f.get(op), out)}" for f in present])
        return text and f" <{text}>"
