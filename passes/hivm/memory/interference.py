"""Whether two sets of buffers can start at one address.

They interfere where one is written while the contents of the other are needed, as in a register
allocator. Two kinds of write are harmless all the same: that of an op which works in place, and
that of a loop which writes only tiles that it has done reading.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from itertools import product

from pyrepro_opt.analysis.kernel.extents import Extent
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import ShapedType, bit_width, element_of
from pyrepro_opt.passes.hivm.memory.lifetimes import Life, Lifetimes, members


class Tenants:
    """Names that are to have one address."""

    def __init__(self, lifetimes: Lifetimes, names: Iterable[Value]) -> None:
        self._lifetimes = lifetimes
        self.names = dict.fromkeys(names)
        self.life = reduce(Life.joined, [lifetimes.lives[each] for each in self.names], Life())

    def take(self, other: Tenants) -> None:
        self.names |= other.names
        self.life = self.life.joined(other.life)

    def can_take(self, other: Tenants, excused: int = 0, narrows: bool = False) -> bool:
        """`excused` are the points of copies between the two, which then do nothing.

        With `narrows`, an output may lie over an input of wider elements.
        """
        if shared := [each for each in other.names if each in self.names]:
            # A name that may be either is no rival of itself, but of all the others.
            mine, theirs = ([n for n in each.names if n not in shared] for each in (self, other))
            parts = [Tenants(self._lifetimes, each) for each in (mine, theirs, *zip(shared))]
            pairs = [(a, b) for at, a in enumerate(parts) for b in parts[:at]]
            return all(a.can_take(b, excused, narrows) for a, b in pairs)
        return all(
            writer._spares(reader, point, narrows)
            for writer, reader in ((self, other), (other, self))
            for point in members(writer.life.writes & reader.life.busy & ~excused)
        )

    def _spares(self, other: Tenants, point: int, narrows: bool) -> bool:
        """Whether its write at that point leaves alone all that is still to be read of `other`."""
        op, life = self._lifetimes.op_at(point), other.life
        if life.writes >> point & 1:
            return False
        if life.reads >> point & 1 and not self._is_in_place(op, other, narrows):
            return False
        return not life.needed >> point & 1 or self._stays_behind(op, other)

    def _touches(self, op: Op, writes: bool) -> list[tuple[Value, Extent]]:
        """Extents count from the start of a buffer, so those of different ones compare."""
        return [
            (access.buffer, access.extent)
            for access in self._lifetimes.accesses.get(op, ())
            if access.buffer and access.writes == writes and self._holds(access.buffer)
        ]

    def _holds(self, buffer: Value | None) -> bool:
        names = self._lifetimes.names_of(buffer) if buffer else []
        return any(name in self.names for name in names)

    def _is_in_place(self, op: Op, other: Tenants, narrows: bool) -> bool:
        if call := self._lifetimes.program.vector_calls.get(op):
            writes = [each for each in call.accesses if each.writes and self._holds(each.buffer)]
            reads = [each for each in call.accesses if other._holds(each.buffer)]
            return all(call.may_lie_over(*pair) for pair in product(writes, reads))
        inputs = op.in_place_inputs if isinstance(op, Work) else ()
        is_exact = self._lifetimes.program.footprints.is_exact
        return (
            isinstance(op, Work)
            and bool(inputs)
            and all(
                source in inputs
                and target is op.outputs[0]
                and is_exact(source)
                and is_exact(target)
                and _lies_over(target, written, source, read, narrows)
                for target, written in self._touches(op, writes=True)
                for source, read in other._touches(op, writes=False)
            )
        )

    def _stays_behind(self, op: Op, other: Tenants) -> bool:
        """Whether only the loop around the op still reads `other`, and never what the op wrote."""
        lifetimes = self._lifetimes
        loop = lifetimes.innermost_loop.get(op)
        if loop is None or other.life.needed >> lifetimes.exit[loop.op] & 1:
            return False
        for point in members(other.life.reads & lifetimes.inside(loop.op)):
            if not (reads := other._touches(lifetimes.op_at(point), writes=False)):
                return False
            times = (loop, None) if point > lifetimes.position[op] else (loop,)
            for (_, written), (_, read) in product(self._touches(op, writes=True), reads):
                moved = Extent(
                    written.memory and read.memory, written.origin, written.axes, written.width
                )
                if any(lifetimes.conflicts.meet(moved, read, each) for each in times):
                    return False
        return True


def _lies_over(target: Value, written: Extent, source: Value, read: Extent, narrows: bool) -> bool:
    new, old = (bit_width(element_of(each.type)) or 0 for each in (target, source))
    if not (written.memory and read.memory and written.first == read.first):
        return False
    if new == old:
        return _box(written) == _box(read)
    is_static = isinstance(target.type, ShapedType) and not target.type.dynamic_rank
    return narrows and new < old and is_static and written.is_solid and read.is_solid


def _box(extent: Extent) -> list[object]:
    return [(axis.size, axis.stride) for axis in extent.axes if axis.size.constant != 1]
