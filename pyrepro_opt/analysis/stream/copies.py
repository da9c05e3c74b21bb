"""The one place that decides whether a copy's result can be the very memory of its source.

That changes nothing unless one of the two is written while the other is still needed. Each alias
set has the ops at which any of its names is live and those that write it, and a copy can go if:

1. no name in its source's set is live after it, so that the memory just moves on; or
2. neither its result nor any name in that set that is live after it ever leads to a write; or
3. no write to either set happens while a name in the other is live.

The two sets then become one, so each answer takes a few operations on bit sets.
"""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.analysis.memory.aliases import Aliases, AliasSet
from pyrepro_opt.analysis.memory.links import Holder, overwritten_by
from pyrepro_opt.analysis.memory.liveness import EVERYWHERE, Liveness
from pyrepro_opt.analysis.stream.lifetimes import is_upload, lifetime
from pyrepro_opt.analysis.stream.operands import SharedOperands
from pyrepro_opt.dialects.stream.tensor import TensorImport
from pyrepro_opt.dialects.stream.types import is_resource, lifetime_of
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Forwarder, Return
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple


class _Usage:
    """Of one alias set. Each int is a set of ops, as `Liveness` numbers them."""

    live: int = 0
    live_for_write: int = 0
    """Where a name is live that leads to a write."""
    writes: int = 0
    is_outside: bool = False
    """Whether the caller has the memory, before or after the call."""
    is_kept: bool = False
    """Whether a mutable global may hold it from one call to the next."""


class Obstacle(NamedTuple):
    """Why a copy and its source cannot be one memory."""

    writer: Op | None
    """It writes one while the other is needed. None for the caller, between calls."""
    writes_source: bool = False
    is_borrowed: bool = False
    """Whether the other is needed by more than the ops that can be seen to use it."""
    is_certain: bool = False
    """Whether only views and ties lead to what the writer writes, and no choice, call or global."""


