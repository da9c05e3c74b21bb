from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, Literal

from pyrepro_opt.analysis.packing.layout import Effort, LiveBuffer, Packing, pack
from pyrepro_opt.analysis.stream.limits import limits_at
from pyrepro_opt.dialects.arith.integers import MaxUI
from pyrepro_opt.dialects.stream.resource import ResourcePack, Slice
from pyrepro_opt.dialects.util.integers import Align
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import aligned
from pyrepro_opt.pipeline import Pass, count, option

if TYPE_CHECKING:
    from pyrepro_opt.passes.stream.allocation.stacking import Stack


class LayoutSlices(Pass, name="iree-stream-layout-slices", on=Function):
    """Replaces each `stream.resource.pack` with offsets, so that slices share bytes over time.

    Slices of known size are packed by search. The others lie above them, in rows of equal size.
    """

    effort: Literal["default", "max"] = option("default", "`max` searches for seconds.")
    mix_sizes: bool = option(
        False, "Whether a slice of unknown size may share bytes with slices of other sizes."
    )

    def run(self, function: Function) -> None:
        for op in function.walk(ResourcePack):
            count("slices", len(op.packed_offsets))
            lowering = _PackLowering(op, Effort(self.effort))
            total, *offsets = lowering.results(self.mix_sizes)
            op.replace_with([total, *[lowering.builder.sum(op.offset, each) for each in offsets]])


class _PackLowering:
    def __init__(self, op: ResourcePack, effort: Effort) -> None:
        self.op = op
        self.effort = effort
        self.limits = limits_at(op)
        self.alignment = max(self.limits.offset_alignment, self.limits.range_alignment)
        self.builder = Builder.before(op)
        self.slices = op.slices()
        self.static: dict[int, LiveBuffer] = {}
        for index, (start, end, size, _) in enumerate(self.slices):
            known = size.constant_int
            if end < start or (known or 0) < 0:
                raise op.error(f"needs slice #{index} to have a size, and to end after it starts")
            if known is not None:
                self.static[index] = LiveBuffer(
                    start, end, aligned(known, self.limits.range_alignment)
                )
        self.rows = _rows(self.slices)

    def results(self, mix_sizes: bool) -> list[Value]:
        """The total length, and each slice's offset."""
        offsets, height = pack([*self.static.values()], self.limits.offset_alignment, self.effort)
        packing = Packing(offsets, aligned(height, self.alignment) if self.rows else height)
        if mix_sizes and self.rows:
            from pyrepro_opt.passes.stream.allocation.stacking import lower_stack

            def in_rows(sizes: Sequence[int]) -> int:
                return packing.height + sum([sizes[row[0]] for row in self.rows])

            if stack := lower_stack(self.slices, self.alignment, self.effort, in_rows):
                return self._stacked(stack)
        return self._in_rows(packing)

    def _in_rows(self, packing: Packing) -> list[Value]:
        builder = self.builder
        placed = zip(self.static, packing.offsets, strict=True)
        offsets = {index: builder.sum(offset) for index, offset in placed}
        top = builder.sum(packing.height)
        for row in self.rows:
            offsets.update(dict.fromkeys(row, top))
            top = self._end(top, row[0])
        return [top, *[offsets[index] for index in range(len(self.slices))]]

    def _stacked(self, stack: Stack) -> list[Value]:
        offsets: dict[int, Value] = {}

        def higher(one: Value, other: Value) -> Value:
            return self.builder.compute(MaxUI, lhs=one, rhs=other)

        def above(slices: Sequence[int]) -> Value:
            ends = [self._end(offsets[each], each) for each in slices]
            return reduce(higher, dict.fromkeys(ends or [self.builder.sum()]))

        for index, supports in stack.supports.items():
            offsets[index] = above(supports)
        return [above(stack.summit), *[offsets[index] for index in range(len(self.slices))]]

    def _end(self, offset: Value, index: int) -> Value:
        size, unit = self.slices[index].size, self.builder.sum(self.alignment)
        padded = self.builder.compute(Align, value=size, alignment=unit, result=size.type)
        return self.builder.sum(offset, padded)


def _rows(slices: Sequence[Slice]) -> list[list[int]]:
    """The slices of unknown size, in the fewest groups that have one size and never overlap."""
    by_size: dict[Value, list[list[int]]] = {
        each.size: [] for each in slices if each.size.constant_int is None
    }
    for index, each in sorted(enumerate(slices), key=lambda entry: entry[1].start):
        if (rows := by_size.get(each.size)) is not None:
            row = next((row for row in rows if slices[row[-1]].end < each.start), None)
            if row:
                row.append(index)
            else:
                rows.append([index])
    return [row for rows in by_size.values() for row in rows]
