"""`pyrepro-opt --check-passes` and `--compare`."""

from pathlib import Path

import pytest

from pyrepro_opt import Pass
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.lint import rules

SUBTRACT = """\
func.func @f(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %unused = arith.constant 1 : i32
  %0 = arith.subf %a, %b : tensor<?xf32>
  return %0 : tensor<?xf32>
}
"""
SWAPPED = SUBTRACT.replace("subf %a, %b", "subf %b, %a")


class Swap(Pass, name="test-swap", on=Function):
    """Takes subtraction to be commutative."""

    def run(self, function):
        for op in function.walk():
            if op.name == "arith.subf":
                op.set_operands(op.operands[::-1])


class Rename(Pass, name="test-rename", on=Function):
    """Makes each `toy.fine` a race, and each `toy.leak` a "may"."""

    def run(self, function):
        for op in function.walk():
            if name := {"toy.fine": "toy.race", "toy.leak": "toy.maybe"}.get(op.name):
                copy = op.clone()
                copy.name = name
                copy.move_before(op)
                op.erase()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_sound_passes_pass_in_silence(opt):
    result = opt("--check-passes", "--canonicalize", "--cse", text=SUBTRACT)
    assert (result.exit_code, result.stderr) == (0, "")
    assert not list(Path().iterdir())


def test_the_pass_that_changes_a_result_is_named_and_can_be_run_again(opt):
    pipeline = "--pass-pipeline=canonicalize,func.func(test-swap),cse"
    result = opt("--check-passes", pipeline, text=SUBTRACT)
    assert result.exit_code == 1
    assert "the pass test-swap changes a result: result 0 of @f differs in 4 of 4" in result.stderr
    saved = Path("pyrepro-reproducer.mlir").read_text()
    assert '"builtin.module(func.func(test-swap))"' in saved
    assert "arith.constant" not in saved
    again = opt("--check-passes", "--run-reproducer", "pyrepro-reproducer.mlir")
    assert "the pass test-swap changes a result" in again.stderr


@pytest.mark.parametrize(("second", "status"), [("2xf32=1 2", 0), ("2xf32=1 3", 1)])
def test_the_users_inputs_are_taken(opt, second, status):
    inputs = "--input=2xf32=1 2", f"--input={second}"
    assert opt("--check-passes", "--test-swap", *inputs, text=SUBTRACT).exit_code == status


@pytest.mark.parametrize(
    ("ops", "status", "message"),
    [
        (["fine"], 1, "2:3: error: the pass test-rename adds a finding: a race [race]"),
        (["leak"], 0, "2:3: warning: the pass test-rename adds a finding"),
        (["race", "fine"], 0, "3:3: warning: the pass test-rename adds a finding"),
    ],
)
def test_what_cannot_run_is_still_linted(opt, toy, ops, status, message):
    result = opt("--check-passes", "--test-rename", "--allow-unregistered-dialect", text=toy(*ops))
    assert result.exit_code == status
    assert message in result.stderr
    assert result.stderr.count("@f cannot be run, so it is only linted") == 1


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        (SUBTRACT, SUBTRACT.replace("%0", "%difference"), None),
        (SUBTRACT, SWAPPED, "the change from before.mlir changes a result"),
        (SUBTRACT, SUBTRACT.replace("@f", "@g"), "stops @f from running"),
        (rules.Race.good_example(), rules.Race.bad_example(), "adds a finding"),
    ],
)
def test_compare(opt, before, after, message):
    Path("before.mlir").write_text(before)
    result = opt("--compare=before.mlir", text=after)
    assert result.exit_code == bool(message)
    assert message in result.stderr if message else not result.stderr
