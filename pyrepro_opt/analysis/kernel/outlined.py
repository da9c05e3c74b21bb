"""What a call of a vector function touches, in the caller's terms.

The 950's compiler outlines vector work into functions, which run on the vector pipe from their
first op to their last. So a call is one step, and its footprint is that of all the callee's ops.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from math import inf

from pyrepro_opt.analysis.kernel.extents import Axis, Extent, may_meet, span
from pyrepro_opt.analysis.kernel.footprints import Footprints, _Window, roots_of
from pyrepro_opt.analysis.numbers.integers import Integers, width_of
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Atom, Symbolic, number, unknown
from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.hivm.machine import PIPE_V
from pyrepro_opt.dialects.hivm.work import memrefs
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.ir.effects import HOST, Allocate, Place, Read, View, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Function, Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

__all__ = ["VECTOR_FUNCTION", "InnerAccess", "VectorCall", "vector_callee"]

VECTOR_FUNCTION = "hivm.vector_function"


def vector_callee(op: Op) -> Function | None:
    """The vector function that it calls, if that only reads and writes memory that it names."""
    callee = op.defined_target() if isinstance(op, Call) else None
    if not callee or VECTOR_FUNCTION not in callee.attributes or memrefs(op.results):
        return None
    inner = [e for e in callee.walk() if e is not callee and not isinstance(e, Structured | Mark)]
    is_plain = all(
        isinstance(effect, View | Allocate | Place)
        or (isinstance(effect, Read | Write) and effect.on in (None, HOST, PIPE_V))
        for each in inner
        for effect in each.effects()
    )
    return callee if is_plain and len(callee.regions[0].blocks) == 1 else None


class InnerAccess(NamedTuple):
    """One run of an op of the callee. The extent depends on the counters of its loops."""

    op: Op
    buffer: Value | None
    """The call's operand, unless the memory is the callee's own."""
    extent: Extent
    writes: bool


class VectorCall:
    def __init__(self, call: Call, callee: Function, outer: Footprints, integers: Integers) -> None:
        arguments: Sequence[Value] = callee.regions[0].entry.arguments
        operands = dict(zip(arguments, call.call_arguments, strict=True))
        numbers = {each: integers.of(given) for each, given in operands.items() if width_of(given)}
        self._outer, self._integers = outer, Integers(numbers.get)
        footprints = _InCallee(self._integers, outer, operands)
        extents = [extent for each in memrefs(call.call_arguments) for extent in outer.of(each)]
        given = [*numbers.values(), *[number for each in extents for number in each.numbers]]
        self._fixed = {atom for each in given for atom in each.unknowns}
        self.accesses = [
            InnerAccess(op, operands.get(root), extent, isinstance(effect, Write))
            for op in callee.walk()
            for effect in (() if isinstance(op, Structured | Function) else op.effects())
            if isinstance(effect, Read | Write) and isinstance(effect.buffer, Value)
            for extent in footprints.of(effect.buffer, effect.part)
            for root in roots_of(effect.buffer)
        ]

    def touched(self) -> Iterator[tuple[Value | None, Extent, bool]]:
        """Each access as its buffer, an extent that holds all its runs, and whether it writes."""
        for _, buffer, extent, writes in self.accesses:
            yield buffer, self._outer.shared(_swept(extent, self._fixed)), writes

    def may_lie_over(self, write: InnerAccess, read: InnerAccess) -> bool:
        """Whether the read would get the same bytes if both allocations began at one address.

        Where the two meet, the read must come first in one block. The vendor's planner relies on
        that order too, so its lowering keeps it.
        """
        if not (write.extent.memory and read.extent.memory and write.op.block):
            return False
        moved = Extent(
            read.extent.memory, write.extent.origin, write.extent.axes, write.extent.width
        )
        if read.op.block is not write.op.block or not read.op.is_before(write.op):
            return not may_meet(_swept(moved, self._fixed), _swept(read.extent, self._fixed))
        loops = self._integers.loops_around(write.op.block)
        return all(isinstance(each, For) for each in loops) and not any(
            may_meet(moved, read.extent.later_in(loop, self._integers.iteration(loop)))
            for loop in loops
            if self._integers.iteration(loop).high > 0
        )


class _InCallee(Footprints):
    def __init__(self, integers: Integers, outer: Footprints, operands: dict[Value, Value]) -> None:
        super().__init__(integers)
        self._outer, self._operands = outer, operands

    def _rule(self, value: Value) -> tuple[Sequence[Value], Callable[..., list[_Window]]]:
        if value in self._operands:
            return (), lambda: self._outer._resolve(self._operands[value])
        return super()._rule(value)


def _swept(extent: Extent, fixed: Container[Atom]) -> Extent:
    """All that it covers as the unknowns vary that are not fixed for the call."""

    def parts(value: Symbolic) -> tuple[Symbolic, Symbolic]:
        stays = ZERO
        for monomial, factor in value.terms.items():
            term = number(factor)
            for atom in monomial:
                term *= atom.value
            stays += term if all(each in fixed for each in term.unknowns) else ZERO
        return stays, value - stays

    frame = [extent.origin, *[each for axis in extent.axes for each in (axis.stride, axis.limit)]]
    if any(parts(each)[1] != ZERO for each in frame):
        (stays, varies), end = parts(extent.first), extent.end
        if varies.low == -inf or (end - stays).high == inf:
            return span(extent.memory, unknown(), unknown())
        length = int((end - stays).high - varies.low)
        return span(extent.memory, stays + int(varies.low), number(length))
    axes = []
    for axis in extent.axes:
        stays, varies = parts(axis.start)
        if varies != ZERO or parts(axis.size)[1] != ZERO:
            # As everywhere, a view is taken to stay within what it is a view of.
            low = max(varies.low, -stays.high)
            high = min((varies + axis.size).high, (axis.limit - stays).high)
            if high - low < inf:
                axis = axis._replace(start=stays + int(low), size=number(max(int(high - low), 0)))
            else:
                axis = Axis(ZERO, axis.limit, axis.stride, axis.limit)
        axes.append(axis)
    return Extent(extent.memory, extent.origin, axes, extent.width)
