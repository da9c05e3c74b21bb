"""Loop nests, packing and softmax."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pyrepro_opt.dialects.linalg.destination import DestinationStyle
from pyrepro_opt.dialects.linalg.layout import Pack, Relayout, Softmax, Unpack
from pyrepro_opt.dialects.linalg.structured import LoopNest
from pyrepro_opt.dialects.tensor.slicing import merged
from pyrepro_opt.ir.effects import Read
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.numerics.arrays import Array, as_array
from pyrepro_opt.run.interpreter import Frame, Machine, semantics
from pyrepro_opt.run.loops.nest import Plan
from pyrepro_opt.run.loops.reduce import widened
from pyrepro_opt.run.semantics.memref import read, update, write

Computation = Callable[[Any, Frame], Sequence[Array]]


def computes(*ops: type[DestinationStyle]) -> Callable[[Computation], Computation]:
    """Like `semantics`, for a function from arrays to the new contents of the op's `outs`."""

    def register(function: Computation) -> Computation:
        @semantics(*ops)
        def run(op: DestinationStyle, frame: Frame) -> Sequence[Array]:
            memrefs = {value: frame[value] for value in op.operands if value.type.is_mutable}
            if not memrefs:
                return function(op, frame)
            inner = Frame(frame.machine)
            inner.update({value: frame[value] for value in op.used_values()})
            inner.update({value: _contents(op, frame, value) for value in memrefs})
            if op.is_atomic and op.outs[0] in memrefs:

                def changed(old: Array) -> Array:
                    inner[op.outs[0]] = old
                    return function(op, inner)[0]

                update(op, frame, memrefs[op.outs[0]], changed)
                return ()
            results = []
            for value, contents in zip(op.outs, function(op, inner), strict=True):
                if value in memrefs:
                    write(op, frame, memrefs[value], contents)
                else:
                    results.append(contents)
            return results

        return function

    return register


def _contents(op: DestinationStyle, frame: Frame, memref: Value) -> Array:
    """What a memref holds. One that the op only writes is not read."""
    if any(isinstance(each, Read) and each.buffer is memref for each in op.effects()):
        return read(op, frame, frame[memref])
    held: Array = frame[memref].array()
    return held


def arrays_of(values: Sequence[Value], frame: Frame) -> list[Array]:
    """A scalar becomes an array of no axes."""
    return [as_array(frame[value], value.type) for value in values]


def expect_shape(what: str, array: Array, shape: Sequence[int]) -> None:
    if array.shape != tuple(shape):
        raise ValueError(f"needs {what} to have the shape {[*shape]}, not {[*array.shape]}")


class _Plans(dict[Op, Plan]):
    def __init__(self, machine: Machine) -> None:
        super().__init__()

    def __missing__(self, op: LoopNest) -> Plan:
        return self.setdefault(op, Plan(op))


@computes(LoopNest)
def loop_nest(op: LoopNest, frame: Frame) -> Sequence[Array]:
    return frame.machine.state(_Plans)[op].run(frame, arrays_of(op.operands, frame))


@computes(Softmax)
def softmax(op: Softmax, frame: Frame) -> Sequence[Array]:
    values, output = widened(frame[op.input]), frame[op.output]
    expect_shape("its output", output, values.shape)
    powers = np.exp(values - values.max(op.dimension, keepdims=True, initial=-np.inf))
    return [(powers / powers.sum(op.dimension, keepdims=True)).astype(output.dtype, copy=False)]


class _Tiling:
    """Packing is padding, then splitting each tiled axis in two, then reordering the axes."""

    def __init__(self, op: Relayout, frame: Frame, plain: Array, packed: Array) -> None:
        sizes = frame.all(merged(op.static_inner_tiles, op.inner_tiles))
        if min(sizes, default=1) < 1:
            raise ValueError(f"cannot make tiles of size {min(sizes)}")
        tiles = dict(zip(op.inner_dims_pos, sizes, strict=True))
        steps = [tiles.get(axis, 1) for axis in range(plain.ndim)]
        counts = [-(-size // step) for size, step in zip(plain.shape, steps, strict=True)]
        outer = op.outer_dims_perm or range(plain.ndim)
        expect_shape("the packed side", packed, [*[counts[axis] for axis in outer], *sizes])
        inner = [*tiles, *[axis for axis in range(plain.ndim) if axis not in tiles]]
        self.padded = [count * step for count, step in zip(counts, steps, strict=True)]
        self.split = [size for pair in zip(counts, steps, strict=True) for size in pair]
        self.order = [2 * axis for axis in outer] + [2 * axis + 1 for axis in inner]
        self.unpadded = tuple(map(slice, plain.shape))


@computes(Pack)
def pack(op: Pack, frame: Frame) -> Sequence[Array]:
    plain, packed = arrays_of(op.operands[:2], frame)
    tiling = _Tiling(op, frame, plain, packed)
    if op.padding_value:
        padded = np.full(tiling.padded, frame[op.padding_value], plain.dtype)
        padded[tiling.unpadded] = plain
        plain = padded
    elif [*plain.shape] != tiling.padded:
        raise ValueError(f"needs a padding value, since its tiles do not divide {[*plain.shape]}")
    return [plain.reshape(tiling.split).transpose(tiling.order).reshape(packed.shape)]


@computes(Unpack)
def unpack(op: Unpack, frame: Frame) -> Sequence[Array]:
    packed, plain = arrays_of(op.operands[:2], frame)
    tiling = _Tiling(op, frame, plain, packed)
    split = packed.reshape([tiling.split[axis] for axis in tiling.order])
    return [split.transpose(np.argsort(tiling.order)).reshape(tiling.padded)[tiling.unpadded]]