class Copies:
    def __init__(self, aliases: Aliases, copies: Iterable[Op]) -> None:
        self._aliases = aliases
        self._written = {op: found for op in aliases.ops if (found := overwritten_by(op))}
        self._liveness = Liveness(aliases, {*copies, *self._written})
        self._usages: dict[AliasSet, _Usage] = {}
        # Two names that share memory start at one byte, unless some view has an offset.
        self._operands = None if aliases.has_offsets() else SharedOperands(aliases)

    def is_last_use(self, op: Op, value: Value) -> bool:
        """Whether nothing can see the value's memory once the op has taken it."""
        return not self._liveness.during(op) & self._usage(value).live

    def can_share(self, copy: Op) -> bool:
        """Whether the copy's first operand can replace its result, although it lives on."""
        old, new = self._usage(copy.operands[0]), self._usage(result := copy.results[0])
        if self._parts_caller_from_global(copy):
            return False
        if not (self._aliases.leads_to_write(result) or self._may_be_written_after(copy)):
            return True
        return not (old.writes & new.live or new.writes & old.live)

    def obstacle(self, copy: Op) -> Obstacle | None:
        """None if the memory could move on or be shared, or if no one write is to blame."""
        source, result = copy.operands[0], copy.results[0]
        if self.is_last_use(copy, source) or self.can_share(copy):
            return None
        if self._parts_caller_from_global(copy):
            return Obstacle(None)
        aliases, liveness = self._aliases, self._liveness
        for name, other in ((result, source), (source, result)):
            live, reached = self._usage(other).live, set(aliases.downstream([name]))
            for writer in aliases.set_of(name).writers:
                written = self._written[writer]
                # What is live everywhere is so even before the copy makes it.
                is_after = name is result or live != EVERYWHERE or _is_before(copy, writer)
                if liveness.during(writer) & live and is_after and not reached.isdisjoint(written):
                    is_certain = aliases.base(name).value in [
                        aliases.base(e).value for e in written
                    ]
                    return Obstacle(writer, name is source, live == EVERYWHERE, is_certain)
        return None

    def share(self, copy: Op) -> None:
        """Replaces the copy with its first operand."""
        source, result = copy.operands[0], copy.results[0]
        old, new, aliases = self._usage(source), self._usage(result), self._aliases
        if aliases.leads_to_write(source):
            old.live_for_write |= self._live(result)
        for name in aliases.replace(result, source):
            old.live_for_write |= self._live(name)
        both = self._usages[aliases.set_of(source)] = _Usage()
        both.live, both.writes = old.live | new.live, old.writes | new.writes
        both.live_for_write = old.live_for_write | new.live_for_write
        both.is_outside, both.is_kept = old.is_outside or new.is_outside, old.is_kept or new.is_kept
        copy.erase()

    def reserve_source(self, copy: Op) -> bool:
        """Whether the copy's users, which only read, can read its source instead.

        If so, that is kept as it is until they have run, and the caller must point them to it.
        """
        old, needed = self._usage(copy.operands[0]), self._live(copy.results[0], is_shifted=True)
        if self._may_be_written_after(copy) and old.writes & needed:
            return False
        old.live |= needed
        if self._aliases.leads_to_write(copy.operands[0]):
            old.live_for_write |= needed
        return True

    def _parts_caller_from_global(self, copy: Op) -> bool:
        """The caller may write to its memory between calls, and look at it after any later one."""
        old, new = self._usage(copy.operands[0]), self._usage(result := copy.results[0])
        crosses = (old.is_outside and new.is_kept) or (old.is_kept and new.is_outside)
        return crosses and lifetime_of(result) != "constant"

    def _may_be_written_after(self, copy: Op) -> bool:
        return bool(self._liveness.during(copy) & self._usage(copy.operands[0]).live_for_write)

    def _live(self, name: Holder, is_shifted: bool = False) -> int:
        """An op that writes needs its other operands until it is done."""
        live = self._liveness.of(name)
        for user in name.users if isinstance(name, Value) else ():
            if (written := self._written.get(user)) and written != [name]:
                operands = None if is_shifted or name in written else self._operands
                if not (operands and operands.is_read_in_step(user, name)):
                    live |= self._liveness.at(user)
        return live

    def _usage(self, value: Value) -> _Usage:
        aliases = self._aliases
        if (usage := self._usages.get(names := aliases.set_of(value))) is None:
            usage = self._usages[names] = _Usage()
            for writer in names.writers:
                usage.writes |= self._liveness.during(writer)
            links = [k for e in names.names for k in (*aliases.sources(e), *aliases.targets(e))]
            usage.is_outside = any(None in link[:2] for link in links)
            usage.is_kept = any(isinstance(e, Global) and e.is_mutable for e in names.names)
            if (usage.is_kept and usage.is_outside) or any(map(self._is_borrowed, names.names)):
                usage.live = EVERYWHERE
            for name in names.names:
                if aliases.leads_to_write(name):
                    usage.live_for_write |= self._live(name)
                elif usage.live != EVERYWHERE:
                    usage.live |= self._live(name)
            usage.live |= usage.live_for_write
        return usage

    def _is_borrowed(self, name: Holder) -> bool:
        """Whether its contents matter to more than the ops that can be seen to use it."""
        aliases = self._aliases
        if any(not (link.target or isinstance(link.op, Return)) for link in aliases.targets(name)):
            return True
        if isinstance(name, Global):
            return lifetime(name) == "constant"
        if isinstance(name.op, TensorImport):  # One that is written is storage for a result.
            is_storage = any(map(_is_written_as_external, aliases.downstream([name])))
            return is_storage or not name.op.consume
        if is_upload(name.op):
            return lifetime_of(name) != "variable"
        sources = [link.source for link in aliases.sources(name)]
        if is_resource(name):
            return None in sources
        is_exported = any(isinstance(each, Value) and is_resource(each) for each in sources)
        return is_exported and not all(map(_is_only_returned, aliases.downstream([name])))


def _is_before(op: Op, later: Op) -> bool:
    holder = later.ancestor_in(op.block) if op.block else None
    return holder is not None and op.is_before(holder)


def _is_written_as_external(name: Holder) -> bool:
    if isinstance(name, Global) or lifetime_of(name) != "external":
        return False
    return any(name in overwritten_by(user) for user in name.users)


def _is_only_returned(name: Holder) -> bool:
    return isinstance(name, Value) and all(
        user.is_terminator or user.is_pure or isinstance(user, Forwarder) for user in name.users
    )
