"""Buffers, regions of them, and the checks on each access."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrepro_opt.device.errors import (
    DeviceError,
    DoubleFreeError,
    OutOfBoundsError,
    Party,
    RaceError,
    UseAfterFreeError,
    UseBeforeAllocationError,
)
from pyrepro_opt.device.footprint import Bytes, Footprint
from pyrepro_opt.device.history import History, Mode, TaskAccess
from pyrepro_opt.device.tasks import Ancestry, Span


class Buffer:
    """Device memory. Its storage exists from first use until it is freed."""

    __slots__ = ("_data", "_fill", "allocation", "freed", "history", "name", "size")

    def __init__(self, name: str, size: int, fill: int = 0, data: Bytes | None = None) -> None:
        if size < 0:
            raise DeviceError(f"{name} cannot have {size} bytes", buffer=name)
        self.name = name
        self.size = size
        self._fill = fill
        self._data = data
        self.history = History()
        self.allocation: Span | None = None
        self.freed: Span | None = None

    @property
    def data(self) -> Bytes:
        """The bytes themselves. Nothing checks their use: report it with `Device.touch`."""
        if self._data is None:
            self._data = np.zeros(self.size, np.uint8)
            if self._fill:
                self._data.fill(self._fill)
        return self._data

    def __getitem__(self, bytes: slice) -> "Region":
        """A range of bytes. One that passes the end is not clipped: using it is an error."""
        if bytes.step not in (None, 1):
            raise DeviceError(f"a slice of {self.name} takes no step; use view()")
        start, stop = bytes.start or 0, self.size if bytes.stop is None else bytes.stop
        start, stop = (bound + self.size if bound < 0 else bound for bound in (start, stop))
        return self.part(start, stop - start)

    def part(self, offset: int, length: int) -> "Region":
        offset, length = int(offset), int(length)
        return Region(self, Footprint(offset, offset + length, length))

    def view(
        self, offset: int, sizes: Sequence[int], strides: Sequence[int], itemsize: int = 1
    ) -> "Region":
        """The elements of a strided view. The offset and the strides are in bytes."""
        footprint = Footprint.strided(
            int(offset), [*map(int, sizes)], [*map(int, strides)], itemsize
        )
        return Region(self, footprint)

    def region_of(self, array: NDArray[Any]) -> "Region":
        """The bytes under a numpy view of `data`."""
        offset = array.ctypes.data - self.data.ctypes.data if array.size else 0
        return Region(self, Footprint.strided(offset, array.shape, array.strides, array.itemsize))

    def check(self, access: TaskAccess, ancestry: Ancestry, history: History) -> None:
        """Raises if the access is wrong, and otherwise adds it to `history`."""
        footprint = access.footprint
        if not self.holds(footprint):
            why = f"which has {self.size} bytes"
            raise self._fault(OutOfBoundsError, access, why)
        if not footprint.run:
            return
        if self.freed:
            raise self._freed_under(access, self.freed)
        if self.allocation and not self._allocated(ancestry):
            why = f"but does not wait for {self.allocation}"
            raise self._fault(UseBeforeAllocationError, access, why, self.allocation.party())
        if rival := history.record(access, ancestry, self.share):
            is_again = access.party.origin is not None and rival.party == access.party
            who = "an earlier run of it" if is_again else rival.span
            why = f"which {who} {rival.mode.value}, and nothing orders them"
            shared = footprint.first_shared(rival.footprint)
            raise self._fault(RaceError, access, why, rival.party, shared)

    def release(self, free: Span, ancestry: Ancestry) -> None:
        """Frees the buffer, which must follow its allocation and every access."""
        whole = range(self.size)
        if self.freed:
            message = f"{free} frees {self.name}, which {self.freed} also frees"
            raise DoubleFreeError(message, free.party(), self.freed.party(), self.name, whole)
        if self.allocation and not self._allocated(ancestry):
            message = f"{free} frees {self.name}, but does not wait for {self.allocation}"
            other = self.allocation.party()
            raise UseAfterFreeError(message, free.party(), other, self.name, whole)
        if access := self.history.unordered(ancestry):
            raise self._freed_under(access, free)
        self.freed = free
        self.history = History()
        self._data = None

    def holds(self, footprint: Footprint) -> bool:
        return 0 <= footprint.start <= footprint.stop <= self.size

    def _allocated(self, ancestry: Ancestry) -> bool:
        number = self.allocation.number if self.allocation else -1
        return number >= 0 and ancestry.has(number)

    def share(self, first: Footprint, second: Footprint) -> bool:
        """Whether the two have a byte in common."""
        return bool(np.shares_memory(first.over(self.data), second.over(self.data)))

    def _freed_under(self, access: TaskAccess, free: Span) -> DeviceError:
        why = f"and is not ordered before {free} frees it"
        return self._fault(UseAfterFreeError, access, why, free.party())

    def _fault(
        self,
        error: type[DeviceError],
        access: TaskAccess,
        why: str,
        other: Party | None = None,
        bytes: range | None = None,
    ) -> DeviceError:
        bytes = bytes or range(access.footprint.start, access.footprint.stop)
        what = f"{access.span} {access.mode.value} bytes [{bytes.start}, {bytes.stop})"
        return error(f"{what} of {self.name}, {why}", access.party, other, self.name, bytes)


class Region(NamedTuple):
    """Some bytes of a buffer."""

    buffer: Buffer
    footprint: Footprint

    @property
    def data(self) -> Bytes:
        """The bytes, uncopied. A strided region has its widest stride first and its runs last."""
        buffer, footprint = self
        if not buffer.holds(footprint):
            raise OutOfBoundsError(
                f"bytes [{footprint.start}, {footprint.stop}) are not within {buffer.name}, "
                f"which has {buffer.size} bytes",
                buffer=buffer.name,
                bytes=range(footprint.start, footprint.stop),
            )
        return footprint.over(buffer.data)

    def is_changed_since(self, then: Ancestry) -> bool:
        """Whether the bytes were written or freed since `then`, an earlier `Device.host`."""
        buffer, footprint = self
        if not footprint.run:
            return False
        return bool(buffer.freed) or buffer.history.is_changed_since(footprint, then, buffer.share)


Memory = Buffer | Region
Use = tuple[Region, Mode]


def as_region(memory: Memory) -> Region:
    return memory.part(0, memory.size) if isinstance(memory, Buffer) else memory


def uses_of(reads: Sequence[Memory], writes: Sequence[Memory]) -> list[Use]:
    return [(as_region(memory), Mode.READ) for memory in reads] + [
        (as_region(memory), Mode.WRITE) for memory in writes
    ]
