"""A slice of the soak, and checks of its generators and its reducer."""

import pytest
import soak
import trials
from click.testing import CliRunner
from random_programs import FEATURES, Program
from trials import (
    KernelTrial,
    MixedTrial,
    ProgramTrial,
    SplitTrial,
    VectorTrial,
    expect_right_answers,
)

from pyrepro_opt import parse


# In the last, a read of an argument is awaited on only one of two branches.
@pytest.mark.parametrize("seed", [*range(100, 200, 2), 5814])
def test_planned_program_is_right(seed):
    trial = ProgramTrial(seed)
    trial.check(trial.generate())


# In the last, two accesses may meet as a whole, but in no single case of their selector.
@pytest.mark.parametrize("seed", [*range(101, 131, 2), 5127])
def test_planned_kernel_is_right(seed):
    trial = KernelTrial(seed)
    trial.check(trial.generate())


@pytest.mark.parametrize("seed", [3229, 9037])
def test_a_deep_nest_of_multi_buffers_needs_no_more_sync_once_it_is_planned(seed):
    plan, document = trials.through(parse(trials.MixedKernel(seed).text()), trials.STEPS)
    assert trials.through(document, ["inject-sync"])[0] == plan


# In 67, the new order within a branch makes another order better around it.
@pytest.mark.parametrize("seed", [4, 11, 20, 28, 67])
def test_planned_kernel_with_masked_tails_is_right(seed):
    trial = VectorTrial(seed)
    trial.check(trial.generate())


# In 38, the cube's loop is ready while the vector cores have a store to make before theirs.
# In 65, a loop's own index picks among two ids, for a buffer that has four places.
@pytest.mark.parametrize(
    "trial", [*map(MixedTrial, (4, 14, 21)), *map(SplitTrial, (4, 14, 21, 38, 65))], ids=repr
)
def test_planned_mixed_kernel_is_right(trial):
    trial.check(trial.generate())


def test_mixed_kernel_without_sync_between_its_cores_is_caught(monkeypatch):
    monkeypatch.setattr(trials, "STEPS", ["hivm-inject-sync", "reuse-allocations"])
    assert "race" in str(SplitTrial(4).failure())


@pytest.mark.parametrize("seed", range(20))
def test_oracle_and_runner_agree_before_any_pass(seed):
    """Also with every third part left out, as the reducer would."""
    omitted = frozenset(range(seed % 3, 1000, 3) if seed % 2 else ())
    program, launch = Program(seed, omitted), trials.Launch(seed, omitted)
    expect_right_answers(parse(program.text), program, seed)
    launch.check(parse(launch.kernel.text(drained=True)), seed)


@pytest.mark.parametrize("feature", FEATURES)
def test_each_switch_changes_some_program(feature):
    others = set(FEATURES) - {feature}
    assert any(str(Program(seed)) != str(Program(seed, features=others)) for seed in range(200))


def test_wrong_plan_is_caught_and_reduced(monkeypatch):
    """The planted fault adds where a dispatch should subtract."""
    through = trials.through

    def faulty(document, pipeline):
        text = through(document, pipeline)[0].replace("arith.subi", "arith.addi")
        return text, parse(text)

    monkeypatch.setattr(trials, "through", faulty)
    candidates = (ProgramTrial(seed, features=("two-results",)) for seed in range(50))
    trial = next(each for each in candidates if is_large(each.generate()) and each.failure())
    reduced = trial.reduced(trial.failure())
    assert "a difference in the results" in str(trial.failure(reduced))
    assert (reduced.text.count("= flow.dispatch @"), len(reduced.calls)) == (1, 1)


def is_large(program):
    return program.text.count("= flow.dispatch @") > 4


def test_command_prints_a_kernel_that_lacks_sync_in_reduced_form(monkeypatch, capsys):
    monkeypatch.setattr(trials, "STEPS", ["reuse-allocations"])
    trial = max(map(KernelTrial, range(10)), key=lambda each: len(str(each.generate())))
    soak.show_reduced(trial)
    printed = capsys.readouterr().out
    assert "race" in printed
    assert 0 < printed.count(" outs(") < str(trial.generate()).count(" outs(") / 3


def test_command_counts_what_passes():
    result = CliRunner().invoke(soak.main, ["1", "--first=105", "--jobs=1"])
    assert (result.exit_code, result.output) == (0, "// 1 of 1 passed\n")
