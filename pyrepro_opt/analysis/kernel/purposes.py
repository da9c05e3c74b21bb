"""What each flag and barrier of a kernel is for."""

from __future__ import annotations

from math import inf
from typing import Literal

from pyrepro_opt.analysis.kernel.hazards import Hazard, Hazards
from pyrepro_opt.analysis.kernel.paths import settings
from pyrepro_opt.analysis.kernel.program import BarrierNode, Event, Program, Step
from pyrepro_opt.analysis.numbers.symbolic import Symbolic
from pyrepro_opt.dialects.hacc import is_entry
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

__all__ = ["Purpose", "Shared", "purposes", "shared_bytes"]


class Purpose(NamedTuple):
    """What would go wrong without the sync of one op, if all other sync stayed."""

    op: Op
    nodes: list[Event | BarrierNode]
    hazards: list[Hazard]
    drained: list[Step]
    """Work that could outlast the kernel."""
    served: list[Op]
    """The ops that use its flag inside themselves."""
    partners: list[Op]
    """The waits of a set, and the sets of a wait."""
    balances: bool = False
    """Whether it only takes turns with sync that is needed."""

    @property
    def verdict(self) -> Literal["orders", "drains", "serves", "balances", "nothing"]:
        if self.hazards or self.drained:
            return "orders" if self.hazards else "drains"
        return "serves" if self.served else "balances" if self.balances else "nothing"


class Shared(NamedTuple):
    """The bytes that both ops of a hazard touch, in one iteration or another."""

    ranges: list[tuple[float, float]]
    """An end may be infinite."""
    is_exact: bool
    """If not, the ranges are only a bound."""


def purposes(hazards: Hazards) -> list[Purpose]:
    nodes: dict[Op, list[Event | BarrierNode]] = {}
    for node in hazards.program.nodes:
        if isinstance(node, Event | BarrierNode) and node.op:
            nodes.setdefault(node.op, []).append(node)
    ordered, partners = hazards.ordered_by(), _partners(hazards)
    drained = _drained(hazards, {op: own for op, own in nodes.items() if not ordered[op]})
    inner = _inner_flags(hazards.program)
    found = {
        op: Purpose(
            op,
            own,
            sorted(dict.fromkeys(ordered[op]), key=lambda h: h.earlier.pipe == h.later.pipe),
            drained.get(op, []),
            [u for n in own if isinstance(n, Event) for u in inner.get((n.pipes, n.id), ())],
            list(partners.get(op, ())),
        )
        for op, own in nodes.items()
    }
    needed = [purpose for purpose in found.values() if purpose.verdict != "nothing"]
    for purpose in needed:
        for op in purpose.partners:
            if found[op].verdict == "nothing":
                found[op] = found[op]._replace(balances=True)
                needed.append(found[op])
    return list(found.values())


def _inner_flags(program: Program) -> dict[tuple[tuple[str, str], Symbolic], list[Op]]:
    found: dict[tuple[tuple[str, str], Symbolic], list[Op]] = {}
    for op in program.function.walk(Work):
        for source, target, id in op.inner_flags():
            found.setdefault(((source, target), program.integers.of(id)), []).append(op)
    return found


def _partners(hazards: Hazards) -> dict[Op, dict[Op, None]]:
    found: dict[Op, dict[Op, None]] = {}
    for wait, sets in hazards.balance.partners.items():
        for each in sets:
            if wait.op and each.op:
                found.setdefault(wait.op, {})[each.op] = None
                found.setdefault(each.op, {})[wait.op] = None
    return found


def _drained(hazards: Hazards, nodes: dict[Op, list[Event | BarrierNode]]) -> dict[Op, list[Step]]:
    """For each wait and barrier, the work that only it keeps from outlasting the kernel."""
    if not is_entry(hazards.program.function):
        return {}
    anyway = set(hazards.undrained())
    found: dict[Op, list[Step]] = {}
    for op, own in nodes.items():
        for node in own:
            if isinstance(node, BarrierNode) or not node.sets:
                hazards.muted = node
                found.setdefault(op, []).extend(s for s in hazards.undrained() if s not in anyway)
    hazards.muted = None
    return found


def shared_bytes(hazard: Hazard, hazards: Hazards) -> Shared:
    conflicts = hazards.conflicts
    earlier, later = (
        [conflicts.case(extent, row) for row in settings(conflicts.selectors(extent))]
        for extent in (hazard.earlier_access.extent, hazard.later_access.extent)
    )
    common = {
        (max(a.first.low, b.first.low, 0), min(a.end.high, b.end.high))
        if a.memory and b.memory
        else (0, inf)
        for a in earlier
        for b in later
    }
    merged: list[tuple[float, float]] = []
    for first, end in sorted(each for each in common if each[0] < each[1]):
        if merged and first < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((first, end))
    return Shared(merged, all(each.is_fixed and each.is_solid for each in earlier + later))
