"""Whether sets and waits take turns, and where each flag is up."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterator
from typing import Literal

from pyrepro_opt.analysis.kernel.paths import Facts, Paths, outermost
from pyrepro_opt.analysis.kernel.program import Begin, Compound, Event, Node, Program
from pyrepro_opt.dialects.hivm.machine import EVENT_IDS
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.ir.tuples import NamedTuple

__all__ = ["Balance", "FlagName", "Imbalance"]

FlagName = tuple[tuple[str, str], int]
"""The two pipes and the id."""


class Imbalance(NamedTuple):
    """What may go wrong on some path. `earlier` is the flag's last event before `event`."""

    kind: Literal["set twice", "never set", "left set", "unknown id"]
    flag: FlagName | None
    event: Event
    earlier: Event | None = None


class Balance:
    """Follows the flags that a program's own text sets and waits for."""

    def __init__(self, program: Program, paths: Paths) -> None:
        self._program, self._paths = program, paths
        self._positions: dict[FlagName, list[float]] = {}
        self.faults: list[Imbalance] = []
        self.partners: dict[Event, list[Event]] = {}
        """For each wait, the sets that it may consume."""
        self.busy: dict[FlagName, list[tuple[float, float]]] = {}
        """For each flag, stretches of positions outside which it is down."""
        self.untrusted: set[FlagName] = set()
        """A wait for one of these may consume an older set than the last, so it orders nothing."""
        for event in program.events:
            for facts in paths.within(event.body):
                for case in facts.cases(event.id.selectors):
                    self._check(event, case)
        for flag in list(self.busy):
            for last, _ in self._last_events(flag, program.body.end, paths.nothing):
                if last and last.sets:
                    self._fault(Imbalance("left set", flag, last))
        self.faults = list(dict.fromkeys(self.faults))
        for step in program.steps:
            for source, target, id in step.op.inner_flags() if isinstance(step.op, Work) else ():
                known = program.integers.of(id).constant
                for each in EVENT_IDS if known is None else [known]:
                    stretch = step.head.position, step.tail.position
                    self.busy.setdefault(((source, target), each), []).append(stretch)

    def is_down(self, flag: FlagName, start: float, end: float) -> bool:
        return all(high < start or end < low for low, high in self.busy.get(flag, ()))

    def _check(self, event: Event, facts: Facts) -> None:
        id = facts.value(event.id)
        if id is None:
            for each in EVENT_IDS:
                self.untrusted.add((event.pipes, each))
                self.busy[event.pipes, each] = [(0, len(self._program.nodes))]
            self.faults.append(Imbalance("unknown id", None, event))
            return
        if id < 0:
            return
        flag = event.pipes, id
        stretches = self.busy.setdefault(flag, [])
        stretches.append((event.head.position, event.tail.position))
        for last, loop in self._last_events(flag, event, facts):
            if last is None or not last.sets:
                if not event.sets:
                    self._fault(Imbalance("never set", flag, event, last))
            elif event.sets:
                self._fault(Imbalance("set twice", flag, event, last))
            else:
                ends = [last.position, event.position]
                ends += [loop.position, loop.end_position] if loop else []
                stretches.append((min(ends), max(ends)))
                if last not in self.partners.setdefault(event, []):
                    self.partners[event].append(last)

    def _fault(self, fault: Imbalance) -> None:
        assert fault.flag is not None
        self.faults.append(fault)
        self.busy[fault.flag] = [(0, len(self._program.nodes))]
        if fault.kind == "set twice":
            self.untrusted.add(fault.flag)

    def _holds(self, node: Node, flag: FlagName) -> bool:
        """Whether it is a branch or loop with an event that may be of the flag."""
        if not isinstance(node, Compound):
            return False
        if flag not in self._positions:
            events = [each for each in self._program.events if each.family == flag[0]]
            self._positions[flag] = [e.position for e in events if e.id.low <= flag[1] <= e.id.high]
        positions = self._positions[flag]
        return bisect(positions, node.position) < bisect(positions, node.end_position)

    def _last_events(
        self, flag: FlagName, start: Node, known: Facts
    ) -> Iterator[tuple[Event | None, Compound | None]]:
        """On each path to `start`: the flag's last event, and the outermost loop that repeated."""
        pending: list[tuple[Node, Facts, Compound | None]] = [(start.previous, known, None)]
        seen: dict[tuple[Node, Compound | None], list[Facts]] = {}
        while pending:
            node, facts, loop = pending.pop()
            while not (isinstance(node, Begin) or self._holds(node, flag)):
                if isinstance(node, Event) and node.family == flag[0]:
                    id = facts.value(node.id)
                    if id is None and (cases := facts.cases(node.id.selectors)) != [facts]:
                        pending += [(node, case, loop) for case in cases]
                        break
                    if id == flag[1]:
                        yield node, loop
                        break
                node = node.previous
            else:
                assert isinstance(node, Compound | Begin)
                earlier = seen.setdefault((node, loop), [])
                if any(each.items <= facts.items for each in earlier):
                    continue
                earlier.append(facts)
                if node is self._program.body.begin:
                    yield None, loop
                for way in self._paths.back(node, facts):
                    outer = outermost(loop, way.repeated, start)
                    pending.append((way.node.previous, way.facts, outer))
