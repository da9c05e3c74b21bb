"""What the ops of `memref` compute. On a core, the scalar pipe does their loads and stores."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, TypeVar

import numpy as np

from pyrepro_opt.device import Buffer, Mode, Region
from pyrepro_opt.dialects.hivm.machine import GLOBAL, PIPE_S, space_of
from pyrepro_opt.dialects.memref import accesses, memory, views
from pyrepro_opt.dialects.tensor.shapes import ranked
from pyrepro_opt.ir.constants import ElementsAttr
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, MemRefType
from pyrepro_opt.numerics.arrays import Array, array_of, as_array, dtype_of, like
from pyrepro_opt.run import addresses, dma
from pyrepro_opt.run.calling import Convention, conform
from pyrepro_opt.run.cores import running
from pyrepro_opt.run.interpreter import Frame, Machine, semantics
from pyrepro_opt.run.memrefs import MemRef, bits_of, dense_strides, span_of
from pyrepro_opt.run.semantics.affine import combiner

T = TypeVar("T")


def placed(
    type: MemRefType, sizes: Sequence[int], locate: Callable[[int], tuple[Buffer, int]]
) -> MemRef:
    """A memref laid out as its type says. `locate(bytes)` gives a buffer and an address in it."""
    layout = type.strided
    if layout is None:
        raise ValueError(f"cannot be run: {type} is not strided")
    strides = dense_strides(sizes) if DYNAMIC in layout.strides else layout.strides
    offset = 0 if layout.offset == DYNAMIC else layout.offset
    if any(size < 0 for size in sizes) or (span := span_of(offset, sizes, strides)).start < 0:
        raise ValueError(f"cannot lay out {type} with the sizes {list(sizes)}")
    bits = bits_of(type.element, space_of(type) not in (None, GLOBAL))
    # Rows that are padded for alignment include the padding of the last one.
    count = max([span.stop, *(offset + n * step for n, step in zip(sizes, strides, strict=True))])
    size = (count * bits + 7) // 8 if span else 0
    buffer, start = locate(size)
    allocation = range(start, start + size)
    return MemRef(buffer, allocation, dtype_of(type), bits, offset, tuple(sizes), strides)


def allocated(machine: Machine, type: MemRefType, sizes: Sequence[int], name: str) -> MemRef:
    return placed(type, sizes, lambda size: (machine.device.alloc(size, name), 0))


def holding(machine: Machine, type: MemRefType, contents: Array, name: str) -> MemRef:
    memref = allocated(machine, type, contents.shape, name)
    _assign(memref, contents)
    return memref


def _assign(memref: MemRef, contents: Array) -> None:
    array = memref.array()
    array[...] = contents
    memref.keep(array)


class _MemRefConvention(Convention, of=MemRefType):
    def argument(self, given: Any, name: str) -> MemRef:
        return holding(self.machine, self.type, conform(given, self.type), name)

    def memory(self, value: MemRef) -> Region:
        return value.region(self.machine.root)

    def contents(self, argument: MemRef) -> Array:
        return self.result(argument)

    def result(self, value: MemRef) -> Array:
        self.machine.device.touch(self.memory(value), Mode.READ)
        return value.array().copy()


def in_order(op: Op, frame: Frame, action: Callable[[], T], pipe: str = PIPE_S) -> T:
    """Does `action` as the host or, on a core, as a pipe. It returns when it is done."""
    core = running.get()
    if core is None:
        return action()
    outcome: list[T] = []
    core.coroutine.finish(core.issue(op, pipe, lambda: outcome.append(action())))
    return outcome[0]


def read(op: Op, frame: Frame, memref: MemRef, pipe: str = PIPE_S) -> Array:
    region = memref.region(op)

    def action() -> Array:
        frame.machine.device.touch(region, Mode.READ, op)
        return memref.array().copy()

    return in_order(op, frame, action, pipe)


def write(op: Op, frame: Frame, memref: MemRef, contents: Array, pipe: str = PIPE_S) -> None:
    if contents.shape != memref.sizes:
        raise ValueError(f"copies the sizes {list(contents.shape)} to {list(memref.sizes)}")
    region = memref.region(op)

    def action() -> None:
        frame.machine.device.touch(region, Mode.WRITE, op)
        _assign(memref, contents)

    in_order(op, frame, action, pipe)


def update(op: Op, frame: Frame, memref: MemRef, change: Callable[[Array], Array]) -> Array:
    """Replaces the contents in one step that no other core can come between. Returns the old."""
    region = memref.region(op)

    def action() -> Array:
        frame.machine.device.touch(region, Mode.ATOMIC, op)
        old = memref.array().copy()
        _assign(memref, change(old))
        return old

    return in_order(op, frame, action)


def load_element(op: Op, frame: Frame, memref: MemRef, indices: Sequence[int]) -> Any:
    return like(read(op, frame, memref.element(indices, op)), ())


def store_element(op: Op, frame: Frame, memref: MemRef, indices: Sequence[int]) -> None:
    """Stores the op's first operand."""
    value = op.operands[0]
    write(op, frame, memref.element(indices, op), as_array(frame[value], value.type))


