"""The value of a memref: a strided view of device memory."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from pyrepro_opt.device import Buffer, OutOfBoundsError, Region
from pyrepro_opt.device.errors import Party
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import bit_width
from pyrepro_opt.numerics.arrays import Array, dtype_of


def dense_strides(sizes: Sequence[int]) -> tuple[int, ...]:
    return tuple([prod(sizes[axis + 1 :]) for axis in range(len(sizes))])


def bits_of(element: Type, is_on_chip: bool = False) -> int:
    """The room that an element takes. Those of 2 or 4 bits are packed, and masks on chip."""
    width = bit_width(element) or 0
    is_packed = width in (2, 4) or (width == 1 and is_on_chip)
    return width if is_packed else 8 * dtype_of(element).itemsize


def span_of(offset: int, sizes: Sequence[int], strides: Sequence[int]) -> range:
    """From the lowest element of a strided view to its highest."""
    if 0 in sizes:
        return range(0)
    reaches = [(size - 1) * stride for size, stride in zip(sizes, strides, strict=True)]
    low = offset + sum([reach for reach in reaches if reach < 0])
    return range(low, low + sum(map(abs, reaches)) + 1)


class MemRef(NamedTuple):
    buffer: Buffer
    allocation: range
    """The bytes of `buffer` that it must stay within. Its offset counts from their start."""
    dtype: np.dtype[Any]
    bits: int
    offset: int
    sizes: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def start(self) -> int:
        """The byte of `buffer` at which its first element lies."""
        return self.allocation.start + self.offset * self.bits // 8

    @property
    def byte_size(self) -> int:
        return (prod(self.sizes) * self.bits + 7) // 8

    @property
    def _extent(self) -> range:
        """Its first and last byte, counted from the start of the allocation."""
        span = span_of(self.offset, self.sizes, self.strides)
        return range(span.start * self.bits // 8, (span.stop * self.bits + 7) // 8)

    def laid_out(self, offset: int, sizes: Sequence[int], strides: Sequence[int]) -> MemRef:
        if any(size < 0 for size in sizes):
            raise ValueError(f"gives a memref of the sizes {list(sizes)}")
        return self._replace(offset=offset, sizes=tuple(sizes), strides=tuple(strides))

    def box(self, offsets: Sequence[int], sizes: Sequence[int], steps: Sequence[int]) -> MemRef:
        moved = sum([index * stride for index, stride in zip(offsets, self.strides, strict=True)])
        strides = [step * stride for step, stride in zip(steps, self.strides, strict=True)]
        return self.laid_out(self.offset + moved, sizes, strides)

    def element(self, indices: Sequence[int], op: Op) -> MemRef:
        """One element, as a memref of rank 0."""
        if not all(0 <= index < size for index, size in zip(indices, self.sizes, strict=True)):
            where = f"element {list(indices)} of a memref of the sizes {list(self.sizes)}"
            raise out_of_bounds(op, where)
        return self.box(indices, self.sizes, self.sizes)._replace(sizes=(), strides=())

    def region(self, op: Op) -> Region:
        """Its bytes, for `op` to touch. Packed elements count from the first to the last."""
        extent, base, size = self._extent, self.allocation.start, len(self.allocation)
        if extent and (extent.start < 0 or extent.stop > size):
            name = self.buffer.name
            name = name if size == self.buffer.size else f"the buffer at {base} in {name}"
            where = f"bytes [{extent.start}, {extent.stop}) of {name}, which has {size} bytes"
            raise out_of_bounds(op, where)
        if self.bits < 8 or not extent:
            return self.buffer.part(base + extent.start, len(extent))
        return self.buffer.view(self.start, self.sizes, self._byte_strides, self.dtype.itemsize)

    @property
    def _byte_strides(self) -> list[int]:
        return [stride * self.dtype.itemsize for stride in self.strides]

    def _over(self, data: Array, start: int) -> Array:
        return np.ndarray(self.sizes, self.dtype, data.data, start, self._byte_strides)

    def _packed(self) -> Array:
        return self.buffer.data[self.allocation.start : self.allocation.stop]

    def _unpacked(self) -> Array:
        """The whole allocation with a byte for each element. The first lies in the lowest bits."""
        spare = 8 - self.bits
        topmost = self._packed()[:, None] << np.arange(spare, -1, -self.bits, dtype=np.uint8)
        return (topmost.view(np.int8 if self.dtype.kind == "i" else np.uint8) >> spare).ravel()

    def array(self) -> Array:
        """Its elements, unchecked. Pass the array to `keep` after changing it."""
        if 0 in self.sizes:
            return np.empty(self.sizes, self.dtype)
        if self.bits < 8:
            return self._over(self._unpacked(), self.offset)
        return self._over(self.buffer.data, self.start)

    def keep(self, array: Array) -> None:
        """Stores what `array()` gave. Only packed elements need it: others change in place."""
        if self.bits < 8 and array.size:
            lanes = self._unpacked().view(np.uint8)
            self._over(lanes, self.offset)[...] = array
            bits = np.unpackbits(lanes[:, None], axis=1, count=self.bits, bitorder="little")
            self._packed()[...] = np.packbits(bits, bitorder="little")


def out_of_bounds(op: Op, where: str) -> OutOfBoundsError:
    return OutOfBoundsError(f"'{op.name}' touches {where}", Party(op.name, op))
