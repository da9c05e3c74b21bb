"""What the initializers leave in memory, where it came from, and how much they take on the way."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.stream.occupancy import Tenant
from pyrepro_opt.analysis.stream.peak import Allocation, MemoryPlan, Place, memory_plan
from pyrepro_opt.dialects.stream.parameter import Fetch, FromParameter, FromParameters
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.dialects.util.buffers import BufferConstant
from pyrepro_opt.dialects.util.globals import Global, GlobalAccess, GlobalLoad, GlobalStore
from pyrepro_opt.ir.attributes import StringAttr
from pyrepro_opt.ir.effects import Bytes
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import with_callees
from pyrepro_opt.ir.op import Op


@dataclass(eq=False)
class Resident:
    """A part of an allocation that a global holds. It takes in the padding after it."""

    allocation: Allocation
    offset: int
    size: int | None
    variable: Global | None
    """None for a weight that is dropped once its copies are made."""
    key: str | None
    """That of the parameter that it was loaded from."""
    kind: Literal["weight", "copy", "computed", "state"] = "weight"
    """A copy is computed from weights: transposed, packed, or moved to another device."""
    sources: list[Resident] = field(default_factory=list)
    """The weights that went into it."""

    @property
    def name(self) -> str:
        return self.key or (f"@{self.variable.sym_name}" if self.variable else "a constant")


class Loading:
    """The initializers of a module, one after the other."""

    def __init__(self, root: Op) -> None:
        self.plans: list[MemoryPlan] = []
        self.held: dict[Global, list[Place]] = {}
        self.peak: int | None = 0
        """With what earlier initializers left. None if a size is not known."""
        self._parts: dict[Allocation, list[Resident]] = {}
        self._holders: Counter[Allocation] = Counter()
        """How many globals hold each."""
        self._bytes = self._unknown_sizes = 0
        functions = list(host_functions(root))
        for initializer in [each for each in functions if not each.symbol_name]:
            before = self.size
            accesses = [
                op for each in with_callees([initializer]) for op in each.walk(GlobalAccess)
            ]
            held = {v: self.held[v] for op in accesses if (v := op.target()) in self.held}
            self.plans.append(plan := memory_plan(initializer, held=held))
            peak = plan.peak()
            is_known = peak.is_known and None not in (before, self.peak)
            self.peak = max(self.peak or 0, (before or 0) + peak.size) if is_known else None
            self._keep(plan)
        in_use = {
            op.target()
            for each in functions
            for op in each.walk(GlobalAccess)
            if each.symbol_name or not isinstance(op, GlobalLoad | GlobalStore)
        }
        self._needed = {
            place.allocation
            for variable, places in self.held.items()
            for place in places
            if variable.is_public or variable in in_use
        }

    @property
    def residents(self) -> list[Resident]:
        return [part for parts in self._parts.values() for part in parts]

    @property
    def size(self) -> int | None:
        """Of all that stays."""
        return None if self._unknown_sizes else self._bytes

    def is_idle(self, resident: Resident) -> bool:
        """Whether nothing but an initializer can get at it, or at anything in its allocation."""
        return resident.allocation not in self._needed

    def weights_read(self, plan: MemoryPlan, command: Op) -> list[Resident]:
        """Those that a command reads, itself or as a copy. The plan was given `held`."""
        found: dict[Resident, None] = {}
        for allocation, low, high in plan.reads.get(command, ()):
            for part in self._within(allocation, low, high):
                found.update(dict.fromkeys([part] if part.kind == "weight" else part.sources))
        return list(found)

    def _within(self, allocation: Allocation, low: int, high: int) -> list[Resident]:
        parts = self._parts.get(allocation, [])
        first = max(bisect_right(parts, low, key=_offset) - 1, 0)
        return parts[first : bisect_right(parts, high - 1, key=_offset)]

    def _keep(self, plan: MemoryPlan) -> None:
        holders: dict[Allocation, dict[int, Global]] = {}
        for variable, places in plan.held.items():
            for allocation, offset in places:
                if not allocation.is_freed:
                    holders.setdefault(allocation, {}).setdefault(offset or 0, variable)
        for allocation in plan.allocations:
            if allocation in holders or allocation.lifetime == "constant":
                self._parts[allocation] = list(_parts_of(allocation, holders.get(allocation, {})))
        self._trace_sources(plan)
        replaced = [place.allocation for each in plan.held for place in self.held.get(each, ())]
        for allocation in [place.allocation for places in plan.held.values() for place in places]:
            self._count(allocation, 1)
        for allocation in replaced:
            self._count(allocation, -1)
        self.held.update(plan.held)
        for allocation in (*plan.allocations, *replaced):
            if not self._holders[allocation]:
                self._parts.pop(allocation, None)

    def _count(self, allocation: Allocation, change: int) -> None:
        was_held = bool(self._holders[allocation])
        self._holders[allocation] += 0 if allocation.is_freed else change
        sign = bool(self._holders[allocation]) - was_held
        self._bytes += sign * (allocation.size or 0)
        self._unknown_sizes += sign * (allocation.size is None)

    def _trace_sources(self, plan: MemoryPlan) -> None:
        """Hands the weights that each command reads on to all that it writes."""
        homes = {buffer: each for each in plan.allocations for buffer in each.buffers}
        uses = [(use, b) for b in homes for use in b.uses if isinstance(use.op.parent, WorkRegion)]
        taken: dict[Op, dict[Resident, None]] = {}
        held: dict[Tenant, dict[Resident, None]] = {buffer: {} for buffer in homes}
        for use, buffer in sorted(uses, key=lambda pair: (pair[0].moment, pair[0].writes)):
            if use.op not in taken:
                taken[use.op] = dict.fromkeys(self.weights_read(plan, use.op))
            if not use.writes:
                taken[use.op] |= held[buffer] if use.is_placed else {}
                continue
            held[buffer] |= taken[use.op]
            home = homes[buffer]
            for part in self._within(home, buffer.offset, buffer.offset + buffer.size):
                # What an earlier tenant was made from is gone with it.
                sources = [*part.sources, *held[buffer]] if buffer.end == home.end else []
                part.sources = [each for each in dict.fromkeys(sources) if each is not part]
                if part.kind != "state":
                    part.kind = "copy" if part.sources else "computed"


def _offset(resident: Resident) -> int:
    return resident.offset


def _parts_of(allocation: Allocation, holders: dict[int, Global]) -> Iterator[Resident]:
    keys = _keys_in(allocation)
    offsets = sorted({*holders, *keys}) or [0]
    variable = holders[min(holders)] if holders else None
    starts, ends = [0, *offsets[1:]], [*offsets[1:], allocation.size]
    for offset, start, end in zip(offsets, starts, ends, strict=True):
        variable = holders.get(offset, variable)
        size = None if end is None else end - start
        resident = Resident(allocation, start, size, variable, keys.get(offset))
        if variable and variable.is_mutable and allocation.lifetime != "constant":
            resident.kind = "state"
        yield resident


def _keys_in(allocation: Allocation) -> dict[int, str]:
    """Those of the parameters that are loaded or read into it, by offset."""
    op, resource, rows = allocation.op, allocation.resource, list[tuple[int | None, Value]]()
    if isinstance(op, FromParameters) and resource:
        rows.append((0, op.source_keys[resource.index]))
    for fetch in dict.fromkeys([each.maker for each in allocation.buffers]):
        if getattr(fetch, "target", None) is resource:
            offsets = [getattr(part.offset, "constant_int", None) for part in _targets(fetch)]
            rows += zip(offsets, _keys(fetch), strict=True)
    texts = [(offset, key.op.value) for offset, key in rows if isinstance(key.op, BufferConstant)]
    return {at: text.value for at, text in texts if at is not None and isinstance(text, StringAttr)}


def _targets(op: Op) -> list[Bytes]:
    return list(op.parts("target")) if isinstance(op, Fetch) else []


def _keys(op: Op) -> list[Value]:
    if isinstance(op, FromParameters):
        return list(op.source_keys)
    return [op.source_key] if isinstance(op, FromParameter) else []
