"""The built-in tests: a lint rule still fires, or a pipeline still goes wrong.

Taking ops out of a program is an easy way to give it a fault that it never had: without its waits,
anything races. So these tests hold on to the very fault that the input shows, and refuse a program
that breaks a rule which the input kept.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence
from traceback import extract_tb

from pyrepro_opt.api.checking import PassChecker
from pyrepro_opt.api.trials import Trials
from pyrepro_opt.ir.diagnostics import IRError, UsageError
from pyrepro_opt.ir.document import Document
from pyrepro_opt.lint.engine import check
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.reports import Report, place_of
from pyrepro_opt.lint.rules import rule_named
from pyrepro_opt.pipeline import Stage
from pyrepro_opt.pipeline.manager import PassManager
from pyrepro_opt.reducer.interest import Candidate, NotInteresting, Symptom, Test


class RuleFires(Test):
    """The rule finds the same thing, as surely, between the same two ops."""

    follows_ops = True

    def __init__(self, rule: str, lint: Callable[[Document], Report]) -> None:
        self._rule, self._lint = rule_named(rule), lint

    def examine(self, candidate: Candidate) -> Symptom:
        findings = self._lint(candidate.document).findings
        own = [each for each in findings if each.rule is self._rule]
        if not own:
            others = ", ".join(sorted({each.rule.name for each in findings}))
            instead = f", only {others}" * bool(others)
            raise NotInteresting(f"the linter finds no {self._rule.name}{instead}")
        first = max(own, key=lambda each: each.is_certain)
        words = f"line {place_of(first.diagnostic)[1]}: {first.labelled().message}"
        return Symptom(words, _identity(first), _errors(findings))

    def shows(self, candidate: Candidate, symptom: Symptom) -> bool:
        findings = self._lint(candidate.document).findings
        return symptom.key in map(_identity, findings) and _errors(findings) <= symptom.faults


def _identity(finding: Finding) -> Hashable:
    own = finding.diagnostic
    places = tuple(map(place_of, (own, *own.notes[:1])))
    return finding.rule.name, finding.is_certain, _gist(own.message), places


def _errors(findings: Sequence[Finding]) -> frozenset[str]:
    return frozenset(each.rule.name for each in findings if each.diagnostic.severity == "error")


def _gist(message: str) -> str:
    """Its first line, less the names, numbers and plurals that change as a program shrinks."""
    line = message.partition("\n")[0]
    if difference := re.match(r"(?:one of )?the pass.*? changes [^:]*:", line):
        return difference[0]
    return re.sub(r"[%@][\w$.#-]+|\[[^a-z\]]*\]|-?\d[\dx]*|s\b", "", line)


class PipelineBreaks(Test):
    """The pipeline fails with the same error. If it gets through the input, `--check-passes`
    blames the same pass for the same thing."""

    def __init__(self, stages: Sequence[Stage], trials: Callable[[Document], Trials]) -> None:
        self._stages, self._trials = stages, trials

    def examine(self, candidate: Candidate) -> Symptom:
        document = candidate.document
        if failure := self._failure(document, is_checked=False):
            return Symptom(failure[0], (False, failure[1]))
        if failure := self._failure(document, is_checked=True):
            return Symptom(failure[0], (True, failure[1]), self._faults(document, failure[0]))
        raise NotInteresting("the pipeline neither fails nor changes what the program does")

    def shows(self, candidate: Candidate, symptom: Symptom) -> bool:
        assert isinstance(symptom.key, tuple)
        is_checked, wanted = symptom.key
        failure = self._failure(candidate.document, is_checked)
        if failure is None or failure[1] != wanted:
            return False
        return not is_checked or self._faults(candidate.document, failure[0]) <= symptom.faults

    def _failure(self, given: Document, is_checked: bool) -> tuple[str, str] | None:
        """In words, and as what stays the same while the program shrinks."""
        document, manager = Document(given.root.clone(), given.older), PassManager()
        checker = PassChecker(document, self._trials(document)) if is_checked else None
        manager.check = checker.around if checker else None
        try:
            manager.run(self._stages, document.root)
            if checker:
                checker.finish()
        except UsageError:
            raise
        except IRError as error:
            return error.diagnostic.message, _gist(error.diagnostic.message)
        except Exception as error:
            frame = extract_tb(error.__traceback__)[-1]
            crash = f"{frame.filename}: line {frame.lineno}: {type(error).__name__}"
            return f"{crash}: {error}", crash
        return None

    def _faults(self, document: Document, message: str) -> frozenset[str]:
        """A pass is free to change what a program makes of bytes that it never wrote.

        The linter does not see those inside a dispatch, but in a run they are NaN.
        """
        outcomes = check(document.root, self._trials(document).launch_for(document.root))
        findings = [each for outcome in outcomes for each in outcome.findings]
        unwritten = {each.rule.name for each in findings} & {"uninitialized-read"}
        return _errors(findings) | unwritten | set(re.findall("where it was nan", message))
