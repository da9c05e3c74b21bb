"""Raw addresses of memory off the chip. A buffer gets its own when a program first asks for it."""

from __future__ import annotations

from pyrepro_opt.device import Buffer
from pyrepro_opt.run.interpreter import Machine

_SPACING = 1 << 40
"""Larger than any buffer, and than any address on chip."""


def _numbers(machine: Machine) -> dict[Buffer, int]:
    return {}


def address_of(machine: Machine, buffer: Buffer) -> int:
    numbers = machine.state(_numbers)
    return _SPACING * numbers.setdefault(buffer, len(numbers) + 1)


def is_global(address: int) -> bool:
    return address >= _SPACING


def place_of(machine: Machine, address: int) -> tuple[Buffer, int]:
    """The buffer that an address lies in, and how many bytes from its start."""
    wanted, start = divmod(address, _SPACING)
    for buffer, number in machine.state(_numbers).items():
        if number == wanted and start <= buffer.size:
            return buffer, start
    raise ValueError(f"cannot be run: it did not get the address {address} from a memref")
