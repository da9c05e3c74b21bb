import json
import subprocess
import sys
from pathlib import Path

import pytest

from pyrepro_opt.lint import rules


def found(result):
    return [(each["file"], each["line"], each["rule"]) for each in json.loads(result.stdout)]


def test_text_shows_the_rule_the_line_and_the_notes(lint, toy):
    result = lint("a.mlir", files={"a.mlir": toy("race")})
    assert result.exit_code == 1
    assert result.stdout.splitlines()[:4] == [
        "a.mlir:2:3: error: a race [race]",
        '  "toy.race"() : () -> ()',
        "  ^",
        "a.mlir:1:1: note: here",
    ]


def test_the_summary_keeps_the_answers_apart(lint, toy):
    kinds = {"a": ["leak"], "b": ["race", "riddle"], "c": ["maybe"], "d": ["riddle"], "e": []}
    result = lint("-", text="".join(toy(*ops, name=name) for name, ops in kinds.items()))
    assert result.stderr == (
        "1 error and 4 warnings in 1 file\n"
        "5 functions: 2 proved clean, 1 faulty, 1 may be faulty, 1 not analysed\n"
    )
    assert "warning: the offset is unknown [may: race]" in result.stdout


def test_an_ignored_fault_is_not_proved_clean(lint, toy):
    result = lint("-", "--ignore=race", text=toy("race"))
    assert (result.exit_code, result.stdout) == (0, "")
    assert "(1 more ignored or expected)" in result.stderr
    assert "0 proved clean, 1 faulty" in result.stderr


@pytest.mark.parametrize(
    ("op", "flags", "status"),
    [
        ("leak", [], 0),
        ("leak", ["--strict"], 1),
        ("maybe", [], 0),
        ("riddle", ["--strict"], 1),
        ("race", ["--select=leak,deadlock"], 0),
        ("race", ["--select=rase"], 2),
        ("race", ["missing.mlir"], 2),
        ("race", ["--fix"], 2),
        ("race", ["--diff", "--format=json"], 2),
    ],
)
def test_exit_status(lint, toy, op, flags, status):
    assert lint("-", *flags, text=toy(op)).exit_code == status


def test_one_broken_file_hides_no_other(lint, toy):
    files = {
        "z.mlir": toy("race"),
        "sub/bytecode.mlir": b"ML\xefR\0",
        "sub/crash.mlir": toy("crash"),
        "b.mlir": "func.func @f() -> i32 {\n  return\n}\n",
        "a.mlir": "func.func @f( {",
        "notes.txt": "not IR",
        ".hidden/a.mlir": "not IR",
    }
    assert found(lint("--format=json", "--select=race", "z.mlir", ".", files=files)) == [
        ("a.mlir", 1, "syntax"),
        ("b.mlir", 2, "invalid"),
        ("sub/bytecode.mlir", 1, "syntax"),
        ("sub/crash.mlir", 1, "not-analysed"),
        ("z.mlir", 2, "race"),
    ]


def test_processes_report_as_one_does(lint):
    files = {f"{rule.name}.mlir": rule.bad_example() for rule in rules.all_rules()[::4]}
    alone = lint(files=files)
    command = [sys.executable, "-c", "from pyrepro_opt.cli.lint import main; main()", "--jobs=2"]
    together = subprocess.run(command, capture_output=True, text=True)
    assert alone.stdout
    assert (together.stdout, together.stderr) == (alone.stdout, alone.stderr)


def test_parts_are_linted_apart_and_declared_faults_are_left_out(lint, toy):
    parts = [
        toy("race // expected-error {{in other words}}", "race"),
        "// expected-error @+1 {{bad}}\nfunc.func @f( {\n",
        toy("leak // expected-warning {{leak}}", "race // expected-warning {{race}}"),
    ]
    result = lint("-", "--format=json", text="// -----\n".join(parts))
    assert found(result) == [("<stdin>", 3, "race"), ("<stdin>", 12, "race")]


@pytest.mark.parametrize(
    "broken", ["func.func @f( {", "func.func @f() -> i1 { return }"], ids=["syntax", "invalid"]
)
@pytest.mark.parametrize(
    ("comment", "status"),
    [("expected-error @below", 0), ("TODO: expected-error", 1), ("expected-error @+2", 1)],
)
def test_an_expected_error_covers_only_the_line_that_it_points_to(lint, broken, comment, status):
    assert lint("-", text=f"// {comment} {{{{why}}}}\n{broken}\n\n").exit_code == status


def test_a_ruled_comment_splits_nothing(lint, toy):
    assert lint("-", text=toy("leak // ----- the end")).exit_code == 0


@pytest.mark.parametrize(
    ("ops", "left"),
    [
        (["race // pyrepro-lint: ignore[race] it is benign", "race"], [(3, "race")]),
        (["race \n  // pyrepro-lint: ignore[leak, race]\n\n  // why", "race"], [(2, "race")]),
        (["race // pyrepro-lint: ignore[leak]"], [(2, "race")]),
        (["leak // pyrepro-lint: ignore[leek]"], [(2, "leak"), (2, "syntax")]),
        (["leak // pyrepro-lint: ignore"], [(2, "leak"), (2, "syntax")]),
        (['race loc("// pyrepro-lint: ignore[race]")'], [(2, "race")]),
    ],
)
def test_ignore_comments(lint, toy, ops, left):
    assert [each[1:] for each in found(lint("-", "--format=json", text=toy(*ops)))] == left


