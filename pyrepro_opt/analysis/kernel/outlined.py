"""What a call of a vector function touches, in the caller's terms.

The 950's compiler outlines vector work into functions, which run on the vector pipe from their
first op to their last. So a call is one step, and its footprint is that of all the callee's ops.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from math import inf

from pyrepro_opt.analysis.kernel.extents import Axis, Extent, span
from pyrepro_opt.analysis.kernel.footprints import Footprints, _Window, roots_of
from pyrepro_opt.analysis.numbers.integers import Integers, width_of
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Atom, Symbolic, number, unknown
from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.hivm.machine import PIPE_V
from pyrepro_opt.dialects.hivm.work import memrefs
from pyrepro_opt.ir.effects import HOST, Allocate, Place, Read, View, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Function, Structured
from pyrepro_opt.ir.op import Op

__all__ = ["VECTOR_FUNCTION", "touched_by", "vector_callee"]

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


def touched_by(
    call: Call, callee: Function, outer: Footprints, integers: Integers
) -> Iterator[tuple[Value | None, Extent, bool]]:
    """Each access as the call's operand, an extent that holds all its runs, and if it writes."""
    arguments: Sequence[Value] = callee.regions[0].entry.arguments
    operands = dict(zip(arguments, call.call_arguments, strict=True))
    numbers = {each: integers.of(given) for each, given in operands.items() if width_of(given)}
    footprints = _InCallee(Integers(numbers.get), outer, operands)
    given = [n for each in memrefs(call.call_arguments) for e in outer.of(each) for n in e.numbers]
    fixed = {atom for each in (*given, *numbers.values()) for atom in each.unknowns}
    for op in callee.walk():
        for effect in op.effects() if not isinstance(op, Structured | Function) else ():
            if isinstance(effect, Read | Write) and isinstance(effect.buffer, Value):
                buffers = [operands.get(root) for root in roots_of(effect.buffer)]
                for extent in footprints.of(effect.buffer, effect.part):
                    swept = outer.shared(_swept(extent, fixed))
                    yield from [(each, swept, isinstance(effect, Write)) for each in buffers]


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
