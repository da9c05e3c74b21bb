"""The syntax that names parameters, one at a time or in rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyrepro_opt.dialects.stream.directives import SIZED, spell_sized
from pyrepro_opt.dialects.util.rows import (
    PARAMETER,
    Parameters,
    ReadParameter,
    add_columns,
    add_shared,
    columns,
)
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.op import Op

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

_RANGE = f"(VALUE `[` VALUE (`to` VALUE)? `for` VALUE `]` `:` {SIZED})"
ReadRange = tuple[Name, Name, Name | None, Name, Type, Name]


class Parameter(Parameters, name="stream.parameter"):
    """`%scope::%key[%offset]`."""

    grammar = PARAMETER[1:-1]

    def read(self, draft: Draft, scope: Name | None, key: Name, offset: Name) -> None:
        self.add_parameters(draft, [(scope, key, offset)])

    def show(self, op: Op, out: Printer) -> str:
        return self.parameters(op, out)[0]


class Loads(Parameters, name="stream.parameter-loads"):
    """`{ %key[%offset] : T{%size} }`. Its further fields are: results, sizes."""

    grammar = f"`{{` ({PARAMETER} `:` {SIZED}),+ `}}`"

    def read(self, draft: Draft, rows: list[tuple[ReadParameter, Type, Name]]) -> None:
        self.add_parameters(draft, [row[0] for row in rows])
        draft.add_types(self.fields[3].name, [row[1] for row in rows])
        draft.add_values(self.fields[4].name, [row[2] for row in rows])

    def show(self, op: Op, out: Printer) -> str:
        types = [spell_sized(result, size, out) for result, size in columns(op, self.fields[3:])]
        return self.braced(self.parameters(op, out), ":", types, out)


class Ranges(Parameters):
    """Its further fields are: resource, size, offsets, ends if the op has them, lengths."""

    def add_ranges(self, draft: Draft, rows: Sequence[ReadRange]) -> None:
        resource, size, *bounds = self.fields[3:]
        add_shared(draft, resource, [row[0] for row in rows])
        add_shared(draft, size, [row[5] for row in rows])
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


class Gathers(Ranges, name="stream.parameter-gathers"):
    """`{ %key[%offset] -> %a[%offset for %length] : T{%size} }`."""

    grammar = f"`{{` ({PARAMETER} `->` {_RANGE}),+ `}}`"

    def read(self, draft: Draft, rows: list[tuple[ReadParameter, ReadRange]]) -> None:
        self.add_parameters(draft, [row[0] for row in rows])
        self.add_ranges(draft, [row[1] for row in rows])

    def show(self, op: Op, out: Printer) -> str:
        return self.braced(self.parameters(op, out), "->", self.ranges(op, out), out)


class Scatters(Ranges, name="stream.parameter-scatters"):
    """`{ %a[%offset for %length] : T{%size} -> %key[%offset] }`."""

    grammar = f"`{{` ({_RANGE} `->` {PARAMETER}),+ `}}`"

    def read(self, draft: Draft, rows: list[tuple[ReadRange, ReadParameter]]) -> None:
        self.add_ranges(draft, [row[0] for row in rows])
        self.add_parameters(draft, [row[1] for row in rows])

    def show(self, op: Op, out: Printer) -> str:
        return self.braced(self.ranges(op, out), "->", self.parameters(op, out), out)
