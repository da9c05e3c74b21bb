"""The syntax of entry points, ranges, captures and the lists that take a line an item."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyrepro_opt.dialects.stream.attributes import ACCESS
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.rows import add_columns, columns, spell_rows
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.draft import Draft, Name, Parameter
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import INDEX
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

SIZED = "TYPE `{` VALUE `}`"
_ACCESS = f"({' | '.join(map(repr, ACCESS.numbers))})"


def spell_sized(value: Value, size: Value, out: Printer) -> str:
    return f"{out.show(value.type)}{{{out.names[size]}}}"


class RangedOperands(Directive, name="stream.ranged-operands"):
    """`%a[%offset to %end for %length], %n`, for the fields: operands, offsets, ends, lengths."""

    grammar = "(VALUE (`[` VALUE `to` VALUE `for` VALUE `]`)?),*"

    def read(self, draft: Draft, listed: list[tuple[Name, Sequence[Name] | None]]) -> None:
        draft.add_values(self.fields[0].name, [name for name, _ in listed])
        add_columns(draft, self.fields[1:], [bounds for _, bounds in listed if bounds])

    def show(self, op: Op, out: Printer) -> str:
        names, ranges = out.names, iter(columns(op, self.fields[1:]))
        texts = []
        for operand in self.fields[0].all(op):
            if is_resource(operand):
                offset, end, length = next(ranges)
                bounds = f"{names[offset]} to {names[end]} for {names[length]}"
                texts.append(f"{names[operand]}[{bounds}]")
            else:
                texts.append(names[operand])
        return ", ".join(texts)


class CallOperands(Directive, name="stream.call-operands"):
    """`ro %a[%offset for %length], %n`, for the fields: operands, offsets, lengths, accesses."""

    grammar = f"({_ACCESS} VALUE `[` VALUE `for` VALUE `]` | VALUE),*"

    def read(self, draft: Draft, listed: list[Any]) -> None:
        ranged = [each for each in listed if not isinstance(each, Name)]
        draft.add_values(self.fields[0].name, [e if isinstance(e, Name) else e[1] for e in listed])
        add_columns(draft, self.fields[1:3], [each[2:] for each in ranged])
        draft.set(self.fields[3], tuple([each[0] for each in ranged]))

    def show(self, op: Op, out: Printer) -> str:
        names = out.names
        ranges = zip(self.fields[3].get(op), columns(op, self.fields[1:3]), strict=True)
        texts = []
        for operand in self.fields[0].all(op):
            if is_resource(operand):
                access, (offset, length) = next(ranges)
                texts.append(f"{access} {names[operand]}[{names[offset]} for {names[length]}]")
            else:
                texts.append(names[operand])
        return ", ".join(texts)


class Bindings(Directive, name="stream.bindings"):
    """`{ ro %a[%offset for %length] : T{%size} }`.

    Its fields: resources, offsets, lengths, sizes, accesses.
    """

    grammar = f"`{{` ({_ACCESS} VALUE `[` VALUE `for` VALUE `]` `:` {SIZED}),* `}}`"
    is_glued = True

    def read(self, draft: Draft, rows: list[tuple[str, Name, Name, Name, Type, Name]]) -> None:
        add_columns(draft, self.fields[:4], [(*row[1:4], row[5]) for row in rows])
        draft.add_types(self.fields[0].name, [row[4] for row in rows])
        draft.set(self.fields[4], tuple([row[0] for row in rows]))

    def show(self, op: Op, out: Printer) -> str:
        names = out.names
        each = zip(self.fields[4].get(op), columns(op, self.fields[:4]), strict=True)
        rows = [
            f"{access} {names[resource]}[{names[offset]} for {names[length]}]"
            f" : {spell_sized(resource, size, out)}"
            for access, (resource, offset, length, size) in each
        ]
        return f" {{{spell_rows(rows, out)}{out.newline()}}}"


class Captures(Directive, name="stream.captures"):
    """`%a as %inner: T{%size}`, for the fields: operands, sizes, body."""

    grammar = f"(VALUE `as` VALUE LOCATION? `:` {SIZED}),*"

    def read(
        self, draft: Draft, rows: list[tuple[Name, Name, Attribute | None, Type, Name]]
    ) -> None:
        operands, sizes, body = self.fields
        draft.add_values(operands.name, [row[0] for row in rows], [row[3] for row in rows])
        draft.add_values(sizes.name, [row[4] for row in rows])
        draft.parameters[body.name] = [Parameter(row[1], row[3], row[2]) for row in rows]

    def show(self, op: Op, out: Printer) -> str:
        names, arguments = out.names, self.fields[2].get(op).entry.arguments
        each = zip(columns(op, self.fields[:2]), arguments, strict=True)
        return ", ".join(
            [
                f"{names[operand]} as {names[argument]}: {spell_sized(argument, size, out)}"
                for (operand, size), argument in each
            ]
        )


class Slices(Directive, name="stream.slices"):
    """`[0, 4] = %size`, for the fields: intervals, sizes, offsets."""

    grammar = "(`[` INTEGER `,` INTEGER `]` `=` VALUE),* `,`?"
    is_glued = True

    def read(self, draft: Draft, rows: list[tuple[int, int, Name]]) -> None:
        intervals, sizes, offsets = self.fields
        draft.set(intervals, intervals.kind.read([bound for row in rows for bound in row[:2]]))
        draft.add_values(sizes.name, [row[2] for row in rows])
        draft.add_types(offsets.name, [INDEX] * len(rows))

    def show(self, op: Op, out: Printer) -> str:
        bounds, sizes = self.fields[0].get(op), self.fields[1].all(op)
        each = zip(bounds[::2], bounds[1::2], sizes, strict=True)
        rows = [f"[{start}, {end}] = {out.names[size]}" for start, end, size in each]
        return spell_rows(rows, out) + out.newline() if rows else ""


class Constants(Directive, name="stream.constants"):
    """`T{%size} = dense<1> : tensor<i32>`, for the fields: results, sizes, values."""

    grammar = f"({SIZED} `=` ATTRIBUTE),+"

    def read(self, draft: Draft, rows: list[tuple[Type, Name, Attribute]]) -> None:
        draft.add_types(self.fields[0].name, [row[0] for row in rows])
        draft.add_values(self.fields[1].name, [row[1] for row in rows])
        draft.set(self.fields[2], tuple([row[2] for row in rows]))

    def show(self, op: Op, out: Printer) -> str:
        each = zip(columns(op, self.fields[:2]), self.fields[2].get(op), strict=True)
        rows = [f"{spell_sized(r, size, out)} = {out.show(value)}" for (r, size), value in each]
        return f"{spell_rows(rows, out)}{out.newline()} "
