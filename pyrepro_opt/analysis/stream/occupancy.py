"""What an allocation holds over time, as the commands on it show.

After layout nothing names the slices of an allocation. But a write starts a buffer, and that is
alive until the last read that sees it.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.symbolic import number
from pyrepro_opt.dialects.stream.cmd import CmdDispatch, CmdFill
from pyrepro_opt.dialects.stream.executable import BindingSubspan, bindings_of, uniforms_of
from pyrepro_opt.ir.effects import Bytes, Index, Read, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, ShapedType, bit_width

Evaluate = Callable[[Index], int | None]


@dataclass(eq=False)
class Buffer:
    maker: Op
    """The first op that writes it."""
    offset: int
    size: int
    start: int
    end: int
    """It is alive from the moment `start` to the moment `end`, both included."""
    is_read: bool = False

    @property
    def is_padding(self) -> bool:
        """A fill that nothing has read yet is there for what later writes leave out."""
        return isinstance(self.maker, CmdFill) and not self.is_read


class Access(NamedTuple):
    resource: Value
    offset: int | None
    length: int | None
    writes: bool


class _Span(NamedTuple):
    low: int
    high: int
    buffer: Buffer


class Occupancy:
    def __init__(self) -> None:
        self._buffers: dict[Buffer, None] = {}
        self._spans: list[_Span] = []
        """Whose contents each byte has, by offset."""

    @property
    def buffers(self) -> list[Buffer]:
        return list(self._buffers)

    def remaining(self) -> list[Buffer]:
        """Those whose contents are still there."""
        return [span.buffer for span in self._spans if span.high - span.low == span.buffer.size]

    def read(self, low: int, high: int, now: int) -> None:
        """Buffers that overlap and are read as one are one, as a tensor and its padding are."""
        seen = dict.fromkeys([span.buffer for span in self._spans[self._meeting(low, high)]])
        whole: Buffer | None = None
        for buffer in sorted(seen, key=lambda each: (each.offset, -each.size)):
            buffer.end, buffer.is_read = now, True
            if whole and buffer.offset + buffer.size <= whole.offset + whole.size <= high:
                if whole.start <= buffer.start:
                    self._buffers.pop(buffer, None)
                    self._assign(buffer.offset, buffer.offset + buffer.size, whole)
            elif buffer.offset >= low:
                whole = buffer

    def write(self, low: int, high: int, now: int, op: Op) -> None:
        """A write to what is read at the same moment is one in place, as is one to padding."""
        spans = self._spans[self._meeting(low, high)]
        is_inside = len(spans) == 1 and spans[0].low <= low and high <= spans[0].high
        if is_inside and (spans[0].buffer.end == now or spans[0].buffer.is_padding):
            spans[0].buffer.end = now
            return
        buffer = Buffer(op, low, high - low, now, now)
        self._buffers[buffer] = None
        self._assign(low, high, buffer)

    def _meeting(self, low: int, high: int) -> slice:
        first = bisect_right(self._spans, low, key=lambda span: span.high)
        return slice(first, bisect_left(self._spans, high, key=lambda span: span.low))

    def _assign(self, low: int, high: int, buffer: Buffer) -> None:
        meeting = self._meeting(low, high)
        old = self._spans[meeting]
        below = [span._replace(high=low) for span in old[:1] if span.low < low]
        above = [span._replace(low=high) for span in old[-1:] if span.high > high]
        self._spans[meeting] = [*below, _Span(low, high, buffer), *above]


def accesses(op: Op, evaluate: Evaluate) -> Iterator[Access]:
    """What an op reads and writes. For a dispatch, the subspans that its code takes."""
    if isinstance(op, CmdDispatch) and (narrowed := _subspans(op, evaluate)) is not None:
        yield from narrowed
        return
    for effect in op.effects():
        if isinstance(effect, Read | Write) and isinstance(effect.buffer, Value):
            offset, length = effect.part if isinstance(effect.part, Bytes) else Bytes()
            size = None if length is None else evaluate(length)
            yield Access(effect.buffer, evaluate(offset), size, isinstance(effect, Write))


def _subspans(op: CmdDispatch, evaluate: Evaluate) -> list[Access] | None:
    exports = op.exports()
    function = exports[0].defined_function() if exports else None
    if not function:
        return None
    uniforms: Sequence[Value] = uniforms_of(function)
    passed = zip(uniforms, map(evaluate, op.uniform_operands), strict=True)
    inside = Integers({each: number(n) for each, n in passed if n is not None}.get)
    found = []
    for argument, binding in zip(bindings_of(function), op.bindings(), strict=True):
        for subspan in argument.users:
            if not isinstance(subspan, BindingSubspan):
                return None
            start, offset = evaluate(binding.offset), inside.of(subspan.byte_offset).constant
            length = _length(subspan, inside)
            if start is None or offset is None or length is None:
                return None
            effects = [effect for user in subspan.result.users for effect in user.effects()]
            writes = dict.fromkeys([isinstance(effect, Write) for effect in effects])
            found += [Access(binding.resource, start + offset, length, each) for each in writes]
    return found


def _length(subspan: BindingSubspan, integers: Integers) -> int | None:
    type = getattr(subspan.result.type, "tensor", None)
    if not isinstance(type, ShapedType):
        return None
    dims = [integers.of(each).constant for each in subspan.dynamic_dims]
    width = bit_width(type.element)
    if None in dims or not width or width % 8:
        return None
    sizes = [each for each in (*type.shape, *dims) if each is not None and each != DYNAMIC]
    return prod(sizes) * width // 8
