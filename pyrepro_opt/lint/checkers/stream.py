"""The checks of Stream programs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from pyrepro_opt.analysis.timeline.explore import analyse
from pyrepro_opt.analysis.timeline.findings import Analysis
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.lint.checker import CannotAnalyse, Checker
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.rules import rule_named


class StreamChecker(Checker, dialect="stream"):
    @cached_property
    def _analysis(self) -> Analysis:
        return analyse(self.root)

    def check(self, function: Function) -> Iterator[Finding]:
        for hazard in self._analysis.hazards.get(function, ()):
            rule = rule_named(hazard.kind)
            finding = rule.at(hazard.op, hazard.message, is_certain=hazard.is_certain)
            for note in hazard.notes:
                finding = finding.note(*note)
            yield finding.repaired_by(*hazard.repair.note()) if hazard.repair else finding
        if gap := self._analysis.gaps.get(function):
            raise CannotAnalyse(gap.op, f"'{gap.op.name}' {gap.reason}")
