"""How the body of a dispatch indexes its bindings, from the loop maps that its ops declare.

Forward from a load, that says whether a store may overwrite what was loaded. Backward from a store,
it says which part of each load a part of the result needs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from pyrepro_opt.dialects.arith.scalar import Scalar
from pyrepro_opt.dialects.linalg.destination import DestinationStyle, shape_of
from pyrepro_opt.dialects.linalg.structured import Index, Maps, loop_sources
from pyrepro_opt.dialects.tensor.parts import Extract
from pyrepro_opt.ir.affine import AffineExpr, AffineMap, Binary, Variable
from pyrepro_opt.ir.effects import Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, TensorType

__all__ = ["Reach", "Trace", "is_read_by_rows", "is_read_in_step", "trace"]


class _Loops(NamedTuple):
    """The maps of an op on tensors."""

    operands: Maps
    results: Maps
    coupled: Sequence[int] = ()


def _loops_of(op: Op) -> _Loops | None:
    if isinstance(op, DestinationStyle) and op.results and (maps := op.loop_maps()):
        return _Loops(maps, maps[len(op.ins) :], op.coupled_loops)
    if isinstance(op, Scalar) and isinstance(type := op.results[0].type, TensorType):
        maps = tuple(
            AffineMap.picking(type.rank, range(len(shape_of(each))))
            for each in (*op.operands, *op.results)
        )
        return _Loops(maps[: len(op.operands)], maps[len(op.operands) :])
    return None


def is_read_in_step(load: Op, store: Op) -> bool:
    """Whether each element that is loaded goes only into the one that is stored in its place."""
    return _flows_only(load, store, lambda user, place: user.keeps_places(place))


def is_read_by_rows(load: Op, store: Op) -> bool:
    """Whether each row goes only into the row that is stored in its place, as in a norm.

    Only reductions of the row, and work on single elements, may read it. A matmul's left operand
    is also read by rows, but again for each column of the result, so it does not count.
    """
    rank = len(shape_of(load.results[0]))

    def keeps_rows(user: Op, place: int) -> bool:
        if not (loops := _loops_of(user)) or 0 in loops.coupled:
            return False
        maps = loops.operands[place], *loops.results
        counts = [len(list(takewhile(_is_own_loop, enumerate(each.results)))) for each in maps]
        is_prefix = counts == [len(each.results) for each in maps]
        return is_prefix and min(counts) > 0 and maps[0].dims <= rank

    return _flows_only(load, store, keeps_rows)


def _is_own_loop(indexed: tuple[int, AffineExpr]) -> bool:
    return indexed[1] is Variable(indexed[0])


def _flows_only(load: Op, store: Op, is_allowed: Callable[[Op, int], bool]) -> bool:
    tensors: list[Value] = [*load.results]
    stores: list[tuple[Op, Value]] = []
    for tensor in tensors:
        for user, place in tensor.uses():
            if any(isinstance(each, Write) for each in user.effects()):
                stores.append((user, tensor))
            elif is_allowed(user, place):
                tensors += [each for each in user.results if each not in tensors]
            else:
                return False
    # What another loop reads of the loaded bytes, it may read after they are overwritten.
    makers = {tensor.op for _, tensor in stores}
    return not stores or (len(makers) == 1 and any(op is store for op, _ in stores))


class Reach(NamedTuple):
    """Indices `a` to `b` of a result need `scale * a` to `scale * b + halo` along an axis."""

    axis: int
    scale: int = 1
    halo: int = 0

    @property
    def is_plain(self) -> bool:
        return (self.scale, self.halo) == (1, 0)


class Trace:
    """What a body needs to compute only some indices along one axis of what it stores."""

    def __init__(self) -> None:
        self.loops: dict[Op, int] = {}
        """The ops that then run only that part of a loop."""
        self.reaches: dict[tuple[Op, int], Reach] = {}
        """For each of their operands that is needed only in part, by its user and its place."""
        self.sources: dict[Value, set[Reach | None]] = {}
        """The tensors that no such op computes, with the parts that are needed. None is all."""


def trace(stored: Sequence[Value], axis: int) -> Trace | None:
    """None if some op would have to run in two ways, or mixes the indices along that axis."""
    found = Trace()
    pending: list[tuple[Value, Reach | None]] = [(each, Reach(axis)) for each in stored]
    seen = set(pending)
    for value, reach in pending:
        needs: list[tuple[Value, Reach | None]] | None = []
        op = value.op
        if op and reach and (loops := _loops_of(op)):
            needs = _needs(op, loops, loops.results[value.index].results[reach.axis], found)
            if needs is None or not reach.is_plain:
                return None
        elif op and op.block is stored[0].block:
            found.sources.setdefault(value, set()).add(reach)
            needs = [(each, None) for inner in op.walk() for each in inner.operands]
        pending += [each for each in needs or () if each not in seen]
        seen.update(needs or ())
    return found


def _needs(
    op: Op, loops: _Loops, index: AffineExpr, found: Trace
) -> list[tuple[Value, Reach | None]] | None:
    if not isinstance(index, Variable) or index.position in loops.coupled:
        return None
    loop = index.position
    if found.loops.setdefault(op, loop) != loop or any(
        index not in m.results for m in loops.results
    ):
        return None
    for place, map in enumerate(loops.operands):
        axes = [axis for axis, each in enumerate(map.results) if index in set(each.variables())]
        if axes:
            if len(axes) > 1 or not (reach := _reach(op, loops.operands, map, axes[0], loop)):
                return None
            found.reaches[op, place] = reach
    for extract in op.walk(Extract):
        positions = [each.op for each in extract.indices]
        axes = [at for at, e in enumerate(positions) if isinstance(e, Index) and e.dim == loop]
        if axes and extract.parent is op and extract.tensor.block is op.block:
            found.reaches[extract, 0] = Reach(axes[0])
    uses = [(inner, *each) for inner in op.walk() for each in enumerate(inner.operands)]
    return [(value, found.reaches.get((user, place))) for user, place, value in uses]


def _reach(op: Op, maps: Maps, map: AffineMap, axis: int, loop: int) -> Reach | None:
    """For an index such as a convolution's, `loop * stride + other * dilation`."""
    index = map.results[axis]
    if isinstance(index, Variable):
        return Reach(axis)
    if not _is_sum_of_multiples(index):
        return None
    last = [0] * map.dims
    for other in {each.position for each in index.variables()} - {loop}:
        operand, along = loop_sources(maps)[other]
        if (size := shape_of(op.operands[operand])[along]) == DYNAMIC:
            return None
        last[other] = size - 1
    step = [int(each == loop) for each in range(map.dims)]
    scale = index.evaluate(step) - index.evaluate([0] * map.dims)
    return Reach(axis, scale, index.evaluate(last) + 1 - scale) if scale else None


def _is_sum_of_multiples(index: AffineExpr) -> bool:
    """Whether it only adds and multiplies by numbers that are not negative."""
    if isinstance(index, Binary):
        return index.kind in "+*" and all(map(_is_sum_of_multiples, (index.left, index.right)))
    return isinstance(index, Variable) or index.evaluate(()) >= 0
