"""Finds races inside one dispatch, whose workgroups a real device runs in any order.

Bytes that a dispatch stores through one subspan may be loaded through another only if each
element is read at the index where it is written, and may not be stored through another at all.
Through the same subspan, an element may also be read by a reduction of its own row, since one
workgroup has all of that. numpy loads all before it stores, so it would give the expected numbers
either way.

Almost always the subspans lie apart, which one comparison of their ends shows, or what is loaded is
only updated where it is. If a load does meet a store, the dispatch is undone and run again, and
`lineage` follows each such element from its load to where what is computed from it is stored.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from math import prod
from typing import Any, NamedTuple

import numpy as np

from pyrepro_opt.device import Buffer, Region
from pyrepro_opt.dialects.iree_linalg_ext.indexing import Scatter
from pyrepro_opt.dialects.iree_tensor_ext import DispatchTensorStore
from pyrepro_opt.dialects.linalg.destination import DestinationStyle
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.interpreter import Machine
from pyrepro_opt.run.lineage import MIXED, UNTOUCHED, Lineage, Tag, places_of


class BoundTensor(NamedTuple):
    """A subspan as it runs. Two subspan ops that name the same bytes make two of these."""

    value: Value
    buffer: Buffer
    offset: int


class Tile(NamedTuple):
    """The elements of a subspan that one load or store takes."""

    op: Op
    subspan: BoundTensor
    shape: tuple[int, ...]
    """That of the whole subspan."""
    slices: tuple[Any, ...]
    bits: int
    region: Region
    places: Array | None = None
    """In a tiled or padded layout, how many elements lie before each of the subspan's."""

    def addresses(self) -> Array:
        """Where each element starts in its buffer. It is in bits, since some are packed."""
        if self.places is not None:
            return np.asarray(8 * self.subspan.offset + self.bits * self.places[self.slices])
        total = np.asarray(8 * self.subspan.offset, np.int64)
        for axis, (size, part) in enumerate(zip(self.shape, self.slices, strict=False)):
            stride = self.bits * prod(self.shape[axis + 1 :])
            total = np.add.outer(total, np.arange(size, dtype=np.int64)[part] * stride)
        return total


