"""Which devices must be able to reach a resource's memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pyrepro_opt.analysis.memory.aliases import Aliases, AliasSet
from pyrepro_opt.analysis.memory.links import Holder
from pyrepro_opt.dialects.stream.async_ops import AsyncTransfer
from pyrepro_opt.dialects.stream.families import Placed
from pyrepro_opt.dialects.stream.types import RESOURCE, is_resource
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.ir.op import Op

_AFFINITY_KEYS = ("affinity", "source_affinity", "target_affinity")


class Devices:
    def __init__(self, root: Op, ops: Sequence[Op]) -> None:
        self._users: dict[Holder, set[Attribute]] = {}
        named = {op.properties.get(key) for op in ops for key in _AFFINITY_KEYS} - {None}
        if len(named) < 2:
            return
        aliases = Aliases(root, RESOURCE.accepts)
        by_set: dict[AliasSet, set[Attribute]] = defaultdict(set)
        for op in ops:
            for value, affinity in _accesses(op):
                if affinity and is_resource(value):
                    by_set[aliases.set_of(value)].add(affinity)
        self._users = {name: users for each, users in by_set.items() for name in each.names}

    def placement(self, resource: Value, maker: Attribute | None) -> Attribute | None:
        """The affinity to allocate it with, given that of the region that makes it."""
        users = self._users.get(resource)
        if not users:
            return maker
        with importing():
            from pyrepro_opt.dialects.hal.affinity import Affinity, DeviceOptimal

        choices = [each for each in {*users, maker} if isinstance(each, Affinity)]
        return DeviceOptimal.among(sorted(choices, key=str))


def _accesses(op: Op) -> Iterator[tuple[Value, Attribute | None]]:
    if isinstance(op, AsyncTransfer):
        yield op.result, op.target_affinity
    elif isinstance(op, Placed):
        yield from ((value, op.affinity) for value in (*op.operands, *op.results))
