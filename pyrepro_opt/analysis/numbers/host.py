"""The integers of a host program, whose arithmetic wraps as its types say.

One thing is assumed, since no model with a dynamic shape could be proved without it: the indices
from which the sizes of buffers are computed are not negative, and those sizes fit in 63 bits.
"""

from __future__ import annotations

from math import inf

from pyrepro_opt.analysis.numbers.integers import Given, Integers, width_of
from pyrepro_opt.analysis.numbers.symbolic import Symbolic, unknown, wrapped
from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.ir.effects import Allocate, Bytes, Read, View, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Forwarder
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import INDEX

LARGEST_DIMENSION = (1 << 53) - 1
"""What IREE assumes of one."""
_MODEST_DIMENSION = 256
"""A size that overflows even with such dimensions is no size, and wraps like any other number."""
_FURTHEST_USE = 64


class HostIntegers(Integers):
    def truncated(self, term: Symbolic, result: Value) -> Symbolic:
        return self._fitted(term.rejoined(), result)

    def dimension(self, result: Value) -> Symbolic:
        return self.opaque(result, 0, LARGEST_DIMENSION)

    def opaque(self, value: Value, low: float = -inf, high: float = inf, by: int = 1) -> Symbolic:
        half = 1 << (width_of(value) or 64) - 1
        is_dimension = value.type is INDEX and low >= 0 and high >= 1 << 32
        magnitude = max(low, _MODEST_DIMENSION) if is_dimension else inf
        low, high = max(low, -half), min(high, max(half - 1, 1))
        return unknown(value, low, high, by, self.loops_around(value.block), magnitude)

    def _anything(self, value: Value) -> Symbolic:
        is_computed = value.op and value.op.is_pure and value.op.operands and not value.op.regions
        if value.type is INDEX and not is_computed and _makes_a_size(value):
            return self.dimension(value)
        return super()._anything(value)

    def _fitted(self, term: Symbolic, result: Value) -> Symbolic:
        return term % 2 if (width := width_of(result)) == 1 else wrapped(term, 1 << width)

    def _with(self, given: Given) -> Integers:
        return HostIntegers(given)


def _makes_a_size(value: Value) -> bool:
    """Whether it is the size of some bytes, or goes into one by arithmetic that only grows."""
    found = [value]
    for each in found:
        for user in each.users:
            if each in _sizes(user):
                return True
            owner = user.parent if user.is_terminator and not user.successors else user
            if isinstance(owner, Forwarder):
                found += [to for given, to in owner.handovers() if given is each]
            elif user.is_increasing:
                found += user.results
        if len(found) > _FURTHEST_USE:
            break
    return False


def _sizes(op: Op) -> list[object]:
    sizes: list[object] = [*op.sizes().values()] if isinstance(op, StreamOp) else []
    for effect in getattr(op, "recorded", op.effects)():  # HAL's commands act later.
        if isinstance(effect, Allocate):
            sizes.append(effect.size)
        elif isinstance(effect, Read | Write | View) and isinstance(effect.part, Bytes):
            sizes.append(effect.part.length)
    return sizes