@semantics(accesses.Load)
def load(op: accesses.Load, frame: Frame) -> Sequence[Any]:
    return [load_element(op, frame, frame[op.memref], frame.all(op.indices))]


@semantics(accesses.Store)
def store(op: accesses.Store, frame: Frame) -> None:
    store_element(op, frame, frame[op.memref], frame.all(op.indices))


@semantics(accesses.Updates)
def atomic_update(op: accesses.Updates, frame: Frame) -> Sequence[Any]:
    def change(old: Array) -> Array:
        if isinstance(op, accesses.AtomicRMW):
            new = combiner(op.kind, op.result.type)(like(old, ()), frame[op.value])
        else:
            (new,) = frame.run(op.regions[0], [like(old, ())])
        return as_array(new, op.result.type)

    element = frame[op.memref].element(frame.all(op.indices), op)
    return [like(update(op, frame, element, change), ())]


@semantics(accesses.DmaStart)
def dma_start(op: accesses.DmaStart, frame: Frame) -> None:
    dma.start(op, frame, [frame.all(indices or ()) for _, indices in op.items()])


@semantics(accesses.DmaWait)
def dma_wait(op: accesses.DmaWait, frame: Frame) -> None:
    dma.wait(op, frame, frame[op.memref].element(frame.all(op.indices), op))


@semantics(accesses.Copy)
def copy(op: accesses.Copy, frame: Frame) -> None:
    write(op, frame, frame[op.target], read(op, frame, frame[op.source]))


@semantics(accesses.Prefetches)
def prefetch(op: Op, frame: Frame) -> None:
    """There is no cache to warm."""


@semantics(memory.Allocates)
def alloc(op: memory.Allocates, frame: Frame) -> Sequence[Any]:
    name = f"the buffer from {op.location}"
    return [allocated(frame.machine, views.memref_type(op.memref), frame.all(op.extents), name)]


@semantics(memory.Dealloc)
def dealloc(op: memory.Dealloc, frame: Frame) -> None:
    in_order(op, frame, lambda: frame.machine.device.free(frame[op.memref].buffer, op))


@semantics(memory.Realloc)
def realloc(op: memory.Realloc, frame: Frame) -> Sequence[Any]:
    old, type = frame[op.source], views.memref_type(op.result)
    sizes = frame.all(op.operands[1:]) or type.shape
    new = allocated(frame.machine, type, sizes, f"the buffer from {op.location}")
    kept = [0], [min(*old.sizes, *sizes)], [1]
    write(op, frame, new.box(*kept), read(op, frame, old.box(*kept)))
    in_order(op, frame, lambda: frame.machine.device.free(old.buffer, op))
    return [new]


@semantics(memory.AllocaScope)
def alloca_scope(op: memory.AllocaScope, frame: Frame) -> Sequence[Any]:
    return frame.run(op.body)


def memref_globals(machine: Machine) -> dict[Op, MemRef]:
    """The memory of each global that the run has asked for so far."""
    return {}


@semantics(memory.GetGlobal)
def get_global(op: memory.GetGlobal, frame: Frame) -> Sequence[Any]:
    machine, target = frame.machine, op.target()
    if target is None or target.initial_value is None:
        raise ValueError(f"names {op.symbol}, whose contents are not in this file")
    made = machine.state(memref_globals)
    if target not in made:
        made[target] = allocated(machine, target.type, target.type.shape, str(op.symbol))
        if isinstance(target.initial_value, ElementsAttr):
            _assign(made[target], array_of(target.initial_value))
    return [made[target]]


@semantics(views.Cast, views.MemorySpaceCast)
def cast(op: Op, frame: Frame) -> Sequence[Any]:
    memref, type = frame[op.operands[0]], op.results[0].type
    if isinstance(type, MemRefType):
        pairs = zip(type.shape, memref.sizes, strict=False)
        if type.rank != len(memref.sizes) or any(n not in (size, DYNAMIC) for n, size in pairs):
            raise ValueError(f"casts a memref of the sizes {list(memref.sizes)} to {type}")
    return [memref]


@semantics(views.AssumeAlignment, views.DistinctObjects)
def promise(op: Op, frame: Frame) -> Sequence[Any]:
    return frame.all(op.operands[: len(op.results)])


