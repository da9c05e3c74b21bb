"""How much memory a call of a command-level function takes, when, and for what.

Ops count in the order of the text, through calls. Each branch counts once. A loop's body counts
once, and again for each resource that it carries, by when it holds as much as it ever does.
Time goes in moments: one for each allocation, free, host access and wave of commands.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from math import inf

from pyrepro_opt.analysis.memory.dispatches import BindingAccess, DispatchFootprints
from pyrepro_opt.analysis.memory.links import Holder, Link, links_of
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic, minimum, number
from pyrepro_opt.analysis.stream.occupancy import Occupancy, Tenant, Use
from pyrepro_opt.analysis.stream.sizes import Settle, Sizes
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.dialects.stream.resource import ResourceAlloca
from pyrepro_opt.dialects.stream.types import lifetime_of
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.dialects.util.launches import Launcher
from pyrepro_opt.ir.effects import Allocate, Bytes, Free, Read, Write
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import Branch, Call, Function, Loop, with_callees
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

MAX_DEPTH, MAX_CALLS = 64, 20_000
"""Functions that each call the next twice make twice the calls with every one."""


@dataclass(eq=False)
class Allocation:
    op: Op
    resource: Value | None
    """None for what a recursive call allocates."""
    devices: tuple[str, ...]
    """All that it may be on. The default device has the empty name."""
    lifetime: str
    size: int | None
    """None if it is not known."""
    start: int
    end: int = -1
    """The moment of its free, or the last moment of all."""
    is_freed: bool = False
    buffers: list[Tenant] = field(default_factory=list)
    """What it holds over time."""


class Place(NamedTuple):
    allocation: Allocation
    offset: int | None


class Span(NamedTuple):
    allocation: Allocation
    low: int
    high: int


Held = Mapping[Global, list[Place]]
"""Where the resource of each global may be."""


class Peak(NamedTuple):
    size: int
    """The most bytes that are allocated at once, among those whose size is known."""
    lower_bound: int
    """The most bytes in use at once. No plan with this order of work takes less."""
    moment: int
    """When the allocations of the peak are fullest."""
    allocations: list[Allocation]
    is_known: bool
    """Whether all sizes are. If not, the real peak may be any higher."""

    def buffers(self) -> list[Tenant]:
        """Those that are alive at the peak, largest first."""
        held = [buffer for each in self.allocations for buffer in each.buffers]
        alive = [each for each in held if each.start <= self.moment <= each.end]
        return sorted(alive, key=lambda each: -each.size)


class MemoryPlan(NamedTuple):
    allocations: list[Allocation]
    moments: int
    held: Held
    """When the function returns."""
    returned: set[Allocation]
    reads: dict[Op, list[Span]]
    """What each command is known to read, transient memory apart."""

    def pools(self) -> list[tuple[str, str]]:
        """Each device and lifetime that has an allocation."""
        return sorted({(name, each.lifetime) for each in self.allocations for name in each.devices})

    def peak(self, device: str | None = None, lifetime: str | None = None) -> Peak:
        """None stands for all devices, or all lifetimes, together."""
        chosen = [
            each
            for each in self.allocations
            if device in (None, *each.devices) and lifetime in (None, each.lifetime)
        ]
        allocated = self._load(chosen)
        used = self._load([buffer for each in chosen for buffer in each.buffers])
        moment = max(range(self.moments), key=lambda now: (allocated[now], used[now]))
        alive = [each for each in chosen if each.start <= moment <= each.end]
        is_known = all(each.size is not None for each in chosen)
        return Peak(allocated[moment], min(max(used), allocated[moment]), moment, alive, is_known)

    def _load(self, held: Iterable[Allocation | Tenant]) -> list[int]:
        changes: Counter[int] = Counter()
        for each in held:
            changes[each.start] += each.size or 0
            changes[each.end + 1] -= each.size or 0
        return list(accumulate(changes[now] for now in range(self.moments)))


def memory_plan(
    function: Function,
    dim: int | Settle | None = None,
    held: Held | None = None,
    follows_commands: bool = True,
) -> MemoryPlan:
    """`dim` gives the function's integer arguments and its inputs' dimensions: one number for all,
    or one for each. `held` is what earlier functions left in globals, and does not count.
    Without `follows_commands` it is quicker, and knows the allocations but not their buffers."""
    tracer = _Tracer(Sizes(function, dim if callable(dim) else lambda _: dim), follows_commands)
    places = tracer.places
    places.update((held or {}).items())
    tracer.call(function)
    last = tracer.now + 1
    for allocation, occupancy in tracer.contents.items():
        if not allocation.is_freed:
            allocation.end = last
            occupancy.keep_until(last)
        allocation.buffers = occupancy.buffers()
    results = [each for end in function.returns() for each in end.operands]
    return MemoryPlan(
        list(tracer.contents),
        last + 1,
        {name: found for name, found in places.items() if isinstance(name, Global)},
        {place.allocation for each in results for place in places.get(each, ())},
        tracer.reads,
    )


def allocated_sums(function: Function, settle: Settle) -> list[Symbolic] | None:
    """The bytes that are allocated before each free and at the end, so the peak is the largest.

    None if a size depends on more than the unknowns that `settle` gives.
    """
    tracer = _Tracer(Sizes(function, settle), follows_commands=False)
    tracer.call(function)
    changes: list[tuple[float, bool, Symbolic]] = []
    for each in tracer.contents:
        if (size := tracer.formulas.get(each)) is None:
            if each.size is None:
                return None
            size = number(each.size)
        changes += (each.start, False, size), (each.end if each.is_freed else inf, True, size)
    total, sums, has_risen = ZERO, {ZERO: None}, False
    for _, is_free, size in sorted(changes, key=lambda change: change[0]):
        if is_free and has_risen:
            sums[total] = None
        total, has_risen = total - size if is_free else total + size, not is_free
    return list(sums)


class _Access(NamedTuple):
    resource: Value
    offset: int | None
    length: int | None
    writes: bool
    is_placed: bool = True
    margins: tuple[int, int] = (0, 0)
    """How many bytes of the same tensor lie before it and after it."""


class _Tracer:
    def __init__(self, sizes: Sizes, follows_commands: bool = True) -> None:
        self.follows_commands = follows_commands
        self.sizes = sizes
        self.now = 0
        self.contents: dict[Allocation, Occupancy] = {}
        self.places: dict[Holder | None, list[Place]] = {}
        """After control flow, a resource may be in one of several."""
        self.formulas: dict[Allocation, Symbolic | None] = {}
        self.reads: dict[Op, list[Span]] = {}
        self.active: list[Function] = []
        self.calls = 0
        self.footprints = DispatchFootprints()

    def call(self, function: Function) -> None:
        self.active.append(function)
        self._regions(function)
        self.active.pop()

    def _regions(self, holder: Op) -> None:
        start = self.now
        for region in holder.regions:
            seen: dict[Block, tuple[int, int]] = {}
            for place, block in enumerate(region.blocks):
                seen[block] = place, self.now
                self._block(block)
                edges = block.last.edges() if isinstance(block.last, Branch) else ()
                for edge, target in zip(edges, block.successors, strict=False):
                    if target in seen:
                        first, since = seen[target]
                        self._repeat(
                            region.blocks[first : place + 1], edge.sources, edge.targets, since
                        )
        if isinstance(holder, Loop):
            blocks = [block for region in holder.regions for block in region.blocks]
            self._repeat(blocks, holder.yielded, holder.carried, start)

    def _repeat(
        self, body: Sequence[Block], ends: Sequence[Value], starts: Sequence[Value], since: int
    ) -> None:
        """Goes round a loop again, if it hands on what it has allocated `since` a moment."""
        pairs = [(end, start) for end, start in zip(ends, starts, strict=True) if lifetime_of(end)]
        handed_on = [each for end, _ in pairs for each in self._own(end)]
        for _ in pairs if any(each.start > since for each in handed_on) else ():
            self._count(body[-1].terminator)
            self.places.update({start: self.places.get(end, []) for end, start in pairs})
            for block in body:
                self._block(block)

    def _own(self, resource: Value) -> list[Allocation]:
        """Those of this call that it may lie in."""
        return [each for each, _ in self.places.get(resource, ()) if each in self.contents]

    def _block(self, block: Block) -> None:
        for op in block.ops:
            links = [link for link in links_of(op) if link.source and link.target]
            if not isinstance(op, Branch):  # Only a block gathers what several ops hand to it.
                self.places.update(
                    {link.target: [] for link in links if link.target in self.places}
                )
            self._follow([link for link in links if link.source in op.operands or not op.operands])
            if isinstance(op, Call) and (callee := op.defined_target()):
                if callee not in self.active:
                    self._count(op)
                    with self.sizes.calling(op, callee):
                        self.call(callee)
                    self._follow(links)
                elif any(each.walk(ResourceAlloca) for each in with_callees([callee])):
                    self.now += 1  # Only a run knows how deep the recursion goes.
                    unknown = Allocation(op, None, ("",), "transient", None, self.now)
                    self.contents[unknown] = Occupancy()
            elif op.regions and not isinstance(op, WorkRegion):
                self._regions(op)
                self._follow(links)
            else:
                self._apply(op)

    def _count(self, call: Op) -> None:
        self.calls += 1
        if len(self.active) >= MAX_DEPTH:
            raise call.error(f"is deeper among calls than a memory plan's limit of {MAX_DEPTH}")
        if self.calls > MAX_CALLS:
            raise call.error(f"makes more calls than a memory plan's limit of {MAX_CALLS}")

    def _follow(self, links: Sequence[Link]) -> None:
        for source, target, _, _, part in links:
            if source in self.places:
                by = self.sizes.exactly(part.offset) if isinstance(part, Bytes) else 0
                moved = [_moved(each, by) for each in self.places[source]]
                self.places[target] = list(dict.fromkeys([*self.places.get(target, ()), *moved]))

    def _apply(self, op: Op) -> None:
        for effect in op.effects():
            if isinstance(effect, Allocate) and (lifetime := lifetime_of(effect.buffer)):
                self.now += 1
                size = None if effect.size is None else self.sizes.at_most(effect.size)
                devices = getattr(effect.on, "devices", ("",))
                allocation = Allocation(op, effect.buffer, devices, lifetime, size, self.now)
                if effect.size is not None:
                    self.formulas[allocation] = self.sizes.formula(effect.size)
                self.contents[allocation] = Occupancy()
                self.places[effect.buffer] = [Place(allocation, 0)]
            elif isinstance(effect, Free) and (freed := self._own(effect.buffer)):
                self.now += 1
                for allocation in freed:
                    allocation.end, allocation.is_freed = self.now, True
        if self.follows_commands:
            self._waves(op)

    def _waves(self, op: Op) -> None:
        if isinstance(op, WorkRegion) and not op.is_concurrent:
            for inner in op.contents():
                self._waves(inner)
            return
        commands = [inner for inner in op.walk() if not inner.regions]
        found = [(each, inner) for inner in commands for each in self._accesses(inner)]
        self.now += bool(found)
        for access, inner in sorted(found, key=lambda pair: pair[0].writes):
            for place in self.places.get(access.resource, ()):
                self._touch(_moved(place, access.offset), access, inner)

    def _touch(self, place: Place, access: _Access, op: Op) -> None:
        (allocation, low), (before, after) = place, access.margins
        if low is None or access.length is None:
            low, high, is_placed, before, after = 0, allocation.size or 0, False, 0, 0
        else:
            high, is_placed = low + access.length, access.is_placed
        if low >= high:
            return
        use = Use(self.now, op, access.writes, is_placed)
        if is_placed and not access.writes and allocation.lifetime != "transient":
            self.reads.setdefault(op, []).append(Span(allocation, low, high))
        if (occupancy := self.contents.get(allocation)) and access.writes:
            occupancy.write(low, high, use, range(low - before, high + after))
        elif occupancy:
            occupancy.read(low, high, use)

    def _accesses(self, op: Op) -> Iterator[_Access]:
        of = self.sizes.integers.of
        if isinstance(op, Launcher):
            footprint = self.footprints.of(op, of)
            declared = {(isinstance(each, Write), *each[:2]) for each in op.effects()}
            for (resource, part), accesses in zip(op.bound_ranges(), footprint, strict=True):
                for each in accesses:
                    if (each.writes, resource, part) in declared:
                        yield _bound(resource, of(part.offset), of(part.length or 0), each)
            return
        for effect in op.effects():
            if isinstance(effect, Read | Write) and isinstance(effect.buffer, Value):
                offset, size = effect.part if isinstance(effect.part, Bytes) else Bytes()
                known = None if size is None else of(size).constant
                yield _Access(effect.buffer, of(offset).constant, known, isinstance(effect, Write))


def _bound(resource: Value, offset: Symbolic, size: Symbolic, access: BindingAccess) -> _Access:
    """An access to the binding that has `size` bytes of the resource from `offset` on."""
    start, end = access.start, access.end or size
    first, last = access.tensor or (start, end)
    margins = [max(each.constant or 0, 0) for each in (start - first, minimum(last, size) - end)]
    is_empty = any(each.high < 1 for each in access.counts)
    return _Access(
        resource,
        (offset + start).constant,
        0 if is_empty else (end - start).constant,
        access.writes,
        access.end is not None,
        (margins[0], margins[1]),
    )


def _moved(place: Place, by: int | None) -> Place:
    return place._replace(offset=None if by is None or place.offset is None else place.offset + by)
