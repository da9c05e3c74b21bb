"""What the ops that move data do to it: padding, and combining it with what is there."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pyrepro_opt.dialects.hivm import dma
from pyrepro_opt.numerics.arrays import Array, dtype_of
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


def updated(kind: str, old: Array, new: Array) -> Array:
    if kind not in COMBINERS:
        raise ValueError(f"cannot be run: the control register makes it an update of {kind}")
    if old.dtype == np.int64:  # The vendor's scalar loop has only the signed comparisons.
        kind = kind.removeprefix("u")
    return np.asarray(COMBINERS[kind](old, new))


def deliver(op: dma.Transfer, data: Data, array: Array, kind: str | None = None) -> None:
    """Fills the output, or combines with it by `kind` or as the control register says."""
    (out,) = data.outs
    if array.shape == out.shape:
        array = array.astype(out.dtype, copy=False)
        if kind and kind != "none":
            array = updated(kind, out, array)
        elif data.atomic_mode and data.is_global(op.dst):
            # The hardware takes the bytes as the register's type, whatever the memref's is.
            kind, element = data.atomic_mode
            old, new = (np.ravel(each).view(dtype_of(element)) for each in (out, array))
            array = updated(kind, old, new).view(out.dtype).reshape(out.shape)
    data.put(array)


def prefill(op: dma.Prefills, data: Data) -> None:
    """Fills all of the buffer that the output is a part of, if the op says so."""
    if op.init_out_buffer and op.pad_value and data.number(op.init_condition, default=1):
        for array in (*map(data.writable, op.scratch), *data.outs):
            array[...] = data[op.pad_value]


def _padding(op: dma.Padding, data: Data) -> Array | int:
    if op.pad_mode == "PadFirstElem":
        return data[op.src][..., :1]
    return data[op.pad_value] if op.pad_mode == "PadValue" and op.pad_value else 0


@computes(dma.Padding)
def padded(op: dma.Padding, data: Data) -> None:
    source, (out,) = data[op.src], data.outs
    if isinstance(op, dma.Load):
        prefill(op, data)
        if source.size and source.ndim and (width := data.number(op.left_padding_num)):
            data.left_of(op.dst, width)[...] = _padding(op, data)
    if source.shape == out.shape or op.pad_mode is None:
        deliver(op, data, source)
        return
    if source.shape[:-1] != out.shape[:-1] or out.shape[-1] < source.shape[-1]:
        raise ValueError(f"cannot put {list(source.shape)} in {list(out.shape)}")
    whole = out.copy()
    if op.pad_mode != "PadNull":
        whole[...] = _padding(op, data)
    whole[..., : source.shape[-1]] = source
    data.put(whole)


@computes(dma.Store)
def store(op: dma.Store, data: Data) -> None:
    deliver(op, data, data[op.src], op.atomic_kind)


def _update(op: dma.Atomic, data: Data, new: Array) -> None:
    """A tensor is left as it was, since the op's result is the old value."""
    if not op.results:
        data.put(new)


@computes(dma.AtomicRmw)
def atomic_rmw(op: dma.AtomicRmw, data: Data) -> None:
    _update(op, data, updated(op.atomic_kind, data.outs[0], data[op.src]))


@computes(dma.AtomicXchg)
def atomic_xchg(op: dma.AtomicXchg, data: Data) -> None:
    old, new = data.outs[0].copy(), data[op.src].copy()
    lanes = active(data, op.mask, old)
    _update(op, data, np.where(lanes, new, old))
    if op.src.type.is_mutable:
        data.writable(op.src)[...] = np.where(lanes, old, new)


@computes(dma.AtomicCas)
def atomic_cas(op: dma.AtomicCas, data: Data) -> None:
    (expected, new), (old,) = data.all(op.src), data.outs
    _update(op, data, np.where(old == expected, new, old))
