"""Hands each function of a program to its checkers, and gives it a verdict."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from pyrepro_opt.ir import effects
from pyrepro_opt.ir.foreign import ForeignOp, OpaqueOp
from pyrepro_opt.ir.interfaces import Call, Function, callees_of, with_callees
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import MemRefType
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.assertions import AssertionChecker
from pyrepro_opt.lint.checker import CannotAnalyse, Checker, Given, checkers_for
from pyrepro_opt.lint.findings import Finding, Verdict, distinct, is_built_in

_SYNC = effects.Wait, effects.Signal, effects.Barrier, effects.SignalPeers, effects.WaitPeers


class Outcome(NamedTuple):
    """What came of one function."""

    name: str
    """`@name`, or for an initializer the op's name and its number among those of its kind."""
    verdict: Verdict
    findings: tuple[Finding, ...]
    assumptions: tuple[str, ...] = ()
    """What its proof took on trust, if it is proved clean."""


def check(root: Op, given: Given | None = None) -> list[Outcome]:
    """An outcome for each function of verified IR, in the order of the text. Raises IRError for
    an op that has no meaning.

    The helpers that Ascend's compiler writes for the host, such as the one that gives the size of
    a kernel's workspace, have one only if there is something to say of them.
    """
    for op in root.walk():
        op.verify_meaning()
    engine = _Engine(root, given or Given())
    outcomes = [(op, engine.outcome(name, op)) for name, op in named_functions(root)]
    return [each for op, each in outcomes if each.findings or not _is_host_helper(op)]


def _is_host_helper(function: Op) -> bool:
    if "hacc.function_kind" not in function.attributes:
        return False
    with importing():
        from pyrepro_opt.dialects.hacc import is_host_helper

    return is_host_helper(function)


class _Engine:
    def __init__(self, root: Op, given: Given) -> None:
        self.root = root
        self.given = given
        placed = [(op.location.offset, op) for _, op in named_functions(root)]
        self._functions = sorted(placed, key=itemgetter(0))
        self._dialects = cache(_dialects)
        self._callees = cache(callees_of)
        self._kinds_for = cache(checkers_for)
        self._checkers: dict[type[Checker], Checker] = {}

    def outcome(self, name: str, function: Op) -> Outcome:
        findings, gaps = list[Finding](), list[CannotAnalyse]()
        if isinstance(function, Function):
            checkers = self._checkers_of(function)
            for checker in checkers:
                try:
                    for finding in checker.check(function):
                        findings.append(finding)
                except CannotAnalyse as gap:
                    gaps.append(gap)
            gaps += islice(_uncovered(function, checkers), 1)
        else:
            why = f"nothing is known of what '{function.name}' holds"
            gaps.append(CannotAnalyse(function, why))
        for first in gaps[:1]:
            finding = rules.NotAnalysed.at(function, f"{name} is not analysed: {first.why}")
            is_inside = first.op is not function
            findings.append(finding.note(first.op, "this is the op") if is_inside else finding)
        verdict = Verdict.of(findings, is_analysed=not gaps)
        assumed = {}
        if verdict is Verdict.CLEAN and isinstance(function, Function):
            assumed = {what: None for each in checkers for what in each.assumptions(function)}
            assumed |= dict.fromkeys(_unchecked_memory(function, checkers))
        return Outcome(name, verdict, tuple(map(self._homed, distinct(findings))), tuple(assumed))

    def _homed(self, finding: Finding) -> Finding:
        """A finding may lie in a callee of the function that was checked."""
        after = bisect_right(self._functions, finding.diagnostic.location.offset, key=itemgetter(0))
        _, op = self._functions[max(after - 1, 0)]
        return finding._replace(function=_name_of(op))

    def _checkers_of(self, function: Function) -> list[Checker]:
        kinds = self._kinds_of([function])
        if not any(map(is_built_in, kinds)):
            # A wrapper has no op of a dialect, but its waits matter to the work that it calls.
            reached = self._kinds_of(with_callees([function], self._callees))
            kinds = [*filter(is_built_in, reached), *kinds]
        return [self._checker(kind) for kind in (*kinds, AssertionChecker)]

    def _kinds_of(self, functions: Iterable[Function]) -> list[type[Checker]]:
        dialects = {dialect for function in functions for dialect in self._dialects(function)}
        return list({kind: None for each in sorted(dialects) for kind in self._kinds_for(each)})

    def _checker(self, kind: type[Checker]) -> Checker:
        if kind not in self._checkers:
            checker = self._checkers[kind] = kind(self.root)
            checker.given, checker.inputs = self.given, self.given.inputs
        return self._checkers[kind]


def _dialects(function: Function) -> set[str]:
    ops = function.walk()
    types = {*function.signature.inputs, *[result.type for op in ops for result in op.results]}
    names = {op.name for op in ops} | function.attributes.keys()
    # A kernel may have nothing of HIVM but the address spaces of its memrefs.
    marks = [*types, *[each.space for each in types if isinstance(each, MemRefType)]]
    names.update(text[1:] for text in map(str, marks) if text.startswith(("!", "#")))
    return {name.partition(".")[0] for name in names}


def _is_followed(function: Function, checkers: Sequence[Checker]) -> bool:
    return any(is_built_in(type(each)) and each.covers(function) for each in checkers)


def _unchecked_memory(function: Function, checkers: Sequence[Checker]) -> Iterator[str]:
    """Outside of kernels, nothing follows the bytes of a memref."""
    for op in () if _is_followed(function, checkers) else function.walk():
        has_memrefs = any(isinstance(each.type, MemRefType) for each in op.operands)
        if has_memrefs and not op.is_pure and not any(each.covers(op) for each in checkers):
            yield "outside of kernels, a memref is used only within its bounds and its life"
            return


def _uncovered(function: Function, checkers: Sequence[Checker]) -> Iterator[CannotAnalyse]:
    """With no sync and no work on a queue, the order of the text is the only order."""
    if _is_followed(function, checkers):
        return
    for op in function.walk()[1:]:
        for effect in () if any(each.covers(op) for each in checkers) else op.effects():
            if isinstance(effect, _SYNC) or getattr(effect, "on", None) not in (None, effects.HOST):
                yield CannotAnalyse(op, f"no check covers the asynchronous '{op.name}'")
            # A callee has a verdict of its own.
            elif isinstance(effect, effects.Unknown) and not isinstance(op, Call):
                yield CannotAnalyse(op, f"what '{op.name}' does is unknown")


def _name_of(function: Op) -> str:
    return f"@{function.symbol_name}" if function.symbol_name else function.name


def named_functions(root: Op) -> Iterator[tuple[str, Op]]:
    counts: dict[str, int] = {}
    for op in _functions(root):
        name = _name_of(op)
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
