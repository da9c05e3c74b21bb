"""`--check-passes` and `--compare`: what they take from the command line."""

from __future__ import annotations

from types import SimpleNamespace

from pyrepro_opt.api.checking import Baseline
from pyrepro_opt.api.trials import Trials
from pyrepro_opt.cli.results import run_options
from pyrepro_opt.ir.document import Document
from pyrepro_opt.run.values import read_input


def trials_of(flags: SimpleNamespace) -> Trials:
    options = run_options(flags)._replace(schedule=flags.schedule or "adversarial")
    return Trials(options, flags.function, [read_input(text) for text in flags.inputs])


def compare(before: Document, after: Document, flags: SimpleNamespace) -> None:
    Baseline(before.root, trials_of(flags)).advance(after.root, f"the change from {flags.compare}")
