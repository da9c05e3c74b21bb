"""What the ops with regions have in common."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Self, TypeVar

from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.fields import Operands, Results
from pyrepro_opt.ir.graph import Value, replace_values
from pyrepro_opt.ir.interfaces import Structured, types_of
from pyrepro_opt.ir.op import Op

T = TypeVar("T")
ARROW_TYPES = "`->` (`(` TYPE,* `)` | TYPE)"


class Yield(Op, name="scf.yield"):
    """Ends a region, and hands values to the op around it."""

    values = Operands()

    syntax = "attr-dict ($values^ `:` type($values))?"
    is_terminator = True
    parents = ("scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while")


class Construct(Structured):
    outputs = Results()

    def verify(self) -> None:
        for edge in self.edges():
            given, wanted = types_of(edge.sources), types_of(edge.targets)
            if given != wanted:
                error = self.error(f"is handed {_listed(given)} where it needs {_listed(wanted)}")
                raise error if edge.op is self else error.note(edge.op, "it is handed over here")

    def rebuilt(self, kept: Iterable[int], added: Iterable[Type] = ()) -> Self:
        """Puts in its place an op with the results `kept`, and then new ones of the types `added`.

        The new op takes over the regions, the operands and the uses of the kept results.
        """
        old = picked(self.results, kept)
        new = type(self)(
            self.operands,
            [*types_of(old), *added],
            self.properties,
            self.attributes,
            [region.take() for region in self.regions],
            location=self.location,
            bounds=self.bounds,
        )
        new.move_before(self)
        replace_values(dict(zip(old, new.results, strict=False)))
        self.erase()
        return new


def as_list(types: list[Type] | Type) -> list[Type]:
    """What `ARROW_TYPES` captured."""
    return types if isinstance(types, list) else [types]


def picked(items: Sequence[T], indices: Iterable[int]) -> list[T]:
    return [items[index] for index in indices]


def operands_from(op: Op, start: int = 0) -> slice:
    return slice(start, len(op.operands))


def extend_operands(op: Op, values: Iterable[Value]) -> None:
    op.set_operands((*op.operands, *values))


def _listed(types: Sequence[Type]) -> str:
    return f"({', '.join(map(str, types))})" if types else counted(0, "value")
