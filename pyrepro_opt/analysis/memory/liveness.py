"""At which ops a value or a global is live: defined before the op, and needed after it.

The ops that anyone will ask about are numbered in the order of the text, and an answer is a set of
them, as the bits of an int. So joining two answers, or holding one against the ops that write, is
one operation however large the program is.

A name that is live across a call is not marked inside the callee. Ask with `during`, which adds
the calls that an op may run in.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cached_property

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.memory.links import Holder
from pyrepro_opt.dialects.util.globals import Global, GlobalLoad, GlobalStore
from pyrepro_opt.ir.dominance import predecessors
from pyrepro_opt.ir.graph import Block, Region, order_key
from pyrepro_opt.ir.interfaces import Call, Function, Structured, function_of, is_public
from pyrepro_opt.ir.op import Op

EVERYWHERE = -1


class Liveness:
    def __init__(self, aliases: Aliases, asked: Collection[Op]) -> None:
        self._aliases = aliases
        self.ranges: dict[Op | Block, tuple[int, int]] = {}
        """The numbers from that of an op or block up to the first past it."""
        self._callers: dict[Function, tuple[list[Function], int]] = {}
        self._predecessors: dict[Region, dict[Block, list[Block]]] = {}
        count = 0
        for function in aliases.functions:
            count = self._number(function, count, asked)

    def at(self, op: Op) -> int:
        return 1 << self.ranges[op][0]

    def during(self, op: Op) -> int:
        """The op, and the calls during which it may run."""
        function = function_of(op)
        return self.at(op) | (self._running(function)[1] if function else 0)

    def of(self, holder: Holder) -> int:
        if isinstance(holder, Global):
            return self._of_global(holder)
        if not holder.users or not (home := holder.block).region:
            return 0
        walk = _Backward(self, home.region, holder.users, [holder.op] if holder.op else [])
        return walk.run(home.region, is_live_after=False, home=home)

    def inside(self, part: Op | Block) -> int:
        start, end = self.ranges[part]
        return (1 << end) - (1 << start)

    def predecessors(self, block: Block) -> list[Block]:
        assert block.region is not None
        if block.region not in self._predecessors:
            self._predecessors[block.region] = predecessors(block.region)
        return self._predecessors[block.region][block]

    def _number(self, op: Op, start: int, asked: Collection[Op]) -> int:
        end = start + (op in asked or isinstance(op, Call))
        for block in [block for region in op.regions for block in region.blocks]:
            first = end
            for inner in block.ops:
                end = self._number(inner, end, asked)
            self.ranges[block] = first, end
        self.ranges[op] = start, end
        return end

    def _running(self, function: Function) -> tuple[list[Function], int]:
        """The function and all that call it, however indirectly, and those calls."""
        if function not in self._callers:
            calls = self._aliases.calls
            callers = closure([function], lambda each: map(function_of, calls.get(each, ())))
            mask = sum([self.at(call) for each in callers for call in calls.get(each, ())])
            self._callers[function] = callers, mask
        return self._callers[function]

    @cached_property
    def _entries(self) -> int:
        """All of each function that runs without a call from another."""
        calls, functions = self._aliases.calls, self._aliases.functions
        return sum(
            [self.inside(each) for each in functions if is_public(each) or each not in calls]
        )

    def _of_global(self, variable: Global) -> int:
        """It is live wherever a function returns, since any may be called next. Only a store that
        must come before the next load ends that, and only within its function."""
        links = (*self._aliases.sources(variable), *self._aliases.targets(variable))
        accesses: dict[Function, list[Op]] = {}
        for op in [link.op for link in links if isinstance(link.op, GlobalLoad | GlobalStore)]:
            if function := function_of(op):
                accesses.setdefault(function, []).append(op)
        reaching = {each: None for function in accesses for each in self._running(function)[0]}
        calls = [call for function in reaching for call in self._aliases.calls.get(function, ())]
        for call in calls:
            if function := function_of(call):
                accesses.setdefault(function, []).append(call)
        live = self._entries
        for function, ops in accesses.items():
            body, stores = function.regions[0], [op for op in ops if isinstance(op, GlobalStore)]
            walk = _Backward(
                self, body, [op for op in ops if not isinstance(op, GlobalStore)], stores
            )
            live = live & ~self.inside(function) | walk.run(body, is_live_after=True)
        # A callee that uses the global has its own say, op by op.
        return live & ~sum(map(self.at, calls))


class _Backward:
    """Follows one name from each use back to where it is defined or stored."""

    def __init__(self, liveness: Liveness, top: Region, uses: Iterable[Op], kills: Iterable[Op]):
        self._liveness = liveness
        self._kills = set(kills)
        self._uses: set[Op] = set()
        """With the ops around them."""
        self._holding: dict[Op, bool] = {}
        """The ops that have such an op inside, and whether any of those is a use."""
        self._events: dict[Region, dict[Block, dict[Op, None]]] = {}
        self._live = 0
        for op, is_use in [*[(op, True) for op in uses], *[(op, False) for op in self._kills]]:
            while (block := op.block) and (region := block.region):
                self._events.setdefault(region, {}).setdefault(block, {})[op] = None
                self._uses.update([op] * is_use)
                if region is top or region.parent is None:
                    break
                op = region.parent
                self._holding[op] = is_use or self._holding.get(op, False)

    def run(self, region: Region, is_live_after: bool, home: Block | None = None) -> int:
        """`home` is the block that defines the name anew each time that it is entered."""
        ends = [block for block in region.blocks if not block.successors] if is_live_after else []
        live_out = set(ends)
        pending = list(dict.fromkeys([*self._events.get(region, ()), *ends]))
        for block in pending:
            if self._through(block, block in live_out) and block is not home:
                earlier = [b for b in self._liveness.predecessors(block) if b not in live_out]
                live_out.update(earlier)
                pending += earlier
        return self._live

    def _through(self, block: Block, is_live: bool) -> bool:
        """Given whether the name is live at the block's end, whether it is at its start."""
        assert block.region is not None
        ranges, events = self._liveness.ranges, self._events.get(block.region, {}).get(block, {})
        first, end = ranges[block]
        for op in sorted(events, key=order_key, reverse=True):
            start, stop = ranges[op]
            is_across = is_live and op not in self._kills and op not in self._holding
            if is_live:
                self._live |= (1 << end) - (1 << (start if is_across else stop))
            if op in self._holding:
                runs_once = isinstance(op, Structured) and not op.is_loop
                for region in op.regions:
                    self.run(region, is_live or (self._holding[op] and not runs_once))
            is_live, end = op in self._uses or (is_live and op not in self._kills), start
        if is_live:
            self._live |= (1 << end) - (1 << first)
        return is_live
