"""Custom ops: the builtins, and the user's functions for all others."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pyrepro_opt.dialects.hivm.attributes import attribute_of
from pyrepro_opt.dialects.hivm.custom import CustomOp
from pyrepro_opt.ir.diagnostics import Multiline
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import STRING
from pyrepro_opt.ir.types import ShapedType, TensorType
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.semantics.hivm.driver import Arithmetic, Data, perform
from pyrepro_opt.run.semantics.hivm.transfers import COMBINERS
from pyrepro_opt.run.semantics.hivm.vector import active


def _fetch(op: CustomOp, data: Data, offsets: Array, lanes: Array) -> None:
    source = data[op.ins[0]]
    data.outs[0][lanes] = source.flat[data.checked(offsets[lanes], source.size)]


def _below(positions: Sequence[Array], ends: Sequence[int]) -> Any:
    return np.all([at < end for at, end in zip(positions, ends, strict=True)], axis=0)


def _expect_axis(axis: int, rank: int) -> None:
    if not 0 <= axis < rank:
        raise ValueError(f"has the axis {axis} for a source of rank {rank}")


def gather_load(op: CustomOp, data: Data) -> None:
    indices = data[op.ins[1]]
    bound, axis, *rest = map(data.number, op.ins[2:])
    strides, ends, starts = np.reshape(rest, (3, -1)).tolist()
    _expect_axis(axis, indices.ndim)
    positions = [at + start for at, start in zip(np.indices(indices.shape), starts, strict=True)]
    lanes = _below(positions, ends) & (indices >= 0) & (indices < bound)
    positions[axis] = indices
    _fetch(op, data, np.tensordot(strides, positions, 1), lanes)


def index_select(op: CustomOp, data: Data) -> None:
    indices, (out,) = data[op.ins[1]], data.outs
    rank = out.ndim - indices.ndim + 1
    count = 4 + out.ndim + 2 * rank
    axis, bound, *rest = map(data.number, op.ins[2:count])
    _expect_axis(axis, rank)
    ends, starts, strides = rest[: out.ndim], rest[out.ndim : -rank], rest[-rank:]
    positions: list[Array] = [*np.indices(out.shape)]
    indexed = slice(axis, axis + indices.ndim)
    picked = indices[tuple(positions[indexed])]
    shifts = [*starts[:axis], *[0] * indices.ndim, *starts[axis + 1 :]]
    positions = [at + shift for at, shift in zip(positions, shifts, strict=True)]
    lanes = _below(positions, ends) & (picked >= 0) & (picked < bound)
    positions[indexed] = [picked]
    for other in op.ins[count:]:
        out[...] = data[other]
    _fetch(op, data, np.tensordot(strides, positions, 1), lanes)


def indirect_atomic(op: CustomOp, data: Data) -> None:
    said = re.search(r"operate=(\w+)", attribute_of(op, "extra_attr", STRING) or "")
    kind = {"fadd": "add", "xchg": "none", "exch": "none"}.get(said[1], said[1]) if said else ""
    if kind not in (*COMBINERS, "cas"):
        raise ValueError('needs to name its update, as in extra_attr = "operate=add"')
    count = 4 if kind == "cas" else 3
    memory, (olds,) = data.writable(op.ins[0]), data.outs
    offsets, *given = (array.copy() for array in data.all(op.ins[1:count]))
    lanes = active(data, op.ins[count] if len(op.ins) > count else None, offsets)
    data.checked(offsets[lanes], memory.size)
    # Lanes with the same offset see each other's updates, so they go one by one.
    for lane in map(tuple, np.argwhere(lanes)):
        old, new = np.asarray(memory.flat[offsets[lane]]), np.asarray(given[-1][lane])
        if kind != "cas" or old == given[0][lane]:
            memory.flat[offsets[lane]] = COMBINERS.get(kind, COMBINERS["none"])(old, new)
        olds[lane] = old


def histogram(op: CustomOp, data: Data) -> None:
    values, bins = data[op.ins[0]].astype(np.int64), data.number(op.ins[1])
    lanes = active(data, op.ins[2] if len(op.ins) > 2 else None, values)
    data.put(np.bincount(values[lanes & (values >= 0) & (values < bins)], minlength=bins))


_BUILTINS: dict[str, Arithmetic] = {
    f"__builtin_{function.__name__}": function
    for function in (gather_load, index_select, indirect_atomic, histogram)
}


def _call(function: Callable[..., object], op: CustomOp, data: Data) -> None:
    ins = [array if array.ndim else array[()] for array in data.all(op.ins)]
    try:
        returned = function(ins, data.outs)
    except Exception as error:
        raise ValueError(f'"{op.callee}" raised {type(error).__name__}: {error}') from error
    if returned is not None:
        raise ValueError(f'"{op.callee}" returned a value; it must assign to outs[0][...] instead')


def _listed(values: Sequence[Value]) -> str:
    types = [value.type for value in values]
    plain = [TensorType(t.shape, t.element) if isinstance(t, ShapedType) else t for t in types]
    return ", ".join([re.sub(r"^tensor<(.*)>$", r"\1", str(type)) for type in plain])


@semantics(CustomOp)
def custom(op: CustomOp, frame: Frame) -> Sequence[Any] | None:
    if op.is_builtin:
        return perform(_BUILTINS[op.callee], op, frame)
    name = re.sub(r"\W|^(?=\d)", "_", op.callee)
    function = getattr(frame.machine.options.custom_ops, name, None)
    if not callable(function):
        advice = Multiline(
            f"write it in a file, and pass that with --custom-ops:\ndef {name}(ins, outs):\n"
            f"    # ins: {_listed(op.ins)}\n    # outs: {_listed(op.outs)}\n    outs[0][...] = ..."
        )
        raise op.error(f'needs a Python function for "{op.callee}"').note(op, advice)
    return perform(partial(_call, function), op, frame)
