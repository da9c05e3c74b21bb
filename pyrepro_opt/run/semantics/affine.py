"""What the ops of `affine` compute. Those without regions also take arrays of indices."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product
from math import inf, nan
from typing import Any

import numpy as np

from pyrepro_opt.dialects.affine import accesses, control, indices
from pyrepro_opt.ir import registry
from pyrepro_opt.ir.affine import AffineMap
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.ir.types import bit_width
from pyrepro_opt.numerics.arrays import as_array, like
from pyrepro_opt.run.interpreter import Frame, semantics


def applied(map: AffineMap, operands: Sequence[Value], frame: Frame) -> list[Any]:
    try:
        with np.errstate(divide="raise"):
            return map.evaluate(frame.all(operands))
    except (ZeroDivisionError, FloatingPointError):
        raise ValueError("divides by zero") from None


@semantics(indices.Apply)
def apply(op: indices.Apply, frame: Frame) -> Sequence[Any]:
    return applied(op.map, op.inputs, frame)


@semantics(indices.Extreme)
def extreme(op: indices.Extreme, frame: Frame) -> Sequence[Any]:
    results = applied(op.map, op.inputs, frame)
    if all(isinstance(each, int) for each in results):
        return [op.pick(results)]
    return [reduce(np.minimum if op.is_least else np.maximum, results)]


def _radices(op: indices.MixedRadix, frame: Frame) -> list[Any]:
    radices = frame.all(op.radices)
    if any(np.any(radix <= 0) for radix in radices):
        raise ValueError("needs a basis of positive numbers")
    return radices


@semantics(indices.DelinearizeIndex)
def delinearize_index(op: indices.DelinearizeIndex, frame: Frame) -> Sequence[Any]:
    return indices.delinearized(frame[op.linear_index], _radices(op, frame))


@semantics(indices.LinearizeIndex)
def linearize_index(op: indices.LinearizeIndex, frame: Frame) -> Sequence[Any]:
    return [indices.linearized(frame.all(op.multi_index), _radices(op, frame))]


@semantics(control.For)
def loop(op: control.For, frame: Frame) -> Sequence[Any]:
    start = max(applied(op.lower_map, op.lower_operands, frame))
    stop = min(applied(op.upper_map, op.upper_operands, frame))
    carried = frame.all(op.inits)
    for index in range(start, stop, op.step):
        carried = frame.run(op.body, [index, *carried])
    return carried


@semantics(control.If)
def condition(op: control.If, frame: Frame) -> Sequence[Any]:
    inputs, constraints = op.condition, op.condition.constraints
    map = AffineMap(inputs.dims, inputs.symbols, tuple([expr for expr, _ in constraints]))
    rows = zip(applied(map, op.inputs, frame), constraints, strict=True)
    holds = all(value == 0 if is_equality else value >= 0 for value, (_, is_equality) in rows)
    region = op.then_body if holds else op.else_body
    return frame.run(region) if region.blocks else []


def combiner(kind: str, type: Type) -> Callable[[Any, Any], Any]:
    """What an atomic kind makes of the old value and the given one."""
    if kind == "assign":
        return lambda old, given: given
    name = f"{kind}i" if kind in ("maxs", "maxu", "mins", "minu") else kind
    op: Any = registry.op_named(f"arith.{name}").build(
        lhs=Value(type), rhs=Value(type), result=type
    )
    return lambda old, given: op.evaluate(old, given)[0]


def neutral(kind: str, type: Type) -> Any:
    half = 1 << (bit_width(type) or 1) - 1
    numbers = {
        "mulf": 1.0, "maximumf": -inf, "minimumf": inf, "maxnumf": nan, "minnumf": nan,
        "muli": 1, "andi": -1, "minu": -1, "maxs": -half, "mins": half - 1,
    }  # fmt: skip
    return like(as_array(numbers.get(kind, 0), type), ())


@semantics(control.Parallel)
def parallel(op: control.Parallel, frame: Frame) -> Sequence[Any]:
    lower, upper = (
        control.grouped(applied(map, operands, frame), counts) for map, operands, counts in op.sides
    )
    kinds = list(zip(op.reductions, [result.type for result in op.results], strict=True))
    totals, combiners = [neutral(*each) for each in kinds], [combiner(*each) for each in kinds]
    for point in product(*map(range, map(max, lower), map(min, upper), op.steps)):
        steps = zip(combiners, totals, frame.run(op.body, point), strict=True)
        totals = [combine(total, value) for combine, total, value in steps]
    return totals


@semantics(accesses.Load, accesses.Store)
def access(op: accesses.Subscripted, frame: Frame) -> Sequence[Any] | None:
    # Programs on tensors never need memrefs, or the cores that come with them.
    with importing():
        from pyrepro_opt.run.semantics.memref import load_element, store_element

    place = frame[op.memref], applied(op.map, op.indices, frame)
    if op.results:
        return [load_element(op, frame, *place)]
    store_element(op, frame, *place)
    return None


@semantics(accesses.DmaStart, accesses.DmaWait)
def transfer(op: accesses.DmaStart | accesses.DmaWait, frame: Frame) -> None:
    with importing():
        from pyrepro_opt.run import dma

    if isinstance(op, accesses.DmaWait):
        dma.wait(op, frame, frame[op.memref].element(applied(op.map, op.indices, frame), op))
        return
    places = zip(op.maps, op.items(), strict=False)
    dma.start(op, frame, [applied(map, indices or (), frame) for map, (_, indices) in places])
