"""The slices and numbers that a dispatch is given, on each path that leads to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from math import gcd

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.memory.links import is_fresh
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic, equal, unknown
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.timeline.explore import analyse
from pyrepro_opt.analysis.timeline.spans import ByteRange, Truth, overlap
from pyrepro_opt.analysis.timeline.state import State
from pyrepro_opt.dialects.stream.cmd import CmdDispatch
from pyrepro_opt.dialects.stream.resource import ResourcePack
from pyrepro_opt.dialects.stream.types import RESOURCE, is_resource
from pyrepro_opt.dialects.util.globals import Global, GlobalLoad, GlobalStore
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import is_public
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple


class BoundRange(NamedTuple):
    root: int
    """Numbers the allocations of one launch."""
    origin: Value
    """The first value to name the allocation."""
    span: ByteRange
    is_traced: bool = True
    """If not, `origin` may itself be any part of any allocation."""

    def overlaps(self, other: BoundRange) -> Truth:
        if self.root != other.root:
            return Truth.NO if self.is_traced and other.is_traced else Truth.MAYBE
        return overlap(self.span, other.span)

    def equals(self, other: BoundRange) -> Truth:
        if self.root != other.root:
            return self.overlaps(other)
        ours, theirs = self.span, other.span
        if ours == theirs:
            return Truth.YES
        if ours.is_far_from(theirs):
            return Truth.NO
        differs = ZERO in (equal(ours.start, theirs.start), equal(ours.end, theirs.end))
        differs = differs or equal(ours.end - ours.start, theirs.end - theirs.start) == ZERO
        return Truth.NO if differs or overlap(ours, theirs) is Truth.NO else Truth.MAYBE


class Launch(NamedTuple):
    slices: tuple[BoundRange, ...]
    uniforms: tuple[Symbolic, ...]
    workload: tuple[Symbolic, ...]


class _Located(NamedTuple):
    """Where a resource lies."""

    allocation: object
    origin: Value
    offset: Symbolic
    is_traced: bool = True


class LaunchTable:
    """Collects each dispatch's launches while `timeline.explore.analyse` walks over a program.

    Pass `watch` to that walk. It is called at each dispatch and each store to a global, on every
    path, with what the walk knows there of buffers and numbers.
    """

    def __init__(self, root: Op) -> None:
        self.launches: dict[CmdDispatch, dict[Launch, None]] = defaultdict(dict)
        self._stored: dict[Global | None, dict[tuple[Value, Symbolic], None]] = defaultdict(dict)
        self._skews: dict[Global | None, Symbolic] = {}
        # The walk gives a pack's slices made-up offsets, which keep them apart and no more.
        self._is_laid_out = not any(each.walk(ResourcePack) for each in host_functions(root))

    @classmethod
    def of_all_paths(cls, root: Op) -> LaunchTable:
        """Every dispatch has launches that cover all of its runs, however little they say."""
        found, integers = cls(root), Integers()
        aliases = cache(lambda: Aliases(root, RESOURCE.accepts))

        def locate(value: Value) -> _Located:
            """For where the timeline has not been. It follows views, but no control flow."""
            base, offsets = aliases().base(value)
            return _Located(base, base, sum(map(integers.of, offsets), ZERO), is_fresh(base))

        gaps = analyse(root, watch=found.watch).gaps
        for function in host_functions(root):
            has_unseen_callers = gaps and function.symbol_name and not is_public(function)
            is_doubtful = function in gaps or has_unseen_callers or not found._is_laid_out
            for op in function.walk():
                if isinstance(op, CmdDispatch) and (is_doubtful or op not in found.launches):
                    places = [locate(each) for each in op.resources]
                    found.launches[op] = {_launch(op, places, integers.of): None}
                elif isinstance(op, GlobalStore) and is_doubtful and is_resource(op.value):
                    _, origin, offset, is_traced = locate(op.value)
                    found._stored[op.target()][origin, offset if is_traced else unknown()] = None
        return found

    def watch(self, op: Op, state: State) -> None:
        if isinstance(op, CmdDispatch) and self._is_laid_out:
            refs = [state.refs[each] for each in op.resources]
            settled = state.numbers.settled
            places = [_Located(r.buffer, r.buffer.origin, settled(r.offset)) for r in refs]
            self.launches[op][_launch(op, places, state.numbers.of)] = None
        elif isinstance(op, GlobalStore) and (ref := state.refs.get(op.value)):
            self._stored[op.target()][ref.buffer.origin, ref.offset] = None

    def address(self, slice: BoundRange) -> Symbolic:
        """Its distance from the aligned start of an allocation."""
        return (self._skew(slice.origin) if slice.is_traced else unknown()) + slice.span.start

    def _skew(self, origin: Value) -> Symbolic:
        """The walk takes a global's resource for an allocation, but it may be a part of one."""
        if not isinstance(origin.op, GlobalLoad):
            return ZERO
        if (variable := origin.op.target()) not in self._skews:
            feeding = closure([variable], self._copied_into)
            offsets = [offset for each in feeding for _, offset in self._stored[each]]
            if len(offsets) == 1 and not self._copied_into(variable) and not offsets[0].unknowns:
                self._skews[variable] = offsets[0]
            else:
                divisor = gcd(*[each.divisor for each in offsets])
                self._skews[variable] = unknown(divisor=divisor) if divisor else ZERO
        return self._skews[variable]

    def _copied_into(self, variable: Global | None) -> list[Global | None]:
        makers = [origin.op for origin, _ in self._stored[variable]]
        return [each.target() for each in makers if isinstance(each, GlobalLoad)]


def _launch(op: CmdDispatch, places: Sequence[_Located], of: Callable[[Value], Symbolic]) -> Launch:
    roots: dict[object, int] = {}
    slices = []
    for place, binding in zip(places, op.bindings(), strict=True):
        start = place.offset + of(binding.offset)
        root = roots.setdefault(place.allocation, len(roots))
        span = ByteRange(start, start + of(binding.length))
        slices.append(BoundRange(root, place.origin, span, place.is_traced))
    return Launch(tuple(slices), tuple(map(of, op.uniform_operands)), tuple(map(of, op.workload)))
