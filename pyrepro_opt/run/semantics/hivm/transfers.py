"""What the ops that move data do to it: padding, and combining it with what is there."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pyrepro_opt.dialects.hivm import dma
from pyrepro_opt.dialects.hivm.machine import GLOBAL
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.semantics.hivm.driver import Data, computes
from pyrepro_opt.run.semantics.hivm.elementwise import bits
from pyrepro_opt.run.semantics.hivm.vector import active

COMBINERS: dict[str, Callable[[Array, Array], Any]] = {
    "none": lambda old, new: new,
    "add": np.add,
    "max": np.maximum,
    "min": np.minimum,
    "and": lambda old, new: (bits(old) & bits(new)).view(old.dtype),
    "or": lambda old, new: (bits(old) | bits(new)).view(old.dtype),
    "xor": lambda old, new: (bits(old) ^ bits(new)).view(old.dtype),
    "umax": lambda old, new: np.where(bits(old) < bits(new), new, old),
    "umin": lambda old, new: np.where(bits(old) > bits(new), new, old),
}
"""What each atomic kind makes of the old and the new value."""


def deliver(op: dma.Transfer, data: Data, array: Array, kind: str | None = None) -> None:
    """Fills the output, or combines with it by `kind` or as `set_atomic` said."""
    (out,) = data.outs
    if kind in (None, "none"):
        kind = data.atomic_kind if op.route[1] == GLOBAL else "none"
    if array.shape == out.shape:
        array = np.asarray(COMBINERS[kind or "none"](out, array.astype(out.dtype, copy=False)))
    data.put(array)


def prefill(op: dma.Load | dma.ND2NZ, data: Data) -> None:
    """Fills all of the buffer that the output is a part of, if the op says so."""
    if op.init_out_buffer and op.pad_value and data.number(op.init_condition, default=1):
        for array in (*map(data.writable, op.scratch), *data.outs):
            array[...] = data[op.pad_value]


@computes(dma.Padding)
def padded(op: dma.Padding, data: Data) -> None:
    source, (out,), left = data[op.src], data.outs, 0
    if isinstance(op, dma.Load):
        prefill(op, data)
        left = data.number(op.left_padding_num)
    if source.shape == out.shape or op.pad_mode is None:
        deliver(op, data, source)
        return
    if source.shape[:-1] != out.shape[:-1] or not 0 <= left <= out.shape[-1] - source.shape[-1]:
        raise ValueError(f"cannot put {list(source.shape)} at {left} in {list(out.shape)}")
    whole = out.copy()
    if op.pad_mode == "PadFirstElem":
        whole[...] = source[..., :1]
    elif op.pad_mode == "PadValue" and op.pad_value:
        whole[...] = data[op.pad_value]
    whole[..., left : left + source.shape[-1]] = source
    data.put(whole)


@computes(dma.Store)
def store(op: dma.Store, data: Data) -> None:
    deliver(op, data, data[op.src], op.atomic_kind)


@computes(dma.AtomicRmw)
def atomic_rmw(op: dma.AtomicRmw, data: Data) -> None:
    data.put(COMBINERS[op.atomic_kind](data.outs[0], data[op.src]))


@computes(dma.AtomicXchg)
def atomic_xchg(op: dma.AtomicXchg, data: Data) -> None:
    (old,) = data.outs
    data.put(np.where(active(data, op.mask, old), data[op.src], old))


@computes(dma.AtomicCas)
def atomic_cas(op: dma.AtomicCas, data: Data) -> None:
    (expected, new), (old,) = data.all(op.src), data.outs
    data.put(np.where(old == expected, new, old))
