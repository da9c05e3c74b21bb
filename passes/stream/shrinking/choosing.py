"""Which chains to cut, and into how many slices, so that no step needs more than a limit."""

from __future__ import annotations

from collections import defaultdict
from math import inf

from pyrepro_opt.dialects.stream.async_ops import AsyncDispatch
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.passes.stream.shrinking.chains import Chain, Slicing
from pyrepro_opt.passes.stream.shrinking.sequence import Sequences
from pyrepro_opt.passes.stream.shrinking.windows import Window, windows_of

_COUNTS = (2, 3, 4, 6, 8, 12, 16, 24, 32)
_LONGEST = 24
_LEVELS = 24
_HALO_COST = 4
"""Redoing a tenth of the arithmetic counts as much as four tenths more dispatches."""


class Choice(NamedTuple):
    """One chain in some number of slices."""

    first: int
    last: int
    window: Window
    slices: int
    peak: int
    dispatches: float
    """How many more, as a share of the program's."""
    work: float
    """How much is done twice, as a share of the program's."""


class Plan(NamedTuple):
    choices: list[Choice]
    peak: int

    @property
    def dispatches(self) -> float:
        return 1 + sum(each.dispatches for each in self.choices)

    @property
    def work(self) -> float:
        return 1 + sum(each.work for each in self.choices)


class Chooser:
    def __init__(self, program: Sequences, most_slices: int) -> None:
        self._program, self.slicing = program, Slicing(program)
        self._counts = [each for each in _COUNTS if each <= most_slices]
        steps = program.steps
        self._floor = max([program.loads[e.at] for e in steps if not e.is_regular], default=0)
        self._choices: dict[int, list[Choice]] = defaultdict(list)
        if program.lean_peak > self._floor:
            self._dispatches = sum(isinstance(each.op, AsyncDispatch) for each in steps) or 1
            self._work = sum(self.slicing.work_of(each.body) for each in steps if each.body)
            for step in steps:
                for window in windows_of(step) if step.body else ():
                    self._explore(Chain(self.slicing, step.at, window), window)

    def _explore(self, chain: Chain, window: Window) -> None:
        program, unsliced = self._program, 0
        while chain.last - chain.first < _LONGEST and chain.extend():
            step = program.steps[chain.first]
            unsliced = max(unsliced, program.lean_load(step))
            if unsliced <= self._floor or not (step in chain.cuts or step.is_blank):
                continue
            whole, halos = chain.whole_bytes(), chain.halo_work() / self._work
            best = unsliced
            for slices in filter(chain.allows, self._counts if whole < unsliced else ()):
                if (peak := whole + chain.window_bytes(slices)) < best:
                    best, more = peak, (slices - 1) * len(chain.cuts) / self._dispatches
                    choice = Choice(
                        chain.first, chain.last, window, slices, peak, more, (slices - 1) * halos
                    )
                    self._choices[chain.last].append(choice)

    def plans(self) -> list[Plan]:
        """The cheapest for each of some limits, from no slices down to the least peak."""
        plans = [Plan([], self._program.lean_peak)]
        low, high = self._floor, plans[0].peak
        while self._choices and low < high:
            middle = (low + high) // 2
            plan = self.within(middle)
            low, high = (low, plan.peak) if plan else (middle + 1, high)
        for level in range(1, _LEVELS + 1):
            limit = max(
                high, int(plans[0].peak * (high / max(plans[0].peak, 1)) ** (level / _LEVELS))
            )
            if limit < plans[-1].peak and (plan := self.within(limit)):
                plans.append(plan)
        return plans

    def within(self, limit: int) -> Plan | None:
        """The cheapest, by dynamic programming over the steps."""
        program = self._program
        costs, taken = [0.0], list[Choice | None]()
        for step in program.steps:
            fits = program.loads[step.at] <= limit or program.lean_load(step) <= limit
            best, chosen = costs[-1] if fits else inf, None
            for each in self._choices.get(step.at, ()):
                cost = costs[each.first] + each.dispatches + _HALO_COST * each.work
                if each.peak <= limit and cost < best:
                    best, chosen = cost, each
            costs.append(best)
            taken.append(chosen)
        if costs[-1] == inf:
            return None
        choices, peak, at = [], 0, len(taken) - 1
        while at >= 0:
            if choice := taken[at]:
                choices.append(choice)
            if choice or program.loads[at] > peak:
                peak = max(peak, choice.peak if choice else program.lean_load(program.steps[at]))
            at = (choice.first if choice else at) - 1
        return Plan(choices, peak)

    def chain_of(self, choice: Choice) -> Chain:
        chain = Chain(self.slicing, choice.last, choice.window)
        while chain.first > choice.first:
            chain.extend()
        return chain
