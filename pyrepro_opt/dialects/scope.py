"""Groups of ops that the vendor's passes treat as one, such as the work of one kind of core."""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.ir.fields import Body, Operands, Results, UnitProperty
from pyrepro_opt.ir.graph import Region
from pyrepro_opt.ir.interfaces import Edge, Structured, expect_types
from pyrepro_opt.ir.op import Op


class Scope(Structured, name="scope.scope"):
    """Runs its region once."""

    no_inline = UnitProperty()
    outputs = Results()
    body = Body(ends_with="scope.return")

    syntax = "`:` functional-type($operands, $outputs) $body attr-dict"
    is_exhaustive = True

    def edges(self) -> Iterable[Edge]:
        end = self.body.entry.terminator
        return [Edge(end, slice(0, len(end.operands)), self.results)]

    def always_runs(self, region: Region) -> bool:
        return True

    def verify(self) -> None:
        if self.body.entry.arguments:
            raise self.error("cannot have arguments in its region")
        returned = [value.type for value in self.body.entry.terminator.operands]
        expect_types(self, "result", self.results, returned)


class ScopeReturn(Op, name="scope.return"):
    """Ends a scope with its results."""

    values = Operands()

    syntax = "attr-dict ($values^ `:` type($values))?"
    is_terminator = True
    parents = ("scope.scope",)