def test_settings_are_the_nearest_and_flags_outrank_them(lint, toy):
    files = {
        "pyproject.toml": '[tool.pyrepro-lint]\nignore = ["race"]\nexclude = ["old", "x/*.gen.*"]',
        "x/pyproject.toml": "[tool.other]",
        "y/pyproject.toml": '[tool.pyrepro-lint]\nselect = ["leak"]\nstrict = true',
        **dict.fromkeys(["x/a.mlir", "x/a.gen.mlir", "x/old/a.mlir"], toy("race", "leak")),
        "y/a.mlir": toy("race", "leak"),
    }
    result = lint("--format=json", files=files)
    assert found(result) == [("x/a.mlir", 3, "leak"), ("y/a.mlir", 3, "leak")]
    statuses = [lint(*each).exit_code for each in (["x"], ["y"], ["y", "--no-strict"])]
    assert statuses == [0, 1, 0]
    named = lint("--format=json", "--select=race", "x/old/a.mlir")
    assert found(named) == [("x/old/a.mlir", 2, "race")]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("stirct = true", "did you mean 'strict'"),
        ("strict = 1", "must be true or false"),
        ('ignore = "race"', "must be a list of strings"),
        ('ignore = ["rase"]', "did you mean 'race'"),
        ("ignore = [", "pyproject.toml: "),
    ],
)
def test_wrong_settings(lint, line, message):
    result = lint(files={"pyproject.toml": f"[tool.pyrepro-lint]\n{line}", "a.mlir": ""})
    assert result.exit_code == 2
    assert message in result.stderr


ODD = r"""func.func @f() {
  "toy.race"() {text = "5% [a](b) {0}\0A::x \1B[2J"} : () -> () loc("model.py":12:5)
  return
}"""


def test_json_has_a_note_at_the_users_source(lint):
    (finding,) = json.loads(lint("--format=json", files={"a.mlir": ODD}).stdout)
    assert finding["message"] == "5% [a](b) {0}\n::x \x1b[2J"
    assert (finding["column"], finding["severity"], finding["certain"]) == (3, "error", True)
    note = {"file": "model.py", "line": 12, "column": 5, "message": "it comes from here"}
    assert finding["notes"][0] == note


def test_text_holds_no_escape_from_the_input(lint):
    text = lint(files={"a.mlir": ODD}).stdout
    assert "\x1b" not in text
    assert "model.py:12:5: note: it comes from here\na.mlir:1:1" in text


def test_sarif(lint):
    log = json.loads(lint("--format=sarif", files={"a b.mlir": ODD}).stdout)
    (run,) = log["runs"]
    (result,) = run["results"]
    assert log["version"] == "2.1.0"
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "race"
    assert result["message"]["text"].startswith(r"5% \[a\](b) {{0}}")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b.mlir"},
        "region": {"startLine": 2, "startColumn": 3},
    }
    assert len(result["relatedLocations"]) == 2


def test_a_github_annotation_is_one_line(lint):
    (line,) = lint("--format=github", files={"a,b.mlir": ODD}).stdout.splitlines()
    assert line.startswith("::error file=a%2Cb.mlir,line=2,col=3,title=race::5%25 [a](b) {0}%0A::x")


def test_a_log_names_the_pass_that_each_finding_dates_from(lint, toy):
    dumps = [
        ("After CSE (cse)", toy("leak")),
        ("After CSE (cse)", toy("race", name="mended")),
        ("After ReusePass: reuse ('func.func' operation)", toy("race // old", "leak")),
        (
            "After Mend (mend)",
            "func.func @mended() {\n  call @elsewhere() : () -> ()\n  return\n}\n",
        ),
        ("After Late (late)", toy("race // new", "race // old", "leak")),
    ]
    log = "".join(f"// -----// IR Dump {title} //----- //\n{text}\n" for title, text in dumps)
    result = lint("-", "--format=json", text=log)
    dated = [(each["line"], each["notes"][-1]["message"]) for each in json.loads(result.stdout)]
    assert dated == [
        (28, "it first appears after late"),
        (29, "it first appears after reuse"),
        (30, "it is already in the function's first dump, after cse"),
    ]
    assert "2 functions: 1 proved clean, 1 faulty" in result.stderr


def test_explain(lint):
    result = lint("--explain", "deadlock")
    heading, *examples = result.stdout.replace("Good:", "Bad:").split("Bad:")
    bad, good = [each for each in examples if "hivm" in each]
    assert len(examples) == 4  # The other two have a fence.
    assert heading.startswith("deadlock (error): A wait can never end.")
    assert "set_flag" in good
    assert "set_flag" not in bad


def test_the_manual_lists_each_rule_as_the_command_does(lint):
    manual = (Path(__file__).parents[2] / "docs/guides/lint.md").read_text()
    for line in lint("--list-rules").stdout.splitlines():
        assert "| `{}` | {} | {} |".format(*line.split(maxsplit=2)) in manual
