"""Whether a copy's result can be the very memory of its source, with no op seeing a difference.

After the copy there are two sides: all that the result is handed to, and all that the source's
other live names are handed to. They can be one if neither is written while the other is needed.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyrepro_opt.analysis.lifetimes import is_upload, lifetime
from pyrepro_opt.analysis.reachability import Reachability
from pyrepro_opt.analysis.value_flow import Holder, ValueFlow, writers
from pyrepro_opt.dialects.stream.tensor import TensorImport
from pyrepro_opt.dialects.util.globals import Global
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
        self._flow = flow
        self._paths = Reachability(flow)
        self._settled: set[Value] = set()
        """Sources whose memory is known never to be written."""

    def can_merge(self, copy: Op, among_globals: bool = True) -> bool:
        """Whether the copy's first operand can replace its result. If so, the caller does that.

        Two globals that share memory must each be copied before any write, so `among_globals`
        is best kept for when the other copies are gone.
        """
        source, new = copy.operands[0], self.side(copy.results)
        is_only_read = not (new.writers or new.persists or new.escapes)
        if not (is_only_read and self._is_settled(source)):
            if new.writers and not new.persists and self._paths.is_live_after(source, copy):
                return False  # At best, the writer would have to wait for the source's readers.
            old = self.rest(source, copy)
            if (new.persists and old.persists and not among_globals) or self._clash(old, new):
                return False
        if new.writers:
            self._settled.clear()
        self._settled.difference_update(new.holders)
        return True

    def side(self, holders: Sequence[Holder], escapes: bool = False) -> Side:
        holders = self._flow.downstream(holders)
        return Side(
            holders,
            [op for holder in holders for op in writers(holder)],
            escapes or any(map(self._flow.exits, holders)),
        )

    def rest(self, value: Value, op: Op) -> Side:
        """The names by which the value's memory can still be reached once `op` has taken it."""
        origins = self._flow.upstream([value])
        names = self._flow.downstream(origins)
        is_kept = any(isinstance(each, Global) for each in origins)
        is_known_outside = any(map(self._is_borrowed, origins)) or any(
            is_kept or isinstance(exit, Global) or self._paths.can_follow(op, exit)
            for name in names
            for exit in self._flow.exits(name)
        )
        live = [name for name in names if self._paths.is_live_after(name, op)]
        return self.side(live, is_known_outside)

    def writers_after(self, value: Value, op: Op) -> list[Op]:
        """The ops that may write to the value's memory once `op` has read it."""
        return [] if self._is_settled(value) else self.rest(value, op).writers

    def is_needed_at(self, holders: Sequence[Holder], op: Op) -> bool:
        return any(each in op.operands or self._paths.is_live_after(each, op) for each in holders)

    def _is_borrowed(self, origin: Holder) -> bool:
        """Whether it is memory that the program may only read."""
        if isinstance(origin, Global):
            return lifetime(origin) == "constant" or self._flow.is_exposed(origin)
        if isinstance(origin.op, TensorImport):
            return not origin.op.consume
        if is_upload(origin.op):
            return lifetime(origin) != "variable"
        return None in self._flow.sources(origin)

    def _is_settled(self, value: Value) -> bool:
        if value not in self._settled and not any(map(writers, self._flow.aliases(value))):
            self._settled.add(value)
        return value in self._settled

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


def _can_change(side: Side) -> bool:
    return lifetime(side.holders[0]) != "constant"
