"""Narrows the range that a dispatch declares to the bytes that its kernel touches."""

from __future__ import annotations

from pyrepro_opt.analysis.memory.dispatches import BindingAccess, DispatchFootprints
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic
from pyrepro_opt.analysis.timeline.numbers import Numbers
from pyrepro_opt.analysis.timeline.spans import ByteRange
from pyrepro_opt.dialects.util.launches import Launcher
from pyrepro_opt.ir.effects import Read, Write
from pyrepro_opt.ir.op import Op

Touched = list[tuple[ByteRange, BindingAccess | None]]
"""Bytes, each with the kernel's load or store if they are a dispatch's."""


class Narrowing:
    def __init__(self) -> None:
        self.footprints = DispatchFootprints()
        self._latest: dict[Op, tuple[Numbers, dict[object, list[BindingAccess]]]] = {}

    def touched(self, op: Op, effect: Read | Write, length: Symbolic, numbers: Numbers) -> Touched:
        """Counted from the start of the effect's range, which has this length."""
        if not isinstance(op, Launcher):  # What a callee does with its range is not known.
            return [(ByteRange(ZERO, length, is_exact="callee" not in op.properties), None)]
        if op not in self._latest or self._latest[op][0] is not numbers:
            by_range: dict[object, list[BindingAccess]] = {}
            for bound, each in zip(
                op.bound_ranges(), self.footprints.of(op, numbers.of), strict=True
            ):
                by_range.setdefault(bound, []).extend(each)
            self._latest[op] = numbers, by_range
        return [
            (ByteRange(each.start, each.end or length, each.is_exact, each.counts), each)
            for each in self._latest[op][1][effect.buffer, effect.part]
            if each.writes == isinstance(effect, Write)
        ]
