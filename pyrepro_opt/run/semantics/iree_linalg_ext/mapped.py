"""Attention, quantization and custom ops."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pyrepro_opt.dialects.iree_linalg_ext.mapped import (
    Attending,
    Attention,
    CustomOp,
    DequantizeAffine,
    Index,
    OnlineAttention,
    QuantizeAffine,
)
from pyrepro_opt.ir.constants import FALSE
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.types import bit_width, element_of
from pyrepro_opt.numerics.arrays import Array, as_array, wrapped
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.loops.lanes import Lanes
from pyrepro_opt.run.loops.reduce import contract, widened
from pyrepro_opt.run.loops.space import (
    Box,
    boxes,
    load,
    loop_sizes,
    loops_of,
    store,
)
from pyrepro_opt.run.semantics.linalg import arrays_of, computes


class _Attending:
    """An attention in boxes that each hold whole rows of scores."""

    def __init__(self, op: Attending, frame: Frame) -> None:
        self.op, self.frame, self.body = op, frame, Lanes(op.body.entry)
        self.arrays, self.maps = arrays_of(op.operands, frame), op.indexing_maps
        self.sizes = loop_sizes(self.maps, self.arrays)
        query, key, output = (loops_of(self.maps[index]) for index in (0, 1, len(op.ins)))
        self.features, self.keys = sorted(query - output), tuple(sorted(key - query - output))
        spans = [(query | key).difference(self.features)]
        self.boxes = boxes(self.sizes, spans, whole=(query | key) - output)

    def operand(self, index: int, box: Box) -> Array:
        return load(self.arrays[index], self.maps[index], box)

    def scores(self, box: Box) -> Array:
        query, key, scale = (widened(self.operand(index, box)) for index in (0, 1, 3))
        scores = contract(query, key, self.features) * scale
        if (score := self.op.body.entry.arguments[0]) not in self.op.body.entry.terminator.operands:
            (changed,) = self.body.run(self.frame, [as_array(scores, score.type)], box)
            scores = widened(changed) + np.zeros_like(scores)
        if not self.op.mask:
            return scores
        mask = self.operand(4, box)
        return (
            np.where(mask & 1, scores, -np.inf)
            if mask.dtype.kind in "bi"
            else scores + widened(mask)
        )

    def highest(self, scores: Array) -> Array:
        """Each row's top score. It is finite, so a row that is all masked out weighs zero."""
        lowest = np.finfo(scores.dtype).min
        return np.asarray(scores.max(self.keys, keepdims=True, initial=lowest))

    def weighted(self, weights: Array, box: Box) -> Array:
        return contract(weights, widened(self.operand(2, box)), self.keys)


@computes(Attention)
def attention(op: Attention, frame: Frame) -> Sequence[Array]:
    run = _Attending(op, frame)
    result = np.zeros_like(run.arrays[-1])
    for box in run.boxes:
        scores = run.scores(box)
        weights = np.exp(scores - run.highest(scores))
        total = weights.sum(run.keys, keepdims=True)
        store(result, run.maps[-1], box, run.weighted(weights, box) / total)
    return [result]


@computes(OnlineAttention)
def online_attention(op: OnlineAttention, frame: Frame) -> Sequence[Array]:
    run, config = _Attending(op, frame), op.decomposition_config
    in_base_e = config and config.get("use_exp2") is FALSE
    power, unit = (np.exp, 1) if in_base_e else (np.exp2, float(np.log2(np.e)))
    results = [np.array(array) for array in run.arrays[-3:]]
    for box in run.boxes:
        output, old_max, total = (widened(run.operand(index, box)) for index in (-3, -2, -1))
        scores = run.scores(box) * unit
        new_max = np.maximum(old_max, run.highest(scores))
        weights, fade = power(scores - new_max), power(old_max - new_max)
        output = output * fade + run.weighted(weights, box)
        total = total * fade + weights.sum(run.keys, keepdims=True)
        for result, map, new in zip(results, run.maps[-3:], (output, new_max, total), strict=True):
            store(result, map, box, new)
    return results


def _integers(values: Array, operand: Value, is_unsigned: bool) -> Array:
    width = bit_width(element_of(operand.type)) or 64
    return values.astype(np.int64) & ((1 << width) - 1 if is_unsigned and width < 64 else -1)


@computes(QuantizeAffine, DequantizeAffine)
def quantization(op: QuantizeAffine | DequantizeAffine, frame: Frame) -> Sequence[Array]:
    arrays, maps = arrays_of(op.operands, frame), op.indexing_maps
    result = np.empty_like(arrays[-1])
    for box in boxes(loop_sizes(maps, arrays), [loops_of(maps[-1])]):
        values, scale, zero, *_ = (load(*pair, box) for pair in zip(arrays, maps, strict=True))
        shift = _integers(zero, op.zero_point, op.zp_unsigned) if op.zero_point else 0
        if isinstance(op, QuantizeAffine):
            steps = np.rint(widened(values) / widened(scale)).astype(np.float64)
            new = np.clip(steps + shift, op.quant_min, op.quant_max).astype(np.int64)
            new = wrapped(new, element_of(op.output.type))
        else:
            steps = _integers(values, op.input, op.input_unsigned) - shift
            new = steps.astype(widened(scale).dtype) * widened(scale)
        store(result, maps[-1], box, new)
    return [result]


@computes(CustomOp)
def custom_op(op: CustomOp, frame: Frame) -> Sequence[Array]:
    return frame.run(op.body, frame.all(op.operands))


@semantics(Index)
def tile_start(op: Index, frame: Frame) -> Sequence[int]:
    """A custom op runs as one tile."""
    return [0]
