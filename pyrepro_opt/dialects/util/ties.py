"""Tied results: a result that is its operand's storage, perhaps after a write in place."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import ClassVar

from pyrepro_opt.ir.attributes import ArrayAttr
from pyrepro_opt.ir.conformance import check_conformance
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.diagnostics import IRError, counted
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import ArrayOf, Int
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import INDEX

UNTIED = -1
TIES = ArrayOf(Int(INDEX))
"""The kind of `tied_operands`: for each result, a place among the operands, or `UNTIED`."""


class Tied(Op):
    """An op whose results may be tied to operands.

    It either names a `fixed_tie`, or declares `tied_operands = OptionalProperty(TIES)`.
    """

    fixed_tie: ClassVar[str] = ""
    """The operand field whose values the results are always tied to, in order."""
    ties_among: ClassVar[str] = ""
    """The operand field that `tied_operands` counts in. Empty means all operands."""

    def tied_index(self, result: int) -> int | None:
        """The place in `operands` of the value that a result is tied to."""
        if self.fixed_tie:
            span = self._span(self.fixed_tie)
            return span.start + result if span.start + result < span.stop else None
        ties = self.properties.get("tied_operands")
        if not isinstance(ties, ArrayAttr) or result >= len(ties.items):
            return None
        tie = ties.items[result]
        assert isinstance(tie, IntegerAttr)
        return None if tie.value == UNTIED else self._span(self.ties_among).start + tie.value

    def tied_operand(self, result: Value) -> Value | None:
        index = self.tied_index(result.index)
        return None if index is None else self.operands[index]

    def ties(self) -> list[Value | None]:
        """For each result, the operand that it is tied to."""
        return [self.tied_operand(result) for result in self.results]

    def set_ties(self, ties: Iterable[int]) -> None:
        """Sets `tied_operands`, which counts in `ties_among`."""
        self.set_property("tied_operands", TIES.encode(tuple(ties)))

    def fits_syntax(self) -> bool:
        """The custom form names the tied value, and IREE ties the first operand that has it."""
        if self.fixed_tie or "tied_operands" not in self.properties:
            return True
        operands = self.operands[self._span(self.ties_among)]
        ties = _declared_ties(self).values()
        return all(operands.index(operands[tie]) == tie for tie in ties)

    def disambiguate(self) -> None:
        """IREE prints a tie to a later operand of the same value in just the same way."""
        if self.fixed_tie:
            return
        with suppress(IRError):  # The verifier will report it.
            operands = self.operands[self._span(self.ties_among)]
            if len(set(operands)) < len(operands):
                check_conformance(self)
                check_ties(self, [*_declared_ties(self).values()], len(operands), len(self.results))
                self._retie(operands)

    def _retie(self, operands: Sequence[Value]) -> None:
        ties, free = _declared_ties(self), self.overwritten_places()
        for result, tie in ties.items():
            same = [place for place, each in enumerate(operands) if each is operands[tie]]
            if fitting := [place for place in free if place in same]:
                ties[result] = free.pop(free.index(fitting[0]))
        if ties != _declared_ties(self):
            self.set_ties([ties.get(each.index, UNTIED) for each in self.results])

    def overwritten_places(self) -> list[int]:
        """Those in `ties_among` that the code which it runs takes as tied, as far as that shows."""
        return []

    def verify(self) -> None:
        super().verify()
        if (ties := self.properties.get("tied_operands")) and not self.fixed_tie:
            span = self._span(self.ties_among)
            check_ties(self, TIES.decode(ties), span.stop - span.start, len(self.results))  # type: ignore[arg-type]

    def _span(self, field: str) -> slice:
        if not field:
            return slice(0, len(self.operands))
        span: slice = getattr(type(self), field).span(self)
        return span


def check_ties(op: Op, ties: Sequence[int], operands: int, results: int) -> None:
    if len(ties) > results and any(tie != UNTIED for tie in ties[results:]):
        raise op.error(f"has {counted(len(ties), 'tie')} for {counted(results, 'result')}")
    for result, tie in enumerate(ties):
        if not UNTIED <= tie < operands:
            among = counted(operands, "operand")
            raise op.error(f"ties result #{result} to operand #{tie}, but has {among} to tie to")


def expect_same_ties(call: Op, callee: Op | None) -> None:
    if callee and _declared_ties(call) != _declared_ties(callee):
        raise call.error(f"must tie its results as @{callee.symbol_name} does").note(
            callee, "it is defined here"
        )


def places_tied_by(callee: Op | None) -> list[int]:
    if callee is None:
        return []
    check_conformance(callee)
    return list(_declared_ties(callee).values())


def _declared_ties(op: Op) -> dict[int, int]:
    ties = getattr(op, "tied_operands", None) or ()
    return {result: tie for result, tie in enumerate(ties) if tie != UNTIED}


def tied_base(value: Value) -> Value:
    """The value at the start of a chain of ties."""
    while isinstance(value.op, Tied) and (operand := value.op.tied_operand(value)):
        value = operand
    return value
