"""Sorting, selecting and scanning. The axis is moved to the front, and the rest go side by side."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pyrepro_opt.dialects.iree_linalg_ext.base import AlongAxis
from pyrepro_opt.dialects.iree_linalg_ext.ordering import (
    ArgCompare,
    Scan,
    Selection,
    Sort,
    Topk,
    TopkV2,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.interpreter import Frame
from pyrepro_opt.run.loops.lanes import Lanes
from pyrepro_opt.run.semantics.linalg import arrays_of, computes, expect_shape


def _fronted(op: AlongAxis, frame: Frame, *values: Value) -> list[Array]:
    arrays = arrays_of(values, frame)
    for array in arrays:
        expect_shape("arrays that go together", array, arrays[0].shape)
    return [np.moveaxis(array, op.dimension, 0) for array in arrays]


def _places(array: Array) -> Array:
    """The index of each element on the first axis."""
    return np.broadcast_to(np.arange(len(array)), array.T.shape).T


def _order(op: AlongAxis, frame: Frame, keys: Sequence[Array]) -> Array:
    """The stable order under the op's comparator, from a bitonic network of log² n steps."""
    body, count = Lanes(op.body.entry), len(keys[0])
    order = np.array(_places(keys[0]))
    places = np.arange(count)
    for stage in range((count - 1).bit_length() if order.size else 0):
        for flip in [(2 << stage) - 1, *[1 << step for step in reversed(range(stage))]]:
            low = places[(places < places ^ flip) & (places ^ flip < count)]
            a, b = order[low], order[low ^ flip]
            pairs = [[np.take_along_axis(key, side, 0) for side in (a, b)] for key in keys]
            (forward,) = body.run(frame, [side for pair in pairs for side in pair])
            (backward,) = body.run(frame, [side for pair in pairs for side in reversed(pair)])
            stays = np.where(forward == backward, a < b, forward)
            order[low], order[low ^ flip] = np.where(stays, a, b), np.where(stays, b, a)
    return order


def _taken(op: AlongAxis, arrays: Sequence[Array], order: Array) -> list[Array]:
    return [np.moveaxis(np.take_along_axis(each, order, 0), 0, op.dimension) for each in arrays]


@computes(Sort)
def sort(op: Sort, frame: Frame) -> Sequence[Array]:
    arrays = _fronted(op, frame, *(op.inputs or op.outputs))
    return _taken(op, arrays, _order(op, frame, arrays))


def _candidates(op: Selection, frame: Frame, base: int = 0) -> list[Array]:
    """The input, and the index of each element if there is an output for those."""
    if op.indices or len(op.outs) == 1:
        return _fronted(op, frame, *op.ins)
    (values,) = _fronted(op, frame, op.values)
    return [values, (_places(values) + base).astype(frame[op.outs[1]].dtype)]


@computes(Topk, TopkV2)
def topk(op: Selection, frame: Frame) -> Sequence[Array]:
    arrays, held = _candidates(op, frame), _fronted(op, frame, *op.outs)
    arrays = [np.concatenate(pair) for pair in zip(held, arrays, strict=True)]
    best = _order(op, frame, arrays[:1])[: len(held[0])]
    return _taken(op, arrays, best)


@computes(ArgCompare)
def arg_compare(op: ArgCompare, frame: Frame) -> Sequence[Array]:
    body, held = Lanes(op.body.entry), arrays_of(op.outs, frame)

    def winners(earlier: Sequence[Array], later: Sequence[Array]) -> list[Array]:
        (beats,) = body.run(frame, [later[0], earlier[0]])
        return [np.where(beats, new, old) for old, new in zip(earlier, later, strict=True)]

    field = _candidates(op, frame, frame[op.index_base] if op.index_base else 0)
    expect_shape("its output", held[0], field[0].shape[1:])
    # Meeting the outputs first removes each NaN, which would shield its neighbours from a match.
    field = winners([np.broadcast_to(each, field[0].shape) for each in held], field)
    while (count := len(field[0])) > 1:
        paired = count - count % 2
        won = winners([each[:paired:2] for each in field], [each[1::2] for each in field])
        field = [np.concatenate([a, b[paired:]]) for a, b in zip(won, field, strict=True)]
    return [each[0, ...] for each in field] if count else held


@computes(Scan)
def scan(op: Scan, frame: Frame) -> Sequence[Array]:
    body, (values, _) = Lanes(op.body.entry), _fronted(op, frame, op.input, op.output)
    total, running = frame[op.accumulator], np.array(values)
    expect_shape("its accumulator", total, values.shape[1:])
    if not op.inclusive:
        running[1:], running[:1] = values[:-1], total
    for at in range(1, len(running)):
        (running[at : at + 1],) = body.run(frame, [running[at - 1 : at], running[at : at + 1]])
    return [np.moveaxis(running, 0, op.dimension), running[-1, ...] if len(running) > 1 else total]
