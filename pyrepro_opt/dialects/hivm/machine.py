"""The facts of an Ascend AI core: its pipes, its event ids and its memories."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from pyrepro_opt.dialects.hacc import TARGET
from pyrepro_opt.dialects.hivm.attributes import ADDRESS_SPACE, FUNC_CORE_TYPE, attribute_of
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.effects import HOST, Queue
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import MemRefType, UnrankedType

PIPE_S, PIPE_V, PIPE_M, PIPE_FIX = "PIPE_S", "PIPE_V", "PIPE_M", "PIPE_FIX"
PIPE_MTE1, PIPE_MTE2, PIPE_MTE3 = "PIPE_MTE1", "PIPE_MTE2", "PIPE_MTE3"
PIPES = (PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX)
PIPE_ALL = "PIPE_ALL"
"""A barrier on it drains every pipe."""
IN_ORDER_PIPES = (PIPE_S, PIPE_M)
"""Two ops on any other pipe overlap unless a barrier parts them. The matmul library orders M."""

EVENT_IDS = range(8)
"""The ids of each ordered pair of pipes."""
FREE_EVENT_IDS = range(7)
"""Those that a pass may hand out: library code uses the last inside ops."""
PEER_FLAG_IDS = range(16)
"""The flags that other cores can raise on a core."""
FREE_PEER_FLAG_IDS = range(14)
"""Those that a pass may hand out: `sync_block` uses the last two."""
PEER_FLAG_COUNT = 15
"""How many sets a flag between cores can hold until they are waited for."""

_COSTS = {
    PIPE_S: (1, 8),
    PIPE_V: (16, 256),
    PIPE_M: (16, 4096),
    PIPE_MTE1: (16, 256),
    PIPE_MTE2: (128, 64),
    PIPE_MTE3: (128, 64),
    PIPE_FIX: (64, 128),
}
"""The cycles that a task takes to start, and how much it then does in each."""

CUBE, VECTOR = "CUBE", "VECTOR"
SUB_BLOCKS_PER_BLOCK = 2
"""A block of a mixed kernel is one cube core and this many vector cores."""

# Whom a `SignalPeers` reaches. A flag goes up once every core on the signalling side has signalled.
HALVES = "the other half of its block"
SUB_BLOCKS = "the vector cores of its block"
SAME_KIND = "all cores of its kind"
ALL_CORES = "all cores"

GLOBAL = "gm"
READ_SPACES = {PIPE_MTE2: GLOBAL, PIPE_MTE1: "cbuf", PIPE_FIX: "cc", PIPE_V: "ub", PIPE_MTE3: "ub"}
WRITTEN_SPACES = {PIPE_M: "cc", PIPE_FIX: GLOBAL, PIPE_V: "ub", PIPE_MTE3: GLOBAL}
"""The memory that a pipe reads, and the one that it writes, where it has little choice."""
_KIB = 1024


class Memory(NamedTuple):
    """An on-chip memory. Both figures are in bytes."""

    name: str
    size: int
    alignment: int


def _chip(ub: int, l1: int, l0c: int) -> dict[str, Memory]:
    return {
        "ub": Memory("UB", ub * _KIB, 32),
        "cbuf": Memory("L1", l1 * _KIB, 32),
        "ca": Memory("L0A", 64 * _KIB, 512),
        "cb": Memory("L0B", 64 * _KIB, 512),
        "cc": Memory("L0C", l0c * _KIB, 512),
    }


DEFAULT_CHIP = "Ascend910B"
CHIPS = {
    DEFAULT_CHIP: _chip(ub=192, l1=512, l0c=128),
    "Ascend910_93": _chip(ub=192, l1=512, l0c=128),
    "Ascend910_95": _chip(ub=248, l1=512, l0c=256),
    "Ascend950": _chip(ub=248, l1=512, l0c=256),
    "Ascend310B": _chip(ub=256, l1=1024, l0c=128),
}
"""Each family's memories, by address space. A chip's name starts with its family's."""
_REGISTER_BASED = ("Ascend910_95", "Ascend950", "Ascend310B")


class UnknownChipError(ValueError):
    pass


def chip_named(name: str) -> Mapping[str, Memory]:
    for family, memories in CHIPS.items():
        if name.startswith(family):
            return memories
    raise UnknownChipError(f"the chip '{name}' is of no known family: {', '.join(CHIPS)}")


def memories_of(op: Op, chip: str | None = None) -> Mapping[str, Memory]:
    """The on-chip memories around `op`, by address space.

    They are those of `chip`, or else of the target spec or the target of the enclosing module.
    """
    if chip:
        return chip_named(chip)
    for holder in (op, *op.ancestors()):
        spec = holder.attributes.get("dlti.target_system_spec")
        target = attribute_of(holder, "hacc.target", TARGET)
        if spec or target:
            try:
                memories = chip_named(target or DEFAULT_CHIP)
            except ValueError as error:
                raise holder.error(f"has an unknown target: {error}") from None
            bits = {key: int(n) for key, n in re.findall(r'"(\w+)",\s*(\d+)', str(spec))}
            return {space: _as_specified(memory, bits) for space, memory in memories.items()}
    return CHIPS[DEFAULT_CHIP]


def is_register_based(op: Op) -> bool:
    """Whether its module is for a chip with vector registers, which has a compiler of its own."""
    targets = [attribute_of(holder, "hacc.target", TARGET) for holder in op.ancestors()]
    return any(target and target.startswith(_REGISTER_BASED) for target in targets)


def _as_specified(memory: Memory, bits: Mapping[str, int]) -> Memory:
    size, alignment = (bits.get(f"{memory.name}_{key}", 0) // 8 for key in ("SIZE", "ALIGN_SIZE"))
    return Memory(memory.name, size or memory.size, alignment or memory.alignment)


def space_of(type: Type) -> str | None:
    """The address space of a memref that has one: "gm", "ub", "cbuf" and so on."""
    space = type.space if isinstance(type, MemRefType | UnrankedType) else None
    return ADDRESS_SPACE.decode(space) if space and ADDRESS_SPACE.accepts(space) else None


def lacks_space(type: Type) -> bool:
    return isinstance(type, MemRefType | UnrankedType) and type.is_mutable and type.space is None


def owner_of(space: str) -> str:
    """The kind of core that an on-chip memory is part of."""
    return VECTOR if space == "ub" else CUBE


def pipe_of(queue: Queue) -> str:
    """The pipe that an effect happens on. What names none is the scalar unit's work."""
    return queue if isinstance(queue, str) and queue != HOST else PIPE_S


def cycles(pipe: str, amount: int) -> tuple[int, int]:
    """How long a task takes to start, and in all, on `amount` bytes or, on M, multiply-adds.

    No chip has calibrated this.
    """
    start, rate = _COSTS.get(pipe, _COSTS[PIPE_V])
    return start, start - -amount // rate


def core_of(op: Op) -> str | None:
    """`CUBE` or `VECTOR`, if the function that is or holds `op` is for one kind of core."""
    for holder in (op, *op.ancestors()):
        if kind := attribute_of(holder, "hivm.func_core_type", FUNC_CORE_TYPE):
            return {"AIC": CUBE, "AIV": VECTOR}.get(kind)
    return None
