"""Which steps touch the same bytes, with at least one of them writing."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from math import inf

from pyrepro_opt.analysis.kernel.extents import Extent, Memory, later_unknowns, may_meet
from pyrepro_opt.analysis.kernel.paths import Facts, settings
from pyrepro_opt.analysis.kernel.program import BIT, Compound, Program, Step, StepAccess
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic
from pyrepro_opt.dialects.hivm.machine import GLOBAL
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.ir.tuples import NamedTuple

__all__ = ["Conflicts", "Masks"]


class Masks(NamedTuple):
    """A quick bound on a step. A bit is a stretch of memory in which no extent starts or ends."""

    reads: int
    writes: int
    surely_touches: int = 0
    surely_writes: int = 0


class Conflicts:
    def __init__(self, program: Program) -> None:
        self._integers = program.integers
        self._selectors: dict[Extent, tuple[Atom, ...]] = {}
        self._cases: dict[tuple[Extent, tuple[int | None, ...]], Extent] = {}
        self._settled: dict[tuple[Extent, Facts], Extent] = {}
        self._later: dict[tuple[Extent, Compound, int | None], tuple[Extent, list[Symbolic]]] = {}
        self._meetings: dict[tuple[Extent, Extent, Compound | None, int | None], bool] = {}
        extents = {access.extent: None for step in program.steps for access in step.accesses}
        self._written = {a.extent.memory for s in program.steps for a in s.accesses if a.writes}
        self._written.add(None)
        self._bits = self._stretches(list(extents))
        self.masks = {
            step: self.masks_of(step.accesses, _stands_alone(step)) for step in program.steps
        }
        self._so_far = _running_totals(program.steps, self.masks)

    def selectors(self, extent: Extent) -> tuple[Atom, ...]:
        """Those that decide where the extent lies."""
        if extent not in self._selectors:
            found = tuple({each: None for number in extent.numbers for each in number.selectors})
            self._selectors[extent] = found if settings(found) != [{}] else ()
        return self._selectors[extent]

    def groups(
        self, accesses: Sequence[StepAccess]
    ) -> list[tuple[Sequence[StepAccess], tuple[Atom, ...]]]:
        """Accesses with their selectors: all together, unless that makes too many cases."""
        # What reads a memory that nothing writes meets nothing, in whichever case.
        written = [a for a in accesses if a.writes or a.extent.memory in self._written]
        together = tuple({each: None for a in written for each in self.selectors(a.extent)})
        if not together or settings(together) != [{}]:
            return [(accesses, together)]
        return [([access], self.selectors(access.extent)) for access in accesses]

    def settled(self, extent: Extent, facts: Facts) -> Extent:
        key = extent, facts
        if key not in self._settled:
            self._settled[key] = self.case(extent, facts.values)
        return self._settled[key]

    def case(self, extent: Extent, values: dict[Atom, int]) -> Extent:
        selectors = self.selectors(extent)
        key = extent, tuple([values.get(each) for each in selectors])
        if key not in self._cases:
            self._cases[key] = extent.substitute({s: values[s] for s in selectors if s in values})
        return self._cases[key]

    def meet(
        self, earlier: Extent, later: Extent, loop: Compound | None, distance: int | None = None
    ) -> bool:
        """Whether they may overlap in one iteration of all loops, or in two of `loop`.

        Those are any number of iterations apart, unless a `distance` is given.
        """
        loop = None if later.is_fixed else loop
        key = earlier, later, loop, distance
        if key not in self._meetings:
            later, limits = self._moved(later, loop, distance)
            self._meetings[key] = may_meet(earlier, later, [*self._limits(earlier), *limits])
        return self._meetings[key]

    def _moved(
        self, extent: Extent, loop: Compound | None, distance: int | None
    ) -> tuple[Extent, list[Symbolic]]:
        """The extent and its limits, in a later iteration of the loop if there is one."""
        if loop is None:
            return extent, self._limits(extent)
        if (key := (extent, loop, distance)) not in self._later:
            limits, iteration = self._limits(extent), self._integers.iteration(loop.op)
            change = later_unknowns([*extent.numbers, *limits], loop.op, iteration, distance)
            self._later[key] = extent.substitute(change), [n.substitute(change) for n in limits]
        return self._later[key]

    def _limits(self, extent: Extent) -> list[Symbolic]:
        """What the loops that move a tile through global memory say of it, as numbers >= 0."""
        if extent.is_fixed or not extent.memory or extent.memory.space != GLOBAL:
            return []
        loops = {each.subject: None for number in extent.numbers for each in number.unknowns}
        counted = [each for each in loops if isinstance(each, For) and not each.is_unsigned]
        steps = [self._integers.of(each.step) - 1 for each in counted]
        return steps + self._integers.iterations_left(extent.numbers)

    def clashes(self, earlier: StepAccess, later: StepAccess) -> bool:
        """False if their bounds alone keep them apart."""
        bits = self._bits
        return (earlier.writes or later.writes) and bool(bits[earlier.extent] & bits[later.extent])

    def masks_of(self, accesses: Iterable[StepAccess], is_sure: bool = False) -> Masks:
        reads = writes = surely_touches = surely_writes = 0
        for _, extent, is_write in accesses:
            bits = self._bits[extent]
            sure = bits if is_sure and extent.is_fixed and extent.is_solid else 0
            surely_touches |= sure
            if is_write:
                writes, surely_writes = writes | bits, surely_writes | sure
            else:
                reads |= bits
        return Masks(reads, writes, surely_touches, surely_writes)

    def rivals(self, step: Step, masks: Masks) -> int:
        """The pipes with a step that can run before this one, and may conflict with the masks."""
        touched, pipes = masks.reads | masks.writes, 0
        for bit, (reads, writes) in self._so_far[step].items():
            if writes & touched or reads & masks.writes:
                pipes |= bit
        return pipes

    def _stretches(self, extents: list[Extent]) -> dict[Extent, int]:
        bases = _common_bases(extents)
        bounds = {each: list(self._bounds(each, bases.get(each.memory))) for each in extents}
        found: dict[Memory | None, set[float]] = {}
        for extent, pairs in bounds.items():
            found.setdefault(extent.memory, set()).update(*pairs)
        cuts = {memory: sorted(points) for memory, points in found.items()}
        starts, total = {}, 0
        for memory, points in cuts.items():
            starts[memory], total = total, total + len(points)
        masks = dict.fromkeys(extents, 0)
        for extent, pairs in bounds.items():
            for pair in pairs:
                low, high = (bisect_left(cuts[extent.memory], each) for each in pair)
                masks[extent] |= (1 << max(high - low, 0)) - 1 << starts[extent.memory] + low
            if extent.memory is None:
                masks[extent] = (1 << total) - 1
        return masks

    def _bounds(self, extent: Extent, base: Symbolic | None) -> Iterator[tuple[float, float]]:
        if base is not None:
            yield (extent.first - base).low, (extent.end - base).high
            return
        for values in settings(self.selectors(extent)):
            case = self.case(extent, values)
            yield (case.first.low, case.end.high) if extent.memory else (-inf, inf)


def _common_bases(extents: list[Extent]) -> dict[Memory | None, Symbolic]:
    """For a memory whose extents all start a constant away from one unknown offset, that offset.

    Counted from there they have tight bounds. It must be the same in every iteration.
    """
    offsets: dict[Memory | None, set[Symbolic]] = {}
    for extent in extents:
        offsets.setdefault(extent.memory, set()).add(extent.first - extent.first.offset)
    return {
        memory: base
        for memory, (base, *others) in offsets.items()
        if memory and not others and base.unknowns and not any(a.loops for a in base.unknowns)
    }


def _stands_alone(step: Step) -> bool:
    """Whether it must come after all that conflicts with it. The phases of one op need not."""
    node, mine = step.head, {access.extent.memory for access in step.accesses}
    while node is not step.tail.next:
        others = node.accesses if isinstance(node, Step) and node.bit != step.bit else ()
        if any(access.extent.memory in mine for access in others):
            return False
        node = node.next
    return True


def _running_totals(
    steps: list[Step], masks: dict[Step, Masks]
) -> dict[Step, dict[int, tuple[int, int]]]:
    """For each step, what each pipe may have read and written before it."""
    totals = dict.fromkeys(BIT.values(), (0, 0))
    found: dict[Step, dict[int, tuple[int, int]]] = {}
    loop = None
    for step in steps:
        outermost = step.body.loops[0] if step.body.loops else None
        if outermost is None or outermost is not loop:
            totals, loop = dict(totals), outermost
        found[step] = totals if loop else dict(totals)  # The steps of a loop share its final total.
        reads, writes = totals[step.bit]
        totals[step.bit] = reads | masks[step].reads, writes | masks[step].writes
    return found
