"""What reaching a timepoint implies on every path: which others are reached, or that all is."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import and_, or_

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.value_flow import ValueFlow
from pyrepro_opt.dialects.stream.attributes import IMMEDIATE
from pyrepro_opt.dialects.stream.timepoint import TimepointJoin
from pyrepro_opt.dialects.stream.types import TIMEPOINT
from pyrepro_opt.ir.effects import Signal, Wait
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Forwarder, Function, is_public
from pyrepro_opt.ir.op import Op

_ALL = -1


class Coverage:
    """A timepoint covers another if it cannot be reached before that one.

    Where paths meet, a timepoint covers what all of its sources do. The way into a loop is one of
    them, so nothing that a later iteration defines anew is ever taken to be covered.
    """

    def __init__(self, flow: ValueFlow) -> None:
        self._flow = flow
        self._choices: dict[Value, list[Value]] = defaultdict(list)
        """For a timepoint that is one of several others."""
        self._bits: dict[Value, int] = {}
        self._covered: dict[Value, int] = {}
        self._timepoints = {function: self._collect(function) for function in flow.functions}
        self._solved: set[Function] = set()
        for function in flow.functions:
            self._solve(function)

    def needless(self, timepoints: Sequence[Value]) -> list[Value]:
        """Those that another of them covers."""
        covered = reduce(or_, [self._covered.get(each, 0) for each in timepoints], 0)
        return [each for each in timepoints if covered >> self._bits[each] & 1]

    def immediate(self) -> list[Value]:
        """The timepoints that never stand for any work."""
        timepoints = [each for found in self._timepoints.values() for each in found]
        sources = self._across_functions()
        for each in timepoints:
            if isinstance(each.op, TimepointJoin):
                sources[each] = list(each.op.awaited)
            elif each.constant is IMMEDIATE:
                sources[each] = []
        takers = defaultdict(list)
        for target, given in sources.items():
            for source in given:
                takers[source].append(target)
        unknown = [each for each in timepoints if each not in sources]
        pending = set(closure(unknown, takers.__getitem__))
        return [each for each in timepoints if each not in pending]

    def _collect(self, function: Function) -> list[Value]:
        values: list[Value] = []
        for op in function.walk():
            values += op.results
            values += [a for region in op.regions for b in region.blocks for a in b.arguments]
            if isinstance(op, Forwarder) and not isinstance(op, Call):
                for source, target in op.handovers():
                    if target.type is TIMEPOINT:
                        self._choices[target].append(source)
        timepoints = [each for each in values if each.type is TIMEPOINT]
        self._bits.update({each: place for place, each in enumerate(timepoints)})
        return timepoints

    def _across_functions(self) -> dict[Value, list[Value]]:
        """The choices, with those that calls and globals make."""
        flow, sources = self._flow, dict(self._choices)
        for callee, calls in flow.calls.items():
            if callee.is_external:
                continue
            for result in [result for call in calls for result in call.results]:
                sources[result] = [end.operands[result.index] for end in callee.returns()]
            for argument in () if is_public(callee) else callee.regions[0].entry.arguments:
                sources[argument] = [call.call_arguments[argument.index] for call in calls]
        for variable, loads in flow.loads.items():
            if not flow.is_exposed(variable) and variable.initial_value in (None, IMMEDIATE):
                stored = [op.value for op in flow.stores[variable]]
                sources.update({op.result: stored for op in loads})
        return sources

    def _solve(self, function: Function) -> None:
        if function in self._solved or function not in self._timepoints:
            return
        self._solved.add(function)
        timepoints = self._timepoints[function]
        before = {each: self._earlier(each) for each in timepoints if each not in self._choices}
        covered = dict.fromkeys(timepoints, _ALL)
        has_changed = True
        while has_changed:
            has_changed = False
            for each in timepoints:
                combine, start = (or_, 0) if each in before else (and_, _ALL)
                sources = before[each] if each in before else self._choices[each]
                now = reduce(combine, [covered[s] | 1 << self._bits[s] for s in sources], start)
                has_changed |= now != covered[each]
                covered[each] = now
        # What still covers everything is in code that never runs.
        self._covered.update({each: max(bits, 0) for each, bits in covered.items()})

    def _earlier(self, timepoint: Value) -> list[Value]:
        """Timepoints of its function that are all reached before it."""
        op = timepoint.op
        if isinstance(op, Call) and (callee := op.target()) and callee.returns():
            self._solve(callee)
            ends = [end.operands[timepoint.index] for end in callee.returns()]
            covered = reduce(and_, [self._covered.get(e, 0) | 1 << self._bits[e] for e in ends])
            pairs = zip(op.call_arguments, callee.regions[0].entry.arguments, strict=True)
            return [
                given
                for given, taken in pairs
                if taken.type is TIMEPOINT and covered >> self._bits[taken] & 1
            ]
        if op is None:
            return []
        events = closure([timepoint], lambda e: _awaited_for(e, op) if _is_open(e, op) else ())
        return [each for each in events[1:] if each.type is TIMEPOINT]


def _is_open(event: Value, op: Op) -> bool:
    """Whether to look behind it: it is the op's own, or a fence."""
    return event.op is op or event.type is not TIMEPOINT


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
