"""The extent of each memref: through views, selects, carried values and multi-buffers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf

from pyrepro_opt.analysis.kernel.extents import Axis, Extent, Memory, span
from pyrepro_opt.analysis.kernel.turns import turn_of
from pyrepro_opt.analysis.numbers.integers import Integers, in_turn
from pyrepro_opt.analysis.numbers.symbolic import ONE, ZERO, Symbolic, choose, number, unknown
from pyrepro_opt.dialects.arith.comparisons import Select
from pyrepro_opt.dialects.hivm.machine import GLOBAL, space_of
from pyrepro_opt.dialects.hivm.scalar import PointerCast
from pyrepro_opt.dialects.memref.memory import GetGlobal
from pyrepro_opt.dialects.scf.branches import If
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.dialects.tensor.shapes import GivesShape, Regroups, Retypes
from pyrepro_opt.dialects.tensor.slicing import merged
from pyrepro_opt.ir.effects import (
    Allocate,
    Bytes,
    Elements,
    Part,
    Place,
    Somewhere,
    StridedElements,
    view_of,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Forwarder, Function, Structured
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import DYNAMIC, MemRefType, bit_width

__all__ = ["ANYWHERE", "GLOBALS", "Footprints", "roots_of", "sources_of"]

ANYWHERE = span(None, unknown(), unknown())
GLOBALS = Memory(GLOBAL)
"""Where the module's globals lie, at unknown addresses. No argument points there."""
_HEAVIEST = 64
"""An address that is chosen in more steps than this is only bounded."""


class _Window(NamedTuple):
    """What a memref covers, and how to index it."""

    extent: Extent
    base: Symbolic | None = None
    """Where its allocation starts."""
    axes: tuple[int, ...] | None = None
    """The extent's axis for each dimension. None if the extent only bounds the memref."""


def roots_of(value: Value) -> list[Value]:
    """The buffers that it may be a view of."""
    reached, roots = {value: None}, []
    pending = [value]
    while pending:
        last = pending.pop()
        sources = [view.source] if (view := view_of(last)) else sources_of(last)
        roots += [] if sources else [last]
        pending += [each for each in sources if each not in reached]
        reached.update(dict.fromkeys(sources))
    return roots


