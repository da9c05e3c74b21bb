"""Whether one op may be given the same memory twice, if it writes through one of the two.

A dispatch's workgroups run in any order, and a device's copy has no direction. So the two ranges
must be apart, or each element must be read only to compute the one that replaces it.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.memory.dispatches import DispatchFootprints, is_in_step, subspans_of
from pyrepro_opt.analysis.memory.links import Holder
from pyrepro_opt.analysis.numbers.host import HostIntegers
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.prover import is_nonnegative
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic
from pyrepro_opt.dialects.stream.async_ops import AsyncDispatch, Invocation
from pyrepro_opt.dialects.stream.claims import is_alignment
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.effects import Bytes, Read, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import TensorType, bit_width


class OperandRange(NamedTuple):
    place: int
    """Among the op's operands."""
    binding: int | None
    """Among those of a dispatch's kernel, if that is settled."""
    resource: Value
    part: Bytes
    writes: bool


def ranges_of(op: Op) -> list[OperandRange]:
    """The resources that an op takes. It writes those that a result is tied to."""
    ties = [op.tied_index(result.index) for result in op.results] if isinstance(op, Tied) else []
    places = [place for place, operand in enumerate(op.operands) if is_resource(operand)]
    if isinstance(op, Invocation):
        parts = [Bytes(each.offset, each.length) for each in op.ranges()]
    else:
        parts = [_declared(op, op.operands[at], Write if at in ties else Read) for at in places]
    return [
        OperandRange(place, binding, op.operands[place], part, place in ties)
        for binding, (place, part) in enumerate(zip(places, parts, strict=True))
    ]


def _declared(op: Op, resource: Value, mode: type[Read | Write]) -> Bytes:
    parts = [e.part for e in op.effects() if isinstance(e, mode) and e.buffer is resource]
    return parts[0] if len(parts) == 1 and isinstance(parts[0], Bytes) else Bytes()


def are_apart(pair: Sequence[OperandRange], starts: Sequence[Symbolic], integers: Integers) -> bool:
    """Whether one of two ranges, which start at these bytes of a buffer, ends before the other."""
    return any(
        each.part.length is not None
        and is_nonnegative(after - start - integers.of(each.part.length))
        for each, start, after in zip(pair, starts, reversed(starts), strict=True)
    )


class Alignments:
    """A kernel can only take a binding that starts at a multiple of its elements' size."""

    def __init__(self) -> None:
        self._integers = HostIntegers()
        self._needed: dict[Function, list[int]] = {}

    def allow(self, op: AsyncDispatch, binding: int, offset: Value) -> bool:
        for kernel in op.kernels():
            if kernel not in self._needed:
                self._needed[kernel] = [
                    max([(bit_width(each.type.element) or 0) // 8 for each in found], default=0)
                    for found in subspans_of(op, kernel, ())
                ]
            needed = self._needed[kernel][binding]
            if is_alignment(needed) and self._integers.of(offset).divisor % needed:
                return False
        return True


class SharedOperands:
    def __init__(self, aliases: Aliases) -> None:
        self._aliases = aliases
        self._integers = HostIntegers()
        self._footprints = DispatchFootprints()

    def clash(self, op: Op, written: OperandRange, other: OperandRange) -> bool:
        """Whether the op may write bytes through the one that it also uses through the other."""
        aliases = self._aliases
        if not aliases.may_alias(written.resource, other.resource):
            return False
        if aliases.base(written.resource).value is not aliases.base(other.resource).value:
            origins = [aliases.upstream([each.resource]) for each in (written, other)]
            return not set(origins[0]).isdisjoint(origins[1])
        starts = self._start(written), self._start(other)
        if are_apart((written, other), starts, self._integers):
            return False
        return not (starts[0] == starts[1] and self._are_in_step(op, written, other))

    def is_read_in_step(self, op: Op, resource: Holder) -> bool:
        """Whether the op could write its results over the resource, if they start at one byte."""
        ranges, of = ranges_of(op), self._integers.of
        return isinstance(op, AsyncDispatch) and all(
            of(written.part.offset) == of(read.part.offset) and self._are_in_step(op, written, read)
            for written in ranges
            for read in ranges
            if written.writes and read.resource is resource
        )

    def _start(self, each: OperandRange) -> Symbolic:
        offsets = (*self._aliases.base(each.resource).offsets, each.part.offset)
        return sum(map(self._integers.of, offsets), ZERO)

    def _are_in_step(self, op: Op, written: OperandRange, read: OperandRange) -> bool:
        if read.writes or read.binding is None or written.binding is None:
            return False
        if not isinstance(op, AsyncDispatch):
            return False
        if not (kernels := op.kernels()) or not all(map(_is_one_loop_nest, kernels)):
            return False
        accesses = self._footprints.of(op, self._integers.of)
        return all(
            load.start == store.start and is_in_step(load, store)
            for load in accesses[read.binding]
            for store in accesses[written.binding]
            if store.writes
        )


def _is_one_loop_nest(kernel: Function) -> bool:
    """With more, a code generator may keep an intermediate result in the output, over the input."""
    ops = [op for block in kernel.regions[0].blocks for op in block.ops]
    takes_tensors = [op for op in ops if any(isinstance(v.type, TensorType) for v in op.operands)]
    return sum(bool(op.results) for op in takes_tensors) <= 1
