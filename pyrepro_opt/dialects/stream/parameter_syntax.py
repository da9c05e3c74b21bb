"""The syntax that names parameters, one at a time or in rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyrepro_opt.dialects.stream.directives import (
    SIZED,
    add_columns,
    columns,
    spell_rows,
    spell_sized,
)
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.op import Op
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

_PARAMETER = "((VALUE `:` `:`)? VALUE `[` VALUE `]`)"
_RANGE = f"(VALUE `[` VALUE (`to` VALUE)? `for` VALUE `]` `:` {SIZED})"
ReadParameter = tuple[Name | None, Name, Name]
ReadRange = tuple[Name, Name, Name | None, Name, Type, Name]


def _add_shared(draft: Draft, field: Any, names: Sequence[Name | None]) -> None:
    """Gives a field the one value that each row repeats."""
    if len(names) > 1 and len({name and draft.text_of(name) for name in names}) > 1:
        raise ValueError(f"needs the same '{field.name}' in each row")
    if names[0] is not None:
        draft.add_values(field.name, names[:1])  # type: ignore[arg-type]


class Parameters(Directive):
    """Its first fields are: scope, keys, offsets."""

    def add_parameters(self, draft: Draft, rows: Sequence[ReadParameter]) -> None:
        _add_shared(draft, self.fields[0], [row[0] for row in rows])
        add_columns(draft, self.fields[1:3], [row[1:] for row in rows])

    def parameters(self, op: Op, out: Printer) -> list[str]:
        names, scope = out.names, self.fields[0].get(op)
        prefix = f"{names[scope]}::" if scope else ""
        return [f"{prefix}{names[key]}[{names[at]}]" for key, at in columns(op, self.fields[1:3])]


class Parameter(Parameters, name="stream.parameter"):
    """`%scope::%key[%offset]`."""

    grammar = _PARAMETER[1:-1]

    def read(self, draft: Draft, scope: Name | None, key: Name, offset: Name) -> None:
        self.add_parameters(draft, [(scope, key, offset)])

    def show(self, op: Op, out: Printer) -> str:
        return self.parameters(op, out)[0]


class Loads(Parameters, name="stream.parameter-loads"):
    """`{ %key[%offset] : T{%size} }`. Its further fields are: results, sizes."""

    grammar = f"`{{` ({_PARAMETER} `:` {SIZED}),+ `}}`"

    def read(self, draft: Draft, rows: list[tuple[ReadParameter, Type, Name]]) -> None:
        self.add_parameters(draft, [row[0] for row in rows])
        draft.add_types(self.fields[3].name, [row[1] for row in rows])
        draft.add_values(self.fields[4].name, [row[2] for row in rows])

    def show(self, op: Op, out: Printer) -> str:
        each = zip(self.parameters(op, out), columns(op, self.fields[3:]), strict=True)
        rows = [f"{parameter} : {spell_sized(r, size, out)}" for parameter, (r, size) in each]
        return f"{{{spell_rows(rows, out)}{out.newline()}}}"


class Ranges(Parameters):
    """Its further fields are: resource, size, offsets, ends if the op has them, lengths."""

    def add_ranges(self, draft: Draft, rows: Sequence[ReadRange]) -> None:
        resource, size, *bounds = self.fields[3:]
        _add_shared(draft, resource, [row[0] for row in rows])
        _add_shared(draft, size, [row[5] for row in rows])
        if len({row[4] for row in rows}) > 1:
            raise ValueError(f"needs the same type for '{resource.name}' in each row")
        draft.add_types(resource.name, [rows[0][4]])
        given = [[name for name in row[1:4] if name is not None] for row in rows]
        if any(len(names) != len(bounds) for names in given):
            form = "[%offset to %end for %length]" if len(bounds) == 3 else "[%offset for %length]"
            raise ValueError(f"needs each range as {form}")
        add_columns(draft, bounds, given)

    def ranges(self, op: Op, out: Printer) -> list[str]:
        names, resource, size = out.names, self.fields[3].get(op), self.fields[4].get(op)
        return [
            f"{names[resource]}[{' to '.join([names[bound] for bound in bounds])}"
            f" for {names[length]}] : {spell_sized(resource, size, out)}"
            for *bounds, length in columns(op, self.fields[5:])
        ]

    def arrows(self, sources: list[str], targets: list[str], out: Printer) -> str:
        rows = map(" -> ".join, zip(sources, targets, strict=True))
        return f"{{{spell_rows(rows, out)}{out.newline()}}}"


class Gathers(Ranges, name="stream.parameter-gathers"):
    """`{ %key[%offset] -> %a[%offset for %length] : T{%size} }`."""

    grammar = f"`{{` ({_PARAMETER} `->` {_RANGE}),+ `}}`"

    def read(self, draft: Draft, rows: list[tuple[ReadParameter, ReadRange]]) -> None:
        self.add_parameters(draft, [row[0] for row in rows])
        self.add_ranges(draft, [row[1] for row in rows])

    def show(self, op: Op, out: Printer) -> str:
        return self.arrows(self.parameters(op, out), self.ranges(op, out), out)


class Scatters(Ranges, name="stream.parameter-scatters"):
    """`{ %a[%offset for %length] : T{%size} -> %key[%offset] }`."""

    grammar = f"`{{` ({_RANGE} `->` {_PARAMETER}),+ `}}`"

    def read(self, draft: Draft, rows: list[tuple[ReadRange, ReadParameter]]) -> None:
        self.add_ranges(draft, [row[0] for row in rows])
        self.add_parameters(draft, [row[1] for row in rows])

    def show(self, op: Op, out: Printer) -> str:
        return self.arrows(self.ranges(op, out), self.parameters(op, out), out)
