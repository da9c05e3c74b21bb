"""How far each access stays inside the memrefs that it goes through."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from pyrepro_opt.analysis.kernel.footprints import roots_of, sources_of
from pyrepro_opt.analysis.kernel.paths import Paths
from pyrepro_opt.analysis.kernel.program import Body, Step
from pyrepro_opt.analysis.kernel.whole import Kernel, Touch
from pyrepro_opt.analysis.numbers.prover import is_nonnegative
from pyrepro_opt.analysis.numbers.symbolic import Symbolic, maximum, minimum
from pyrepro_opt.dialects.memref.views import Subview
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.ir.effects import Elements, Part, view_of
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.types import DYNAMIC, MemRefType

__all__ = ["Reach", "facts_within", "guards_around", "unproved_reaches"]


class Reach(NamedTuple):
    """An access uses `first` up to `end` of `limit`, unless one of its `sizes` is 0."""

    step: Step
    touch: Touch
    within: Value
    axis: int | None
    """The numbers are indices along this axis of `within`, or without one its bytes."""
    first: Symbolic
    end: Symbolic
    limit: Symbolic
    sizes: tuple[Symbolic, ...]


def unproved_reaches(kernel: Kernel, paths: Paths) -> Iterator[Reach]:
    @cache
    def holds(margin: Symbolic, body: Body, sizes: tuple[Symbolic, ...]) -> bool:
        given = [*facts_within(kernel, body), *[size - 1 for size in sizes]]
        return all(
            is_nonnegative(margin.substitute(case.values), given)
            for facts in paths.within(body)
            for case in facts.cases(margin.selectors)
        )

    for step, touches in kernel.touches.items():
        for reach in [each for touch in touches for each in _reaches(kernel, step, touch)]:
            margins = [each for each in (reach.first, reach.limit - reach.end) if each.low < 0]
            if not all(holds(each, step.body, reach.sizes) for each in margins):
                yield reach


def guards_around(body: Body) -> list[Symbolic | None]:
    """Each is 1 while the body runs. None stands for a condition that is not known."""
    guards = []
    while body.owner:
        guards.append(body.guard)
        body = body.owner.body
    return guards


def _reaches(kernel: Kernel, step: Step, touch: Touch) -> Iterator[Reach]:
    of, is_by_index = kernel.integers.of, True
    pending: list[tuple[Value, Part]] = [(touch.buffer, touch.part)]
    for buffer, part in pending:
        if isinstance(part, Elements) and isinstance(buffer.type, MemRefType):
            sizes = tuple(map(of, part.sizes))
            for axis, limit in enumerate(buffer.type.shape):
                start = of(part.offsets[axis])
                last = start + (sizes[axis] - 1) * (stride := of(part.strides[axis]))
                ends = (
                    (start, last)
                    if stride.low >= 0
                    else (minimum(start, last), maximum(start, last))
                )
                # A view's size bounds its elements. Its subviews need only stay in the root.
                is_element_of_view = buffer is touch.buffer and isinstance(buffer.op, Subview)
                if limit == DYNAMIC and not kernel.is_argument(buffer):
                    is_by_index = False
                    if not is_element_of_view:
                        continue
                size = kernel.size_of(buffer, axis)
                if kernel.is_argument(buffer) or not (size.atom and size.atom.subject is buffer):
                    yield Reach(step, touch, buffer, axis, ends[0], ends[1] + 1, size, sizes)
        elif part:
            is_by_index = False
        view = view_of(buffer)
        inner = [(view.source, view.part)] if view else [(s, None) for s in sources_of(buffer)]
        pending += [each for each in inner if each not in pending]
    if not is_by_index and touch.is_exact:
        yield from _in_root(kernel, step, touch)


def _in_root(kernel: Kernel, step: Step, touch: Touch) -> Iterator[Reach]:
    roots = roots_of(touch.buffer)
    for root in roots:
        (whole,) = kernel.footprints.of(root)
        for extent in touch.extents:
            if (
                whole.memory
                and extent.memory == whole.memory
                and (whole.memory.root or len(roots) == 1)
            ):
                numbers = [each - whole.first for each in (extent.first, extent.end, whole.end)]
                sizes = tuple([axis.size for axis in extent.axes])
                yield Reach(step, touch, root, None, numbers[0], numbers[1], numbers[2], sizes)


def facts_within(kernel: Kernel, body: Body) -> list[Symbolic]:
    """Numbers that are not negative while the body runs."""
    of, loops = kernel.integers.of, [each.op for each in body.loops]
    counted = [each for each in loops if isinstance(each, For) and not each.is_unsigned]
    found = [of(loop.upper) - of(loop.counter) - 1 for loop in counted]
    return found + [guard - 1 for guard in guards_around(body) if guard is not None]
