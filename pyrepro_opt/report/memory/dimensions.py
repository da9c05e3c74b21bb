"""The dimensions and integer arguments that a call's sizes follow, and its peak at any."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from pyrepro_opt.analysis.numbers.host import LARGEST_DIMENSION
from pyrepro_opt.analysis.numbers.integers import width_of
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic, unknown
from pyrepro_opt.analysis.stream.formula import largest_at
from pyrepro_opt.analysis.stream.peak import Held, allocated_sums, memory_plan
from pyrepro_opt.dialects.util.integers import AssumeInt
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.types import aligned
from pyrepro_opt.report.content import op_text
from pyrepro_opt.report.inputs import axes_of, integers_given

_MODEST = 256
"""Sizes are taken not to overflow, unless they do so even with such dimensions."""


class Dimension(NamedTuple):
    meaning: str
    """As in "axis 1 of argument 0". It is the same in every plan of a program."""
    value: int
    is_given: bool
    least: int
    most: int
    step: int
    variable: Atom


class SizedCall:
    """A call with the given inputs. What they leave open takes its least value but zero."""

    def __init__(self, function: Function, inputs: Sequence[Any], held: Held | None = None) -> None:
        self.function = function
        self.assumed: dict[str, int] = {}
        self._given = integers_given(function, inputs)
        self._axes = axes_of(function)
        self._dimensions: dict[str, Dimension] = {}
        self.plan = memory_plan(function, self._number, held)
        self.peak = self.plan.peak()

    @property
    def size(self) -> int | None:
        return self.peak.size if self.peak.is_known else None

    @cached_property
    def sums(self) -> list[Symbolic] | None:
        """The peak is the largest of these. None if it does not follow from the dimensions."""
        if not self._dimensions or self.size is None:
            return None
        sums = allocated_sums(self.function, self._variable)
        values = {each.variable: each.value for each in self._dimensions.values()}
        # Numbers settle branches that unknowns leave open, and an input may be out of its range.
        return sums if sums and largest_at(sums, values) == self.size else None

    @cached_property
    def dimensions(self) -> list[Dimension]:
        """Those that the peak depends on."""
        used = {atom for each in self.sums or () for atom in each.unknowns}
        return sorted([each for each in self._dimensions.values() if each.variable in used])

    def size_at(self, changed: Mapping[str, int]) -> int | None:
        """The peak with other values for some dimensions, by their meanings."""
        if self.sums is None:
            return None if self._dimensions else self.size
        values = {each.variable: changed.get(each.meaning, each.value) for each in self.dimensions}
        return largest_at(self.sums, values)

    def _number(self, value: Value) -> int:
        dimension = self._dimension(value)
        if value in self._given:
            return self._given[value]
        return self.assumed.setdefault(_name(value), dimension.least)

    def _variable(self, value: Value) -> Symbolic | int:
        dimension = self._dimension(value)
        return dimension.variable.value if width_of(value) > 1 else dimension.value

    def _dimension(self, value: Value) -> Dimension:
        meaning = _name(value) if value.op else f"argument {value.index}"
        if value in self._axes:
            meaning = "axis {1} of argument {0}".format(*self._axes[value])
        if meaning not in self._dimensions:
            least, step, most = 1, 1, min(LARGEST_DIMENSION, (1 << max(width_of(value) - 1, 1)) - 1)
            for op, place in value.uses():
                if isinstance(op, AssumeInt):
                    known = op.assumed(op.results[place])
                    step, most = known.udiv or 1, min(most, known.umax or most)
                    least = aligned(max(least, known.umin or 0), step)
            most = max(most, least)
            variable = unknown(None, least, most, step, magnitude=max(least, _MODEST)).atom
            assert variable is not None
            number, is_given = self._given.get(value, least), value in self._given
            self._dimensions[meaning] = Dimension(
                meaning, number, is_given, least, most, step, variable
            )
        return self._dimensions[meaning]


def _name(value: Value) -> str:
    owner = value.op or value.block.parent
    assert owner is not None
    return op_text(owner) if value.op else f"argument {value.index} of {op_text(owner)}"
