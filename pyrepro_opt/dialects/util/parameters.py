"""How IREE's dialects name a parameter: a key, in a scope or not."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.op import Op
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer


class ParameterKey(Directive, name="util.parameter-key"):
    """`%scope::%key` or `%key`, for the operands: scope, key."""

    grammar = "VALUE (`:` `:` VALUE)?"

    def read(self, draft: Draft, first: Name, second: Name | None) -> None:
        draft.add_values(self.fields[0].name, [] if second is None else [first])
        draft.add_values(self.fields[1].name, [first if second is None else second])

    def show(self, op: Op, out: Printer) -> str:
        return "::".join([out.names[value] for field in self.fields for value in field.all(op)])


class ParameterName(Directive, name="util.parameter-name"):
    """`"scope"::"key"` or `"key"`, for the properties: scope, key."""

    grammar = "STRING (`:` `:` STRING)?"

    def read(self, draft: Draft, first: str, second: str | None) -> None:
        draft.set(self.fields[0], None if second is None else first)
        draft.set(self.fields[1], first if second is None else second)

    def show(self, op: Op, out: Printer) -> str:
        parts = [op.properties.get(field.key) for field in self.fields]
        return "::".join([out.show(part) for part in parts if part])
