"""Which device's memory a resource is in, and which devices can use it there."""

from __future__ import annotations

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.memory.links import Holder, type_of
from pyrepro_opt.dialects.stream.async_ops import AsyncTransfer
from pyrepro_opt.dialects.stream.families import Placed
from pyrepro_opt.dialects.stream.types import ResourceType
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.ir.op import Op


def stays_in_reach(transfer: AsyncTransfer, aliases: Aliases) -> bool:
    """Whether the device that it copies to could use the source where it is."""
    source, target = transfer.source_affinity, transfer.target_affinity
    if source is target:
        return True
    places = [source] if source else homes(transfer.source, aliases)
    return bool(places) and all(_can_reach(transfer, home, target) for home in places)


def homes(value: Value, aliases: Aliases) -> list[Attribute | None]:
    """Where its memory may have been made. None is a place that is not known."""

    def sources(name: Holder) -> list[Holder | None]:
        found = [link.source for link in aliases.sources(name)]
        return [
            each if each and isinstance(type_of(each), ResourceType) else None for each in found
        ]

    start: list[Holder] = [value]
    origins = [each for each in closure(start, sources) if not all(sources(each) or [None])]
    makers = [each if isinstance(each, Global) else each.op for each in origins]
    return [each.result_affinity if isinstance(each, Placed) else None for each in makers]


def _can_reach(op: Op, home: Attribute | None, user: Attribute | None) -> bool:
    if home is None or user is None or home is user:
        return home is user
    # The HAL dialect is large, and a program without affinities never gets here.
    with importing():
        from pyrepro_opt.dialects.hal.affinity import Affinity, DeviceTopology

    topology = op.inherited("stream.topology")
    if not (isinstance(home, Affinity) and isinstance(user, Affinity)):
        return False
    link = topology.link(home, user) if isinstance(topology, DeviceTopology) else None
    return link is not None and (link.unified_memory or link.transparent_access)
