"""`--check-passes` and `--compare`: what they take from the command line."""

from __future__ import annotations

from types import SimpleNamespace

from pyrepro_opt.api.checking import Baseline
from pyrepro_opt.api.sources import Part, moment_of
from pyrepro_opt.api.trials import Trials
from pyrepro_opt.cli.results import run_options
from pyrepro_opt.ir.document import Document
from pyrepro_opt.run.inputs import read_inputs


def trials_of(document: Document, flags: SimpleNamespace) -> Trials:
    options = run_options(flags)._replace(schedule=flags.schedule or "adversarial")
    inputs = read_inputs(flags.inputs)
    return Trials(document.root, options, flags.function, inputs, flags.repeat or 2)


def compare(before: Document, after: Document, flags: SimpleNamespace) -> None:
    baseline = Baseline(before.root, trials_of(before, flags))
    baseline.advance(after.root, f"the change from {flags.compare}")


class LogChecker:
    """Holds each dump of a log against the one before, up to the first that is worse."""

    def __init__(self, first: Document, flags: SimpleNamespace) -> None:
        self._baseline = Baseline(first.root, trials_of(first, flags))
        self._text = ""
        self._has_failed = False

    def take(self, part: Part, dump: Document) -> None:
        if not self._has_failed and part.source.text != self._text:
            self._text, self._has_failed = part.source.text, True
            self._baseline.advance(dump.root, culprit_of(part))
            self._has_failed = False


def culprit_of(part: Part) -> str:
    """The pass whose work a dump shows, by its header."""
    if (moment := moment_of(part.title)) is None:
        return "a pass"
    return f"{'the pass' if moment[0] == 'after' else 'a pass before'} {moment[1]}"