class Footprints:
    def __init__(self, integers: Integers) -> None:
        self._integers = integers
        self._windows: dict[Value, list[_Window]] = {}
        self._shared: dict[object, Extent] = {}

    def of(self, buffer: Value, part: Part = None) -> list[Extent]:
        """Extents that together hold that part of the buffer. Equal ones are the same object."""
        extents = [
            self._narrowed(window, part, None).extent if part else window.extent
            for window in self._resolve(buffer)
        ]
        return [self.shared(each) for each in extents]

    def shared(self, extent: Extent) -> Extent:
        """The one object that stands for all equal extents."""
        return self._shared.setdefault((extent.memory, extent.width, extent.numbers), extent)

    def is_exact(self, buffer: Value, part: Part = None) -> bool:
        """Whether that part is all of one of its extents, and not just bounded by them."""
        if isinstance(part, Somewhere):
            return False
        while any(window.axes is None for window in self._resolve(buffer)):
            view = view_of(buffer)
            if part or not view:
                return not (part or sources_of(buffer))
            if not isinstance(buffer.op, Regroups | Retypes):
                return False
            buffer = view.source
        return True

    def _resolve(self, value: Value) -> list[_Window]:
        known, pending = self._windows, [value]
        while value not in known:
            last = pending[-1]
            inputs, combine = self._rule(last)
            if missing := [each for each in inputs if each not in known]:
                pending += missing
            else:
                known[pending.pop()] = combine(*[known[each] for each in inputs])
        return known[value]

    def _rule(self, value: Value) -> tuple[Sequence[Value], Callable[..., list[_Window]]]:
        """The memrefs that `value` is made from, and how."""
        op, of = value.op or value.block.parent, self._integers.of
        if isinstance(op, Select | If):
            return sources_of(value), lambda *both: _merged(
                both, lambda *x: choose(of(op.condition), *x)
            )
        if isinstance(op, For | While) and (cycle := _cycle(op, value)):
            turn = self._integers.iteration(op)
            return cycle, lambda *all: _merged(all, lambda *x: in_turn(turn, x))
        if isinstance(op, Structured):
            return roots_of(value), lambda *all: [
                _loosened(window) for each in all for window in each
            ]
        if view := view_of(value):
            return [view.source], lambda each: [self._narrowed(w, view.part, value) for w in each]
        return (), lambda: [self._root(value)]

    def _root(self, value: Value) -> _Window:
        space, op = space_of(value.type) or "", value.op
        if op is None and isinstance(value.block.parent, Function):
            if space in ("", GLOBAL):  # Distinct arguments do not alias.
                return self._framed(Memory(space, value), ZERO, value)
            return self._framed(Memory(space), self._integers.opaque(value), value)
        if isinstance(op, GetGlobal) and space == GLOBAL:
            return self._framed(GLOBALS, self._integers.opaque(value), value)
        for effect in op.effects() if op else ():
            if isinstance(effect, Allocate) and effect.buffer is value:
                return self._framed(Memory(space, value), ZERO, value)
            if op and isinstance(effect, Place) and space not in ("", GLOBAL):
                turn = turn_of(op, self._integers) or self._integers.opaque(value, 0)
                address = in_turn(turn, [self._integers.of(each) for each in effect.addresses])
                return self._framed(Memory(space), address, value)
        return _Window(ANYWHERE)

    def _framed(self, memory: Memory | None, base: Symbolic, value: Value) -> _Window:
        """A memref laid out from `base` as its type says."""
        type, opaque = value.type, self._integers.opaque
        if not isinstance(type, MemRefType) or not type.strided or not bit_width(type.element):
            return _Window(span(memory, base, opaque(value, 0)), base)
        sizes = self._sizes(value, type)
        strides = _row_major(sizes)
        if type.layout:
            strides = [
                opaque(value, 0) if s == DYNAMIC else number(s) for s in type.strided.strides
            ]
        offset = opaque(value, 0) if type.strided.offset == DYNAMIC else number(type.strided.offset)
        return _laid_out(memory, base, offset, sizes, strides, bit_width(type.element) or 0)

    def _sizes(self, value: Value, type: MemRefType) -> list[Symbolic]:
        if isinstance(value.op, GivesShape):
            return [self._integers.of(size) for size in value.op.extents]
        if isinstance(value.op, PointerCast):
            return [self._integers.of(n) for n in merged(type.shape, value.op.dynamic_sizes)]
        return [self._integers.opaque(value, 0) if n == DYNAMIC else number(n) for n in type.shape]

    def _narrowed(self, window: _Window, part: Part, result: Value | None) -> _Window:
        extent, of = window.extent, self._integers.of
        type = result.type if result and isinstance(result.type, MemRefType) else None
        if extent.memory is None:
            return window
        if isinstance(part, Somewhere):
            return _Window(span(extent.memory, unknown(), unknown()))
        if isinstance(part, StridedElements):
            bits = bit_width(type.element) if type else 8 * extent.width
            if window.base is None or not bits:
                return _Window(span(extent.memory, unknown(), unknown()))
            sizes, strides = [*map(of, part.sizes)], [*map(of, part.strides)]
            return _laid_out(extent.memory, window.base, of(part.offset), sizes, strides, bits)
        if isinstance(part, Bytes):
            if window.axes is None or result is None:
                return _Window(extent, extent.first + of(part.offset) if window.axes else None)
            return self._framed(extent.memory, extent.first + of(part.offset), result)
        if window.axes is None or (type is None and result):
            return window._replace(axes=None)
        if isinstance(part, Elements):
            return self._sliced(window, window.axes, part, type)
        op = result.op if result else None
        if isinstance(op, Regroups) and type and not type.dynamic_rank and extent.is_solid:
            sizes, bits = [*map(number, type.shape)], 8 * extent.width
            solid = _laid_out(extent.memory, extent.first, ZERO, sizes, _row_major(sizes), bits)
            return solid._replace(base=window.base)
        return window if isinstance(op, Retypes) else window._replace(axes=None)

    def _sliced(
        self, window: _Window, kept: tuple[int, ...], part: Elements, type: MemRefType | None
    ) -> _Window:
        extent, of = window.extent, self._integers.of
        axes, origin = list(extent.axes), extent.origin
        for at, offset, size, step in zip(kept, *part, strict=True):
            start, _, stride, limit = axes[at]
            if of(step) == ONE:
                axes[at] = Axis(start + of(offset), of(size), stride, limit)
            else:
                origin += (start + of(offset)) * stride
                axes[at] = Axis(ZERO, of(size), stride * of(step), of(size))
        shape, left = list(type.shape if type else ()), []
        for at, size in zip(kept, part.sizes, strict=True):
            if shape and shape[0] == (size if isinstance(size, int) else DYNAMIC):
                shape.pop(0)
                left.append(at)
        sliced = Extent(extent.memory, origin, axes, extent.width)
        return _Window(sliced, window.base, None if shape else tuple(left))


