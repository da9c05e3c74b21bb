"""The buffers that the halves of a mixed kernel share on chip, before those have addresses.

Each half allocates its own, and marks it with a number. The 950's planner later gives those with
the same number one address. So here each number is a memory of its own, in each core that owns one.
"""

from __future__ import annotations

from pyrepro_opt.device import Buffer
from pyrepro_opt.dialects.hivm.machine import owner_of
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.run.cores import Core
from pyrepro_opt.run.interpreter import Machine


def _buffers(machine: Machine) -> dict[tuple[Core, Attribute], Buffer]:
    return {}


def coupled(core: Core, mark: Attribute, space: str, size: int) -> Buffer:
    """The memory that a core means by this mark. It is made when the first one asks."""
    kind, machine = owner_of(space), core.grid.machine
    owner = core if core.kind == kind else next(iter(core.siblings(kind)), core)
    made = machine.state(_buffers)
    if (owner, mark) not in made:
        # While their work is being shared out, the halves may not agree on its size.
        size = max(size, core.grid.memories[space].size)
        made[owner, mark] = machine.device.alloc(size, f"{mark} of {owner.name}")
    return made[owner, mark]


def twin_of(buffer: Buffer, other: Core) -> Buffer | None:
    """What has the place of one vector core's buffer in another, if anything has."""
    first = other.siblings(other.kind)[0]
    if buffer is first.memory("ub"):
        return other.memory("ub")
    made = other.grid.machine.state(_buffers)
    marks = [mark for (owner, mark), each in made.items() if owner is first and each is buffer]
    return coupled(other, marks[0], "ub", buffer.size) if marks else None
