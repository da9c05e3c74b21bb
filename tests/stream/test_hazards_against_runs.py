"""The analysis and the runner share only the ops' declarations, so each checks the other."""

from itertools import product

import pytest
from random_timelines import Generator

from pyrepro_opt import Verdict, lint, load, parse, to_text, transform
from pyrepro_opt.ir.diagnostics import IRError

INPUTS = list(product((0, 1, 2, 3, 4), (0, 1), (0, 1)))
SEEDS = range(16)


def program(seed, carelessness, only_waits=False):
    document = parse(Generator(seed, carelessness, only_waits).program())
    return transform(document, "convert-scf-to-cf") if seed % 3 == 0 else document


def verdict(document):
    return dict(lint(document).verdicts)["@main"]


def fault_in_a_run(document, inputs=INPUTS):
    for seed, arguments in enumerate(inputs):
        try:
            load(document, schedule="adversarial", seed=seed).call("main", *arguments)
        except IRError as error:
            return error
    return None


@pytest.mark.parametrize("seed", SEEDS)
def test_a_sound_program_has_no_fault_and_gains_no_wait(seed):
    document = program(seed, carelessness=0)
    before = to_text(document)
    assert verdict(document) is not Verdict.FAULTY
    assert to_text(transform(document, "iree-stream-inject-sync")) == before


@pytest.mark.parametrize("seed", SEEDS)
def test_the_verdict_agrees_with_the_runs(seed):
    document = program(seed, carelessness=0.06)
    assert (verdict(document) is Verdict.FAULTY) == (fault_in_a_run(document) is not None)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_repaired_program_runs_clean(seed):
    document = transform(
        program(seed, carelessness=0.2, only_waits=True), "iree-stream-inject-sync"
    )
    assert verdict(document) is not Verdict.FAULTY
    assert fault_in_a_run(document, INPUTS[::3]) is None
