"""How much memory a call of a command-level function takes, when, and for what.

Ops count in the order of the text, through calls. Each branch and each loop's body counts once.
Time goes in moments: one for each allocation, free, host access and wave of commands.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic
from pyrepro_opt.analysis.stream.occupancy import Buffer, Occupancy, accesses
from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.dialects.stream.types import lifetime_of
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.effects import Allocate, Bytes, Free, Index, View
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, ControlFlow, Function
from pyrepro_opt.ir.op import Op

__all__ = ["Allocation", "Buffer", "MemoryPlan", "Peak", "memory_plan"]

MAX_DEPTH, MAX_CALLS = 64, 20_000
"""Functions that each call the next twice make twice the calls with every one."""

Guess = int | Callable[[Atom], int] | None
"""One value for all unknowns, or one for each."""


@dataclass(eq=False)
class Allocation:
    op: Op
    devices: tuple[str, ...]
    """All that it may be on. The default device has the empty name."""
    lifetime: str
    size: int | None
    """None if it is not known, and then it counts as nothing."""
    start: int
    end: int = -1
    """The moment of its free, or the last moment of all."""
    is_freed: bool = False
    buffers: list[Buffer] = field(default_factory=list)
    """What it holds over time."""


class Peak(NamedTuple):
    size: int
    """The most bytes that are allocated at once."""
    lower_bound: int
    """The most bytes in use at once. No plan with this order of work takes less."""
    moment: int
    """When the allocations of the peak are fullest."""
    allocations: list[Allocation]

    def buffers(self) -> list[Buffer]:
        """Those that are alive at the peak, largest first."""
        held = [buffer for each in self.allocations for buffer in each.buffers]
        alive = [each for each in held if each.start <= self.moment <= each.end]
        return sorted(alive, key=lambda each: -each.size)


class MemoryPlan(NamedTuple):
    allocations: list[Allocation]
    moments: int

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
        return Peak(allocated[moment], min(max(used), allocated[moment]), moment, alive)

    def _load(self, held: Iterable[Allocation | Buffer]) -> list[int]:
        changes: Counter[int] = Counter()
        for each in held:
            changes[each.start] += each.size or 0
            changes[each.end + 1] -= each.size or 0
        return list(accumulate(changes[now] for now in range(self.moments)))


def memory_plan(function: Function, dim: Guess = None) -> MemoryPlan:
    """`dim` stands for each integer that only a run can know, such as an input's dimension."""
    tracer = _Tracer(dim)
    tracer.call(function, (), [])
    last = tracer.now + 1
    for allocation, occupancy in tracer.contents.items():
        allocation.buffers = occupancy.buffers
        if not allocation.is_freed:
            allocation.end = last
            for buffer in occupancy.remaining():
                buffer.end = last
    return MemoryPlan(list(tracer.contents), last + 1)


class _Where(NamedTuple):
    allocation: Allocation
    offset: int | None


class _Tracer:
    def __init__(self, dim: Guess) -> None:
        self.dim = dim
        self.now = 0
        self.contents: dict[Allocation, Occupancy] = {}
        self.places: dict[Value, list[_Where]] = {}
        """After control flow, a resource may be in one of several."""
        self.active: list[Function] = []
        self.calls = 0
        self.integers = Integers()

    def call(
        self, function: Function, arguments: Sequence[Value], results: Sequence[Value]
    ) -> None:
        if function.is_external or function in self.active:
            return
        parameters = function.regions[0].entry.arguments if arguments else ()
        outer = self.integers
        given: dict[Value, Symbolic] = dict(zip(parameters, map(outer.of, arguments), strict=True))
        self.integers = Integers(given.get)
        self.active.append(function)
        self._forward(arguments, parameters)
        self._regions(function)
        for end in function.returns() if results else ():
            self._forward(end.operands, results)
        self.active.pop()
        self.integers = outer

    def _regions(self, holder: Op) -> None:
        edges = list(holder.edges()) if isinstance(holder, ControlFlow) else []
        for op in [op for region in holder.regions for block in region.blocks for op in block.ops]:
            if isinstance(op, StreamOp | OptimizationBarrier):
                self._apply(op)
            elif isinstance(op, Call) and (callee := op.target()):
                self._count(op)
                self.call(callee, op.call_arguments, op.results)
            else:
                for edge in op.edges() if isinstance(op, ControlFlow) else edges:
                    if edge.op is op:
                        self._forward(edge.sources, edge.targets)
                self._regions(op)

    def _count(self, call: Op) -> None:
        self.calls += 1
        if len(self.active) >= MAX_DEPTH:
            raise call.error(f"is deeper among calls than a memory plan's limit of {MAX_DEPTH}")
        if self.calls > MAX_CALLS:
            raise call.error(f"makes more calls than a memory plan's limit of {MAX_CALLS}")

    def _forward(self, sources: Sequence[Value], targets: Sequence[Value]) -> None:
        for source, target in zip(sources, targets, strict=True):
            if source in self.places:
                known = self.places.get(target, [])
                self.places[target] = list(dict.fromkeys(known + self.places[source]))

    def _apply(self, op: Op) -> None:
        for effect in op.effects():
            if isinstance(effect, Allocate) and (lifetime := lifetime_of(effect.buffer)):
                self.now += 1
                size = None if effect.size is None else self._evaluate(effect.size)
                devices = getattr(effect.on, "devices", ("",))
                allocation = Allocation(op, devices, lifetime, size, self.now)
                self.contents[allocation] = Occupancy()
                self.places[effect.buffer] = [_Where(allocation, 0)]
            elif isinstance(effect, View):
                by = self._evaluate(effect.part.offset) if isinstance(effect.part, Bytes) else 0
                sources = self.places.get(effect.source, [])
                self.places[effect.result] = [_moved(each, by) for each in sources]
            elif isinstance(effect, Free):
                self.now += 1
                for allocation, _ in self.places.get(effect.buffer, ()):
                    allocation.end, allocation.is_freed = self.now, True
        self._waves(op)

    def _waves(self, op: Op) -> None:
        if isinstance(op, WorkRegion) and not op.is_concurrent:
            for inner in op.contents():
                self._waves(inner)
            return
        commands = [inner for inner in op.walk() if not inner.regions]
        found = [(each, inner) for inner in commands for each in accesses(inner, self._evaluate)]
        self.now += bool(found)
        for (resource, offset, length, writes), inner in sorted(found, key=lambda x: x[0].writes):
            for where in self.places.get(resource, ()):
                allocation, low = _moved(where, offset)
                size = allocation.size or 0
                low, high = (0, size) if low is None or length is None else (low, low + length)
                if low < high and writes:
                    self.contents[allocation].write(low, high, self.now, inner)
                elif low < high:
                    self.contents[allocation].read(low, high, self.now)

    def _evaluate(self, index: Index) -> int | None:
        value = self.integers.of(index)
        if value.constant is None and self.dim is not None:
            dim = self.dim
            value = value.substitute({a: dim(a) if callable(dim) else dim for a in value.unknowns})
        return value.constant


def _moved(where: _Where, by: int | None) -> _Where:
    return where._replace(offset=None if by is None or where.offset is None else where.offset + by)
