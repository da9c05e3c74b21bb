"""Copies between tensors and memrefs. `run/kernel_frame.py` has the tensors that are no copies."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pyrepro_opt.dialects import bufferization as ops
from pyrepro_opt.dialects.memref.views import memref_type
from pyrepro_opt.dialects.tensor.shapes import ranked
from pyrepro_opt.dialects.tensor.slicing import merged
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import MemRefType
from pyrepro_opt.numerics.arrays import Array, like
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.memrefs import MemRef
from pyrepro_opt.run.semantics.memref import holding, in_order, read, write
from pyrepro_opt.run.tensors import poison


@semantics(ops.ToTensor)
def to_tensor(op: ops.ToTensor, frame: Frame) -> Sequence[Any]:
    return [read(op, frame, frame[op.memref])]


def _fresh(op: Op, frame: Frame, contents: Array) -> list[MemRef]:
    if not isinstance(op.results[0].type, MemRefType):
        raise ValueError("cannot be run: its result has no rank")
    name = f"the buffer from {op.location}"
    return [holding(frame.machine, memref_type(op.results[0]), contents, name)]


@semantics(ops.BufferOf)
def buffer_of(op: ops.BufferOf, frame: Frame) -> Sequence[Any]:
    source = op.tensor.op
    if isinstance(source, ops.ToTensor):  # The two cancel out, so a write reaches the original.
        return [frame[source.memref]]
    return _fresh(op, frame, frame[op.tensor])


@semantics(ops.Clone)
def clone(op: ops.Clone, frame: Frame) -> Sequence[Any]:
    return _fresh(op, frame, read(op, frame, frame[op.input]))


@semantics(ops.MaterializeInDestination)
def materialize(op: ops.MaterializeInDestination, frame: Frame) -> Sequence[Any]:
    if op.result:
        return [frame[op.source]]
    write(op, frame, frame[op.dest], frame[op.source])
    return ()


@semantics(ops.AllocTensor)
def alloc_tensor(op: ops.AllocTensor, frame: Frame) -> Sequence[Any]:
    if op.copy:
        return [frame[op.copy]]
    type = ranked(op.result)
    return [np.broadcast_to(poison(type.element), frame.all(merged(type.shape, op.dynamic_sizes)))]


@semantics(ops.DeallocTensor)
def dealloc_tensor(op: Op, frame: Frame) -> None:
    """A tensor has no memory on the device."""


@semantics(ops.Dealloc)
def dealloc(op: ops.Dealloc, frame: Frame) -> Sequence[Any]:
    """Each result says whether a retained memref is one that it would otherwise have freed."""
    pairs = zip(frame.all(op.memrefs), frame.all(op.conditions), strict=True)
    owned = dict.fromkeys([memref.buffer for memref, is_owned in pairs if is_owned])
    retained = [memref.buffer for memref in frame.all(op.retained)]
    for buffer in owned:
        if buffer not in retained:
            in_order(op, frame, partial(frame.machine.device.free, buffer, op))
    return [like(np.asarray(buffer in owned), ()) for buffer in retained]
