"""Syntax in rows, such as one parameter a line, which `stream` and `io_parameters` share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

PARAMETER = "((VALUE `:` `:`)? VALUE `[` VALUE `]`)"
ReadParameter = tuple[Name | None, Name, Name]


def spell_rows(rows: Iterable[str], out: Printer) -> str:
    """Each on a line of its own, indented, with commas between."""
    return ",".join([f"{out.newline()}  {row}" for row in rows])


def add_columns(draft: Draft, fields: Sequence[Any], rows: Iterable[Sequence[Name]]) -> None:
    """Gives each field its column of the rows."""
    for field, column in zip(fields, zip(*rows, strict=True), strict=False):
        draft.add_values(field.name, column)


def columns(op: Op, fields: Sequence[Any]) -> Iterable[tuple[Value, ...]]:
    return zip(*[field.all(op) for field in fields], strict=True)


def add_shared(draft: Draft, field: Any, names: Sequence[Name | None]) -> None:
    """Gives a field the one value that each row repeats."""
    if len(names) > 1 and len({name and draft.text_of(name) for name in names}) > 1:
        raise ValueError(f"needs the same '{field.name}' in each row")
    if names[0] is not None:
        draft.add_values(field.name, names[:1])  # type: ignore[arg-type]


class Parameters(Directive):
    """Its first fields are: scope, keys, offsets."""

    def add_parameters(self, draft: Draft, rows: Sequence[ReadParameter]) -> None:
        add_shared(draft, self.fields[0], [row[0] for row in rows])
        add_columns(draft, self.fields[1:3], [row[1:] for row in rows])

    def parameters(self, op: Op, out: Printer) -> list[str]:
        names, scope = out.names, self.fields[0].get(op)
        prefix = f"{names[scope]}::" if scope else ""
        return [f"{prefix}{names[key]}[{names[at]}]" for key, at in columns(op, self.fields[1:3])]

    def braced(self, left: list[str], middle: str, right: list[str], out: Printer) -> str:
        rows = map(f" {middle} ".join, zip(left, right, strict=True))
        return f"{{{spell_rows(rows, out)}{out.newline()}}}"
