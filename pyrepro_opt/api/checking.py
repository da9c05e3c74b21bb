"""Which pass broke it: holds each version of a program against the one before."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from pyrepro_opt.api.trials import CallFailed, Trial, Trials, differences
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.diagnostics import NOWHERE, Diagnostic, IRError, Location, counted, emit
from pyrepro_opt.ir.document import Document
from pyrepro_opt.ir.interfaces import Function, types_of
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import lookup_in
from pyrepro_opt.ir.verifier import verify
from pyrepro_opt.lint.engine import check, named_functions
from pyrepro_opt.lint.findings import Finding, Verdict
from pyrepro_opt.lint.history import ancestors
from pyrepro_opt.pipeline import Nested, Pass, Stage, Step


class Baseline:
    """What is known of a program. What cannot be linted or run is said in a remark, once."""

    def __init__(self, root: Op, trials: Trials) -> None:
        self._trials = trials
        self._said: set[str] = set()
        self._hazards = self._lint(root)
        self._trial: Trial | None = None
        self._run(root, "")

    def advance(self, root: Op, culprit: str) -> None:
        """Takes the next version. Raises IRError if it has a new fault, or does otherwise."""
        earlier, self._hazards = self._hazards, self._lint(root)
        broken = {(name, each.rule) for name, each in earlier if each.is_certain}
        found = ancestors([each for _, each in earlier], [each for _, each in self._hazards])
        for (name, finding), ancestor in zip(self._hazards, found, strict=True):
            if ancestor is None:
                shown = finding.labelled()
                shown = shown._replace(message=f"{culprit} adds a finding: {shown.message}")
                # One old fault can show as several findings once it is lowered.
                if finding.is_certain and (name, finding.rule) not in broken:
                    raise _failure(shown)
                emit(shown._replace(severity="warning"))
        self._run(root, culprit)

    def _lint(self, root: Op) -> list[tuple[str, Finding]]:
        """Only the rules of errors count: a pass may leave a leak for the next one to close."""
        hazards, early = [], _awaiting_sync(root)
        for name, verdict, findings, _ in check(root, self._trials.launch_for(root)):
            if name in early:
                continue
            hazards += [(name, each) for each in findings if each.rule.severity == "error"]
            if verdict is Verdict.NOT_ANALYSED:
                self._remark(f"{name} cannot be linted", findings[-1].diagnostic)
        return hazards

    def _run(self, root: Op, culprit: str) -> None:
        earlier = self._trial
        if earlier and any(earlier.calls.values()):
            self._trial = self._repeated(root, earlier, culprit)
            if not earlier.failures:
                return
        try:
            self._trial = trial = self._trials.explore(root)
        except IRError as error:
            self._remark("the program cannot be run, so it is only linted", error.diagnostic)
            return
        for name, calls in trial.calls.items():
            if failure := trial.failures.get(name):
                how = f"only {counted(len(calls), 'time')} in a row"
                fate = f"can be run {how}" if calls else "cannot be run, so it is only linted"
                self._remark(f"@{name} {fate}", failure.diagnostic)
            if calls and earlier and name in earlier.failures and not earlier.calls[name]:
                emit(Diagnostic("remark", NOWHERE, f"@{name} can be run after {culprit}"))
            for index, result in enumerate(calls[0].outcome.results if calls else ()):
                if result.size and (result != result).all():
                    self._remark(f"result {index} of @{name} is all NaN, so it shows little")
        if made := self._trials.weights.made:
            self._remark(f"no file has {counted(len(made), 'parameter')}, so the seed gives them")

    def _repeated(self, root: Op, earlier: Trial, culprit: str) -> Trial:
        try:
            trial = self._trials.repeat(root, earlier)
        except IRError as error:
            raise _stopped(culprit, "the program", error) from None
        except CallFailed as failure:
            again = f" again after {counted(failure.done, 'call')}" * (failure.done > 0)
            raise _stopped(culprit, f"@{failure.name}", failure.error, again) from None
        for name, difference in differences(earlier, trial):
            raise IRError(_place_of(name, root), f"{culprit} changes {difference}")
        return trial

    def _remark(self, message: str, cause: Diagnostic | None = None) -> None:
        if message not in self._said:
            self._said.add(message)
            remark = Diagnostic("remark", NOWHERE, message)
            emit(remark.note(cause.location, cause.message) if cause else remark)


def _awaiting_sync(root: Op) -> set[str]:
    """The Triton kernels that have yet to get their flags. Until then only a run can judge them."""
    if not any(op.dialect in ("hivm", "bufferization") for op in root.walk()):
        return set()
    with importing():
        from pyrepro_opt.dialects.hivm.launch import awaits_sync, halves_of

    functions = [(name, op) for name, op in named_functions(root) if isinstance(op, Function)]
    return {name for name, op in functions if any(map(awaits_sync, halves_of(op)))}


def _place_of(name: str, root: Op) -> Location:
    return (lookup_in(root, SymbolRef((name,))) or root).location


def _stopped(culprit: str, what: str, error: IRError, when: str = "") -> IRError:
    message = f"{culprit} stops {what} from running{when}: {error.diagnostic.message}"
    return _failure(error.diagnostic._replace(message=message))


def _failure(diagnostic: Diagnostic) -> IRError:
    error = IRError(diagnostic.location, diagnostic.message)
    error.diagnostic = diagnostic
    return error


class PassChecker:
    """Lints and runs the program after each pass that changed it."""

    def __init__(self, document: Document, trials: Trials) -> None:
        self._root = document.root
        self._baseline = Baseline(document.root, trials)
        self.last_good = Document(document.root.clone(), document.older, document.resources)
        self.unchecked: list[Stage] = []
        """The pipeline that has run on `last_good`. After a failure, the culprit."""
        self._culprits: list[Pass] = []
        """Those of its passes that changed the IR."""
        self._is_inside = self._is_complete = False

    @contextmanager
    def around(self, stage: Stage, op: Op) -> Iterator[None]:
        """A pass on many functions is checked once, since a model may have thousands."""
        each = stage
        while isinstance(each, Nested):
            (each,) = each.stages
        if isinstance(each, Step) or self._is_inside:
            yield
            return
        # The pass that is waited for may come several times in a row, for each kind of function.
        if self._is_complete and each.name != self._awaited:
            self._check()
        for anchor in [op, *op.ancestors()][:-1]:
            stage = Nested(anchor.name, [stage])
        self.unchecked.append(stage)
        before, self._is_inside = _state(op), True
        yield
        self._is_inside = False
        if _state(op) != before:
            self._culprits.append(each)
            try:
                verify(self._root)
            except IRError as error:
                raise error.note(NOWHERE, f"the pass {each.name} left the IR like this") from None
        self._is_complete = each.name == self._awaited
        if not self._awaited:
            self._check()

    def finish(self) -> None:
        if self._is_complete:
            self._check()
        elif self._awaited:
            message = f"the pass {self._culprits[0].name} is not checked without {self._awaited}"
            emit(Diagnostic("warning", NOWHERE, message))

    @property
    def _awaited(self) -> str:
        return self._culprits[0].completed_by if self._culprits else ""

    def _check(self) -> None:
        if names := list(dict.fromkeys(each.name for each in self._culprits)):
            who = f"one of the passes {', '.join(names)}" if names[1:] else f"the pass {names[0]}"
            self._baseline.advance(self._root, who)
            self.last_good.root = self._root.clone()
            gc.collect(0)  # The command turns collection off, and each run leaves cycles.
        self.unchecked, self._culprits, self._is_complete = [], [], False


def _state(root: Op) -> list[object]:
    return [
        (
            op,
            op.block,
            op.operands,
            op.successors,
            op.properties,
            op.attributes,
            types_of(op.results),
        )
        for op in root.walk()
    ]
