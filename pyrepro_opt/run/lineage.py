"""Follows loaded elements through the body of a dispatch, as it runs.

A value that depends on them has a tag: an array of its own shape, which says for each element
which loaded ones it was computed from. An op that only moves elements moves the tags in the same
way, and a loop nest sends them through its index maps.

A tag has two bits for each bit of a loaded element's indices: whether that may be 1, and whether it
may be 0. So it can name one element, or a row, whose tag is the `or` of its elements'. Only a
reduction that reads each element once makes a row. Any other mixture is `MIXED`, and so is all that
an unknown op makes.

Tags are kept by the identity of the value, so they pass through branches, loops and calls unaided.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from pyrepro_opt.dialects import iree_tensor_ext
from pyrepro_opt.dialects.arith.scalar import Scalar
from pyrepro_opt.dialects.iree_encoding import ChangesEncoding
from pyrepro_opt.dialects.iree_linalg_ext.indexing import Gather, MapStore, Scatter
from pyrepro_opt.dialects.linalg.destination import DestinationStyle
from pyrepro_opt.dialects.linalg.layout import Pack, Softmax, Unpack
from pyrepro_opt.dialects.linalg.structured import LoopNest
from pyrepro_opt.dialects.scf.parallel import Forall
from pyrepro_opt.dialects.tensor import parts, whole
from pyrepro_opt.ir.affine import AffineMap, Variable
from pyrepro_opt.ir.graph import Region, Value
from pyrepro_opt.ir.interfaces import Call
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import ShapedType
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.interpreter import Frame, Machine
from pyrepro_opt.run.loops.lanes import Lanes
from pyrepro_opt.run.loops.space import Box, boxes, load, loop_sizes, loops_of, store
from pyrepro_opt.run.semantics.linalg import arrays_of
from pyrepro_opt.run.semantics.tensor import write_slice

UNTOUCHED, MIXED = 0, -1
_PLACE_BITS = 31

_MOVES = (
    whole.Cast, whole.CollapseShape, whole.ExpandShape, whole.Concat, whole.Reshape, parts.Extract,
    parts.ExtractSlice, parts.InsertSlice, parts.Gather, parts.Scatter, Gather, MapStore, Unpack,
    ChangesEncoding, iree_tensor_ext.ComputeBarrier,
)  # fmt: skip
"""Ops whose semantics move elements of any type, and so move tags too."""


class Tag(NamedTuple):
    places: Array
    load: Op
    """One of the loads that they come from."""
    readers: frozenset[object] = frozenset()
    """The runs of the ops that first computed with the loaded elements."""


def places_of(indices: Sequence[Array], shape: Sequence[int]) -> Array:
    """The tags of single elements of a tensor."""
    every_bit, shift = (1 << _PLACE_BITS) - 1, 0
    places = np.asarray(every_bit << _PLACE_BITS, np.int64)
    for index, size in zip(reversed(indices), reversed(shape), strict=True):
        ones = index << shift & every_bit
        places = places ^ (ones | ones << _PLACE_BITS)
        shift += (size - 1).bit_length()
    return np.asarray(places)


def merged(a: Array, b: Array) -> Array:
    """The one that includes the other, as a row does its elements."""
    both = a | b
    if not (a.any() and b.any()):
        return both
    return np.where((both == a) | (both == b), both, MIXED)


class _Distinct(int):
    """An integer with an identity of its own, which Python's small ones lack."""


class Lineage:
    def __init__(self) -> None:
        self._tags: dict[int, tuple[Any, Tag]] = {}
        """By `id`. The value is kept too, so that no other can get its id."""

    def tag_of(self, value: Any) -> Tag | None:
        found = self._tags.get(id(value))
        return found[1] if found else None

    def tagged(self, value: Any, tag: Tag) -> Any:
        """An equal value with an identity of its own."""
        if (tag.places == UNTOUCHED).all():
            return value
        own = _Distinct(value) if isinstance(value, int) else np.asarray(value).view()
        own = own[()] if isinstance(value, np.generic) else own  # type: ignore[index]
        places = np.broadcast_to(tag.places, np.shape(own))
        self._tags[id(own)] = own, tag._replace(places=places)
        return own

    @contextmanager
    def following(self, machine: Machine) -> Iterator[None]:
        plain, machine.new_frame = machine.new_frame, partial(_TaggingFrame, lineage=self)
        try:
            yield
        finally:
            machine.new_frame = plain


