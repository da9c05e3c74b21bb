"""What the analysis finds, and the sync that would remove it."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.ir.diagnostics import Located
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op

Kind = Literal[
    "race", "use-before-allocation", "use-after-free", "double-free", "out-of-bounds", "not-ready",
    "deadlock", "write-to-constant", "uninitialized-read", "leak", "redundant-sync",
    "buffer-usage", "command-buffer-state",
]  # fmt: skip
WARNINGS = ("write-to-constant", "uninitialized-read", "leak", "redundant-sync")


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


class Hazard(NamedTuple):
    kind: Kind
    op: Op
    message: str
    notes: tuple[Note, ...] = ()
    is_certain: bool = True
    """If not, it is neither witnessed nor ruled out, and the last note says what was unknown."""
    repair: Repair | None = None

    @property
    def is_fault(self) -> bool:
        return self.is_certain and self.kind not in WARNINGS

    def doubted(self, why: Note | None) -> Hazard:
        if why is None or not self.is_certain:
            return self
        return self._replace(notes=(*self.notes, why), is_certain=False)


class Gap(NamedTuple):
    """An op that the analysis cannot see through. `reason` follows its name."""

    op: Op
    reason: str


class Analysis(NamedTuple):
    """A function with no gap, and with no hazard but warnings, is proved clean."""

    hazards: dict[Function, list[Hazard]]
    """By the function that they lie in, or that calls it."""
    gaps: dict[Function, Gap]
