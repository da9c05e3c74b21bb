"""Plans how a linalg loop nest runs, once for each op.

If each output is written once or reduced by one commutative op, the body runs on whole boxes of the
space, and a sum of products goes to matmul. Otherwise the reduced loops run one trip at a time.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from pyrepro_opt.dialects.arith.scalar import Scalar
from pyrepro_opt.dialects.linalg.structured import Generic, LoopNest
from pyrepro_opt.ir.affine import AffineMap
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import bit_width
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.interpreter import Frame
from pyrepro_opt.run.loops.lanes import LOOP_INDICES, Lanes
from pyrepro_opt.run.loops.reduce import FLOAT_UFUNCS, contract, reduce_in_halves, widened
from pyrepro_opt.run.loops.space import (
    Box,
    Loops,
    axis_loops,
    boxes,
    is_linear,
    load,
    loop_sizes,
    loops_of,
    store,
)

_PRODUCTS = {"arith.addf": "arith.mulf", "arith.addi": "arith.muli", "complex.add": "complex.mul"}


class _Output(NamedTuple):
    terms: Sequence[Value]
    """What the body computes for it: the new element, a term to combine, or two factors."""
    axes: tuple[int, ...] = ()
    """The loops that it is reduced along."""
    ops: Sequence[Op] = ()
    """The combiner and the multiplication, which the reduction stands in for."""

    @property
    def ufunc(self) -> np.ufunc | None:
        return FLOAT_UFUNCS.get(self.ops[0].name) if self.ops else None

    def updated(self, old: Array | None, terms: list[Array], box: Box) -> Array:
        if not self.ops:  # Of several writes to one element, the last stays.
            starts = [-1 if axis in self.axes else 0 for axis in range(terms[0].ndim)]
            index: Any = (*[slice(start, None) for start in starts], ...)
            return np.asarray(terms[0][index])
        combiner = self.ops[0]
        assert isinstance(combiner, Scalar) and old is not None
        trips = [len(each) if loop in self.axes else 1 for loop, each in enumerate(box)]
        terms = [np.broadcast_to(term, np.broadcast_shapes(term.shape, trips)) for term in terms]
        if len(terms) == 2:
            return (old + contract(terms[0], terms[1], self.axes)).astype(old.dtype, copy=False)
        new: Array
        if ufunc := self.ufunc:
            new = ufunc(old, ufunc.reduce(widened(terms[0]), self.axes, keepdims=True))
        else:
            (new,) = combiner.evaluate(old, reduce_in_halves(combiner, terms[0], self.axes))
        return np.asarray(new)


def _reduction(old: Value | None, new: Value, axes: Loops) -> _Output | None:
    """How to reduce, if the body ignores the old element or does no more than combine it."""
    op, along = new.op, tuple(sorted(axes))
    if not (old and old.users):
        return _Output([new], along)
    if not (isinstance(op, Scalar) and (op.is_commutative or op.name in FLOAT_UFUNCS)):
        return None
    if len(op.results) != 1 or len(new.uses()) != 1 or [u for u, _ in old.uses()] != [op]:
        return None
    (term,) = [operand for operand in op.operands if operand is not old]
    inner = term.op
    wraps_as_numpy = op.name in FLOAT_UFUNCS or bit_width(new.type) in (8, 16, 32, 64)
    if inner and inner.name == _PRODUCTS.get(op.name) and len(term.uses()) == 1 and wraps_as_numpy:
        return _Output(inner.operands, along, (op, inner))
    return _Output([term], along, (op,))


def _revisiting(op: LoopNest, map: AffineMap) -> Loops:
    """The loops along which `map` may reach an element again, such as those of a reduction."""
    kinds = op.iterator_types if isinstance(op, Generic) else ()
    parallel = {loop for loop, kind in enumerate(kinds) if kind == "parallel"}
    distinct: set[int] = set()
    for index in map.results:
        if (loops := {each.position for each in index.variables()}) <= parallel:
            distinct |= loops
        elif is_linear(index):
            distinct.add(max(loops))
    return frozenset(range(map.dims)) - distinct


class Plan:
    def __init__(self, op: LoopNest) -> None:
        self._maps, block = op.loop_maps(), op.scalar_body()
        self._first = len(op.ins)
        self._used = [bool(argument.users) for argument in block.arguments]
        self._used += [False] * (len(self._maps) - len(self._used))
        olds: list[Value | None] = [*block.arguments[self._first :], None]
        maps, news = self._maps[self._first :], block.terminator.operands
        revisiting = [_revisiting(op, map) for map in maps]
        found = [
            _Output([new]) if not axes
            else None if axes & loops_of(map)
            else _reduction(old, new, axes)
            for map, axes, old, new in zip(maps, revisiting, olds, news, strict=False)
        ]  # fmt: skip
        self._serial = Loops().union(*revisiting) if None in found else Loops()
        self._outputs = [_Output([new]) for new in news] if self._serial else [*filter(None, found)]
        replaced = [each for output in self._outputs for each in output.ops]
        self._body = Lanes(block, [t for output in self._outputs for t in output.terms], replaced)
        self._spans = self._array_spans(block, replaced)

    def _array_spans(self, block: Block, replaced: Sequence[Op]) -> list[Loops]:
        """For each array that the body makes, the loops along which its elements differ."""
        spans: dict[Value, Loops] = dict(zip(block.arguments, map(loops_of, self._maps)))  # noqa: B905
        for op in block.ops:
            loops = Loops().union(*[spans.get(value, ()) for value in op.used_values()])
            if op.name in LOOP_INDICES:
                loops = Loops([op.dim])  # type: ignore[attr-defined]
            spans.update(dict.fromkeys(() if op in replaced else op.results, loops))
        reduced = [output for output in self._outputs if output.ops]
        terms = [spans.get(t, Loops()) | {*output.axes} for output in reduced for t in output.terms]
        return [*dict.fromkeys([each - self._serial for each in [*terms, *spans.values()]])]

    def run(self, frame: Frame, arrays: Sequence[Array]) -> list[Array]:
        """The new contents of the outputs."""
        sizes, first = loop_sizes(self._maps, arrays), self._first
        if 0 in sizes or not self._outputs:
            return list(arrays[first:])
        results = [self._start(index, array) for index, array in enumerate(arrays[first:])]
        operands = [*zip([*arrays[:first], *results], self._maps, self._used, strict=True)]
        for box in self._boxes(sizes):
            elements = [load(array, map, box) if used else None for array, map, used in operands]
            if len(results) > 1:  # One output may yield what another held.
                elements[first:] = [e if e is None else e.copy() for e in elements[first:]]
            computed = iter(self._body.run(frame, elements, box))
            for index, output in enumerate(self._outputs, start=first):
                terms, old = [next(computed) for _ in output.terms], elements[index]
                new = output.updated(old, terms, box)
                store(results[index - first], self._maps[index], box, new)
        pairs = zip(results, arrays[first:], strict=True)
        return [result.astype(like.dtype, copy=False) for result, like in pairs]

    def _start(self, index: int, old: Array) -> Array:
        is_covered = axis_loops(self._maps[self._first + index]) is not None
        if is_covered and not self._used[self._first + index]:
            return np.empty(old.shape, old.dtype)
        return np.array(widened(old) if self._outputs[index].ufunc else old, order="C")

    def _boxes(self, sizes: Sequence[int]) -> Iterator[Box]:
        for box in boxes(sizes, self._spans):
            yield from product(*[
                [range(trip, trip + 1) for trip in trips] if loop in self._serial else [trips]
                for loop, trips in enumerate(box)
            ])  # fmt: skip
