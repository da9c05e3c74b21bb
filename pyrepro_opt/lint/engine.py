"""Hands each function of a program to its checkers, and gives it a verdict."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from pyrepro_opt.ir import effects
from pyrepro_opt.ir.foreign import ForeignOp, OpaqueOp
from pyrepro_opt.ir.interfaces import Call, Function, callees_of, with_callees
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.checker import CannotAnalyse, Checker, checker_for
from pyrepro_opt.lint.findings import Finding, Verdict, distinct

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
        self._dialects = cache(_dialects)
        self._callees = cache(callees_of)
        self._kind_for = cache(checker_for)
        self._checkers: dict[type[Checker], Checker] = {}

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
        return Outcome(name, Verdict.of(findings, is_analysed), tuple(distinct(findings)))

    def _findings(self, function: Op) -> Iterator[Finding]:
        if not isinstance(function, Function):
            raise CannotAnalyse(function, f"nothing is known of what '{function.name}' holds")
        # A wrapper has no op of a dialect, but its waits matter to the work that it calls.
        checkers = self._checkers_of([function])
        checkers = checkers or self._checkers_of(with_callees([function], self._callees))
        for checker in checkers:
            yield from checker.check(function)
        if not checkers:
            _expect_synchronous(function.walk()[1:])

    def _checkers_of(self, functions: Iterable[Function]) -> list[Checker]:
        dialects = sorted(
            {dialect for function in functions for dialect in self._dialects(function)}
        )
        kinds = dict.fromkeys(map(self._kind_for, dialects))
        return [self._checker(kind) for kind in kinds if kind]

    def _checker(self, kind: type[Checker]) -> Checker:
        if kind not in self._checkers:
            self._checkers[kind] = kind(self.root)
        return self._checkers[kind]


def _dialects(function: Function) -> set[str]:
    ops = function.walk()
    types = {*function.signature.inputs, *[result.type for op in ops for result in op.results]}
    spelled = [text[1:] for text in map(str, types) if text.startswith("!")]
    return {name.partition(".")[0] for name in {*spelled, *[op.name for op in ops]}}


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
