"""The peak and the dispatches of a call, in IREE's own plan and in ours."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from pyrepro_opt.analysis.stage import entry_functions
from pyrepro_opt.analysis.stream.peak import memory_plan
from pyrepro_opt.compile.job import Figure, Job
from pyrepro_opt.dialects.util.launches import Launcher
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function, with_callees
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.stream.shrinking.sequence import USUAL_DIM


class Figures:
    def __init__(self, job: Job, inputs: Mapping[str, Sequence[Any]]) -> None:
        """`inputs` are those of a verification, by function."""
        self._job, self._inputs = job, dict(inputs)
        self.dim: int | None = None
        """What a dimension was taken to be, if one had to be."""

    def of(self, theirs: Op | None, ours: Op) -> list[Figure]:
        named = {each.symbol_name: each for each in entry_functions(theirs)} if theirs else {}
        figures = []
        functions = entry_functions(ours)
        if self._job.inputs and (self._job.function or len(functions) == 1):
            self._inputs[self._job.function or functions[0].symbol_name or ""] = self._job.inputs
        for function in functions:
            name = function.symbol_name or ""
            both = named.get(name), function
            figures += [
                Figure(name, "peak", "bytes", *map(self._peak, both)),
                Figure(name, "dispatches", "count", *map(_dispatches, both)),
            ]
        return figures

    def _peak(self, function: Function | None) -> int | None:
        if function is None:
            return None
        given: dict[Value, int] = {}
        if inputs := self._inputs.get(function.symbol_name or ""):
            with importing():
                from pyrepro_opt.report.inputs import integers_given

            given = integers_given(function, inputs)

        def settle(value: Value) -> int:
            if value in given:
                return given[value]
            self.dim = self._job.dim or USUAL_DIM
            return self.dim

        try:
            peak = memory_plan(function, settle, follows_commands=False).peak()
        except IRError:  # Its calls are too many to follow, which is no reason not to compile.
            return None
        return peak.size if peak.is_known else None


def _dispatches(function: Function | None) -> int | None:
    if function is None:
        return None
    return sum(len(each.walk(Launcher)) for each in with_callees([function]))
