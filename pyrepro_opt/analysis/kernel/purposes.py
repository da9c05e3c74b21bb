"""What each flag and barrier of a kernel is for."""

from __future__ import annotations

from math import inf
from typing import Literal, NamedTuple

from pyrepro_opt.analysis.kernel.hazards import Hazard, Hazards
from pyrepro_opt.analysis.kernel.paths import settings
from pyrepro_opt.analysis.kernel.program import Drain, Event, Step
from pyrepro_opt.dialects.hacc import is_entry
from pyrepro_opt.ir.op import Op

__all__ = ["Purpose", "Shared", "purposes", "shared_bytes"]


class Purpose(NamedTuple):
    """What would go wrong without the sync of one op, if all other sync stayed."""

    op: Op
    nodes: list[Event | Drain]
    hazards: list[Hazard]
    drained: list[Step]
    """Work that could outlast the kernel."""
    partners: list[Op]
    """The waits of a set, and the sets of a wait."""
    verdict: Literal["orders", "drains", "balances", "nothing"]
    """A flag `balances` if it orders nothing itself, but takes turns with one that does."""


class Shared(NamedTuple):
    """The bytes that both ops of a hazard touch, in one iteration or another."""

    ranges: list[tuple[float, float]]
    """An end may be infinite."""
    is_exact: bool
    """If not, the ranges are only a bound."""


def purposes(hazards: Hazards) -> list[Purpose]:
    nodes: dict[Op, list[Event | Drain]] = {}
    for node in hazards.program.nodes:
        if isinstance(node, Event | Drain) and node.op:
            nodes.setdefault(node.op, []).append(node)
    ordered, partners = hazards.ordered_by(), _partners(hazards)
    drained = _drained(hazards, {op: own for op, own in nodes.items() if not ordered[op]})
    needed = [op for op in nodes if ordered[op] or drained.get(op)]
    in_use = set(needed)
    for op in needed:
        needed += [each for each in partners.get(op, ()) if each not in in_use]
        in_use.update(partners.get(op, ()))
    found = []
    for op, own in nodes.items():
        lost = sorted(dict.fromkeys(ordered[op]), key=lambda h: h.earlier.pipe == h.later.pipe)
        late = drained.get(op, [])
        found.append(
            Purpose(
                op,
                own,
                lost,
                late,
                list(partners.get(op, ())),
                "orders"
                if lost
                else "drains"
                if late
                else "balances"
                if op in in_use
                else "nothing",
            )
        )
    return found


def _partners(hazards: Hazards) -> dict[Op, dict[Op, None]]:
    found: dict[Op, dict[Op, None]] = {}
    for wait, sets in hazards.balance.partners.items():
        for each in sets:
            if wait.op and each.op:
                found.setdefault(wait.op, {})[each.op] = None
                found.setdefault(each.op, {})[wait.op] = None
    return found


def _drained(hazards: Hazards, nodes: dict[Op, list[Event | Drain]]) -> dict[Op, list[Step]]:
    """For each wait and barrier, the work that only it keeps from outlasting the kernel."""
    if not is_entry(hazards.program.function):
        return {}
    anyway = set(hazards.undrained())
    found: dict[Op, list[Step]] = {}
    for op, own in nodes.items():
        for node in own:
            if isinstance(node, Drain) or not node.sets:
                node.unlink()
                found.setdefault(op, []).extend(s for s in hazards.undrained() if s not in anyway)
                node.link_after(node.previous)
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
