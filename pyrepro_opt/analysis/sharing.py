"""Whether a copy's result can be the very memory of its source, with no op seeing a difference.

After the copy there are two sides: all that the result is handed to, and all that the source's
other live names are handed to. They can be one if neither is written while the other is needed.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyrepro_opt.analysis.reachability import Reachability
from pyrepro_opt.analysis.stream.lifetimes import is_upload, lifetime
from pyrepro_opt.analysis.value_flow import Holder, ValueFlow, writers, written_by
from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.tensor import TensorImport
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op


class Side(NamedTuple):
    """Names of one piece of memory, from some op on."""

    holders: list[Holder]
    writers: list[Op]
    escapes: bool
    """Whether the outside gets it, or has it already."""

    @property
    def persists(self) -> bool:
        """Whether it gets into a global that can change."""
        return any(isinstance(each, Global) and each.is_mutable for each in self.holders)


class Sharing:
    def __init__(self, flow: ValueFlow) -> None:
        self.flow = flow
        self._paths = Reachability(flow)
        self._quiet_from: dict[Holder, Op] = {}
        """Sources whose memory is known not to be written after some op of a block."""
        self._alone: dict[Value, Side | None] = {}
        """For a result of a write in place: what was left of its memory's other names."""

    def can_merge(self, copy: Op, among_globals: bool = True) -> bool:
        """Whether the copy's first operand can replace its result. If so, the caller does that.

        Two globals that share memory must each be copied before any write, so `among_globals`
        is best kept for when the other copies are gone.
        """
        source, new = copy.operands[0], self.side(copy.results)
        is_only_read = not (new.writers or new.persists or new.escapes)
        if not (is_only_read and self._is_quiet(source, copy)):
            if new.writers and not new.persists and self._paths.is_live_after(source, copy):
                return False  # At best, the writer would have to wait for the source's readers.
            old = self.rest(source, copy, to_first_write=not new.persists)
            if (new.persists and old.persists and not among_globals) or self._clash(old, new):
                return False
            if not old.writers:
                self._quiet_from[source] = copy.next or copy
        if not is_only_read:
            self._quiet_from.clear()
        for holder in new.holders:
            self._quiet_from.pop(holder, None)
        return True

    def side(self, holders: Sequence[Holder], escapes: bool = False) -> Side:
        holders = self.flow.downstream(holders)
        return Side(
            holders,
            [op for holder in holders for op in writers(holder)],
            escapes or any(map(self.flow.exits, holders)),
        )

    def rest(self, value: Value, op: Op, to_first_write: bool = False) -> Side:
        """The names by which the value's memory can still be reached once `op` has taken it.

        With `to_first_write`, it may leave out all that comes of a write which must come first.
        """
        past = self._past(value) if value.block is op.block else None
        if past is not None:
            changing = [user for user in self._changers(value) if user is not op]
            if not changing:
                is_live = self._paths.is_live_after(value, op)
                return Side([value] if is_live else [], [], past.escapes)
            writer, *others = changing
            is_next = not others and writer.block is op.block and op.is_before(writer)
            if to_first_write and is_next and value in written_by(writer):
                return Side([value], [writer], past.escapes)
        return self._search(value, op)

    def names(self, value: Value, op: Op) -> list[Holder]:
        """Those of its aliases that can be in use between its definition and `op`."""
        is_alone = self._past(value) and all(user is op for user in self._changers(value))
        return [value] if is_alone else self.flow.aliases(value)

    def _changers(self, value: Value) -> list[Op]:
        """The users that do more than read it."""
        return [
            user
            for user in value.users
            if self.flow.hands_on(user, value) or value in written_by(user)
        ]

    def _past(self, value: Value) -> Side | None:
        """A side without names, if the value starts out as the only name of its memory.

        It keeps a long chain of writes in place from being searched again at each link.
        """
        chain: list[tuple[Value, Value, Op]] = []
        link = value
        while link not in self._alone and link.op and (target := _overwritten(link)):
            chain.append((link, target, link.op))
            link = target
        if not chain and value not in self._alone:
            is_fresh = not (self.flow.sources(value) or is_upload(value.op))
            return Side([], [], False) if value.op and is_fresh else None
        for result, target, writer in reversed(chain):
            others = self.rest(target, writer)
            self._alone[result] = None if others.holders else others
        return self._alone[value]

    def _search(self, value: Value, op: Op) -> Side:
        origins = self.flow.upstream([value])
        names = self.flow.downstream(origins)
        is_kept = any(isinstance(each, Global) for each in origins)
        is_known_outside = any(map(self._is_borrowed, origins)) or any(
            is_kept or isinstance(exit, Global) or self._paths.can_follow(op, exit)
            for name in names
            for exit in self.flow.exits(name)
        )
        live = [name for name in names if self._paths.is_live_after(name, op)]
        return self.side(live, is_known_outside)

    def writers_after(self, value: Value, op: Op) -> list[Op]:
        """The ops that may be the first to write to the value's memory once `op` has read it."""
        if self._is_quiet(value, op):
            return []
        found = self.rest(value, op, to_first_write=True).writers
        if not found and op.next:
            self._quiet_from[value] = op.next
        return found

    def is_needed_at(self, holders: Sequence[Holder], op: Op) -> bool:
        return any(each in op.operands or self._paths.is_live_after(each, op) for each in holders)

    def _is_borrowed(self, origin: Holder) -> bool:
        """Whether it is memory that the program may only read."""
        if isinstance(origin, Global):
            return lifetime(origin) == "constant" or self.flow.is_exposed(origin)
        if isinstance(origin.op, TensorImport):
            return not origin.op.consume
        if is_upload(origin.op):
            return lifetime(origin) != "variable"
        return None in self.flow.sources(origin)

    def _is_quiet(self, value: Value, op: Op) -> bool:
        since = self._quiet_from.get(value)
        return since is not None and since.block is op.block and not op.is_before(since)

    def _disturbs(self, side: Side, others: Sequence[Holder]) -> bool:
        return any(self.is_needed_at(others, writer) for writer in side.writers)

    def _clash(self, old: Side, new: Side) -> bool:
        for one, other in ((old, new), (new, old)):
            # The outside may look at its memory at any time, and write to it between calls.
            if one.escapes and (other.writers or (other.persists and _can_change(other))):
                return True
            if self._disturbs(one, other.holders):
                return True
        return False


def _overwritten(result: Value) -> Value | None:
    """The operand that its op wrote in place, to give it back as this result alone."""
    op = result.op
    if not (isinstance(op, StreamOp) and isinstance(op, Tied)):
        return None
    target = op.tied_operand(result)
    twins = [each for each in op.results if each is not result and op.tied_operand(each) is target]
    return target if target in written_by(op) and not any(each.users for each in twins) else None


def _can_change(side: Side) -> bool:
    return lifetime(side.holders[0]) != "constant"
