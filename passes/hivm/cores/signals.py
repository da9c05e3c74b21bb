"""Decides which flags the cube and the vector cores must raise on each other.

Each flag is set after one item of a joint body and waited for before a later one, in the same run
of the body or, if it is carried, in a later run. So all flags follow one sequential order, and
none can hang. A flag counts only so many sets, so a core that could run far ahead is held back.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

from pyrepro_opt.analysis.kernel.program import Compound, Step
from pyrepro_opt.dialects.hivm.machine import CUBE, PEER_FLAG_COUNT, PIPE_MTE2, VECTOR
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.passes.hivm.cores.joint import Item, JointBody, MixedKernel, Touch

_MOST_CREDITS = 4
_SLACK = 2
"""By how many iterations a core can lead, beyond the credits of a flag that it waits for."""

IsServed = Callable[[Touch, Touch, Item | None], bool]
"""Whether the kernel's own flags stand between two accesses, in one iteration or two of a loop."""


@dataclass(eq=False)
class Level:
    """A joint body, with its flags."""

    body: JointBody
    owner: Item | None
    parent: Level | None
    signals: list[Signal]

    @property
    def loop(self) -> Compound | None:
        node = self.owner.nodes[CUBE] if self.owner else None
        return node if isinstance(node, Compound) and node.is_loop else None


@dataclass(eq=False)
class Signal:
    """`core` sets it on `pipe` after item `after`. The other waits before item `before`.

    With `credits` it is carried: it is also set so many times before the loop, and waited for as
    often after it. `after` may be -1, and `before` the number of items: the ends of the body.
    """

    level: Level
    core: str
    pipe: str
    after: int
    before: int
    credits: int = 0
    most_raised: int = 1
    """How many sets can be waiting at a time."""

    @property
    def target(self) -> str:
        return VECTOR if self.core == CUBE else CUBE


class SignalPlanner:
    def __init__(self, kernel: MixedKernel, is_served: IsServed) -> None:
        self._kernel, self._is_served = kernel, is_served
        self.signals: list[Signal] = []
        self._guarded: set[tuple[Step, str, str]] = set()
        """Steps behind a flag of an inner body, which covers all that came before that body."""

    def plan(self, body: JointBody) -> list[Signal]:
        self._order(Level(body, None, None, []))
        for signal in self.signals:  # The list grows as flags are added to hold others back.
            signal.most_raised = self._bound(signal.level, signal.core, 1, bool(signal.credits))
            if signal.credits and signal.level.parent:
                signal.most_raised += self._bound(signal.level.parent, signal.core, signal.credits)
        return self.signals

    def _add(self, signal: Signal) -> None:
        signal.level.signals.append(signal)
        self.signals.append(signal)

    def _order(self, level: Level) -> None:
        items = level.body.items
        for before, item in enumerate(items):
            for inner in item.bodies:
                self._order(Level(inner, item, level, []))
            for after in reversed(range(before)):
                for a, b in self._across(items[after], item):
                    self._need(Signal(level, a.core, a.step.pipe, after, before), a, b)
        if (loop := level.loop) and isinstance(loop.op, For):
            for before, after in product(range(len(items)), reversed(range(len(items)))):
                for a, b in self._across(items[after], items[before]):
                    self._need_carried(
                        Signal(level, a.core, a.step.pipe, after, before), a, b, loop
                    )
        elif loop and level.owner:
            # The parts of a `while` do not run equally often, so no flag may leave its part.
            for after in reversed(range(len(items))):
                for a, b in self._across(items[after], level.owner):
                    signal = Signal(level, a.core, a.step.pipe, after, len(items))
                    self._need(signal, a, b, loop)
        for signal in [each for each in level.signals if not each.credits]:
            steps = [touch.step for item in items[signal.before :] for touch in item.touches]
            self._guarded.update((step, signal.core, signal.pipe) for step in steps)

    def _across(self, earlier: Item, later: Item) -> list[tuple[Touch, Touch]]:
        """The pairs of their accesses on different cores that no inner flag orders."""
        return [
            (a, b)
            for a, b in product(earlier.touches, later.touches)
            if a.core != b.core and a.step is not b.step
            if (b.step, a.core, a.step.pipe) not in self._guarded
        ]

    def _need(self, new: Signal, a: Touch, b: Touch, loop: Compound | None = None) -> None:
        if any(old.after >= new.after and old.before <= new.before for old in _alike(new)):
            return
        meets = self._kernel.meet(a, b) or (loop and self._kernel.meet(a, b, loop))
        if meets and not self._is_served(a, b, new.level.owner if loop else None):
            self._add(new)

    def _need_carried(self, new: Signal, a: Touch, b: Touch, loop: Compound) -> None:
        alike = list(_alike(new))
        if any(not e.credits and (e.after >= new.after or e.before <= new.before) for e in alike):
            return
        if not self._kernel.meet(a, b, loop) or self._is_served(a, b, new.level.owner):
            return
        distances = range(1, _MOST_CREDITS)
        new.credits = next(
            (n for n in distances if self._kernel.meet(a, b, loop, n)), _MOST_CREDITS
        )
        if not any(
            old.after >= new.after and old.before <= new.before and old.credits <= new.credits
            for old in alike
        ):
            self._add(new)

    def _bound(self, level: Level | None, core: str, sets: int, is_carried: bool = False) -> int:
        """How many sets can pile up, if each run of the body makes so many.

        A carried flag also has sets before its loop, so it may use only half of the count.
        """
        most = PEER_FLAG_COUNT // 2 if is_carried else PEER_FLAG_COUNT - PEER_FLAG_COUNT // 2
        while level:
            if loop := level.loop:
                leads = [each.credits + _SLACK for each in level.signals if each.core != core]
                if leads and sets * min(leads) <= most:
                    return sets * min(leads)
                trips = self._kernel.integers.iteration(loop.op).high + 1
                if sets * trips * _SLACK > most:
                    return sets * (self._hold_back(level, core, most // sets - _SLACK) + _SLACK)
                sets *= int(trips)
            level = level.parent
        return sets

    def _hold_back(self, level: Level, core: str, credits: int) -> int:
        """Makes the core wait for the other in each iteration. Gives the credits that it has."""
        items, other = level.body.items, VECTOR if core == CUBE else CUBE
        # A part of a `while` may hold the work of only one core.
        last = max((at for at, item in enumerate(items) if other in item.nodes), default=-1)
        loop = level.loop
        credits = min(credits, _MOST_CREDITS) if loop and isinstance(loop.op, For) else 0
        first = min((at for at, item in enumerate(items) if core in item.nodes), default=0)
        self._add(Signal(level, other, PIPE_MTE2, last, first if credits else len(items), credits))
        return credits


def _alike(signal: Signal) -> Iterator[Signal]:
    return (e for e in signal.level.signals if (e.core, e.pipe) == (signal.core, signal.pipe))