def _row_major(sizes: Sequence[Symbolic]) -> list[Symbolic]:
    strides = [ONE]
    for size in reversed(sizes):
        strides.append(strides[-1] * size)
    return strides[-2::-1] if sizes else []


def _laid_out(
    memory: Memory | None,
    base: Symbolic,
    offset: Symbolic,
    sizes: Sequence[Symbolic],
    strides: Sequence[Symbolic],
    bits: int,
) -> _Window:
    width = -(-bits // 8)
    axes = [Axis(ZERO, n, stride * width, n) for n, stride in zip(sizes, strides, strict=True)]
    if bits % 8:  # Packed elements share bytes, so no part of them is told from the rest.
        end = Extent(memory, offset, axes, 1).end
        return _Window(span(memory, base, (end * bits).ceildiv(8)), base)
    return _Window(
        Extent(memory, base + offset * width, axes, width), base, tuple(range(len(axes)))
    )


def _loosened(window: _Window) -> _Window:
    """All that it can be in any iteration."""
    extent = window.extent
    low, high = extent.first.low, extent.end.high
    if extent.memory is None or extent.memory.root or low == -inf or high == inf:
        return _Window(span(extent.memory, unknown(), unknown()))
    return _Window(span(extent.memory, number(int(low)), number(int(high - low))))


def _merged(options: Sequence[list[_Window]], pick: Callable[..., Symbolic]) -> list[_Window]:
    """One window whose numbers are picked from theirs, if they are alike. Else all of them."""
    windows = list({id(window): window for option in options for window in option}.values())
    kinds = {(w.extent.memory, w.extent.width, len(w.extent.axes), w.axes) for w in windows}
    if len(kinds) > 1 or len(windows) == 1 or any(len(option) > 1 for option in options):
        return windows
    chosen = [option[0] for option in options]
    origin, *rest = map(pick, *[each.extent.numbers for each in chosen])
    if origin.weight > _HEAVIEST:
        return [_loosened(window) for window in windows]
    bases = [each.base for each in chosen if each.base is not None]
    axes = [Axis(*rest[at : at + 4]) for at in range(0, len(rest), 4)]
    extent = Extent(chosen[0].extent.memory, origin, axes, chosen[0].extent.width)
    return [_Window(extent, pick(*bases) if len(bases) == len(chosen) else None, chosen[0].axes)]


def sources_of(value: Value) -> list[Value]:
    """What a select or control flow may hand to it."""
    op = value.op or value.block.parent
    if not isinstance(op, Forwarder) or isinstance(op, Call):
        return []
    return [source for source, target in op.handovers() if target is value]


def _cycle(loop: For | While, value: Value) -> list[Value] | None:
    """The buffers that a carried value is in turn, if the loop only moves them around."""
    places: dict[Value, int] = {each: at for at, each in enumerate(loop.carried)}
    visited: list[int] = []
    while True:
        if isinstance(loop, While) and value.op is None and value.block is loop.after.entry:
            value = loop.test.values[value.index]
        if (at := places.get(value)) is None:
            return None
        if at in visited:
            return [loop.inits[each] for each in visited] if at == visited[0] else None
        visited.append(at)
        value = loop.yielded[at]