@semantics(views.Subview)
def subview(op: views.Subview, frame: Frame) -> Sequence[Any]:
    box = frame[op.source].box(*map(frame.all, op.box))
    if len(box.sizes) == ranked(op.result).rank:
        return [box]
    dropped = op.dropped_axes
    return [_with_axes(box, [axis for axis in range(len(box.sizes)) if axis not in dropped])]


def _with_axes(memref: MemRef, axes: Sequence[int]) -> MemRef:
    sizes, strides = ([each[axis] for axis in axes] for each in (memref.sizes, memref.strides))
    return memref.laid_out(memref.offset, sizes, strides)


@semantics(views.Transpose)
def transpose(op: views.Transpose, frame: Frame) -> Sequence[Any]:
    return [_with_axes(frame[op.source], op.axes)]


@semantics(views.ReinterpretCast)
def reinterpret_cast(op: views.ReinterpretCast, frame: Frame) -> Sequence[Any]:
    (offset,), sizes, strides = map(frame.all, op.box)
    return [frame[op.source].laid_out(offset, sizes, strides)]


def within(op: Op, source: MemRef, shift: int, sizes: Sequence[int]) -> MemRef:
    """The op's result, over the bytes of `source` from `shift` on."""

    def locate(size: int) -> tuple[Buffer, int]:
        source.box([shift], [size], [1]).region(op)
        return source.buffer, source.start + shift

    return placed(views.memref_type(op.results[0]), sizes, locate)


@semantics(views.View)
def view(op: views.View, frame: Frame) -> Sequence[Any]:
    return [within(op, frame[op.source], frame[op.byte_shift], frame.all(op.extents))]


@semantics(views.CollapseShape)
def collapse_shape(op: views.CollapseShape, frame: Frame) -> Sequence[Any]:
    memref, sizes, strides = frame[op.src], [], []
    for group in op.reassociation:
        axes = [axis for axis in group if memref.sizes[axis] != 1] or group[-1:]
        part = _with_axes(memref, axes)
        sizes.append(prod(part.sizes))
        strides.append(part.strides[-1])
        if sizes[-1] and part.strides != tuple(
            [n * strides[-1] for n in dense_strides(part.sizes)]
        ):
            raise ValueError(f"merges the axes {list(group)}, which are not contiguous")
    return [memref.laid_out(memref.offset, sizes, strides)]


@semantics(views.ExpandShape)
def expand_shape(op: views.ExpandShape, frame: Frame) -> Sequence[Any]:
    memref, sizes, strides = frame[op.src], frame.all(op.extents), []
    for group, size, stride in zip(op.reassociation, memref.sizes, memref.strides, strict=True):
        parts = [sizes[axis] for axis in group]
        if prod(parts) != size:
            raise ValueError(f"cannot split an axis of {size} into {parts}")
        strides += [stride * step for step in dense_strides(parts)]
    return [memref.laid_out(memref.offset, sizes, strides or [1] * len(sizes))]


@semantics(views.Reshape)
def reshape(op: views.Reshape, frame: Frame) -> Sequence[Any]:
    memref, sizes = frame[op.source], np.ravel(read(op, frame, frame[op.shape])).tolist()
    if prod(sizes) != prod(memref.sizes):
        raise ValueError(f"cannot reshape the sizes {list(memref.sizes)} to {sizes}")
    return [memref.laid_out(memref.offset, sizes, dense_strides(sizes))]


@semantics(views.ExtractStridedMetadata)
def extract_strided_metadata(op: views.ExtractStridedMetadata, frame: Frame) -> Sequence[Any]:
    memref = frame[op.source]
    return [memref.laid_out(0, (), ()), memref.offset, *memref.sizes, *memref.strides]


@semantics(views.ExtractAlignedPointerAsIndex)
def extract_pointer(op: views.ExtractAlignedPointerAsIndex, frame: Frame) -> Sequence[Any]:
    memref, core, space = frame[op.source], running.get(), space_of(op.source.type)
    if core and space in core.grid.memories and memref.buffer is core.memory(space or ""):
        return [memref.allocation.start]
    return [addresses.address_of(frame.machine, memref.buffer) + memref.allocation.start]


@semantics(views.Dim)
def dim(op: views.Dim, frame: Frame) -> Sequence[Any]:
    sizes, axis = frame[op.source].sizes, frame[op.index]
    if not 0 <= axis < len(sizes):
        raise ValueError(f"asks for axis {axis} of a memref of rank {len(sizes)}")
    return [sizes[axis]]


@semantics(views.Rank)
def rank(op: views.Rank, frame: Frame) -> Sequence[Any]:
    return [len(frame[op.source].sizes)]
