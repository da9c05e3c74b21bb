"""The run-time value of a resource, a buffer, a binding or a file: a range of device memory."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pyrepro_opt.device import Buffer, Device, Mode, OutOfBoundsError, Region
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import ShapedType, element_of
from pyrepro_opt.numerics.arrays import Array, byte_size, from_bytes, like, to_bytes


class Extent(NamedTuple):
    buffer: Buffer
    offset: int
    size: int

    @staticmethod
    def of(buffer: Buffer) -> Extent:
        return Extent(buffer, 0, buffer.size)

    def part(self, offset: int, length: int | None = None) -> Extent:
        """Raises OutOfBoundsError unless it lies inside. Without a length it runs to the end."""
        length = self.size - offset if length is None else length
        if not 0 <= offset <= offset + length <= self.size:
            whole = self.size == self.buffer.size
            what = f"{'' if whole else 'a range of '}{self.buffer.name}"
            raise OutOfBoundsError(
                f"bytes [{offset}, {offset + length}) are not within {what}, "
                f"which has {self.size} bytes"
            )
        return Extent(self.buffer, self.offset + offset, length)

    @property
    def region(self) -> Region:
        return self.buffer.part(self.offset, self.size)

    @property
    def unchecked(self) -> Array:
        """The bytes themselves, for an access that is recorded apart."""
        return self.buffer.data[self.offset : self.offset + self.size]

    @property
    def text(self) -> str:
        """A host buffer's string."""
        return self.unchecked.tobytes().decode(errors="surrogateescape")

    def access(self, device: Device, mode: Mode, origin: Op | None) -> Array:
        """The bytes themselves, once the device has found the access free of hazards."""
        device.touch(self.region, mode, origin)
        return self.unchecked

    def load(self, type: Type, device: Device, origin: Op) -> Any:
        """The scalar or vector at its start, which the host reads now."""
        shape = type.shape if isinstance(type, ShapedType) else ()
        array = BufferView(self, element_of(type), shape).array(device, origin)
        return array if shape else like(array, ())

    def store(self, value: Any, type: Type, device: Device, origin: Op) -> None:
        raw = to_bytes(value, element_of(type))
        self.part(0, raw.size).access(device, Mode.WRITE, origin)[:] = raw

    def copy_from(self, source: Extent, device: Device, may_overlap: bool = False) -> None:
        """IREE's runtime refuses ranges that overlap. Only before allocation may they."""
        is_near = abs(source.offset - self.offset) < self.size
        if source.buffer is self.buffer and is_near and not may_overlap:
            ranges = [f"[{each.offset}, {each.offset + each.size})" for each in (source, self)]
            raise ValueError(
                f"copies bytes {ranges[0]} of {self.buffer.name} to {ranges[1]}, which overlap"
            )
        data = source.access(device, Mode.READ, None)
        self.access(device, Mode.WRITE, None)[:] = data

    def fill(self, pattern: Array, device: Device) -> None:
        """Repeats 1, 2, 4 or 8 bytes."""
        if self.size % pattern.size:
            raise ValueError(f"cannot fill {self.size} bytes with a pattern of {pattern.size}")
        if self.size and self.offset % pattern.size:
            where = f"offset {self.offset} of {self.buffer.name}"
            raise ValueError(f"cannot start a pattern of {pattern.size} bytes at {where}")
        word = f"u{pattern.size}"
        self.access(device, Mode.WRITE, None).view(word)[:] = pattern.view(word)


class BufferView(NamedTuple):
    """A `!hal.buffer_view`: an extent that knows its shape."""

    extent: Extent
    element: Type
    shape: tuple[int, ...]
    name: str = "the buffer view"
    is_opaque: bool = False
    """Whether the caller gave raw bytes, as which numpy saves the 8-bit floats."""

    def array(self, device: Device, origin: Op | None) -> Array:
        """A copy that the host reads now."""
        extent = self.extent.part(0, byte_size(self.element, self.shape))
        return np.array(
            from_bytes(extent.access(device, Mode.READ, origin), self.element, self.shape)
        )


def buffer_name(op: Op) -> str:
    """What messages call the memory that an op makes."""
    source, offset, _ = op.location
    return f"the buffer of line {source.line_and_column(offset)[0]}" if source else "a buffer"
