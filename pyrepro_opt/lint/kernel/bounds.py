"""How far each access stays inside the memrefs that it goes through."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import chain, islice, product
from typing import NamedTuple

from pyrepro_opt.analysis.kernel.footprints import roots_of, sources_of
from pyrepro_opt.analysis.kernel.paths import Paths
from pyrepro_opt.analysis.kernel.places import SUB_BLOCK, Seat
from pyrepro_opt.analysis.kernel.program import Body, Step
from pyrepro_opt.analysis.kernel.whole import (
    Kernel,
    Touch,
    facts_within,
    guards_around,
)
from pyrepro_opt.analysis.kernel.witness.scenarios import growing, scenarios
from pyrepro_opt.analysis.kernel.witness.world import Lost, World
from pyrepro_opt.analysis.numbers.prover import is_nonnegative
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic, maximum, minimum, unknown
from pyrepro_opt.dialects.hivm.machine import GLOBAL, space_of
from pyrepro_opt.dialects.hivm.scalar import PointerCast
from pyrepro_opt.dialects.memref.views import Subview
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.ir.effects import Elements, Part, Somewhere, view_of
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, MemRefType
from pyrepro_opt.lint.kernel.plays import Check, Failure

_CORNERS, _INPUTS_FOR_CORNERS = 256, 24
_FIRST_ITERATIONS = 9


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

    @property
    def check(self) -> Check:
        return Check(self.step, (self.first, self.end, self.limit, *self.sizes), _stays_inside)


def _stays_inside(first: int, end: int, limit: int, *sizes: int) -> bool:
    return (first >= 0 and end <= limit) or min(sizes, default=1) <= 0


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
    if (not is_by_index and touch.is_exact) or isinstance(touch.part, Somewhere):
        yield from _in_root(kernel, step, touch)
    for root in roots_of(touch.buffer):
        if isinstance(root.op, PointerCast) and space_of(root.type) == GLOBAL:
            # Nothing says which allocation a raw address lies in.
            yield Reach(step, touch, root, None, unknown(), unknown(), unknown(), ())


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


def overrun(kernel: Kernel, reach: Reach) -> Failure | None:
    """Values at which the access leaves its memref. It tries the ends of each loop."""
    guards, depth = guards_around(reach.step.body), len(reach.step.body.loops)
    for scenario in chain(islice(scenarios([kernel]), _INPUTS_FOR_CORNERS), growing()):
        for seat in [Seat(kernel.place.grid(1), 0, sub) for sub in range(kernel.sub_blocks)]:
            world = World(kernel, scenario, seat)
            corners = sorted(
                product((0, -1, 1, 2, 3), repeat=min(depth, 4)), key=lambda c: sum(map(abs, c))
            )
            for corner in corners[:_CORNERS]:
                try:
                    iterations = _enter(kernel, world, reach, corner + (0,) * (depth - 4))
                    if iterations is None or not all(g and world.value(g) for g in guards[::-1]):
                        continue
                    values = [world.value(each) for each in reach.check.numbers]
                    if not reach.check.test(*values):
                        return Failure(values, iterations, seat, scenario.arguments)
                except Lost:
                    continue
        if not scenario.was_asked:
            break
    return None


def always_overruns(kernel: Kernel, reach: Reach) -> bool:
    """Whether the first core leaves the memref for every input, at an end of each of its loops."""
    guards, integers = guards_around(reach.step.body), kernel.integers
    loops = [each.op for each in reach.step.body.loops]
    if None in guards or not all(isinstance(each, For) for each in loops):
        return False
    for at_ends in islice(product((False, True), repeat=len(loops)), _CORNERS):
        values: dict[Atom, Symbolic | int] = {
            atom: 0 for each in (*kernel.place.ids, SUB_BLOCK) for atom in each.unknowns
        }
        for loop, is_last in zip(loops, at_ends, strict=True):
            if isinstance(loop, For) and (counter := integers.iteration(loop).atom):
                values[counter] = integers.trip_count(loop).substitute(values) - 1 if is_last else 0
        first, margin = (each.substitute(values) for each in (reach.first, reach.limit - reach.end))
        needed = [each for each in (*guards, *reach.sizes) if each]
        if min(first.high, margin.high) < 0 and all(e.substitute(values).low > 0 for e in needed):
            return True
    return False


def _enter(
    kernel: Kernel, world: World, reach: Reach, corner: tuple[int, ...]
) -> tuple[int, ...] | None:
    """Goes to those iterations, where -1 is the last, if the loops have them."""
    iterations = []
    for loop, wanted in zip(reach.step.body.loops, corner, strict=True):
        if isinstance(loop.op, For):
            trips = world.value(kernel.integers.trip_count(loop.op))
        else:  # Only its own test can tell how far it goes.
            trips, test = 0, loop.bodies[-1].guard
            while test and trips < _FIRST_ITERATIONS:
                world.enter(loop.op, trips)
                if not world.value(test):
                    break
                trips += 1
        if not -trips <= wanted < trips:
            return None
        iterations.append(wanted % trips)
        world.enter(loop.op, iterations[-1])
    return tuple(iterations)


def always_runs(kernel: Kernel, op: Op) -> bool:
    around = [each for each in op.ancestors() if kernel.function in each.ancestors()]
    return all(isinstance(e, For) and kernel.integers.trip_count(e).low > 0 for e in around)
