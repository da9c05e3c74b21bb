"""Chooses a lifetime for each resource that has none yet.

Values that hand memory to each other must agree, and form a group. A group first gets what its
borders demand. The rest take after the other end of a copy, so that the copy can go.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.memory.links import Holder, overwritten_by, type_of
from pyrepro_opt.analysis.stream.residence import stays_in_reach
from pyrepro_opt.dialects.stream.async_ops import AsyncSlice, AsyncTransfer
from pyrepro_opt.dialects.stream.families import Copy, StreamOp
from pyrepro_opt.dialects.stream.types import (
    UNKNOWN,
    ResourceType,
    is_resource,
    lifetime_of,
    resource_type,
)
from pyrepro_opt.dialects.util.globals import GlobalAccess
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op

_COPIES = (Copy, AsyncSlice)
_LASTING = ("external", "variable", "constant")
"""The lifetimes that spread along copies, the strongest first."""


def lifetime(holder: Holder) -> str:
    """What is no resource, such as a buffer view, belongs to the outside."""
    type = type_of(holder)
    return type.lifetime if isinstance(type, ResourceType) else "external"


def is_upload(op: Op | None) -> bool:
    return isinstance(op, StreamOp) and op.is_upload


class Group:
    __slots__ = (
        "copies_from", "copies_to", "demands", "holds_upload", "is_written", "lifetime",
        "makes_memory", "takes_constant",
    )  # fmt: skip

    def __init__(self, lifetime: str | None = None) -> None:
        self.lifetime = lifetime
        self.demands: set[str] = set()
        self.is_written = False
        self.holds_upload = False
        self.makes_memory = False
        """Whether some op but a copy gives it fresh memory."""
        self.takes_constant = False
        """Whether a constant is handed to it without a copy."""
        self.copies_to: list[tuple[Group, Op]] = []
        self.copies_from: list[tuple[Group, Op]] = []

    def allows(self, lifetime: str) -> bool:
        is_read_only = self.holds_upload or self.takes_constant
        return not (lifetime == "constant" and self.is_written and is_read_only)

    def demanded(self) -> str | None:
        is_kept = any(target.lifetime == "constant" for target, _ in self.copies_to)
        if self.holds_upload and is_kept and not self.is_written:
            return "constant"
        order = ("staging", *_LASTING, "transient")
        return next((each for each in order if each in self.demands and self.allows(each)), None)

    def spread_forward(self) -> Iterable[Group]:
        """Gives its lifetime to the open groups that are copied from it, if they can have it."""
        for target, op in self.copies_to:
            # A slice must live as its source does. Other copies follow only if they may go.
            is_bound = isinstance(op, AsyncSlice) and self.lifetime != "constant"
            is_apart = target.is_written or target.makes_memory
            if target.lifetime is None and (is_bound or not is_apart):
                target.lifetime = self.lifetime
                yield target

    def spread_backward(self, along: type[Op] | tuple[type[Op], ...] = _COPIES) -> Iterable[Group]:
        """Gives its lifetime to the open groups that are copied to it, if they can have it."""
        assert self.lifetime is not None
        for source in [each for each, op in self.copies_from if isinstance(op, along)]:
            stays_inside = source.holds_upload and self.lifetime == "external"
            if source.lifetime is None and source.allows(self.lifetime) and not stays_inside:
                source.lifetime = self.lifetime
                yield source


def choose_lifetimes(aliases: Aliases) -> dict[Holder, str]:
    """A lifetime for each value and global whose own is `*`."""
    grouping = _Grouping(aliases)
    groups = list(dict.fromkeys(grouping.groups.values()))
    for group, demanded in [(group, group.lifetime or group.demanded()) for group in groups]:
        group.lifetime = demanded
    copying = [group for group in groups if group.copies_to or group.copies_from]
    _spread(copying)
    for group in groups:
        if group.holds_upload and group.lifetime is None:
            group.lifetime = "variable" if group.is_written else "constant"
    _spread(copying)
    chosen = dict.fromkeys(grouping.undecided, "transient")
    for holder, group in grouping.groups.items():
        if group.lifetime and holder in chosen:
            chosen[holder] = group.lifetime
    return chosen


def _spread(groups: list[Group]) -> None:
    # Whole copies come before slices: it is better to copy a row out of a cache than the cache.
    whole = partial(Group.spread_backward, along=Copy)
    for step in (Group.spread_forward, whole, Group.spread_backward, Group.spread_forward):
        for each in _LASTING:
            closure([group for group in groups if group.lifetime == each], step)


class _Grouping:
    """A value that nothing bears on, as most are, gets no group."""

    def __init__(self, aliases: Aliases) -> None:
        self.groups: dict[Holder, Group] = {}
        self._aliases = aliases
        self._neighbours: dict[Holder, list[Holder]] = defaultdict(list)
        ops, unknown = aliases.ops, resource_type()
        values = [value for op in ops for value in _defined_by(op) if value.type is unknown]
        named = {op.target(): None for op in ops if isinstance(op, GlobalAccess)}
        variables = [each for each in named if each and each.global_type is unknown]
        self.undecided: list[Holder] = [*values, *variables]

        for source, target in self._join_all():
            self._note_border(source, target)
        for op in ops:
            matters = isinstance(op, _COPIES) or is_upload(op) or not op.only_reads_operands
            if matters and _is_undecided(op):
                self._note(op)
        for variable in variables:
            self._group(variable).demands.add("variable" if variable.is_mutable else "constant")
        for holder in list(self._neighbours):
            maker = holder.op if isinstance(holder, Value) else None
            is_fresh = maker and not isinstance(maker, _COPIES) and not aliases.sources(holder)
            self._group(holder).makes_memory |= bool(is_fresh)

    def _join_all(self) -> list[tuple[Holder | None, Holder | None]]:
        """Joins the undecided ends of each link, and returns the other links."""
        borders, aliases = [], self._aliases
        for holder in self.undecided:
            for source, target, *_ in (*aliases.sources(holder), *aliases.targets(holder)):
                if not (source and target and lifetime(source) == lifetime(target)):
                    borders.append((source, target))
                elif source is holder:
                    self._join(source, target)
        for function in aliases.functions:
            ends = function.returns()
            for end in ends[1:]:  # They must agree even if nothing calls the function.
                for one, other in zip(ends[0].operands, end.operands, strict=True):
                    if lifetime_of(one) == UNKNOWN:
                        self._join(one, other)
        return borders

    def _join(self, one: Holder, other: Holder) -> None:
        self._neighbours[one].append(other)
        self._neighbours[other].append(one)

    def _group(self, holder: Holder) -> Group:
        if holder not in self.groups:
            group = Group(None if lifetime(holder) == UNKNOWN else lifetime(holder))
            is_alone = holder not in self._neighbours
            for member in [holder] if is_alone else closure([holder], self._neighbours.__getitem__):
                self.groups[member] = group
        return self.groups[holder]

    def _note_border(self, source: Holder | None, target: Holder | None) -> None:
        for inner, outer in ((source, target), (target, source)):
            if inner:
                self._group(inner).demands.add(lifetime(outer) if outer else "external")
        if source and target and lifetime(source) == "constant":
            self._group(target).takes_constant = True

    def _note(self, op: Op) -> None:
        if is_upload(op):
            self._group(op.results[0]).holds_upload = True
        for value in filter(is_resource, overwritten_by(op)):
            self._group(value).is_written = True
        if isinstance(op, AsyncTransfer) and not stays_in_reach(op, self._aliases):
            return
        if isinstance(op, _COPIES):
            source, target = self._group(op.operands[0]), self._group(op.results[0])
            source.copies_to.append((target, op))
            target.copies_from.append((source, op))


def _defined_by(op: Op) -> Sequence[Value]:
    if not op.regions:
        return op.results
    return [*op.results, *(a for region in op.regions for b in region.blocks for a in b.arguments)]


def _is_undecided(op: Op) -> bool:
    unknown = resource_type()
    return any(value.type is unknown for value in (*op.results, *op.operands))
