"""Attributes that say on which device and queues something runs, and how devices are linked."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from pyrepro_opt.dialects.util.types import InliningPolicy
from pyrepro_opt.ir.attributes import Attribute, Speller, SymbolRef
from pyrepro_opt.ir.constants import wrap
from pyrepro_opt.ir.declared import DeclaredAttr
from pyrepro_opt.ir.fields import Property
from pyrepro_opt.ir.kinds import BOOL, SYMBOL_NAME, ArrayOf, Attr, Int, SymbolName
from pyrepro_opt.ir.types import I64

ANY_QUEUE = -1


class FlatSymbol(SymbolName):
    """`@name`: a reference in the graph, and the bare name to code."""

    description = "a symbol reference of one part"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, SymbolRef) and len(attribute.path) == 1

    def decode(self, attribute: SymbolRef) -> str:
        return attribute.path[0]

    def encode(self, value: str) -> Attribute:
        return SymbolRef((value,))


FLAT_SYMBOL = FlatSymbol()


class _QueueMask(Int):
    """A bit for each queue, written as the list of their numbers."""

    grammar = "`[` INTEGER,* `]`"

    def read(self, captured: Any) -> int:
        if not all(0 <= queue < I64.width for queue in captured):
            raise ValueError(f"a queue's number is from 0 to {I64.width - 1}")
        return wrap(sum({1 << queue for queue in captured}), I64)

    def show(self, value: int, out: Speller) -> str:
        return str([queue for queue in range(I64.width) if value >> queue & 1])


class Affinity(DeclaredAttr):
    """Where work may run. In these methods None is no affinity at all, which suits any."""

    @property
    def device(self) -> str | None:
        """The name of the device's global, unless there is a choice of several."""
        return self.devices[0] if len(self.devices) == 1 else None

    @property
    def devices(self) -> tuple[str, ...]:
        """The names of all the devices that it allows."""
        raise NotImplementedError

    def is_executable_with(self, other: Attribute | None) -> bool:
        """Whether work with this affinity may be placed among work with `other`."""
        raise NotImplementedError

    def join_and(self, other: Attribute | None) -> Affinity | None:
        """The places that both allow. None if the two cannot be joined."""
        raise NotImplementedError


def can_run_together(one: Attribute | None, other: Attribute | None) -> bool:
    """`is_executable_with`, for any two attributes that ops may have as their affinity."""
    if one is other or one is None or other is None:
        return True
    return isinstance(one, Affinity) and one.is_executable_with(other)


class OnQueues(Affinity, InliningPolicy):
    """One device, and some or all of its queues."""

    device_name = Property(FLAT_SYMBOL)
    queue_mask = Property(_QueueMask(), default=ANY_QUEUE)

    syntax = "`<` $device_name (`,` $queue_mask^)? `>`"

    @property
    def devices(self) -> tuple[str, ...]:
        return (self.device_name,)

    def is_executable_with(self, other: Attribute | None) -> bool:
        return other is None or (
            isinstance(other, type(self))
            and other.device_name == self.device_name
            and not self.queue_mask & ~other.queue_mask
        )

    def join_and(self, other: Attribute | None) -> Affinity | None:
        if other is None:
            return self
        if not isinstance(other, type(self)) or other.device_name != self.device_name:
            return None
        mask = self.queue_mask & other.queue_mask
        return self.of(device_name=self.device_name, queue_mask=mask) if mask else None


class DeviceAffinity(OnQueues, name="#hal.device.affinity"):
    """The device in a global, and optionally some of its queues."""


class DevicePromise(OnQueues, name="#hal.device.promise"):
    """A device whose global is not declared yet, and optionally some of its queues."""

    device_name = Property(SYMBOL_NAME)


AFFINITY = Attr(Affinity, "an affinity")


class DeviceOptimal(Affinity, name="#hal.device.optimal"):
    """Whichever of several affinities turns out to be best."""

    affinities = Property(ArrayOf(AFFINITY, brackets=False))

    syntax = "`<` `[` $affinities `]` `>`"

    @classmethod
    def among(cls, affinities: Iterable[Affinity]) -> Affinity | None:
        """The choice of these, each once and in order. A single one stands for itself."""
        choices = tuple(dict.fromkeys([one for each in affinities for one in _choices(each)]))
        return cls.of(affinities=choices) if len(choices) > 1 else next(iter(choices), None)

    @property
    def devices(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([name for each in self.affinities for name in each.devices]))

    def is_executable_with(self, other: Attribute | None) -> bool:
        return other is self or any(each.is_executable_with(other) for each in self.affinities)

    def join_and(self, other: Attribute | None) -> Affinity | None:
        if not isinstance(other, Affinity):
            return self if other is None else None
        joins = [ours.join_and(theirs) for ours in self.affinities for theirs in _choices(other)]
        return self.among(filter(None, joins))


def _choices(affinity: Affinity) -> tuple[Affinity, ...]:
    return affinity.affinities if isinstance(affinity, DeviceOptimal) else (affinity,)


class DeviceLink(DeclaredAttr, name="#hal.device.link"):
    """What one device can do with the memory of another."""

    source = Property(FLAT_SYMBOL)
    target = Property(FLAT_SYMBOL)
    unified_memory = Property(BOOL, default=False)
    transparent_access = Property(BOOL, default=False)

    syntax = (
        "`(` $source `->` $target `=` ` ` `{` struct($unified_memory, $transparent_access) `}` `)`"
    )

    def spell(self, out: Speller) -> str:
        return f"#hal<device.link{self.spell_body(out)}>"


class _Link(Attr[DeviceLink]):
    """A link within a topology, where it has no name before it."""

    def __init__(self) -> None:
        super().__init__(DeviceLink)
        entry = f"('unified_memory' | 'transparent_access') `=` {BOOL.grammar}"
        self.grammar = f"`(` SYMBOL `->` SYMBOL `=` `{{` ({entry}),* `}}` `)`"

    def read(self, captured: tuple[SymbolRef, SymbolRef, list[tuple[str, str]]]) -> DeviceLink:
        source, target = map(FLAT_SYMBOL.read, captured[:2])
        flags = {key: BOOL.read(word) for key, word in captured[2]}
        return DeviceLink.of(source=source, target=target, **flags)

    def show(self, value: DeviceLink, out: Speller) -> str:
        return value.spell_body(out)


class DeviceTopology(DeclaredAttr, name="#hal.device.topology"):
    """The links between the devices of a module."""

    links = Property(ArrayOf(_Link(), brackets=False))

    syntax = "`<` `links` `=` `[` $links `]` `>`"

    def link(self, source: Affinity, target: Affinity) -> DeviceLink | None:
        ends = source.device, target.device
        return next((link for link in self.links if (link.source, link.target) == ends), None)
