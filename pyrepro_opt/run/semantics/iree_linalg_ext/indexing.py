"""Moving elements to and from computed positions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pyrepro_opt.dialects.iree_linalg_ext.indexing import (
    Gather,
    Indexed,
    MapLoad,
    MapStore,
    Remapping,
    Scatter,
)
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.interpreter import Frame
from pyrepro_opt.run.loops.lanes import Lanes
from pyrepro_opt.run.semantics.linalg import arrays_of, computes, expect_shape
from pyrepro_opt.run.semantics.tensor import check_indices


def _slices(op: Indexed, frame: Frame, batch: Array, whole: Array) -> tuple[Array, Array, Array]:
    """Which slices of the batch take part, the leading indices of each, and the part of `whole`
    that has slices of their shape."""
    depth = len(op.dimension_map)
    leading = batch.ndim - whole.ndim + depth
    indices, shape = frame[op.indices], batch.shape[:leading]
    expect_shape("its indices", indices, (*shape, depth)[: indices.ndim])
    chosen = frame[op.mask].astype(bool) if op.mask else np.ones(shape, bool)
    expect_shape("its mask", chosen, shape)
    rows = indices.reshape(*shape, depth)[chosen].astype(np.int64)
    starts = rows.T[np.argsort(op.dimension_map)]
    check_indices([*starts], whole.shape[:depth])
    part = whole[tuple(map(slice, whole.shape[:depth] + batch.shape[leading:]))]
    expect_shape("its slices", batch, shape + part.shape[depth:])
    return chosen, starts, part


@computes(Gather)
def gather(op: Gather, frame: Frame) -> Sequence[Array]:
    result = np.array(frame[op.output])
    chosen, starts, source = _slices(op, frame, result, frame[op.source])
    result[chosen] = source[tuple(starts)]
    return [result]


def _rounds(keys: Array) -> list[Array]:
    """The positions of the first occurrence of each key, then of the second, and so on."""
    order = np.argsort(keys, kind="stable")
    occurrence = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    by_round = order[np.argsort(occurrence, kind="stable")]
    return np.split(by_round, np.cumsum(np.bincount(occurrence))[:-1])


@computes(Scatter)
def scatter(op: Scatter, frame: Frame) -> Sequence[Array]:
    result, body = np.array(frame[op.original]), Lanes(op.body.entry)
    chosen, starts, part = _slices(op, frame, frame[op.updates], result)
    updates = frame[op.updates][chosen]
    if updates.size:
        for some in _rounds(np.ravel_multi_index(tuple(starts), part.shape[: len(starts)])):
            where = tuple(starts[:, some])
            (part[where],) = body.run(frame, [updates[some], part[where]])
    return [result]


def _mapped(op: Remapping, frame: Frame, shape: Sequence[int]) -> list[Array]:
    """What the body yields for each position in `shape`."""
    yielded = Lanes(op.body.entry).run(frame, np.indices(shape, np.int64, sparse=True))
    return [np.broadcast_to(each, shape) for each in yielded]


@computes(MapLoad)
def map_load(op: MapLoad, frame: Frame) -> Sequence[Array]:
    source, output = arrays_of(op.operands, frame)
    *indices, padding = _mapped(op, frame, output.shape)
    result, inside = np.array(padding), np.ones(output.shape, bool)
    for index, size in zip(indices, source.shape, strict=True):
        inside &= (index >= 0) & (index < size)
    result[inside] = source[tuple([index[inside] for index in indices])]
    return [result]


@computes(MapStore)
def map_store(op: MapStore, frame: Frame) -> Sequence[Array]:
    source, result = frame[op.input], np.array(frame[op.output])
    *indices, chosen = _mapped(op, frame, source.shape)
    where = tuple([index[chosen] for index in indices])
    check_indices(where, result.shape)
    result[where] = source[chosen]
    return [result]
