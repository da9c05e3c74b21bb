"""What a HAL command buffer holds on one path."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from copy import copy
from typing import NamedTuple

from pyrepro_opt.analysis.numbers.symbolic import Atom
from pyrepro_opt.analysis.timeline.memory import BufferAccess, Mode, Ref, TrackedBuffer
from pyrepro_opt.analysis.timeline.spans import Span
from pyrepro_opt.dialects.hal.commands import CommandBufferCreate
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op


class Use(NamedTuple):
    """One access of a command. Its bytes count from the start of `target`."""

    op: Op
    value: Value
    mode: Mode
    usage: int
    target: TrackedBuffer | int
    """A buffer, or a slot of the binding table."""
    declared: Span | None
    """The range that the command names, while that is yet to be held to the target's size."""
    spans: tuple[Span, ...]


class Replayed(BufferAccess):
    """A use, once its target is known."""

    __slots__ = ("_declared",)

    def __init__(self, use: Use, ref: Ref) -> None:
        super().__init__(use.op, use.mode, use.value, ref)
        self._declared = use.declared
        self._spans = [span.moved(ref.offset) for span in use.spans]

    @property
    def declared(self) -> Span | None:
        return self._declared


class Recording:
    def __init__(self, creation: CommandBufferCreate) -> None:
        self.creation = creation
        self.waves: list[list[tuple[Use, ...]]] = [[]]
        """The commands between each two barriers."""
        self.captured: dict[TrackedBuffer, None] = {}
        self.finalized: Op | None = None
        self.submitted: Op | None = None
        """Set only for one that can be submitted just once."""

    def add(self, uses: tuple[Use, ...]) -> None:
        self.waves[-1].append(uses)
        self.captured.update(
            {use.target: None for use in uses if isinstance(use.target, TrackedBuffer)}
        )

    def add_barrier(self) -> None:
        if self.waves[-1]:
            self.waves.append([])

    def copy(self) -> Recording:
        other = copy(self)
        other.waves, other.captured = [*self.waves[:-1], list(self.waves[-1])], dict(self.captured)
        return other

    def forgetting(self, changes: Callable[[Atom], bool]) -> Recording:
        def is_stale(span: Span) -> bool:
            return any(map(changes, span.unknowns))

        def widened(use: Use) -> Use:
            spans = tuple([each.widened() if is_stale(each) else each for each in use.spans])
            declared = None if use.declared and is_stale(use.declared) else use.declared
            return use._replace(declared=declared, spans=spans)

        other = self.copy()
        other.waves = [[tuple(map(widened, uses)) for uses in wave] for wave in self.waves]
        return other

    def shape(self, places: Mapping[TrackedBuffer, int]) -> Hashable:
        """It names no command, so that paths that dispatch different variants can merge."""

        def shape_of(use: Use) -> Hashable:
            target = (places[use.target],) if isinstance(use.target, TrackedBuffer) else use.target
            return use.mode, use.usage, target, use.declared, use.spans

        waves = [tuple([tuple(map(shape_of, uses)) for uses in wave]) for wave in self.waves]
        return self.creation, tuple(waves), not self.finalized, not self.submitted
