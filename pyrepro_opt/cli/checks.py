"""`--check-passes` and `--compare`: what they take from the command line."""

from __future__ import annotations

from types import SimpleNamespace

from pyrepro_opt.api.checking import Baseline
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
