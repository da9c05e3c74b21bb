"""What can still happen after an op, through branches, loops and calls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pyrepro_opt.analysis.value_flow import Holder, ValueFlow
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.dominance import Dominance
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import Function, Structured, function_of, is_public
from pyrepro_opt.ir.op import Op


class Reachability:
    """Each answer is "may": True unless no path of the program allows it."""

    def __init__(self, flow: ValueFlow) -> None:
        self._flow = flow
        self._dominance = Dominance()

    def is_live_after(self, holder: Holder, op: Op) -> bool:
        """Whether what it holds while `op` runs is used later, perhaps by a caller."""
        if isinstance(holder, Global):
            uses = self._flow.with_calls(self._flow.loads[holder])
            return self._flow.is_exposed(holder) or self._finds(
                op, uses, barriers=self._flow.stores[holder], or_the_end=True
            )
        function = function_of(holder)
        places = [each for each in self._flow.with_calls([op]) if function_of(each) is function]
        return any(self._is_used_after(holder, place) for place in places)

    def can_follow(self, op: Op, earlier: Op) -> bool:
        """Whether `op` can run after `earlier`, within one call from outside."""
        return self._finds(earlier, self._flow.with_calls([op]))

    def _is_used_after(self, value: Value, op: Op) -> bool:
        if not value.users or not self._dominance.dominates(value, op):
            return False
        newest = next(reversed(value.users))
        if newest.block is op.block and op.is_before(newest):
            return True
        return self._finds(op, value.users, home=value.block)

    def _finds(
        self,
        start: Op,
        wanted: Iterable[Op],
        barriers: Sequence[Op] = (),
        home: Block | None = None,
        or_the_end: bool = False,
    ) -> bool:
        """Whether a path from `start` gets to a wanted op, or if asked to the program's end.

        A path stops at a barrier, on entering `home` anew, and on leaving the region of `home`.
        """
        events: dict[Block | None, list[Op]] = defaultdict(list)
        for op in wanted:
            for each in (op, *op.ancestors()):
                events[each.block].append(each)
        pending: list[tuple[Block | None, Op | None]] = [(start.block, start)]
        seen = set(pending)
        while pending:
            block, after = pending.pop()
            assert block is not None
            stops = [op for op in barriers if op.block is block and _is_past(op, after)]
            for op in events.get(block, ()):
                if _is_past(op, after) and all(op.is_before(stop) for stop in stops):
                    return True
            if stops:
                continue
            parent = block.parent
            following: list[tuple[Block | None, Op | None]]
            if block.successors:
                following = [(each, None) for each in block.successors if each is not home]
            elif parent is None or (home and block.region is home.region):
                continue
            elif isinstance(parent, Function):
                calls = self._flow.calls.get(parent, ())
                if or_the_end and (is_public(parent) or not calls):
                    return True
                following = [(call.block, call) for call in calls]
            else:
                following = [(parent.block, parent)]
                if isinstance(parent, Structured) and parent.is_loop:
                    following += [(each.entry, None) for each in parent.regions if each.blocks]
            pending += [place for place in following if place not in seen]
            seen.update(following)
        return False


def _is_past(op: Op, after: Op | None) -> bool:
    return after is None or after.is_before(op)
