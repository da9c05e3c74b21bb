"""Runs the rules for Stream and HAL. A program may mix the two, so one walk covers both."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property, partial

from pyrepro_opt.analysis.timeline.findings import Assumption
from pyrepro_opt.dialects.stream.cmd import CmdDispatch
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint.checker import CannotAnalyse, Checker
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.rules import Invalid
from pyrepro_opt.lint.stream import bindings, contents, hal, lifetimes, order
from pyrepro_opt.lint.stream.host import CheckingHost
from pyrepro_opt.lint.stream.rule import StreamFacts, StreamRule

_RULES = StreamRule.defined_in(order, lifetimes, contents, hal, bindings)
_ASSUMPTIONS: dict[Assumption, str] = {
    "buffers are apart": "arguments share no bytes with each other or with globals",
    "buffers are ready": "the caller's own work on an argument is complete or awaited",
    "sizes are right": "each buffer is as large as the program says",
    "sizes are whole": "a buffer that is filled whole holds a whole number of patterns",
    "sizes do not overflow": "dimensions are not negative, and sizes made of them fit 63 bits",
    "usage is allowed": "a buffer whose usage is not in the text allows any",
    "handles are not null": "no handle is null where it is used",
}


class StreamChecker(Checker, dialect=("stream", "hal")):
    @cached_property
    def _facts(self) -> StreamFacts:
        make_host = partial(CheckingHost, inputs=self.inputs, setters=cache(lifetimes.setters))
        return StreamFacts(self.root, make_host)

    def covers(self, op: Op) -> bool:
        return True

    def check(self, function: Function) -> Iterator[Finding]:
        facts = self._facts
        for rule in _RULES:
            try:
                yield from rule.find(function, facts)
            except IRError as error:
                yield Finding(Invalid, error.diagnostic)
        if gap := facts.analysis.gaps.get(function):
            raise CannotAnalyse(gap.op, f"'{gap.op.name}' {gap.reason}")

    def assumptions(self, function: Function) -> Iterator[str]:
        assumed = self._facts.assumed.get(function, ())
        yield from [words for each, words in _ASSUMPTIONS.items() if each in assumed]
        if any(bindings.has_open_claims(op, self._facts) for op in function.walk(CmdDispatch)):
            yield "what kernels claim of their arguments is true"