class _TaggingFrame(Frame):
    __slots__ = ("_lineage", "_shared")

    def __init__(self, machine: Machine, lineage: Lineage) -> None:
        super().__init__(machine)
        self._lineage = lineage
        self._shared: dict[Value, list[tuple[Tag, Array]]] = {}
        """For each output of a running `scf.forall`, the tags of the slices put in it so far."""

    def execute(self, op: Op) -> Sequence[Any] | None:
        if isinstance(op, Call | iree_tensor_ext.DispatchTensorAccess) or op.is_terminator:
            return super().execute(op)
        if op.dialect in ("scf", "affine") and op.regions:
            return self._control_flow(op)
        plain = Frame(self.machine)
        plain.update({value: self[value] for value in op.used_values()})
        tags = {value: tag for value in plain if (tag := self._lineage.tag_of(plain[value]))}
        results = plain.execute(op)
        if not (tags and results) or isinstance(op, whole.Dim | whole.Rank):
            return results
        moved = _moved(op, plain, tags)
        places = moved or _computed(op, plain, tags, results)
        reader = frozenset([] if moved else [object()])
        readers = frozenset().union(*[tag.readers or reader for tag in tags.values()])
        first = next(iter(tags.values())).load
        pairs = zip(results, places, strict=True)
        return [self._lineage.tagged(value, Tag(each, first, readers)) for value, each in pairs]

    def run(self, region: Region, arguments: Sequence[Any] = ()) -> list[Any]:
        yielded = super().run(region, arguments)
        for update in region.parent.updates if isinstance(region.parent, Forall) else ():
            if isinstance(update, parts.ParallelInsertSlice):
                self._insert(update)
        return yielded

    def _insert(self, update: parts.ParallelInsertSlice) -> None:
        tag, held = self._lineage.tag_of(self[update.source]), self._shared[update.dest]
        held += [] if tag is None else [(tag, held[0][1] if held else self._of(update.dest).copy())]
        if held:
            plain = Frame(self.machine)
            plain.update({value: self[value] for value in update.operands})
            plain[update.source] = self._of(update.source)
            write_slice(update, plain, held[0][1])

    def _of(self, value: Value) -> Array:
        tag = self._lineage.tag_of(self[value])
        return tag.places if tag else _untouched(self[value])

    def _control_flow(self, op: Op) -> Sequence[Any] | None:
        if isinstance(op, Forall):
            for shared, init in zip(op.shared, op.inits, strict=True):
                tag = self._lineage.tag_of(self[init])
                self._shared[shared] = [(tag, tag.places.copy())] if tag else []
        results = list(super().execute(op) or ())
        for index, shared in enumerate(op.shared if isinstance(op, Forall) else ()):
            if held := self._shared.pop(shared):
                readers = frozenset().union(*[tag.readers for tag, _ in held])
                tag = Tag(held[0][1], held[0][0].load, readers)
                results[index] = self._lineage.tagged(results[index], tag)
        # What a branch or a loop gives also depends on its condition or its bounds.
        for value in op.operands:
            if not _is_tensor(value) and (tag := self._lineage.tag_of(self[value])):
                results = [self._depending(result, tag) for result in results]
        return results

    def _depending(self, value: Any, tag: Tag) -> Any:
        if own := self._lineage.tag_of(value):
            tag = Tag(merged(own.places, tag.places), tag.load, own.readers | tag.readers)
        return self._lineage.tagged(value, tag)


def _is_tensor(value: Value) -> bool:
    return isinstance(value.type, ShapedType)


def _untouched(value: Any) -> Array:
    return np.broadcast_to(np.int64(UNTOUCHED), np.shape(value))


def _places(value: Value, frame: Frame, tags: dict[Value, Tag]) -> Array:
    return tags[value].places if value in tags else _untouched(frame[value])


def _moved(op: Op, frame: Frame, tags: dict[Value, Tag]) -> list[Array] | None:
    """The results' tags, if the op does no more than to move tagged elements."""
    if isinstance(op, whole.Pad) and set(tags) == {op.source}:
        padding = [frame.all(pair) for pair in op.padding] or 0
        return [np.pad(tags[op.source].places, padding, constant_values=UNTOUCHED)]
    if not isinstance(op, (*_MOVES, Pack)):
        return None
    steering = {getattr(op, name, None) for name in ("indices", "mask", "shape")}
    data = [each for each in op.operands if _is_tensor(each) and each not in steering]
    if not set(tags) <= set(data):
        return None
    inner = Frame(frame.machine)
    inner.update({**frame, **{each: _places(each, frame, tags) for each in data}})
    if isinstance(op, Pack) and op.padding_value:
        inner[op.padding_value] = UNTOUCHED
    return [np.asarray(each) for each in inner.execute(op) or ()]


def _computed(op: Op, frame: Frame, tags: dict[Value, Tag], results: Sequence[Any]) -> list[Array]:
    if isinstance(op, LoopNest):
        return _through_loops(op, frame, tags)
    is_resized = any(np.shape(frame[value]) != np.shape(results[0]) for value in tags)
    if isinstance(op, Scalar) or (
        isinstance(op, whole.Bitcast | iree_tensor_ext.Bitcast) and not is_resized
    ):
        return [reduce(merged, [tag.places for tag in tags.values()])] * len(results)
    if isinstance(op, Scatter | parts.Insert):
        # These update their destination in place, and put the rest at computed positions.
        destination = op.original if isinstance(op, Scatter) else op.dest
        if set(tags) == {destination} and op.operands.count(destination) == 1:
            return [tags[destination].places]
    if isinstance(op, Softmax):
        return [_rows(_places(op.input, frame, tags), (op.dimension,))]
    if isinstance(op, DestinationStyle) and tags.keys() <= set(op.outs):
        # It works within its destination, as a sort does, so all of that is one row.
        return [_joined(_places(each, frame, tags), None) for each in op.outs]
    return [np.asarray(MIXED)] * len(results)


