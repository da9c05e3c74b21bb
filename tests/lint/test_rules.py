import subprocess
import sys

import pytest

from pyrepro_opt import Verdict, lint, parse
from pyrepro_opt.lint import rules

each_rule = pytest.mark.parametrize("rule", rules.all_rules(), ids=lambda rule: rule.name)


def drawn(text):
    return [finding.rule for finding in lint(text).findings if finding.is_certain]


@each_rule
def test_each_bad_example_draws_its_rule(rule):
    assert {rule in drawn(bad) for bad, _ in rule.examples()} == {True}


@each_rule
def test_each_good_example_draws_nothing(rule):
    assert {len(drawn(good)) for _, good in rule.examples()} == {0}


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("%0 = arith.addi %n, %n : i64", Verdict.CLEAN),
        ("func.call @f(%n) : (i64) -> ()", Verdict.CLEAN),
        ("gpu.barrier", Verdict.NOT_ANALYSED),
    ],
)
def test_without_a_checker_only_synchronous_code_is_clean(body, verdict):
    document = parse(f"func.func @f(%n: i64) {{\n  {body}\n  return\n}}")
    assert lint(document).verdicts == [("@f", verdict)]


def test_functions_that_cannot_be_seen_are_not_analysed():
    text = "vm.module @m {\n  vm.func @f() {\n    vm.return\n  }\n}"
    assert lint(text).verdicts == [("vm.module", Verdict.NOT_ANALYSED)]


def test_lint_is_the_function_even_after_the_subpackage_is_imported():
    code = (
        "import sys; from pyrepro_opt.lint import rules; from pyrepro_opt import lint;"
        "assert not lint(rules.Race.good_example()).fails() and 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_fault_in_a_callee_is_shown_once_and_counts_against_its_caller():
    caller = """util.func @caller(%v: i32) {
      %done = util.call @f(%v) : (i32) -> !stream.timepoint
      util.return
    }
    util.func @wrapper(%v: i32) {
      util.call @caller(%v) : (i32) -> ()
      util.return
    }"""
    report = lint(rules.DoubleFree.bad_example() + caller, select=["double-free"])
    assert len(report.findings) == 1
    assert [verdict for _, verdict in report.verdicts] == [Verdict.FAULTY] * 3
