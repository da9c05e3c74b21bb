"""Hands each function of a program to its checkers, and gives it a verdict."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyrepro_opt.ir import effects
from pyrepro_opt.ir.foreign import ForeignOp, OpaqueOp
from pyrepro_opt.ir.interfaces import Call, Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.checker import CannotAnalyse, Checker, checker_for
from pyrepro_opt.lint.findings import Finding, Verdict

_SYNC = effects.Wait, effects.Signal, effects.Barrier, effects.SignalPeers, effects.WaitPeers


class Outcome(NamedTuple):
    """What came of one function."""

    name: str
    """`@name`, or for an initializer the op's name and its number among those of its kind."""
    verdict: Verdict
    findings: tuple[Finding, ...]


def check(root: Op) -> list[Outcome]:
    """An outcome for each function of verified IR, in the order of the text."""
    engine = _Engine(root)
    return [engine.outcome(name, op) for name, op in named_functions(root)]


class _Engine:
    def __init__(self, root: Op) -> None:
        self.root = root
        self.checkers: dict[str, Checker | None] = {}
        self.reported: set[object] = set()

    def outcome(self, name: str, function: Op) -> Outcome:
        findings, is_analysed = list[Finding](), True
        try:
            for finding in self._findings(function):
                findings.append(finding)
        except CannotAnalyse as failure:
            is_analysed = False
            finding = rules.NotAnalysed.at(function, f"{name} is not analysed: {failure.why}")
            is_inside = failure.op is not function
            findings.append(finding.note(failure.op, "this is the op") if is_inside else finding)
        verdict = Verdict.of(findings, is_analysed)
        return Outcome(name, verdict, tuple(filter(self._is_new, findings)))

    def _is_new(self, finding: Finding) -> bool:
        source, offset, _ = finding.diagnostic.location
        key = finding.rule, source, offset, finding.diagnostic.message
        is_new = key not in self.reported
        self.reported.add(key)
        return is_new

    def _findings(self, function: Op) -> Iterator[Finding]:
        if not isinstance(function, Function):
            raise CannotAnalyse(function, f"nothing is known of what '{function.name}' holds")
        ops = function.walk()
        checkers = [found for name in _dialects(function, ops) if (found := self._checker(name))]
        for checker in checkers:
            yield from checker.check(function)
        if not checkers:
            _expect_synchronous(ops[1:])

    def _checker(self, dialect: str) -> Checker | None:
        if dialect not in self.checkers:
            kind = checker_for(dialect)
            self.checkers[dialect] = kind(self.root) if kind else None
        return self.checkers[dialect]


def _dialects(function: Function, ops: Sequence[Op]) -> list[str]:
    types = {*function.signature.inputs, *[result.type for op in ops for result in op.results]}
    spelled = [text[1:] for text in map(str, types) if text.startswith("!")]
    return sorted({name.partition(".")[0] for name in {*spelled, *[op.name for op in ops]}})


def _expect_synchronous(ops: Sequence[Op]) -> None:
    """With no sync and no work on a queue, the order of the text is the only order."""
    for op in ops:
        for effect in op.effects():
            if isinstance(effect, _SYNC) or getattr(effect, "on", None) not in (None, effects.HOST):
                raise CannotAnalyse(op, f"no check covers the asynchronous '{op.name}'")
            # A callee has a verdict of its own.
            if isinstance(effect, effects.Unknown) and not isinstance(op, Call):
                raise CannotAnalyse(op, f"what '{op.name}' does is unknown")


def named_functions(root: Op) -> Iterator[tuple[str, Op]]:
    counts: dict[str, int] = {}
    for op in _functions(root):
        name = f"@{op.symbol_name}" if op.symbol_name else op.name
        counts[name] = count = counts.get(name, 0) + 1
        yield name if count == 1 else f"{name} #{count}", op


def _functions(op: Op) -> Iterator[Op]:
    """The host functions with a body, and the foreign ops that may hold some."""
    if isinstance(op, Function):
        if not op.is_external:
            yield op
    elif op.name == "builtin.module":
        for inner in [inner for block in op.regions[0].blocks for inner in block.ops]:
            yield from _functions(inner)
    elif isinstance(op, OpaqueOp):
        if any(isinstance(part, str) and "\n" in part for part in op.text.parts):
            yield op
    elif isinstance(op, ForeignOp) and op.regions:
        yield op
