"""Which devices must be able to reach a resource's memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyrepro_opt.dialects.stream.async_ops import AsyncTransfer
from pyrepro_opt.dialects.stream.families import Placed
from pyrepro_opt.dialects.stream.regions import AsyncRegion
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.globals import GlobalAccess
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.attributes import Attribute, SymbolRef
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Forwarder
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.ir.op import Op

Holder = Value | SymbolRef
"""What can hold a resource: a value, or a global."""


class Devices:
    """Follows resources through ties, selects, control flow, calls and globals."""

    def __init__(self, ops: Sequence[Op]) -> None:
        self._leaders: dict[Holder, Holder] = {}
        self._users: dict[Holder, set[Attribute]] = {}
        named = {op.properties.get(key) for op in ops for key in _AFFINITY_KEYS} - {None}
        if len(named) < 2:
            return
        for op in ops:
            for one, other in _same_memory(op):
                self._leaders[self._leader(one)] = self._leader(other)
        for op in ops:
            for value, affinity in _accesses(op):
                if affinity and is_resource(value):
                    self._users.setdefault(self._leader(value), set()).add(affinity)

    def placement(self, resource: Value, maker: Attribute | None) -> Attribute | None:
        """The affinity to allocate it with, given that of the region that makes it."""
        users = self._users and self._users.get(self._leader(resource))
        if not users:
            return maker
        with importing():
            from pyrepro_opt.dialects.hal.affinity import Affinity, DeviceOptimal

        choices = [each for each in {*users, maker} if isinstance(each, Affinity)]
        return DeviceOptimal.among(sorted(choices, key=str))

    def _leader(self, holder: Holder) -> Holder:
        leaders = self._leaders
        while (above := leaders.get(holder, holder)) is not holder:
            leaders[holder] = leaders.get(above, above)
            holder = leaders[holder]
        return holder


_AFFINITY_KEYS = ("affinity", "source_affinity", "target_affinity")


def _same_memory(op: Op) -> Iterator[tuple[Holder, Holder]]:
    if isinstance(op, Tied):
        yield from ((r, tied) for r, tied in zip(op.results, op.ties(), strict=True) if tied)
    if isinstance(op, AsyncRegion):
        yield from zip(op.body.entry.arguments, op.resource_operands, strict=True)
        yield from zip(op.outputs, op.yielded, strict=True)
    elif isinstance(op, Forwarder):
        yield from op.handovers()
    elif isinstance(op, GlobalAccess):
        yield from ((value, op.symbol) for value in (*op.operands, *op.results))


def _accesses(op: Op) -> Iterator[tuple[Value, Attribute | None]]:
    if isinstance(op, AsyncTransfer):
        yield op.result, op.target_affinity
    elif isinstance(op, Placed):
        yield from ((value, op.affinity) for value in (*op.operands, *op.results))