class _Tiles:
    """All that a dispatch loads, or all that it stores, through one subspan."""

    def __init__(self, first: Tile) -> None:
        self.subspan, self.shape, self.bits = first.subspan, first.shape, first.bits
        self.tiles: list[Tile] = []
        self._start, self._stop = first.region.footprint.start, first.region.footprint.stop
        self._addresses: Array | None = None

    def add(self, tile: Tile) -> None:
        self.tiles.append(tile)
        self._start = min(self._start, tile.region.footprint.start)
        self._stop = max(self._stop, tile.region.footprint.stop)

    def may_meet(self, tile: Tile) -> bool:
        theirs = tile.region.footprint
        is_near = self._start < theirs.stop and theirs.start < self._stop
        return is_near and tile.subspan.buffer is self.subspan.buffer

    def under(self, tile: Tile) -> Array:
        """For each element of `tile`, the tag of the one of ours that it shares bits with."""
        if self._includes(tile):
            parts = zip(tile.shape, tile.slices, strict=False)
            return places_of(np.ix_(*[np.arange(size)[part] for size, part in parts]), self.shape)
        if self._addresses is None:
            each = [own.addresses().ravel() for own in self.tiles]
            self._addresses = each[0] if len(each) == 1 else np.concatenate(each)
            self._addresses = np.unique(self._addresses)
        ours, theirs = self._addresses, tile.addresses()
        first = np.searchsorted(ours, theirs - self.bits, "right")
        count = np.searchsorted(ours, theirs + tile.bits, "left") - first
        number = (ours.take(first, mode="clip") - 8 * self.subspan.offset) // self.bits
        indices = [number // prod(self.shape[at + 1 :]) % n for at, n in enumerate(self.shape)]
        places = places_of(indices, self.shape)
        return np.where(count == 1, places, np.where(count, MIXED, UNTOUCHED))

    def _includes(self, tile: Tile) -> bool:
        """Whether it is the very box of one of ours, which spares a search for each element."""
        is_own = (tile.subspan, tile.shape) == (self.subspan, self.shape)
        return is_own and any(each.slices == tile.slices for each in self.tiles)

    def meets(self, tile: Tile) -> bool:
        return self.may_meet(tile) and (
            self._includes(tile) or bool((self.under(tile) != UNTOUCHED).any())
        )

    def met_by(self, other: _Tiles) -> Iterator[Tile]:
        """The tiles of another subspan that share bits with this one."""
        return filter(self.meets, other.tiles if other.subspan != self.subspan else ())


class _Log:
    """The loads and stores of a dispatch, and how to undo the stores that change what it loads."""

    def __init__(self) -> None:
        self.loads: dict[BoundTensor, _Tiles] = {}
        self.stores: dict[BoundTensor, _Tiles] = {}
        self._overwritten: list[tuple[Region, Array]] = []

    def load(self, tile: Tile, array: Array) -> Array:
        _add(self.loads, tile)
        return array

    def store(self, tile: Tile, array: Array) -> None:
        _add(self.stores, tile)
        if any(each.may_meet(tile) for each in self.loads.values()):
            self._overwritten.append((tile.region, tile.region.data.copy()))

    def undo(self) -> None:
        for region, before in reversed(self._overwritten):
            region.data[...] = before


def _add(by_subspan: dict[BoundTensor, _Tiles], tile: Tile) -> None:
    if tile.region.footprint.run:
        by_subspan.setdefault(tile.subspan, _Tiles(tile)).add(tile)


class _Replay:
    """A second run, which tags each element of some loads that lies where `target` is stored."""

    def __init__(self, target: _Tiles, is_own: bool) -> None:
        """`is_own` picks the loads through the target's subspan, or those through all others."""
        self._target, self._is_own = target, is_own
        self.lineage = Lineage()
        self._stored: list[tuple[Tile, Tag]] = []

    def load(self, tile: Tile, array: Array) -> Array:
        array = array.copy()  # A later store must not show through it.
        if (tile.subspan == self._target.subspan) == self._is_own and self._target.may_meet(tile):
            tag = Tag(self._target.under(tile).reshape(array.shape), tile.op)
            return self.lineage.tagged(array, tag)  # type: ignore[no-any-return]
        return array

    def store(self, tile: Tile, array: Array) -> None:
        if tag := self.lineage.tag_of(array):
            self._stored.append((tile, tag))

    def misplaced(self) -> tuple[Tile, Tag] | None:
        """A store of something that was read at another index than where it is overwritten."""
        elsewhere, in_place = [], set[object]()
        for tile, tag in self._stored:
            if tile.subspan != self._target.subspan:
                elsewhere.append((tile, tag))
            elif self._lines_up(tag, tile):
                in_place |= tag.readers
            else:
                return tile, tag
        # A second result may use the elements too: in the same loop nest, or at the same indices.
        for tile, tag in () if self._is_own else elsewhere:
            is_shared = tag.readers and tag.readers <= in_place
            if not (is_shared or any(self._lines_up(tag, each) for each in self._target.tiles)):
                return tile, tag
        return None

    def _lines_up(self, tag: Tag, tile: Tile) -> bool:
        read, written = tag.places.ravel(), self._target.under(tile).ravel()
        if read.size != written.size:
            return False
        is_within = (read | written == read) & (read != MIXED) if self._is_own else read == written
        return bool((is_within | (read == UNTOUCHED)).all())


class DispatchRaces:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.listener: _Log | _Replay = _Log()
        """What each load and store of the running dispatch reports to."""
        self._followed: set[tuple[object, ...]] = set()

    def check(self, dispatch: Op, run: Callable[[], None], is_tiled: bool) -> None:
        """Calls `run`, which runs every workgroup, and raises IRError if they race.

        A body that `is_tiled` has only its workgroup's part in a tensor, and may read that freely.
        """
        self.listener = log = _Log()
        try:
            run()
            for first, second in permutations(log.stores.values(), 2):
                for tile in first.met_by(second):
                    other = next(second.met_by(first))
                    what = f"stores {_shared(tile, other)} twice, through different"
                    notes = [(other.op, "this is one store"), (tile.op, "this is the other")]
                    raise _race(dispatch, f"{what} bindings or subspans", notes)
            for stored in log.stores.values():
                if loads := [tile for each in log.loads.values() for tile in stored.met_by(each)]:
                    self._replay(dispatch, run, log, stored, loads)
                if not is_tiled and (loads := self._overwritten_loads(log, stored)):
                    self._replay(dispatch, run, log, stored, loads)
        finally:
            self.listener = _Log()

    def _overwritten_loads(self, log: _Log, stored: _Tiles) -> list[Tile]:
        """Those through the stores' own subspan. Many layers or slices run one body in place, so
        each body is followed only once for each layout of its tiles."""
        loads = log.loads[stored.subspan].tiles if stored.subspan in log.loads else []
        if all(_is_only_updated(tile.op.results[0]) for tile in loads):
            return []
        # A scatter's store names all of its destination, but only some rows are written.
        if all(isinstance(tile.op.operands[0].op, Scatter) for tile in stored.tiles):
            return []
        layout = tuple([(e.op, e.shape, repr(e.slices)) for e in (*loads, *stored.tiles)])
        if layout in self._followed:
            return []
        self._followed.add(layout)
        return [*filter(stored.meets, loads)]

    def _replay(
        self, dispatch: Op, run: Callable[[], None], log: _Log, stored: _Tiles, loads: list[Tile]
    ) -> None:
        log.undo()
        is_own = loads[0].subspan == stored.subspan
        self.listener = replay = _Replay(stored, is_own)
        with replay.lineage.following(self._machine):
            run()
        if found := replay.misplaced():
            self._followed.clear()  # A later call must stop here again.
            load = next(tile for tile in loads if tile.op is found[1].load)
            store = next(filter(_alone(load).meets, stored.tiles))
            what = _OVER_ITS_INPUT if is_own else _THROUGH_ANOTHER
            notes = [(load.op, "this is the load"), (store.op, "this is the store")]
            raise _race(dispatch, f"loads {_shared(load, store)} {what}", notes)


_THROUGH_ANOTHER = (
    "through one binding or subspan and stores them through another,"
    " but does not read each element at the index where it writes it"
)
_OVER_ITS_INPUT = (
    "and stores its result over them,"
    " but does not read each element only at its own index or in a reduction of its own row"
)


def _is_only_updated(tensor: Value) -> bool:
    """Whether ops only take it as their destination, as a scatter does, until it is stored."""
    return all(
        (isinstance(user, DispatchTensorStore) and isinstance(tensor.op, DestinationStyle))
        or (
            isinstance(user, DestinationStyle)
            and tensor not in user.ins
            and all(map(_is_only_updated, user.results))
        )
        for user in tensor.users
    )


def _alone(tile: Tile) -> _Tiles:
    (tiles := _Tiles(tile)).add(tile)
    return tiles


def _shared(a: Tile, b: Tile) -> str:
    ends = a.region.footprint, b.region.footprint
    start, stop = max(each.start for each in ends), min(each.stop for each in ends)
    return f"bytes [{start}, {stop}) of {a.subspan.buffer.name}"


def _race(dispatch: Op, what: str, notes: Sequence[tuple[Op, str]]) -> IRError:
    error = IRError(dispatch.location, f"race: '{dispatch.name}' {what}")
    for op, note in notes:
        error.note(op, note)
    return error
