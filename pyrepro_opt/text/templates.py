"""Prints an op as an earlier one printed, with its own names and types filled in.

A template comes from printing a stand-in for the op, whose values print as holes. If that looks
into the type of a value, the template holds only for ops with the very same types.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.graph import NO_ATTRIBUTES, Region, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.text.marks import VALUE_HOLE

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer


class Hole(Value):
    """Stands for one of an op's operands and results, and notes if its type is asked for."""

    __slots__ = ("_place", "_type", "is_looked_into")

    def __init__(self, value: Value, place: int) -> None:
        """`place` counts through the operands, and then the results."""
        self._type, self.op, self.index, self.users = value.type, None, value.index, {}
        self._place = place
        self.is_looked_into = False

    @property
    def type(self) -> Type:  # type: ignore[override]
        self.is_looked_into = True
        return self._type

    def mark(self, what: str) -> str:
        return f"{VALUE_HOLE}{what} {self._place}{VALUE_HOLE}"


_Template = tuple[list[str], list[tuple[int, int, Callable[[Type], str] | None]]]
"""The pieces of the text, and its holes: which piece each is, the place of its value, and what
spells that value's type, unless it is for the name."""


class Templates:
    """For ops with no blocks and no successors."""

    def __init__(self, out: Printer) -> None:
        self._out = out
        self._names = out.names
        self._for_any_types: dict[object, _Template] = {}
        self._for_these_types: dict[object, _Template] = {}
        self._looks_into_types: set[object] = set()
        self._seen: set[object] = set()

    def show(self, op: Op, indent: str, prefix: str) -> str:
        """Its text also depends on where it stands: on its indent, and the prefix left out."""
        operands = op.operands
        values = operands + op.results
        form: tuple[object, ...] = (
            type(op), op.bounds, len(operands), len(values), indent, prefix,
            *op.properties.items(),
        )  # fmt: skip
        if op.attributes is not NO_ATTRIBUTES:
            form += (None, *op.attributes.items())
        template = self._for_any_types.get(form) or self._template(op, form, values)
        if template is None:
            return self._out.custom(op)
        pieces, holes = template
        names = self._names
        for piece, place, spell in holes:
            pieces[piece] = spell(values[place].type) if spell else names[values[place]]
        return "".join(pieces)

    def _template(self, op: Op, form: object, values: tuple[Value, ...]) -> _Template | None:
        """None for the first op that it would serve, since many are the only one."""
        typed = form, *[value.type for value in values]
        if template := self._for_these_types.get(typed):
            return template
        if (wanted := typed if form in self._looks_into_types else form) not in self._seen:
            self._seen.add(wanted)
            return None
        holes = [Hole(value, place) for place, value in enumerate(values)]
        template = self._made(op, holes)
        if any(hole.is_looked_into for hole in holes):
            self._looks_into_types.add(form)
            self._for_these_types[typed] = template
        else:
            self._for_any_types[form] = template
        return template

    def _made(self, op: Op, holes: list[Hole]) -> _Template:
        out, count = self._out, len(op.operands)
        regions = [Region() for _ in op.regions]
        stand_in = type(op)(
            holes[:count], (), op.properties, op.attributes, regions, bounds=op.bounds
        )
        stand_in.results = tuple(holes[count:])
        for result in stand_in.results:
            result.op = stand_in
        out.names.update({hole: hole.mark("name") for hole in holes})
        pieces = out.custom(stand_in).split(VALUE_HOLE)
        spellers = {"name": None, "type": out.show, "result": out.result_type}
        marks = {piece: pieces[piece].split() for piece in range(1, len(pieces), 2)}
        return pieces, [(piece, int(at), spellers[what]) for piece, (what, at) in marks.items()]
