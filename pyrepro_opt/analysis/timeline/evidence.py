"""What the walk saw at a hazard. The rules of `lint/stream/` put these facts into words."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

from pyrepro_opt.analysis.memory.dispatches import BindingAccess
from pyrepro_opt.analysis.numbers.symbolic import Symbolic
from pyrepro_opt.analysis.timeline.memory import BufferAccess, Conflict
from pyrepro_opt.analysis.timeline.spans import ByteRange
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op


class Unordered(NamedTuple):
    """Two accesses conflict, and the task of the later does not wait for that of the earlier."""

    conflict: Conflict
    task: Op
    is_same_task: bool = False
    """Whether `task` is a concurrent region, or a submission, that runs both side by side."""


class OwnRace(NamedTuple):
    """A dispatch stores bytes that it also uses through another binding or subspan."""

    access: BufferAccess
    spans: tuple[ByteRange, ByteRange]
    other: BindingAccess
    store: BindingAccess


class OneAccess(NamedTuple):
    """An access that is wrong in itself, or because its buffer is freed."""

    access: BufferAccess
    spans: tuple[ByteRange, ...] = ()
    """The bytes at fault are those that lie in all of these."""
    is_sure: bool = True


class Overrun(NamedTuple):
    """A range does not lie within the `size` bytes of the buffer that `origin` first names."""

    span: ByteRange
    size: Symbolic
    origin: Value
    is_sure: bool


class PastBinding(NamedTuple):
    """An executable touches `span`, but the dispatch binds only `binding`."""

    access: BufferAccess
    span: ByteRange
    binding: ByteRange
    is_sure: bool


class MissingSlot(NamedTuple):
    slot: int
    submission: Op
    slots: int


class RaggedFill(NamedTuple):
    """The start or the length of a fill is not a multiple of its pattern's width."""

    what: Literal["offset", "length"]
    number: Symbolic
    width: int
    is_sure: bool


class FenceFault(NamedTuple):
    what: Literal["circular", "not yet signalled", "never signalled", "signalled", "joined"]
    fence: Value


class Refusal(NamedTuple):
    """A HAL buffer does not allow a use. `why` comes from its traits, and follows the op's name."""

    why: str
    origin: Value


class RecordingFault(NamedTuple):
    what: Literal["finalized", "wrong category", "not finalized", "submitted"]
    since: Op
    """The op that put the command buffer into that state."""


Evidence: TypeAlias = (
    Unordered
    | OwnRace
    | OneAccess
    | Overrun
    | PastBinding
    | MissingSlot
    | RaggedFill
    | FenceFault
    | Refusal
    | RecordingFault
    | Value
    | None
)
"""A bare value is a null handle, or an argument that is still being written."""
