"""How the body of a dispatch indexes its bindings, from the loop maps that its ops declare.

Forward from a load, that says whether a store may overwrite what was loaded. Backward from a store,
it says which part of each load a part of the result needs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from pyrepro_opt.dialects.arith.scalar import Scalar
from pyrepro_opt.dialects.linalg.destination import DestinationStyle, shape_of
from pyrepro_opt.dialects.linalg.structured import Index, Maps, loop_sources
from pyrepro_opt.dialects.tensor.parts import Extract, Insert, InsertSlice
from pyrepro_opt.dialects.tensor.whole import Dim
from pyrepro_opt.ir.affine import AffineExpr, AffineMap, Binary, Variable
from pyrepro_opt.ir.effects import Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import DYNAMIC, TensorType

__all__ = [
    "Reach",
    "Trace",
    "is_read_by_rows",
    "is_read_in_step",
    "is_safe_over",
    "leads_to",
    "trace",
]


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

    A code generator picks one reduction, and shares its other loops out among the workgroups. So
    all in the body must have the same rows, or a workgroup might get only a part of one.
    """
    rank = len(shape_of(load.results[0]))
    nests = [loops for op in _leading_to(store) if (loops := _loops_of(op))]
    rows = {(each.operands[0].dims, _row_loops(each)) for each in nests if _row_loops(each)}
    has_one_kind_of_row = len(rows) <= 1 and all(dims == rank for dims, _ in rows)
    return has_one_kind_of_row and _flows_only(load, store, partial(_keeps_rows, rank))


def is_safe_over(load: Op, store: Op) -> bool:
    """Whether a store may overwrite a load of the same box, through one read-write subspan.

    That is so if the tensor is read in step or by rows, or is an op's destination, as a scatter's
    is. What does not lead to this store is no concern of it.
    """
    feeding = _leading_to(store)
    tensors: list[Value] = [*load.results]
    for tensor in tensors:
        for user, place in tensor.uses():
            outer = user.ancestor_in(store.block) if store.block else None
            if outer in feeding and not isinstance(user, Dim):
                if not (user.keeps_places(place) or _is_destination(user, place)):
                    return is_read_by_rows(load, store)
                tensors += [each for each in user.results if each not in tensors]
    return True


def leads_to(load: Op, store: Op) -> bool:
    return load in _leading_to(store)


def _is_destination(user: Op, place: int) -> bool:
    if isinstance(user, DestinationStyle):
        # A sort or a scan, which has no loop maps, may name its destination as its input too.
        is_named_twice = user.operands[place] in user.outs and not user.loop_maps()
        return place >= len(user.ins) or is_named_twice
    return isinstance(user, Insert | InsertSlice) and place == user.operands.index(user.dest) > 0


def _leading_to(store: Op) -> set[Op]:
    """The ops whose results it needs."""
    found, pending = set[Op](), [store]
    while pending:
        makers = {value.op for value in pending.pop().used_values() if value.op} - found
        found |= makers
        pending += makers
    return found


def _row_loops(loops: _Loops) -> frozenset[int]:
    """Those that it reduces, or whose iterations depend on one another."""
    kept = {each.position for index in loops.results[0].results for each in index.variables()}
    return frozenset(range(loops.results[0].dims)).difference(kept).union(loops.coupled)


def _keeps_rows(rank: int, user: Op, place: int) -> bool:
    """Whether that operand and the results are indexed by the first loops, and in their order."""
    if not (loops := _loops_of(user)) or 0 in loops.coupled:
        return False
    maps = loops.operands[place], *loops.results
    return maps[0].dims <= rank and all(
        each.results and each is AffineMap.picking(each.dims, range(len(each.results)))
        for each in maps
    )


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
        op = value.op
        if op is None or op.block is not stored[0].block:
            continue
        if reach and (loops := _loops_of(op)):
            needs = _needs(op, loops, loops.results[value.index].results[reach.axis], found)
            if needs is None or not reach.is_plain:
                return None
        else:
            found.sources.setdefault(value, set()).add(reach)
            needs = [(each, None) for inner in op.walk() for each in inner.operands]
        pending += [each for each in needs if each not in seen]
        seen.update(needs)
    return found


def _needs(
    op: Op, loops: _Loops, index: AffineExpr, found: Trace
) -> list[tuple[Value, Reach | None]] | None:
    """What the op needs of each tensor that it uses, to run a part of the loop `index`."""
    if not isinstance(index, Variable) or index.position in loops.coupled:
        return None
    loop = index.position
    indexes_each_result = all(index in each.results for each in loops.results)
    if found.loops.setdefault(op, loop) != loop or not indexes_each_result:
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
