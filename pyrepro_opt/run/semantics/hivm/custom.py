"""Custom ops: the builtins, and the user's functions for all others."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pyrepro_opt.device import Mode
from pyrepro_opt.dialects.hivm.attributes import attribute_of
from pyrepro_opt.dialects.hivm.custom import CustomOp
from pyrepro_opt.ir.diagnostics import Multiline
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import STRING
from pyrepro_opt.ir.types import ShapedType, TensorType
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.semantics.hivm.driver import Arithmetic, Data, perform
from pyrepro_opt.run.semantics.hivm.indirect import Places, expect_axis, fetch, indexed
from pyrepro_opt.run.semantics.hivm.transfers import COMBINERS
from pyrepro_opt.run.semantics.hivm.vector import active


def gather_load(op: CustomOp, data: Data) -> None:
    indices = data[op.ins[1]]
    bound, axis, *rest = map(data.number, op.ins[2:])
    strides, ends, starts = np.reshape(rest, (3, -1)).tolist()
    expect_axis(axis, indices.ndim)
    positions, picks, lanes = indexed(indices.shape, starts, ends, indices, bound)
    positions[axis] = picks
    fetch(data, op.ins[0], Places(np.tensordot(strides, positions, 1), lanes))


def index_select(op: CustomOp, data: Data) -> None:
    indices, (out,) = data[op.ins[1]], data.outs
    rank = out.ndim - indices.ndim + 1
    count = 4 + out.ndim + 2 * rank
    axis, bound, *rest = map(data.number, op.ins[2:count])
    expect_axis(axis, rank)
    ends, starts, strides = rest[: out.ndim], rest[out.ndim : -rank], rest[-rank:]
    shifts = [*starts[:axis], *[0] * indices.ndim, *starts[axis + 1 :]]
    picks = indices.reshape(*indices.shape, *[1] * (rank - axis - 1))
    positions, picks, lanes = indexed(out.shape, shifts, ends, picks, bound)
    positions[axis : axis + indices.ndim] = [picks]
    for other in op.ins[count:]:
        out[...] = data[other]
    fetch(data, op.ins[0], Places(np.tensordot(strides, positions, 1), lanes))


def indirect_atomic(op: CustomOp, data: Data) -> None:
    said = re.search(r"operate=(\w+)", attribute_of(op, "extra_attr", STRING) or "")
    kind = {"fadd": "add", "xchg": "none", "exch": "none"}.get(said[1], said[1]) if said else ""
    if kind not in (*COMBINERS, "cas"):
        raise ValueError('needs to name its update, as in extra_attr = "operate=add"')
    count = 4 if kind == "cas" else 3
    (olds,) = data.outs
    offsets, *given = (array.copy() for array in data.all(op.ins[1:count]))
    lanes = active(data, op.ins[count] if len(op.ins) > count else None, offsets)
    memory, places = data.pointed_at(op.ins[0], offsets[lanes], Mode.ATOMIC)
    # Lanes with the same offset see each other's updates, so they go one by one.
    for lane, place in zip(map(tuple, np.argwhere(lanes)), places, strict=True):
        old, new = np.asarray(memory[place]), np.asarray(given[-1][lane])
        if kind != "cas" or old == given[0][lane]:
            memory[place] = COMBINERS.get(kind, COMBINERS["none"])(old, new)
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
