"""Analyses a module as it is run: its initializers in order, then any calls of its functions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.timeline.fences import FenceHost
from pyrepro_opt.analysis.timeline.findings import WARNINGS, Analysis, Assumption, Gap, Hazard
from pyrepro_opt.analysis.timeline.flow import Flow, TooHard
from pyrepro_opt.analysis.timeline.host import Module, Watcher, initial_number
from pyrepro_opt.analysis.timeline.numbers import Numbers
from pyrepro_opt.analysis.timeline.state import Snapshot, State, snapshot
from pyrepro_opt.analysis.timeline.walk import MakeHost, Meeting, Proof, Unrolling
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.graph import Block
from pyrepro_opt.ir.interfaces import Call, Function, Symbol
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.ir.op import Op

__all__ = ["analyse"]

_MOST_ROUNDS = 12


def analyse(
    root: Op,
    *,
    make_host: MakeHost | None = None,
    watch: Watcher | None = None,
    assumed: dict[Function, set[Assumption]] | None = None,
) -> Analysis:
    """It finds the hazards of order and of lifetimes, and whatever else the hosts report.

    A caller is taken to pass buffers that are ready and share no bytes, and to wait for the
    timepoints that it gets back, and the fences that it passes, before it calls again. What the
    result for each function rests on is added to `assumed`.
    """
    modules: dict[Op | None, list[Function]] = {}
    for function in host_functions(root):
        if not function.is_external:
            modules.setdefault(function.parent, []).append(function)
    analysis = Analysis({}, {})
    for functions in modules.values():
        explorer = _Explorer(Module(watch), make_host, analysis, {} if assumed is None else assumed)
        explorer.explore(functions)
    return analysis


class _Explorer:
    def __init__(
        self,
        module: Module,
        make_host: MakeHost | None,
        analysis: Analysis,
        assumed: dict[Function, set[Assumption]],
    ) -> None:
        self.assumed = assumed
        self.module = module
        self.make_host = make_host
        self.analysis = analysis
        self.flows: dict[Function, Flow] = {}
        self.found: dict[Function, dict[object, Hazard]] = {}

    def explore(self, functions: list[Function]) -> None:
        entries = self._entries(functions)
        self.make_host = self.make_host or _host_for(self.flows.values())
        starts = [self._at_load(functions[0].block)]
        for initializer in [each for each in entries if each.symbol_name is None]:
            meeting = Meeting()
            for end in self._call(initializer, starts) or starts:
                meeting.add(end)
            starts = meeting.take_changed()
        between = Meeting(most_apart=0)
        for start in starts:
            between.add(start)
        callable = [each for each in entries if each.symbol_name is not None]
        for round in range(_MOST_ROUNDS + 1):
            starts = between.take_changed()
            for function in callable if starts else ():
                if round == _MOST_ROUNDS:
                    reason = "can find the globals in too many different states"
                    self.analysis.gaps.setdefault(function, Gap(function, reason))
                    continue
                for end in self._call(function, starts):
                    between.add(end)
        self._share_out()

    def _at_load(self, module: Block | None) -> Snapshot:
        integers = self.module.integers
        bound = {
            integers.of_global(SymbolRef((name,))): initial
            for name, op in (module.symbols.items() if module else ())
            if isinstance(op, Global) and op.is_mutable and (initial := initial_number(op))
        }
        return snapshot(State(Numbers(integers, bound, {})), (), lambda place: place)[0]

    def _entries(self, functions: list[Function]) -> list[Function]:
        """The others are analysed where they are called, with what they are really given."""
        called: dict[Function, None] = {}
        for function in sorted(functions, key=_is_private):
            if _is_private(function) and function in called:
                continue
            try:
                self.flows[function] = Flow(function, self.module.integers)
                called.update(self.flows[function].callees)
            except TooHard as failure:
                self.analysis.gaps[function] = Gap(failure.op, failure.reason)
        return [f for f in functions if f in self.flows and not (_is_private(f) and f in called)]

    def _call(self, function: Function, starts: Sequence[Snapshot]) -> list[Snapshot]:
        flow = self.flows[function]
        assert self.make_host
        proof = Proof(flow, self.module, self.make_host)
        try:
            proof.run(starts)
        except TooHard as failure:
            proof.checks.cannot_see(failure.op, failure.reason)
        hazards, gap = proof.checks.hazards, proof.checks.gap
        assumed = self.assumed.setdefault(function, set())
        assumed |= proof.checks.assumed
        has_loops = any(node.loop for node in flow.nodes)
        has_faults = any(each.kind not in WARNINGS for each in hazards.values())
        if (has_loops and (hazards or gap)) or (has_faults and len(flow.nodes) > 1):
            unrolling = Unrolling(flow, self.module, self.make_host)
            with suppress(TooHard):
                unrolling.run(starts)
                if unrolling.is_complete:
                    hazards, gap = {}, unrolling.checks.gap
            assumed |= unrolling.checks.assumed
            witnessed = unrolling.checks.hazards
            faulty = {each.op for each in witnessed.values() if each.is_fault}
            hazards = {key: each for key, each in hazards.items() if each.op not in faulty}
            hazards.update(witnessed)
        found = self.found.setdefault(function, {})
        for key, hazard in hazards.items():
            if key not in found or (hazard.is_certain and not found[key].is_certain):
                found[key] = hazard
        if gap:
            self.analysis.gaps.setdefault(function, gap)
        return proof.ends

    def _share_out(self) -> None:
        hazards, gaps = self.analysis
        for function, found in self.found.items():
            for hazard in found.values():
                calls = [each.where for each in hazard.path if isinstance(each.where, Call)]
                holders = [op.ancestor(Function) or function for op in (*calls, hazard.op)]
                for owner in dict.fromkeys([function, *holders]):
                    hazards.setdefault(owner, []).append(hazard)
            for callee in filter(_is_private, self.flows[function].callees):
                self.assumed.setdefault(callee, set()).update(self.assumed[function])
                if gap := gaps.get(function):
                    gaps.setdefault(callee, gap)


def _host_for(flows: Iterable[Flow]) -> MakeHost:
    """Most of HAL is imported only for a program that uses it."""
    if not any(flow.has_hal_work for flow in flows):
        return FenceHost
    with importing():
        from pyrepro_opt.analysis.timeline.hal import HalHost
    return HalHost


def _is_private(function: Function) -> bool:
    return isinstance(function, Symbol) and not function.is_public
