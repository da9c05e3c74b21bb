"""What a slice of a step needs of its buffers.

Dispatches see one buffer in different shapes, so a slice is told in bytes. The buffer is a number
of rows of `pitch` bytes, and a slice has the same stretch of each: a window. Stored by itself, that
is just the tensor with one axis made shorter, whatever shape it is seen in.

The work is cut at fractions between 0 and 1. A slice from `s` to `t` has the stretch from
`span * s + first` to `span * t + beyond`, so one description holds for any number of slices.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import lcm, prod

from pyrepro_opt.analysis.memory.indexing import Reach
from pyrepro_opt.analysis.numbers.symbolic import ONE, Symbolic
from pyrepro_opt.ir.effects import known
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import aligned
from pyrepro_opt.passes.stream.shrinking.bodies import Transfer, axes_of
from pyrepro_opt.passes.stream.shrinking.sequence import Step
from pyrepro_opt.passes.stream.shrinking.sizes import quotient


class Window(NamedTuple):
    """In bytes of a buffer, or in indices along an axis."""

    pitch: Symbolic
    span: Symbolic
    first: int = 0
    beyond: int = 0
    grain: int = 1
    """Each of its users can only start and end at multiples of this."""

    @property
    def is_partition(self) -> bool:
        """Whether the slices have all of it between them, and nothing twice."""
        return self.span == self.pitch and not (self.first or self.beyond)

    @property
    def is_workable(self) -> bool:
        """Only constants can be held against the ends of a row."""
        return self.is_partition or None not in (self.pitch.constant, self.span.constant)

    def between(self, start: int, end: int) -> range:
        """What a slice has of a row, if its share of the span is from `start` to `end`."""
        return range(max(start + self.first, 0), min(end + self.beyond, self.pitch.offset))

    def moves_with(self, other: Window) -> bool:
        return (self.pitch, self.span) == (other.pitch, other.span)

    def has_same_bytes(self, other: Window) -> bool:
        return self.moves_with(other) and (self.first, self.beyond) == (other.first, other.beyond)

    def joined(self, other: Window) -> Window | None:
        """The least that holds both, if they move in step."""
        if not self.moves_with(other):
            return None
        grain = lcm(self.grain, other.grain)
        first, beyond = min(self.first, other.first), max(self.beyond, other.beyond)
        return self._replace(
            first=first // grain * grain, beyond=aligned(beyond, grain), grain=grain
        )

    def covering(self) -> Window | None:
        """Widened so that the slices leave nothing out."""
        rest = (self.pitch - self.span).constant
        return None if rest is None else self.joined(self._replace(first=0, beyond=max(rest, 0)))


class PortCut(NamedTuple):
    """Where a cut goes through the tensor of one binding."""

    axis: int
    inner: Symbolic
    """The bytes from one index of that axis to the next."""
    offset: int
    """Where on the axis its loads or its store start."""
    reach: Reach
    window: Window

    def is_like(self, other: PortCut | None) -> bool:
        """Whether one view of the binding serves both."""
        return other is not None and other._replace(reach=self.reach) == self


class Cut(NamedTuple):
    """How a step runs in slices."""

    axis: int
    """Of the tensors that it stores."""
    outer: Symbolic
    """Unless it is one, that axis is first split into so many runs, and each is cut."""
    indices: Window
    ports: dict[int, PortCut]
    """The others are needed whole."""


def windows_of(step: Step) -> Iterator[Window]:
    """One for each axis of what it stores."""
    assert step.body is not None
    store = step.body.stores[0]
    port = step.body.binding_of[store]
    for axis in axes_of(store):
        size, offset = step.size(store.box.sizes[axis]), known(store.box.offsets[axis])
        if (shape := step.shape(port)) and size and size != ONE and offset is not None:
            inner = _inner(step, port, shape, axis)
            start = offset * (inner.constant or 1)
            yield Window(shape[axis] * inner, size * inner, start, start, inner.constant or 1)


def _inner(step: Step, port: int, shape: list[Symbolic], axis: int) -> Symbolic:
    assert step.body is not None
    return prod(shape[axis + 1 :], start=ONE * step.body.bound[port].width)


def cut_for(step: Step, window: Window) -> Cut | None:
    """How it computes that window of what it stores. The cut's own window may be a little wider."""
    body = step.body
    if body is None or not window.is_workable:
        return None
    store = body.stores[0]
    port = body.binding_of[store]
    shape = step.shape(port) or []
    for axis, along in enumerate(axes_of(store) if shape else ()):
        inner = _inner(step, port, shape, along)
        length, span = quotient(window.pitch, inner), quotient(window.span, inner)
        outer = length and quotient(shape[along], length)
        if length and span and outer and length != ONE and body.traced(axis):
            size, offset = step.size(store.box.sizes[along]), known(store.box.offsets[along])
            unit = inner.constant or 1
            wider = window.joined(window._replace(grain=unit))
            if size is None or offset is None or wider is None:
                return None
            if outer != ONE and not (body.can_split(axis) and size == shape[along]):
                return None
            ends = wider.first // unit - offset, wider.beyond // unit - offset
            indices = Window(size if outer == ONE else length, span, *ends)
            return _with_ports(step, Cut(axis, outer, indices, {}), wider.grain)
    return None


def _with_ports(step: Step, cut: Cut, grain: int) -> Cut | None:
    assert step.body is not None
    for port, bound in enumerate(step.body.bound):
        uses = step.body.uses(port, cut.axis)
        if any(reach for _, reach in uses):
            found, *others = [reach and _port_cut(step, port, cut, op, reach) for op, reach in uses]
            if not found or not all(map(found.is_like, others)):
                return None
            if bound.stores:
                found = found._replace(window=found.window._replace(grain=grain))
            cut.ports[port] = found
    is_workable = cut.indices.is_workable and all(e.window.is_workable for e in cut.ports.values())
    return cut if is_workable else None


def _port_cut(step: Step, port: int, cut: Cut, op: Transfer, reach: Reach) -> PortCut | None:
    assert step.body is not None
    axis, shape = axes_of(op)[reach.axis], step.shape(port)
    offset, (length, span, first, beyond, _) = known(op.box.offsets[axis]), cut.indices
    is_whole = step.body.bound[port].is_covered_by(op, axis)
    if shape is None or offset is None or not (is_whole or cut.outer == ONE):
        return None
    if span.constant is None and not reach.is_plain:
        return None
    inner = _inner(step, port, shape, axis)
    unit = inner.constant or 1
    ends = (
        (first * reach.scale + offset) * unit,
        (beyond * reach.scale + reach.halo + offset) * unit,
    )
    pitch = (shape[axis] if cut.outer == ONE else length) * inner
    return PortCut(
        axis, inner, offset, reach, Window(pitch, span * reach.scale * inner, *ends, unit)
    )


def fits_rows(step: Step, port: int, window: Window) -> bool:
    """Whether the port is a number of whole rows of its buffer."""
    sizes = step.offset(port), step.ports[port].storage.size
    return all(quotient(each, window.pitch) is not None for each in sizes)
