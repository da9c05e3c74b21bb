"""What the ops of `hfusion` compute, where that is not what a scalar body says.

They share the arithmetic of the HIVM ops that they become, so that every stage of a kernel agrees.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from pyrepro_opt.dialects.hfusion import atomics, elementwise, structured, whole
from pyrepro_opt.dialects.hivm.machine import PIPE_ALL, is_register_based
from pyrepro_opt.dialects.linalg.structured import LoopNest
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import element_of
from pyrepro_opt.numerics.arrays import Array, dtype_of
from pyrepro_opt.run.cores import running
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.loops.space import loop_sizes
from pyrepro_opt.run.memrefs import out_of_bounds
from pyrepro_opt.run.semantics.hivm.elementwise import bits, converted, converted_as_marked
from pyrepro_opt.run.semantics.hivm.microscaling import scaled_product
from pyrepro_opt.run.semantics.hivm.transfers import COMBINERS, updated
from pyrepro_opt.run.semantics.linalg import arrays_of, computes, expect_shape
from pyrepro_opt.run.semantics.memref import read, update, write
from pyrepro_opt.run.values import show_array


def _fitting(op: LoopNest, frame: Frame) -> list[Array]:
    """Its operands. Raises ValueError unless their dynamic sizes agree."""
    arrays = arrays_of(op.operands, frame)
    sizes = loop_sizes(maps := op.loop_maps(), arrays)
    # That check lets an empty operand pass, since a loop nest does nothing with one.
    for index, (array, map) in enumerate(zip(arrays, maps, strict=True)):
        expect_shape(f"operand #{index}", array, [each.evaluate(sizes) for each in map.results])
    return arrays


@computes(elementwise.Cast)
def cast(op: elementwise.Cast, frame: Frame) -> Sequence[Array]:
    (x, out), (source, target) = _fitting(op, frame), op.element_types()
    if op.round_mode == "hybrid":
        raise ValueError("cannot be run: how 'hybrid' rounds is not documented")
    kind, mode = op.cast or "cast_signed", op.round_mode or "rint"
    if is_register_based(op) and kind != "bitcast":  # No `enable_saturate` means a false one.
        new = converted_as_marked(op, x, target, mode, (kind == "cast_unsigned",) * 2)
    else:
        new = converted(op, x, source, target, kind, mode)
    return [np.broadcast_to(new, out.shape)]


@computes(structured.Gather)
def gather(op: structured.Gather, frame: Frame) -> Sequence[Array]:
    source, indices, _ = _fitting(op, frame)
    size = source.shape[op.axis]
    if (wrong := indices[(indices < 0) | (indices >= size)]).size:
        raise out_of_bounds(op, f"element {wrong[0]} of {size}")
    return [np.take_along_axis(source, indices.astype(np.int64), op.axis)]


@computes(structured.ReduceWithIndex)
def reduce_with_index(op: structured.ReduceWithIndex, frame: Frame) -> Sequence[Array]:
    arrays, (axis,) = _fitting(op, frame), op.dimensions
    (x, *given), outs = arrays[:-2], arrays[-2:]
    if "already_initialize_init" in op.attributes and is_register_based(op):
        given = []  # The 950's `vreduce` takes none, so its compiler has put an empty tensor there.
    if not x.shape[axis]:
        return outs
    keys, choose = bits(x) if op.is_unsigned else x, np.argmax if op.is_max else np.argmin
    if op.tie_break_left is False:
        at = x.shape[axis] - 1 - choose(np.flip(keys, axis), axis, keepdims=True)
    else:
        at = choose(keys, axis, keepdims=True)
    found = np.take_along_axis(x, at, axis), np.take_along_axis(given[0], at, axis) if given else at
    return [new.squeeze(axis).astype(old.dtype) for new, old in zip(found, outs, strict=True)]


def _combined(kind: str | None, old: Array, new: Array) -> Array:
    expect_shape("its input", new, old.shape)
    if kind not in (*COMBINERS, "xchg", None):
        raise ValueError(f"cannot be run: an update by '{kind}' needs another operand")
    return updated(kind, old, new) if kind in COMBINERS else new


@computes(atomics.Store)
def store(op: atomics.Store, frame: Frame) -> Sequence[Array]:
    new, old = arrays_of(op.operands, frame)
    return [_combined(op.atomic_kind, old, new)]


@semantics(atomics.Atomic)
def atomic(op: atomics.Atomic, frame: Frame) -> Sequence[Any]:
    def contents(value: Value) -> Array:
        return read(op, frame, frame[value]) if value.type.is_mutable else np.asarray(frame[value])

    def change(old: Array) -> Array:
        kind = op.atomic_kind if isinstance(op, atomics.AtomicRmw) else None
        stored = _combined(kind, old, new)
        return np.where(old == expected[0], stored, old) if expected else stored

    if any(result.type.is_mutable for result in op.results):
        raise ValueError("cannot be run: its result is a memref")
    *expected, new = map(contents, op.inputs)
    old = update(op, frame, frame[op.dst], change) if op.dst.type.is_mutable else frame[op.dst]
    if isinstance(op, atomics.AtomicXchg) and op.inputs[0].type.is_mutable:
        write(op, frame, frame[op.inputs[0]], old)
    return [old] * len(op.results)


@semantics(whole.Cumulative)
def cumulative(op: whole.Cumulative, frame: Frame) -> Sequence[Any]:
    x, backwards = frame[op.input], op.cum_dims if op.reverse else ()
    combine: np.ufunc = np.add if isinstance(op, whole.Cumsum) else np.multiply
    if isinstance(op, whole.RunningExtreme):
        choices = (np.maximum, np.minimum) if op.propagate_nan else (np.fmax, np.fmin)
        combine = choices[isinstance(op, whole.Cummin)]
    return [np.flip(combine.accumulate(np.flip(x, backwards), op.axis, x.dtype), backwards)]


@semantics(whole.MatmulMx)
def matmul_mx(op: whole.MatmulMx, frame: Frame) -> Sequence[Any]:
    *factors, acc = frame.all(op.operands)
    product = scaled_product(op, *factors)
    expect_shape("its accumulator", acc, product.shape)
    return [(acc + product).astype(acc.dtype)]


@semantics(whole.Flip)
def flip(op: whole.Flip, frame: Frame) -> Sequence[Any]:
    return [np.flip(frame[op.input], op.axis)]


@semantics(whole.Sort)
def sort(op: whole.Sort, frame: Frame) -> Sequence[Any]:
    x = frame[op.input]
    # Both ways leave NaNs last, as `vsort` does, and `~` cannot overflow.
    keys = x if not op.descending else ~x if x.dtype.kind in "biu" else -x
    return [np.take_along_axis(x, np.argsort(keys, op.axis, kind="stable"), op.axis)]


@semantics(whole.Interleave)
def interleave(op: whole.Interleave, frame: Frame) -> Sequence[Any]:
    pairs = np.stack(frame.all(op.inputs), -1)
    return [pairs.reshape(*pairs.shape[:-2], 2 * pairs.shape[-2])]


@semantics(whole.Deinterleave)
def deinterleave(op: whole.Deinterleave, frame: Frame) -> Sequence[Any]:
    return [frame[op.input][..., op.channel :: 2]]


@semantics(whole.Classifies)
def classify(op: whole.Classifies, frame: Frame) -> Sequence[Any]:
    test = {whole.IsNan: np.isnan, whole.IsInf: np.isinf, whole.IsFinite: np.isfinite}[type(op)]
    return [np.asarray(test(frame[op.input]))]


def _inverse_erf(x: float) -> float:
    if not abs(x) < 1:
        return math.copysign(math.inf, x) if abs(x) == 1 else math.nan
    # So near to zero, adding one would round the input away.
    is_tiny = abs(x) < 1e-6
    return x * math.sqrt(math.pi) / 2 if is_tiny else NormalDist().inv_cdf((x + 1) / 2) / 2**0.5


@semantics(whole.Function)
def function(op: whole.Function, frame: Frame) -> Sequence[Any]:
    first, *others = inputs = frame.all(op.inputs)
    for other in others:
        expect_shape("another input", other, first.shape)
    if isinstance(op, whole.NextAfter):
        return [np.asarray(np.nextafter(*inputs))]
    wide = np.array(inputs, np.float64)
    if isinstance(op, whole.Hypot):
        return [np.asarray(np.hypot.reduce(wide)).astype(first.dtype)]
    formula = np.i0 if isinstance(op, whole.BesselI0) else np.vectorize(_inverse_erf, "d")
    return [np.asarray(formula(wide[0])).astype(first.dtype)]


@semantics(whole.Histogram)
def histogram(op: whole.Histogram, frame: Frame) -> Sequence[Any]:
    x = frame[op.input]
    counted = (x >= 0) & (x < op.num_bins) & (frame[op.mask] != 0 if op.mask else True)
    counts = np.bincount(x[counted].astype(np.int64), minlength=op.num_bins)
    return [counts.astype(dtype_of(element_of(op.output.type)))]


@semantics(whole.Print)
def show(op: whole.Print, frame: Frame) -> None:
    frame.machine.options.on_print(op, f"{op.prefix}{show_array(*arrays_of([op.arg], frame))}")


@semantics(whole.Assert)
def check(op: whole.Assert, frame: Frame) -> None:
    if not np.all(frame[op.cond]):
        raise ValueError(f"fails: {op.msg}")


@semantics(whole.DebugBarrier)
def barrier(op: Op, frame: Frame) -> None:
    if core := running.get():
        core.barrier(op, PIPE_ALL)
