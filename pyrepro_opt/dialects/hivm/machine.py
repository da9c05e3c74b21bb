"""The facts of an Ascend AI core: its pipes, its flags, its memories, and how chips differ."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from pyrepro_opt.dialects.hacc import TARGET
from pyrepro_opt.dialects.hivm.attributes import ADDRESS_SPACE, FUNC_CORE_TYPE, attribute_of
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.effects import HOST, Queue
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import MemRefType, UnrankedType

PIPE_S, PIPE_V, PIPE_M, PIPE_FIX = "PIPE_S", "PIPE_V", "PIPE_M", "PIPE_FIX"
PIPE_MTE1, PIPE_MTE2, PIPE_MTE3 = "PIPE_MTE1", "PIPE_MTE2", "PIPE_MTE3"
PIPES = (PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX)
PIPE_ALL = "PIPE_ALL"
"""A barrier on it drains every pipe."""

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
UNIT_FLAG_BYTES = 512
"""How much of L0C each unit flag guards."""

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


class Chip(NamedTuple):
    """All that differs between families of chips. They have the same pipes and the same flags."""

    memories: Mapping[str, Memory]
    """By address space."""
    in_order_pipes: tuple[str, ...] = (PIPE_S, PIPE_M)
    """Ops on any other pipe overlap unless a barrier parts them. The matmul library orders M."""
    shared_spaces: tuple[str, ...] = ()
    """The on-chip memories that the other kind of core has a path to: `fixpipe` writes to UB, and
    a vector core's `copy` to L1. Without them, the two kinds meet only in global memory."""
    has_vector_registers: bool = False
    """If so it has a compiler of its own, which runs fewer vector ops as scalar loops."""
    has_running_counters: bool = False
    """Whether a multi-buffer turns with each iteration of its loop, however that was reached. If
    not, its turn is worked out from the indices and the bounds of a nest of `scf.for`s."""
    lends_l0_flags: bool = False
    """Whether the kernel must raise the flags that guard L0A and L0B before any matmul. If not, a
    matmul raises them itself unless it is given some."""
    has_flags_in_memory: bool = True
    """Whether the flags between the cores of a block lie at the ffts address."""


def _memories(ub: int, l1: int, l0c: int) -> dict[str, Memory]:
    return {
        "ub": Memory("UB", ub * _KIB, 32),
        "cbuf": Memory("L1", l1 * _KIB, 32),
        "ca": Memory("L0A", 64 * _KIB, 512),
        "cb": Memory("L0B", 64 * _KIB, 512),
        "cc": Memory("L0C", l0c * _KIB, 512),
    }


_910B = Chip(_memories(ub=192, l1=512, l0c=128))
_310B = Chip(
    _memories(ub=256, l1=1024, l0c=128),
    in_order_pipes=(PIPE_S, PIPE_M, PIPE_V),
    has_vector_registers=True,
    has_running_counters=True,
    lends_l0_flags=True,
    has_flags_in_memory=False,
)
_950 = _310B._replace(memories=_memories(ub=248, l1=512, l0c=256), shared_spaces=("ub", "cbuf"))
DEFAULT_CHIP = "Ascend910B"
CHIPS = {
    DEFAULT_CHIP: _910B,
    "Ascend910_93": _910B,
    "Ascend910_95": _950,
    "Ascend950": _950,
    "Ascend310B": _310B,
}
"""By family. A chip's name starts with its family's."""
_TARGET_KEY, _SPEC_KEY = "hacc.target", "dlti.target_system_spec"


class UnknownChipError(ValueError):
    pass


def chip_named(name: str) -> Chip:
    for family, chip in CHIPS.items():
        if name.startswith(family):
            return chip
    raise UnknownChipError(f"the chip '{name}' is of no known family: {', '.join(CHIPS)}")


def chip_of(op: Op) -> Chip:
    """That of the nearest target around `op`. Only `memories_of` heeds a target spec."""
    for holder in (op, *op.ancestors()):
        if target := attribute_of(holder, _TARGET_KEY, TARGET):
            try:
                return chip_named(target)
            except UnknownChipError as error:
                raise holder.error(f"has an unknown target: {error}") from None
    return CHIPS[DEFAULT_CHIP]


@contextmanager
def targeting(functions: Iterable[Op], chip: str | None) -> Iterator[None]:
    """Meanwhile the functions are for that chip, whatever their module says."""
    before = {each: each.attributes.get(_TARGET_KEY) for each in functions} if chip else {}
    for function in before:
        set_target(function, chip or "")
    try:
        yield
    finally:
        for function, target in before.items():
            function.set_attribute(_TARGET_KEY, target)


def set_target(function: Op, chip: str) -> None:
    chip_named(chip)
    function.set_attribute(_TARGET_KEY, TARGET.encode(chip))


def memories_of(op: Op) -> Mapping[str, Memory]:
    """The on-chip memories around `op`, by address space: as a target spec or a target says."""
    for holder in (op, *op.ancestors()):
        if (spec := holder.attributes.get(_SPEC_KEY)) or _TARGET_KEY in holder.attributes:
            bits = {key: int(n) for key, n in re.findall(r'"(\w+)",\s*(\d+)', str(spec))}
            memories = chip_of(holder).memories
            return {space: _as_specified(memory, bits) for space, memory in memories.items()}
    return CHIPS[DEFAULT_CHIP].memories


def is_register_based(op: Op) -> bool:
    return chip_of(op).has_vector_registers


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
