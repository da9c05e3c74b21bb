"""What the analysis finds, and the sync that would remove it."""

from __future__ import annotations

from typing import Literal, TypeAlias

from pyrepro_opt.analysis.timeline.memory import BufferAccess, Conflict
from pyrepro_opt.analysis.timeline.spans import ByteRange
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.ir.diagnostics import Located
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

Kind = Literal[
    "race", "use-before-allocation", "use-after-free", "double-free", "out-of-bounds", "not-ready",
    "deadlock", "double-signal", "misaligned-fill", "overlapping-copy", "null-handle",
    "buffer-usage", "command-buffer-state",
    "write-to-constant", "uninitialized-read", "leak", "redundant-sync",
]  # fmt: skip
WARNINGS = ("write-to-constant", "uninitialized-read", "leak", "redundant-sync")

_GISTS: dict[Kind, str] = {
    "race": "touches bytes that unordered work also uses",
    "use-before-allocation": "uses a buffer without waiting for its allocation",
    "use-after-free": "leaves a buffer in use once it is freed",
    "double-free": "frees a buffer that is already freed",
    "out-of-bounds": "reaches outside of its buffer",
    "not-ready": "uses a buffer before the work that writes it is complete",
    "deadlock": "leaves a wait for a fence unanswered",
    "double-signal": "signals a fence that has its signal already",
    "misaligned-fill": "fills a range that its pattern does not divide",
    "overlapping-copy": "copies a range onto itself",
    "null-handle": "takes a null handle",
    "buffer-usage": "uses a buffer in a way that it does not allow",
    "command-buffer-state": "takes a command buffer in the wrong state",
    "write-to-constant": "writes to a constant",
    "uninitialized-read": "reads bytes that nothing has written",
    "leak": "allocates a transient that is never freed",
    "redundant-sync": "awaits what the host has already waited for",
}

Assumption = Literal[
    "buffers are apart", "buffers are ready", "sizes are right", "sizes are whole",
    "sizes do not overflow", "usage is allowed", "handles are not null",
]  # fmt: skip
"""What a walk may take on trust. `lint/stream/checker.py` spells each out."""


class Note(NamedTuple):
    where: Located
    text: str


class Await(NamedTuple):
    """`op` must wait for `timepoint`, as well as for what it does already."""

    op: Timeline
    timepoint: Value

    def note(self) -> Note:
        return Note(self.timepoint, f"the '{self.op.name}' should await this timepoint")


class HostWait(NamedTuple):
    """The host must wait for `timepoint` just before `op`, which then uses what the wait gives."""

    op: Op
    timepoint: Value
    resource: Value
    size: Value

    def note(self) -> Note:
        return Note(self.timepoint, f"the host should await this before the '{self.op.name}'")


class Drain(NamedTuple):
    """The host must wait for `op` at once, since its timepoint does not reach those who need it."""

    op: Op
    timepoint: Value
    resource: Value
    size: Value

    def note(self) -> Note:
        return Note(self.op, "hand this timepoint on to be awaited, or have the host await it here")


class Serialise(NamedTuple):
    """The members of the concurrent region `op` must run one after another."""

    op: WorkRegion

    def note(self) -> Note:
        return Note(self.op, "the members of this region should run one after another")


Repair: TypeAlias = Await | HostWait | Drain | Serialise


class Unordered(NamedTuple):
    """Two accesses conflict, and the task of the later does not wait for that of the earlier."""

    conflict: Conflict
    task: Op
    is_same_task: bool = False
    """Whether `task` is a concurrent region, or a submission, that runs both side by side."""


class OneAccess(NamedTuple):
    """An access that is wrong in itself, or because its buffer is freed."""

    access: BufferAccess
    spans: tuple[ByteRange, ...] = ()
    """The bytes at fault are those that lie in all of these."""
    is_sure: bool = True


class FenceFault(NamedTuple):
    what: Literal["circular", "not yet signalled", "never signalled", "signalled", "joined"]
    fence: Value


class Hazard(NamedTuple):
    kind: Kind
    op: Op
    evidence: object = None
    """What the walk saw, for the rule of this kind to put into words."""
    other: Op | None = None
    """The earlier party, if there are two."""
    repair: Repair | None = None
    path: tuple[Note, ...] = ()
    """The calls, branches and iterations that lead to it."""
    doubt: Note | None = None
    """What was unknown, if it is neither witnessed nor ruled out."""

    @property
    def message(self) -> str:
        """Its gist, for those who have no linter: that has the bytes and the other party."""
        return f"'{self.op.name}' {_GISTS[self.kind]}"

    @property
    def is_certain(self) -> bool:
        return self.doubt is None

    @property
    def is_fault(self) -> bool:
        return self.is_certain and self.kind not in WARNINGS

    def doubted(self, why: Note | None) -> Hazard:
        """The first doubt stands."""
        return self._replace(doubt=self.doubt or why)


class Gap(NamedTuple):
    """An op that the analysis cannot see through. `reason` follows its name."""

    op: Op
    reason: str


class Analysis(NamedTuple):
    """A function with no gap, and with no hazard but warnings, is proved clean."""

    hazards: dict[Function, list[Hazard]]
    """By the function that they lie in, or that calls it."""
    gaps: dict[Function, Gap]