def _through_loops(op: LoopNest, frame: Frame, tags: dict[Value, Tag]) -> list[Array]:
    """Each output element gets the tags of all that the iterations which write it have read."""
    maps, body, arrays = op.loop_maps(), op.scalar_body(), arrays_of(op.operands, frame)
    first, sizes = len(op.ins), loop_sizes(maps, arrays)
    is_read = [bool(each.users) for each in body.arguments] + [False] * len(op.outs)
    outputs = [np.array(_places(each, frame, tags)) for each in op.outs]
    olds = [each.copy() for each in outputs]
    extracts, everywhere = _captured(op, tags)
    spanned = [loops_of(map) for value, map in zip(op.operands, maps, strict=True) if value in tags]
    loops = frozenset().union(*spanned, *map(loops_of, maps[first:]))
    makes_rows = not extracts and _reads_each_once(
        [map for value, map in zip(op.ins, maps, strict=False) if value in tags]
    )
    # A row must lie in one box, which is then no larger than an operand.
    arrays_in_box = [] if makes_rows else [frozenset(range(len(sizes))) if extracts else loops]
    cuts = list(boxes(sizes, arrays_in_box))
    for box in cuts if 0 not in sizes else ():
        for output, indexing in zip(outputs, maps[first:], strict=True):
            store(output, indexing, box, UNTOUCHED)
    for box in cuts if 0 not in sizes else ():
        read = everywhere.reshape([1] * len(box))
        for index, value in enumerate(op.ins):
            if value in tags and is_read[index]:
                read = merged(read, load(tags[value].places, maps[index], box))
        for extract in extracts:
            read = merged(read, _extracted(op, extract, frame, tags[extract.tensor], box))
        for index, (output, indexing) in enumerate(zip(outputs, maps[first:], strict=True)):
            new = _reduced(read, sizes, loops_of(indexing), makes_rows)
            for other, old in enumerate(olds, start=first):
                if is_read[other]:
                    held = load(old, maps[other], box)
                    is_own = other == first + index or maps[other] == indexing
                    new = merged(new, held if is_own else _reduced(held, sizes, loops_of(indexing)))
            store(output, indexing, box, merged(load(output, indexing, box), new))
    return outputs


def _captured(op: LoopNest, tags: dict[Value, Tag]) -> tuple[list[parts.Extract], Array]:
    """The body's reads of tagged tensors at computed indices, and the tag of its other uses."""
    extracts, everywhere = [], np.asarray(UNTOUCHED)
    for inner in op.scalar_body().ops:
        if isinstance(inner, parts.Extract) and inner.tensor in tags:
            extracts.append(inner)
        for value in inner.used_values():
            if value in tags and not _is_tensor(value):
                everywhere = merged(everywhere, tags[value].places)
            elif value in tags and not isinstance(inner, parts.Extract | whole.Dim):
                everywhere = np.asarray(MIXED)
    return extracts, everywhere


def _extracted(op: LoopNest, extract: parts.Extract, frame: Frame, tag: Tag, box: Box) -> Array:
    body, pairs = op.scalar_body(), zip(arrays_of(op.operands, frame), op.loop_maps(), strict=True)
    later = body.ops[body.ops.index(extract) :]
    indices = Lanes(body, extract.indices, later).run(frame, [load(*p, box) for p in pairs], box)
    return np.array(tag.places[tuple(indices)], ndmin=len(box))


def _reads_each_once(maps: Sequence[AffineMap]) -> bool:
    """Not so a matmul, which reads a row again for each column, or a sliding window."""
    is_plain = all(isinstance(index, Variable) for map in maps for index in map.results)
    return is_plain and any(len(loops_of(map)) == map.dims for map in maps)


def _reduced(
    read: Array, sizes: Sequence[int], kept: frozenset[int], makes_rows: bool = False
) -> Array:
    """An element that several iterations write is read at no one index."""
    axes = tuple([loop for loop, size in enumerate(sizes) if loop not in kept and size > 1])
    if not axes:
        return read
    if makes_rows:
        return _rows(read, axes)
    return np.where(_joined(read, axes) == UNTOUCHED, UNTOUCHED, MIXED)


def _rows(places: Array, axes: tuple[int, ...]) -> Array:
    """Workgroups share out what a reduction keeps, so no two of its results may need one row."""
    rows = _joined(places, axes)
    touched = rows[rows != UNTOUCHED]
    return rows if np.unique(touched).size == touched.size else np.full_like(rows, MIXED)


def _joined(places: Array, axes: tuple[int, ...] | None) -> Array:
    return np.asarray(np.bitwise_or.reduce(places, axes, keepdims=True))
