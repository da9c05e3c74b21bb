"""The order of timepoints: which are surely reached before which.

`earlier` is one step of it, from what ops declare that they wait for and signal. `implied` follows
such steps, and is right at any moment of a pass. `Coverage` also looks through control flow and
calls, for the program as it was when first asked.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import islice
from operator import and_, or_

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.memory.links import Holder, links_of
from pyrepro_opt.dialects.stream.attributes import IMMEDIATE
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.timepoint import TimepointJoin
from pyrepro_opt.dialects.stream.types import TIMEPOINT
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.effects import Signal, Wait
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Forwarder, Function, Structured, function_of
from pyrepro_opt.ir.op import Op

_ALL = -1
_LOOK_BACK = 64
"""How many timepoints to look through for one that is implied. It is safe to miss it."""


def earlier(timepoint: Value) -> Sequence[Value]:
    """What the op that makes it waits for, directly or by way of a fence."""
    if (op := timepoint.op) is None:
        return ()
    if isinstance(op, Timeline) and op.can_await:
        return op.awaited

    def behind(event: Value) -> Sequence[Value]:
        return _awaited_for(event, op) if event.op is op or event.type is not TIMEPOINT else ()

    return [each for each in closure([timepoint], behind)[1:] if each.type is TIMEPOINT]


def _awaited_for(event: Value, reader: Op) -> list[Value]:
    """What is waited for by the op that makes an event, or signals it before `reader` runs."""
    ops = [event.op] if event.op else []
    if event.type is not TIMEPOINT:
        ops += [op for op in event.users if op.block is reader.block and op.is_before(reader)]
    found = []
    for effects in [list(op.effects()) for op in ops]:
        if any(isinstance(each, Signal) and each.event is event for each in effects):
            found += [
                e.event for e in effects if isinstance(e, Wait) and isinstance(e.event, Value)
            ]
    return found


def implied(timepoints: Iterable[Value]) -> Iterator[Value]:
    """The timepoints, and some of those that are surely reached before them, nearest first."""
    found = list(dict.fromkeys(timepoints))
    seen = set(found)
    for timepoint in islice(found, len(found) + _LOOK_BACK):
        yield timepoint
        found += (new := [each for each in earlier(timepoint) if each not in seen])
        seen.update(new)


def without_implied(timepoints: Sequence[Value]) -> list[Value]:
    covered = set(implied(each for timepoint in timepoints for each in earlier(timepoint)))
    return [each for each in timepoints if each not in covered]


class Coverage:
    """A timepoint covers another of its function if it cannot be reached before that one.

    Where paths meet, a timepoint covers what all of its sources do. The way into a loop is one of
    them, so nothing that a later iteration defines anew is ever taken to be covered.
    """

    def __init__(self) -> None:
        self._bit: dict[Value, int] = {}
        self._covered: dict[Value, int] = {}
        self._solved: set[Function] = set()

    def covers(self, later: Value, other: Value | None) -> bool:
        return other is not None and (later is other or bool(self.reached_before([later], [other])))

    def reached_before(self, timepoints: Sequence[Value], among: Sequence[Value]) -> list[Value]:
        """Those of `among` that are surely reached before one of the timepoints."""
        covered = 0
        for each in timepoints:
            self._solve(function_of(each.op or each.block.terminator))
            covered |= self._covered.get(each, 0)
        return [each for each in among if each in self._bit and covered >> self._bit[each] & 1]

    def result_after(self, construct: Op, work: Sequence[Timeline]) -> Value | None:
        """A result of a conditional or a loop that is reached after each run of some ops inside."""
        needed = {}
        for block in [block for region in construct.regions for block in region.blocks]:
            inside: dict[Op, list[Timeline]] = {}
            for op in work:
                if peer := op.ancestor_in(block):
                    inside.setdefault(peer, []).append(op)
            needed[block] = [
                peer.signalled if isinstance(peer, Timeline) else self.result_after(peer, ops)
                for peer, ops in inside.items()
            ]
        is_loop = not isinstance(construct, Structured) or construct.is_loop
        # Counted from the end, a carried value has one place among results, arguments and operands.
        for place, result in enumerate(construct.results, -len(construct.results)):
            if result.type is TIMEPOINT and all(
                self.covers(end, each) if (end := _at(block.terminator.operands, place)) else False
                for block, timepoints in needed.items()
                for each in (*timepoints, *[_at(block.arguments, place)] * is_loop)
            ):
                return result
        return None

    def _solve(self, function: Function | None) -> None:
        if function is None or function in self._solved:
            return
        self._solved.add(function)
        values: list[Value] = []
        choices: dict[Holder | None, list[Value]] = defaultdict(list)
        for op in function.walk():
            values += op.results
            values += [a for region in op.regions for b in region.blocks for a in b.arguments]
            for link in (
                links_of(op) if isinstance(op, Forwarder) and not isinstance(op, Call) else ()
            ):
                if isinstance(link.source, Value):
                    choices[link.target].append(link.source)
        timepoints = [each for each in values if each.type is TIMEPOINT]
        self._bit.update({each: place for place, each in enumerate(timepoints)})
        before = {each: self._earlier(each) for each in timepoints if each not in choices}
        covered = dict.fromkeys(timepoints, _ALL)
        has_changed = True
        while has_changed:
            has_changed = False
            for each in timepoints:
                combine, start = (or_, 0) if each in before else (and_, _ALL)
                sources = before[each] if each in before else choices[each]
                now = reduce(combine, [covered[s] | 1 << self._bit[s] for s in sources], start)
                has_changed |= now != covered[each]
                covered[each] = now
        # What still covers everything is in code that never runs.
        self._covered.update({each: max(bits, 0) for each, bits in covered.items()})

    def _earlier(self, timepoint: Value) -> Sequence[Value]:
        op = timepoint.op
        if not (isinstance(op, Call) and (callee := op.target()) and callee.returns()):
            return earlier(timepoint)
        ends = [end.operands[timepoint.index] for end in callee.returns()]
        pairs = zip(op.call_arguments, callee.regions[0].entry.arguments, strict=True)
        return [given for given, taken in pairs if all(self.covers(end, taken) for end in ends)]


def _at(values: Sequence[Value], place: int) -> Value | None:
    return values[place] if len(values) >= -place else None


def immediate_timepoints(root: Op) -> list[Value]:
    """Those that never stand for any work."""
    aliases = Aliases(root, lambda type: type is TIMEPOINT)
    blocks = [block for op in aliases.ops for region in op.regions for block in region.blocks]
    values = [
        *(a for b in blocks for a in b.arguments),
        *(r for o in aliases.ops for r in o.results),
    ]
    timepoints = [each for each in values if each.type is TIMEPOINT]

    def has_work(name: Holder) -> bool:
        links = aliases.sources(name)
        if any(link.is_must or link.source is None for link in links):
            return True
        if isinstance(name, Global):
            return name.initial_value not in (None, IMMEDIATE)
        return not (links or isinstance(name.op, TimepointJoin) or name.constant is IMMEDIATE)

    def takers(name: Holder) -> list[Holder | None]:
        users = name.users if isinstance(name, Value) else ()
        joins = [op.result_timepoint for op in users if isinstance(op, TimepointJoin)]
        return [*joins, *[link.target for link in aliases.targets(name)]]

    pending = set(closure(filter(has_work, aliases.upstream(timepoints)), takers))
    return [each for each in timepoints if each not in pending]
