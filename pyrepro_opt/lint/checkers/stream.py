"""The checks of Stream programs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from pyrepro_opt.analysis.stream.launch.faults import Faults
from pyrepro_opt.analysis.stream.launch.sightings import Sightings
from pyrepro_opt.analysis.timeline.explore import analyse
from pyrepro_opt.analysis.timeline.findings import Analysis
from pyrepro_opt.dialects.stream.cmd import CmdDispatch
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint.checker import CannotAnalyse, Checker
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.rules import Invalid, rule_named


class StreamChecker(Checker, dialect="stream"):
    def __init__(self, root: Op) -> None:
        super().__init__(root)
        self._sightings = Sightings(root)
        self._faults = Faults(self._sightings)

    @cached_property
    def _analysis(self) -> Analysis:
        return analyse(self.root, watch=self._sightings.watch)

    def check(self, function: Function) -> Iterator[Finding]:
        for hazard in self._analysis.hazards.get(function, ()):
            rule = rule_named(hazard.kind)
            finding = rule.at(hazard.op, hazard.message, is_certain=hazard.is_certain)
            for note in hazard.notes:
                finding = finding.note(*note)
            yield finding.repaired_by(*hazard.repair.note()) if hazard.repair else finding
        for op in function.walk(CmdDispatch):
            yield from self._bindings(op)
        if gap := self._analysis.gaps.get(function):
            raise CannotAnalyse(gap.op, f"'{gap.op.name}' {gap.reason}")

    def _bindings(self, op: CmdDispatch) -> Iterator[Finding]:
        try:
            for kind, message, note in self._faults.of(op):
                yield rule_named(kind).at(op, f"'{op.name}' {message}").note(*note)
        except IRError as error:
            yield Finding(Invalid, error.diagnostic)
